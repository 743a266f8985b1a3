"""What the sandbox keeps from one command to the next: a workspace's or a draft's caches, and temporary files."""

import contextlib
import fcntl
import glob
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterator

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
    for pattern in ("scratch/*", "drafts/*/scratch"):
        for folder in glob.glob(f"{glob.escape(home)}/{pattern}"):
            with contextlib.suppress(OSError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                _free(_runs(folder), before)
                freed += _free([f"{folder}/caches"], before)
    return freed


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


def _runs(folder: str) -> list[str]:
    return glob.glob(f"{glob.escape(folder)}/runs/*")


def _free(paths: list[str], before: float) -> int:
    old = [path for path in paths if os.path.isdir(path) and os.stat(path).st_mtime <= before]
    for path in old:
        remove_tree(path)
    return len(old)


@contextlib.contextmanager
def locked(folder: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    descriptor = os.open(f"{folder}/lock", os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
