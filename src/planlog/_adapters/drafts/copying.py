"""Copy files with their modes and times, as build tools go by those. No link is followed."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable

from planlog._adapters.changes.scan import Scan
from planlog._adapters.view import open_plainly

Progress = Callable[[int, int], None]

_NOT_IN_KERNEL = (errno.EXDEV, errno.ENOSYS, errno.EINVAL, errno.EOPNOTSUPP, errno.EPERM)


def copy_watched(
    scanned: Scan, folders: Iterable[str], files: Collection[str], source: str, target: str, progress: Progress
) -> None:
    os.makedirs(target)
    for folder in sorted(folders):
        os.mkdir(f"{target}/{folder}", scanned.folders[folder] | stat.S_IRWXU)
    for done, path in enumerate(sorted(files), 1):
        copy_file(f"{source}/{path}", f"{target}/{path}")
        progress(done, len(files))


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
                os.fchmod(copy, status.st_mode & 0o777)
                os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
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
