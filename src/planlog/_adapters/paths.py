"""How paths nest."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

WORKSPACES: ContextVar[tuple[str, ...]] = ContextVar("workspaces", default=())
"""Those of the calls under way. No git in them is started, even for a folder that lies elsewhere."""


@contextlib.contextmanager
def working_in(root: str) -> Iterator[None]:
    outer = WORKSPACES.get()
    WORKSPACES.set((*outer, root))
    try:
        yield
    finally:
        WORKSPACES.set(outer)


def within(path: str, *folders: str) -> bool:
    """Whether a normalized path is one of the folders or lies under one."""
    return any(path == folder or path.startswith(folder.rstrip("/") + "/") for folder in folders)


def absolute(base: str, path: str) -> str:
    return os.path.normpath(os.path.join(base, path))


def parents(path: str) -> Iterator[str]:
    """The folders above an absolute path, nearest first."""
    while path != "/":
        path = os.path.dirname(path)
        yield path


def or_locked_parent(path: str) -> str:
    """The path, or the folder that keeps us from seeing it, if a command could unlock that folder."""
    for folder in parents(path):
        with contextlib.suppress(OSError):
            return folder if os.stat(folder).st_uid == os.getuid() and _is_locked(folder) else path
    return path


def _is_locked(folder: str) -> bool:
    return os.path.isdir(folder) and not os.access(folder, os.X_OK)
