"""Copies that keep modes and times, since build tools go by those. No link is followed."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Callable, Collection

from planlog._adapters.folders import entries_under, remove_tree
from planlog._adapters.view import open_plainly

_SMALL_ENTRIES = 200
_SMALL_BYTES = 8 << 20
_NOT_IN_KERNEL = (errno.EXDEV, errno.ENOSYS, errno.EINVAL, errno.EOPNOTSUPP, errno.EPERM)


def is_small(path: str) -> bool:
    """Whether a copy of the file or folder costs next to nothing."""
    return is_within(path, _SMALL_ENTRIES, _SMALL_BYTES)


def is_within(path: str, most_entries: int, most_bytes: int) -> bool:
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    for count, (_, status) in enumerate(entries_under(path), 1):
        size += status.st_size if stat.S_ISREG(status.st_mode) else 0
        if count > most_entries or size > most_bytes:
            return False
    return size <= most_bytes


class Copier:
    """Its copies are never half made. It passes over what is in `without`, and what `copy_file` does."""

    def __init__(self, staging: str, without: Collection[str], tick: Callable[[], None] = lambda: None) -> None:
        self._staging, self._without, self._tick = staging, without, tick

    def copy(self, source: str, target: str) -> None:
        remove_tree(self._staging)
        folders: list[tuple[str, str]] = []
        try:
            self._copy(source, self._staging, os.path.isdir(source) and not os.path.islink(source), folders)
            for original, copy in folders:
                with contextlib.suppress(PermissionError, FileNotFoundError), os.scandir(original) as entries:
                    for entry in entries:
                        self._copy(entry.path, f"{copy}/{entry.name}", entry.is_dir(follow_symlinks=False), folders)
            if os.path.lexists(self._staging):
                os.rename(self._staging, target)
        finally:
            remove_tree(self._staging)
        # Last, since a folder that is read-only can be neither filled nor moved.
        for original, copy in reversed(folders):
            with contextlib.suppress(OSError):
                _copy_status(os.stat(original), target + copy.removeprefix(self._staging))

    def _copy(self, source: str, target: str, is_folder: bool, folders: list[tuple[str, str]]) -> None:
        if source in self._without:
            return
        self._tick()
        if is_folder:
            os.mkdir(target)
            folders.append((source, target))
        else:
            copy_file(source, target)


def copy_file(source: str, target: str) -> None:
    """A file or a link. What is gone by now, is neither, or may not be read, is passed over."""
    try:
        original = open_plainly(source, os.O_RDONLY)
    except OSError as error:
        if error.errno == errno.ELOOP:
            os.symlink(os.readlink(source), target)
        elif error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENXIO):
            raise
        return
    try:
        status = os.fstat(original)
        if stat.S_ISREG(status.st_mode):
            copy = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                _pour(original, copy, status.st_size)
                _copy_status(status, copy)
            finally:
                os.close(copy)
    finally:
        os.close(original)


def _pour(original: int, copy: int, size: int) -> None:
    """In the kernel where it can be, which shares the blocks on a file system that can."""
    try:
        while size > 0 and (poured := os.copy_file_range(original, copy, size)):
            size -= poured
        return
    except AttributeError:
        pass
    except OSError as error:
        if error.errno not in _NOT_IN_KERNEL:
            raise
    with open(original, "rb", closefd=False) as reader, open(copy, "wb", closefd=False) as writer:
        shutil.copyfileobj(reader, writer)


def _copy_status(status: os.stat_result, copy: str | int) -> None:
    os.chmod(copy, status.st_mode & 0o777)
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
