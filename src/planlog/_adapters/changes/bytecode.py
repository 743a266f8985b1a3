"""Keep Python from running the old code of a file that has just changed.

Python trusts a `.pyc` while its source has the same size and was written in the same whole second.
"""

import os
import time
from contextlib import suppress
from functools import cache

from planlog._adapters.changes.scan import Scan
from planlog._adapters.changes.stamps import SIZE, WRITTEN

_SECOND = 10**9


def outdate_bytecode(root: str, old: Scan, new: Scan) -> None:
    """Give each source that could pass for its earlier version a later second, waiting for that if need be."""

    @cache
    def compiled_in(folder: str) -> dict[str, list[int]]:
        times: dict[str, list[int]] = {}
        with suppress(OSError), os.scandir(os.path.join(root, folder, "__pycache__")) as entries:
            for entry in entries:
                times.setdefault(entry.name.partition(".")[0] + ".py", []).append(entry.stat().st_mtime_ns)
        return times

    def could_pass(path: str) -> bool:
        before, now = old.survey.stamps.get(path), new.survey.stamps[path]
        second, (folder, name) = now[WRITTEN] // _SECOND, os.path.split(path)
        if before and (before[WRITTEN] // _SECOND, before[SIZE]) == (second, now[SIZE]):
            return True
        return any(second * _SECOND <= at < now[WRITTEN] for at in compiled_in(folder).get(name, ()))

    changed = (path for path, content in new.contents.items() if old.contents.get(path) != content)
    doubtful = [path for path in changed if path.endswith(".py") and could_pass(path)]
    if doubtful:
        latest = max(new.survey.stamps[path][WRITTEN] // _SECOND for path in doubtful)
        # The file system's clock is a tick behind.
        time.sleep(min(max(latest + 1.02 - time.time(), 0), 1.02))
    for path in doubtful:
        with suppress(OSError):
            os.utime(os.path.join(root, path), follow_symlinks=False)
