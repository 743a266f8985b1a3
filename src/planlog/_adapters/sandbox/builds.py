"""Keep a draft from taking what was built in the workspace for a build of its own files.

A lent folder such as `target/` shows the workspace's later builds, and make and cargo trust a product that is newer
than its sources. So a source that differs in the two must be newer still.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from planlog._adapters.changes.scan import last_scan
from planlog._adapters.changes.stamps import MAX_SAVED_BYTES, SIZE, WRITTEN, Stamp
from planlog._adapters.changes.store import Store
from planlog._adapters.sandbox.lending import Lent

_MOST_LOOKED_AT = 1000
"""In each lent folder, from the top down. A build shows near the top, in a log or in the time of a folder."""
_APART_NS = 1000


def outdate_builds(lent: Lent, home: str) -> None:
    times = (at for folder in lent.borrowed for at in islice(_times(f"{lent.lower}/{folder}"), _MOST_LOOKED_AT))
    if (built := max(times, default=0)) <= lent.since:
        return
    scanned = last_scan(lent.upper, Store(home))
    sources = sorted(
        (stamp[WRITTEN], path)
        for path, stamp in scanned.survey.stamps.items()
        if path not in scanned.ignored and stamp[SIZE] <= MAX_SAVED_BYTES and _differs(f"{lent.lower}/{path}", stamp)
    )
    if sources and sources[0][0] <= built:
        # Their order stays, since one may be generated from another.
        now = time.time_ns()
        for later, (_, path) in enumerate(reversed(sources)):
            with suppress(OSError):
                os.utime(f"{lent.upper}/{path}", ns=(now, now - later * _APART_NS), follow_symlinks=False)


def _times(top: str) -> Iterator[int]:
    with suppress(OSError):
        yield os.lstat(top).st_mtime_ns
    pending = [top]
    for folder in pending:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                yield min(status.st_mtime_ns, status.st_ctime_ns)
                pending += [entry.path] * entry.is_dir(follow_symlinks=False)


def _differs(original: str, copy: Stamp) -> bool:
    """A copy has its original's time until either is written. A link has a time of its own."""
    try:
        status = os.lstat(original)
    except OSError:
        return True
    return status.st_size != copy[SIZE] or (status.st_mtime_ns != copy[WRITTEN] and not stat.S_ISLNK(status.st_mode))
