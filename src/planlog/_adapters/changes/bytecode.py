"""Keep Python from running the old code of a file that has just changed.

Python trusts a `.pyc` while its source has the same size and was written in the same whole second.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

_SECOND = 10**9


def outdate_bytecode(root: str, changed: Iterable[tuple[str, bool]]) -> None:
    """Give each source that could pass for its earlier version a later second, waiting for that if need be.

    Each path comes with whether that is known of it already. Otherwise the bytecode beside it tells.
    """
    compiled: dict[str, dict[str, list[int]]] = {}
    doubtful: dict[str, int] = {}
    for path, is_known in changed:
        with suppress(OSError):
            if path.endswith(".py"):
                source = os.path.join(root, path)
                written = os.lstat(source).st_mtime_ns
                if is_known or _was_just_compiled(source, written, compiled):
                    doubtful[source] = written // _SECOND
    if doubtful:
        # The file system's clock is a tick behind.
        time.sleep(min(max(max(doubtful.values()) + 1.02 - time.time(), 0), 1.02))
    for source in doubtful:
        with suppress(OSError):
            os.utime(source, follow_symlinks=False)


def looks_the_same(old: tuple[int, int], new: tuple[int, int]) -> bool:
    """To Python. Each version is its time in nanoseconds, and its size."""
    return (old[0] // _SECOND, old[1]) == (new[0] // _SECOND, new[1])


def _was_just_compiled(source: str, written: int, compiled: dict[str, dict[str, list[int]]]) -> bool:
    """Earlier in the second in which it was written. `compiled` keeps the folders that have been listed."""
    folder, name = os.path.split(source)
    cache, second = os.path.join(folder, "__pycache__"), written // _SECOND * _SECOND
    if os.stat(cache).st_mtime_ns < second:
        return False
    if cache not in compiled:
        times = compiled[cache] = {}
        with os.scandir(cache) as entries:
            for entry in entries:
                times.setdefault(entry.name.partition(".")[0] + ".py", []).append(entry.stat().st_mtime_ns)
    return any(second <= at < written for at in compiled[cache].get(name, ()))
