"""Plain work on folders that a command may have written, or may be writing."""

import contextlib
import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from itertools import islice

_MOST_ASKED = 20


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def has_other_owners(folder: str) -> bool:
    """Whether we may write entries of another user or group, as an overlay in the sandbox could not. It asks a few."""
    first, ours = islice(entries_under(folder), _MOST_ASKED), (os.getuid(), os.getgid())
    return any((status.st_uid, status.st_gid) != ours and os.access(path, os.W_OK) for path, status in first)


def remove_tree(path: str) -> None:
    """Also where a tool has made folders read-only, as Go does. Links are not followed."""
    with contextlib.suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        pending = [path]
        for folder in pending:
            with contextlib.suppress(OSError):
                os.chmod(folder, 0o700)
                pending += [entry.path for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
        with contextlib.suppress(RecursionError):
            shutil.rmtree(path, ignore_errors=True)


def entries_under(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """All that can be seen under a folder that may be changing."""
    pending = [top]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                yield entry.path, status
                if stat.S_ISDIR(status.st_mode):
                    pending.append(entry.path)


@contextlib.contextmanager
def locked(folder: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    descriptor = os.open(f"{folder}/lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
