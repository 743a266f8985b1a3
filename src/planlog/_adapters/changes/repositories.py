"""What a scan needs to know of a repository. git is asked only when one of its own files has changed."""

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from planlog._adapters.changes.stamps import Stamp, is_settled, stamp_of
from planlog._adapters.changes.store import Store
from planlog._adapters.git.folders import git_folders, small_file
from planlog._adapters.git.program import Git
from planlog._adapters.process.child import Limits
from planlog._core.changes import Change, FileState
from planlog._core.fingerprints import digest
from planlog._core.problems import PlanError

_LIMITS = Limits(output_bytes=1 << 30)
_MOST_CONVERTED_BYTES = 4 << 20
_INDEXED = re.compile(r"\t([^\0]*)\0")


class Repository(NamedTuple):
    stamp: str
    """Of git's own files, or empty if they were too new to be trusted."""
    head: str
    stash: str
    refs: str
    entries: str
    """A digest of the index's. `git status` rewrites the file without changing them."""
    tracked: list[str]
    """Sorted, and relative to the workspace."""

    def tracks(self, path: str) -> bool:
        """A file, or with a slash at the end, anything in a folder."""
        at = bisect_left(self.tracked, path)
        found = self.tracked[at] if at < len(self.tracked) else ""
        return found.startswith(path) if path.endswith("/") else found == path


def repository(root: str, folder: str, known: Repository | None, began: int) -> Repository | None:
    """The repository that a folder of the workspace lies in. `folder` is empty, or ends in a slash."""
    top = os.path.join(root, folder)
    if not (own := git_folders(top)):
        return None
    stamps = sorted(_stamps(own))
    stamp = digest(repr(stamps).encode())
    if known and known.stamp == stamp:
        return known
    refs, entries = _said(top, "show-ref", "--head"), _said(top, "ls-files", "--stage", "-v", "-z")
    head = next((line.split()[0] for line in refs.decode(errors="replace").split("\n") if line.endswith(" HEAD")), "")
    stash = b"".join(re.findall(rb"(?m)^\w+ refs/stash$", refs)) + small_file(os.path.join(own[-1], "logs/refs/stash"))
    return Repository(
        stamp if all(is_settled(each, began) for _, each in stamps) else "",
        head,
        digest(stash),
        digest(refs + stash + small_file(os.path.join(own[0], "HEAD"))),
        digest(entries),
        sorted(folder + path for path in _INDEXED.findall(os.fsdecode(entries))),
    )


def committed(root: str, folder: str, head: str, changes: list[Change], store: Store) -> Iterator[str]:
    """The paths that were as a commit has them before they changed. If git cannot tell any more, none was."""
    listing = _answer(os.path.join(root, folder), "ls-tree", "-r", "-z", head) if head else b""
    if listing is None:
        return
    rows = (entry.split("\t", 1) for entry in os.fsdecode(listing).split("\0")[:-1])
    blobs = {folder + path: about.split()[::2] for about, path in rows}
    for path, before, _, _ in changes:
        if path not in blobs:
            if before is None:
                yield path
        elif before and before.git_mode == blobs[path][0] and _is_blob(before, blobs[path][1], store):
            yield path


def _is_blob(state: FileState, name: str, store: Store) -> bool:
    """A checkout may have CRLF where the commit has LF."""

    def is_named(size: int, pieces: Iterable[bytes]) -> bool:
        whole = hashlib.new("sha1" if len(name) == 40 else "sha256", b"blob %d\0" % size)
        for piece in pieces:
            whole.update(piece)
        return whole.hexdigest() == name

    with suppress(PlanError):
        if is_named(state.size, store.pieces(state.digest)):
            return True
        if state.size <= _MOST_CONVERTED_BYTES:
            text = store.read(state.digest).replace(b"\r\n", b"\n")
            return is_named(len(text), [text])
    return False


def _stamps(folders: tuple[str, ...]) -> Iterator[tuple[str, Stamp]]:
    names = ("HEAD", "index", "packed-refs", "logs/refs/stash", "refs", "reftable")
    paths = [os.path.join(folder, name) for folder in folders for name in names]
    for path in paths:
        with suppress(OSError):
            if os.path.isdir(path) and not os.path.islink(path):
                paths += [os.path.join(path, name) for name in os.listdir(path)]
            else:
                yield path, stamp_of(os.lstat(path))


def _said(top: str, *words: str) -> bytes:
    return _answer(top, *words) or b""


def _answer(top: str, *words: str) -> bytes | None:
    with suppress(PlanError):
        ended = Git(top).run(*words, limits=_LIMITS)
        return ended.output if ended.ok else None
    return None
