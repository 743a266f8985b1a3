"""Child processes. A plan's commands are previewed, confined, and ended together with all that they started."""

from planlog._adapters.process.adapter import CommandAdapter

__all__ = ["CommandAdapter"]
