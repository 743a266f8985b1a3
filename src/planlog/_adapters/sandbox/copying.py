"""Copies of folders that are not watched: quick where the file system can share blocks, and never half made."""

import contextlib
import errno
import fcntl
import os
import shutil
import stat
from collections.abc import Callable, Collection

from planlog._adapters.sandbox.scratch import entries_under, remove_tree

_SMALL_ENTRIES = 200
_SMALL_BYTES = 8 << 20
_FICLONE = 0x40049409


def is_small(folder: str) -> bool:
    """Whether a copy costs next to nothing."""
    size = 0
    for count, (_, status) in enumerate(entries_under(folder), 1):
        size += status.st_size if stat.S_ISREG(status.st_mode) else 0
        if count > _SMALL_ENTRIES or size > _SMALL_BYTES:
            return False
    return True


class Copier:
    """It passes over what is in `without`, what cannot be read, what goes away meanwhile, and sockets and the like."""

    def __init__(self, staging: str, without: Collection[str], tick: Callable[[], None] = lambda: None) -> None:
        self._staging, self._without, self._tick = staging, without, tick
        self._clones = True

    def copy(self, source: str, destination: str) -> None:
        remove_tree(self._staging)
        folders: list[tuple[str, str]] = []
        try:
            self._copy(source, self._staging, folders)
            for original, copy in folders:
                with contextlib.suppress(PermissionError, FileNotFoundError):
                    for name in os.listdir(original):
                        self._copy(f"{original}/{name}", f"{copy}/{name}", folders)
            if os.path.lexists(self._staging):
                os.rename(self._staging, destination)
        finally:
            remove_tree(self._staging)
        # Last, since a folder that is read-only can be neither filled nor moved.
        for original, copy in reversed(folders):
            with contextlib.suppress(OSError):
                _copy_status(os.stat(original), destination + copy.removeprefix(self._staging))

    def _copy(self, source: str, destination: str, folders: list[tuple[str, str]]) -> None:
        if source in self._without:
            return
        self._tick()
        with contextlib.suppress(PermissionError, FileNotFoundError):
            status = os.lstat(source)
            if stat.S_ISDIR(status.st_mode):
                os.mkdir(destination)
                folders.append((source, destination))
            elif stat.S_ISLNK(status.st_mode):
                os.symlink(os.readlink(source), destination)
            elif stat.S_ISREG(status.st_mode):
                if not self._cloned(source, destination):
                    shutil.copyfile(source, destination)
                _copy_status(status, destination)

    def _cloned(self, source: str, destination: str) -> bool:
        if self._clones:
            with open(source, "rb") as original, open(destination, "wb") as copy:
                try:
                    fcntl.ioctl(copy, _FICLONE, original.fileno())
                except OSError as error:
                    if error.errno == errno.ENOSPC:
                        raise
                    self._clones = False
        return self._clones


def _copy_status(status: os.stat_result, path: str) -> None:
    """Build tools go by the times."""
    os.chmod(path, status.st_mode & 0o777)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
