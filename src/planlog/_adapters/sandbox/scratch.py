"""What the sandbox keeps from one command to the next: a workspace's or a draft's caches, and temporary files."""

import contextlib
import fcntl
import glob
import hashlib
import os
import time
from collections.abc import Iterator

from planlog._adapters.folders import locked, remove_tree
from planlog._core.ports import Roots

_UNFINISHED_SECONDS = 7 * 86400
"""How long the temporary files of a run that was never taken to its end are kept."""


class Scratch:
    def __init__(self, roots: Roots) -> None:
        self._draft = roots.draft
        name = hashlib.sha256(os.fsencode(roots.root)).hexdigest()[:32]
        self.folder = f"{roots.draft.folder}/scratch" if roots.draft else f"{roots.home}/scratch/{name}"
        self.caches = f"{self.folder}/caches"

    def temp(self, run: str) -> str:
        return f"{self.folder}/temp" if self._draft else f"{self.folder}/runs/{run or 'none'}"

    @contextlib.contextmanager
    def in_use(self, run: str) -> Iterator[None]:
        """`prune` leaves it alone meanwhile, and counts its age from now."""
        os.makedirs(self.folder, 0o700, exist_ok=True)
        with locked(self.folder, fcntl.LOCK_SH):
            for folder in (self.caches, self.temp(run)):
                os.makedirs(folder, exist_ok=True)
                os.utime(folder)
            _free(_runs(self.folder), time.time() - _UNFINISHED_SECONDS)
            yield

    def end_run(self, run: str) -> None:
        if not self._draft:
            remove_tree(self.temp(run))


def prune(home: str, seconds: float) -> int:
    """Free what no command has used for so long, and count the workspaces and drafts whose caches went."""
    freed, before = 0, time.time() - seconds
    for pattern in ("scratch/*", "drafts/*/*/scratch"):
        for folder in glob.glob(f"{glob.escape(home)}/{pattern}"):
            with contextlib.suppress(OSError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                _free(_runs(folder), before)
                freed += _free([f"{folder}/caches"], before)
    return freed


def _runs(folder: str) -> list[str]:
    return glob.glob(f"{glob.escape(folder)}/runs/*")


def _free(paths: list[str], before: float) -> int:
    old = [path for path in paths if os.path.isdir(path) and os.stat(path).st_mtime <= before]
    for path in old:
        remove_tree(path)
    return len(old)
