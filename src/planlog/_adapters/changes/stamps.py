"""Tell from a file's status alone that it has not changed, as git's index does."""

import hashlib
import os
import stat
from collections.abc import Callable
from operator import attrgetter

from planlog._adapters.changes.store import Store, StoreError
from planlog._adapters.view import file_digest
from planlog._core.changes import FileState
from planlog._core.fingerprints import digest

MAX_SAVED_BYTES = 64 << 20
_MAX_HASHED_BYTES = 1 << 30
_SECOND = 10**9
UNSEEN = FileState("file", "unseen")
"""What cannot be looked at, or is a device, socket or pipe."""

Stamp = tuple[int, ...]
"""The time of the last change, which no program can set, then that of the last write, the inode, size and mode."""
CHANGED, WRITTEN, INODE, SIZE, MODE = range(5)
stamp_of: Callable[[os.stat_result], Stamp] = attrgetter("st_ctime_ns", "st_mtime_ns", "st_ino", "st_size", "st_mode")


def is_settled(stamp: Stamp, now: int) -> bool:
    """Whether a further change would show. Within one tick of the file system's clock it need not."""
    return stamp[CHANGED] + (_SECOND // 20 if stamp[CHANGED] % _SECOND else 2 * _SECOND) < now


def state_of(stamp: Stamp, content: str) -> FileState:
    if stat.S_ISLNK(stamp[MODE]):
        return FileState("link", content, None, stamp[SIZE])
    return FileState("file", content, stat.S_IMODE(stamp[MODE]), stamp[SIZE])


def is_saved(state: FileState) -> bool:
    return state.size <= MAX_SAVED_BYTES and state.digest.startswith("sha256:")


def content_of(path: str, stamp: Stamp, store: Store | None = None) -> str:
    """The digest of a file or link, which is saved if it can be. One that cannot be read is known by its stamp."""
    keep: Callable[[bytes], str] = store.put if store else digest
    try:
        if stat.S_ISLNK(stamp[MODE]):
            return keep(os.fsencode(os.readlink(path)))
        if store and stamp[SIZE] <= MAX_SAVED_BYTES:
            return store.put_file(path)
        if stamp[SIZE] <= _MAX_HASHED_BYTES:
            return file_digest(path)
    except StoreError:
        raise
    except OSError:
        pass
    return "stamp:" + hashlib.sha256(repr(stamp).encode()).hexdigest()
