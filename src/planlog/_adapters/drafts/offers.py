"""Which of the store's contents a workspace's drafts have offered for landing. A plan can name no others."""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterable

from planlog._core.ports import Roots
from planlog._disk import sync_path

_DIGEST = re.compile(r"sha256:([0-9a-f]{64})")


def offer(home: str, workspace: str, digests: Iterable[str]) -> None:
    folder = _folder(home, workspace)
    os.makedirs(folder, 0o700, exist_ok=True)
    for found in filter(None, map(_DIGEST.fullmatch, digests)):
        os.close(os.open(os.path.join(folder, found[1]), os.O_CREAT | os.O_WRONLY, 0o600))
    sync_path(folder)


def offered(roots: Roots, digest: str) -> bool:
    found = _DIGEST.fullmatch(digest)
    return found is not None and os.path.exists(os.path.join(_folder(roots.home, roots.shown), found[1]))


def forget_offers(home: str, is_stored: Callable[[str], bool]) -> None:
    for path in glob.glob(os.path.join(glob.escape(home), "offers", "*", "*")):
        if not is_stored(f"sha256:{os.path.basename(path)}"):
            os.unlink(path)


def _folder(home: str, workspace: str) -> str:
    return os.path.join(home, "offers", hashlib.sha256(os.fsencode(workspace)).hexdigest())
