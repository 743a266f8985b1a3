"""Look after what the home keeps for undo: free what is old, and find what no ledger knows."""

import os
from collections.abc import Callable
from contextlib import suppress

from planlog._adapters.changes.commands import PRODUCTS
from planlog._adapters.changes.saved import plain_folder
from planlog._adapters.changes.scan import LAST_SCAN
from planlog._adapters.changes.store import Store, StoreError
from planlog._adapters.changes.trees import remove_path
from planlog._adapters.process.spool import spool_folder
from planlog._core.problems import refusal
from planlog._disk import scratch_name


def attempts_with_data(home: str) -> set[str]:
    """With those of which an interruption has left a part."""
    plain = {name.removeprefix(scratch_name("")) for name in _names(plain_folder(home))}
    with suppress(StoreError):
        return plain | {name for name in Store(home).holds() if "/" not in name}
    return plain


def prune(home: str, latest: float, is_old: Callable[[str], bool]) -> int:
    """Free the undo data of old attempts, and count them. Caches and copies go if they are from before `latest`."""
    old, store = sorted(filter(is_old, attempts_with_data(home))), Store(home)
    try:
        for attempt in old:
            plain, doomed = (os.path.join(plain_folder(home), name) for name in (attempt, scratch_name(attempt)))
            # The data loses its name first, so that an interruption never leaves a part of it to be restored.
            with suppress(FileNotFoundError, PermissionError):
                remove_path(doomed)
                os.rename(plain, doomed)
                remove_path(doomed)
        for folder in (os.path.join(home, "kept"), spool_folder(home)):
            for name in _names(folder):
                if os.lstat(os.path.join(folder, name)).st_mtime * 1000 <= latest:
                    remove_path(os.path.join(folder, name))
        if holds := store.holds():
            store.release(*old, *(name for name, at in holds.items() if _is_stale(name, at <= latest)))
        store.sweep(lambda name: name.startswith(LAST_SCAN))
    except OSError as error:
        message = f"The home could not be pruned: {error.strerror}."
        raise refusal("setup", message, f"Check the free space and the permissions of {home}.") from error
    return len(old)


def size_of(folder: str) -> int:
    """The room that it takes on its disk."""
    size, pending = 0, [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                size += entry.stat(follow_symlinks=False).st_blocks * 512
                pending += [entry.path] * entry.is_dir(follow_symlinks=False)
    return size


def _is_stale(name: str, is_old: bool) -> bool:
    for prefix, ages in ((LAST_SCAN, is_old), (PRODUCTS, False)):
        if name.startswith(prefix):
            return ages or not os.path.isdir(name.removeprefix(prefix))
    return False


def _names(folder: str) -> list[str]:
    with suppress(FileNotFoundError):
        return os.listdir(folder)
    return []
