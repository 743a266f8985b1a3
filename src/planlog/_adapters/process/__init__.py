"""Commands: previewed, confined by bubblewrap, and ended together with all that they started."""

from planlog._adapters.process.adapter import CommandAdapter
from planlog._adapters.process.bubblewrap import sandbox_problem

__all__ = ["CommandAdapter", "sandbox_problem"]
