"""The one table from each op to what performs or observes it. A module is imported when a plan first needs it."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from planlog._core.attempts import UNDO

# The module, the class, and what it is given.
_PERFORMERS = {
    "sync_remote": ("git.adapter", "SyncAdapter", "roots"),
    "run": ("process.adapter", "CommandAdapter", "roots", "defaults"),
    "index": ("observe.symbols.index", "IndexAdapter", "roots", "read_prolog"),
    "delete": ("changes.ops", "DeleteAdapter", "roots"),
    "edit": ("changes.ops", "EditAdapter", "roots"),
    "create": ("changes.ops", "CreateAdapter", "roots"),
    "read": ("observe.read", "ReadObserver", "roots"),
    "search": ("observe.search", "SearchObserver", "roots"),
    "locate": ("observe.symbols.locate", "LocateObserver", "roots", "read_prolog"),
    "diff": ("observe.diff", "DiffObserver", "roots"),
    "tool": ("tools", "ToolAdapter", "tools"),
    UNDO: ("changes.restore", "RestoreAdapter", "roots"),
}
LOCATOR = "locate"
"""The op that finds the place of a `ref`."""


def performer(op: str, means: Mapping[str, Any]) -> Any:
    """The op's `Adapter`, or for an observation its `Observer`."""
    module, name, *needs = _PERFORMERS[op]
    return getattr(import_module(f"planlog._adapters.{module}"), name)(*(means[need] for need in needs))
