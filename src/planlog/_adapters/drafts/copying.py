"""Copy a workspace's watched files into a draft."""

import ctypes
import os
import stat
from collections.abc import Callable, Collection, Mapping

from planlog._adapters.copying import copy_file

Progress = Callable[[int, int], None]
MANY_FILES = 1000
"""Fewer take too short a time to tell of."""


def make_folder(path: str, mode: int, within: int | None = None) -> None:
    """Others get what its original gives them, whatever the umask, since a landing compares the two."""
    os.mkdir(path, stat.S_IRWXU, dir_fd=within)
    os.chmod(path, mode & 0o777 | stat.S_IRWXU, dir_fd=within)


def sync_copies(folder: str) -> None:
    """Sync the whole file system that it is on, since a sync for each file would take many times as long."""
    syncfs = getattr(ctypes.CDLL(None, use_errno=True), "syncfs", None)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if syncfs is None:
            os.sync()
        elif syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)
    finally:
        os.close(descriptor)


def copy_watched(
    folders: Mapping[str, int], files: Collection[str], source: str, target: str, progress: Progress
) -> None:
    os.makedirs(target)
    for folder, mode in sorted(folders.items()):
        make_folder(f"{target}/{folder}", mode)
    for done, path in enumerate(sorted(files), 1):
        copy_file(f"{source}/{path}", f"{target}/{path}")
        if len(files) >= MANY_FILES:
            progress(done, len(files))
