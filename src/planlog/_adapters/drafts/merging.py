"""Merge the changes that a draft and its workspace have made to one path."""

import fcntl
import os
import re
import tempfile
from contextlib import suppress

from planlog._adapters.changes.stamps import is_saved
from planlog._adapters.changes.store import Store
from planlog._adapters.drafts.states import State, same
from planlog._adapters.folders import locked, remove_tree
from planlog._adapters.git.program import Git
from planlog._core.changes import FileState

_MARKER = re.compile(rb"^(<{7} draft|>{7} workspace)\r?$", re.MULTILINE)
_FOLDER = "merges"
_MOST_CONFLICTS = 127
"""`git merge-file` exits with their number, and with more than this if it cannot merge at all."""


class Clash(Exception):
    def __init__(self, marked: State = None) -> None:
        self.marked = marked
        """The file with conflict markers, where both sides are text."""


def merged(base: State, drafted: State, present: State, store: Store) -> State:
    """What holds both changes, with its content in the store. Raises `Clash`."""
    if same(present, base) or same(present, drafted):
        return drafted
    if same(drafted, base):
        return present
    sides = [state for state in (drafted, base, present) if state]
    if not all(state.kind == "file" and is_saved(state) for state in sides):
        raise Clash
    if drafted is None or present is None:
        texts = [store.read(state.digest) if state else b"" for state in (drafted, present)]
        raise Clash(None if b"\0" in b"".join(texts) else _holding(_marked(*texts), drafted or sides[-1], store))
    mode = (present if base and drafted.executable == base.executable else drafted).mode
    if drafted.digest == present.digest or (base and base.digest == present.digest):
        return drafted._replace(mode=mode)
    if base and base.digest == drafted.digest:
        return present._replace(mode=mode)
    texts = [store.read(state.digest) if state else b"" for state in (drafted, base, present)]
    text, is_clean = _merged_text(texts, store.home)
    result = None if text is None else _holding(text, drafted._replace(mode=mode), store)
    if not is_clean:
        raise Clash(result)
    return result


def has_markers(data: bytes) -> bool:
    return _MARKER.search(data) is not None


def clear_merges(home: str) -> None:
    """Remove the files of merges that were killed, unless one is going on."""
    top = os.path.join(home, _FOLDER)
    with suppress(FileNotFoundError, BlockingIOError), locked(top, fcntl.LOCK_EX | fcntl.LOCK_NB):
        for name in set(os.listdir(top)) - {"lock"}:
            remove_tree(os.path.join(top, name))


def _merged_text(sides: list[bytes], home: str) -> tuple[bytes | None, bool]:
    labels, top = ("draft", "base", "workspace"), os.path.join(home, _FOLDER)
    os.makedirs(top, 0o700, exist_ok=True)
    with locked(top, fcntl.LOCK_SH), tempfile.TemporaryDirectory(dir=top) as folder:
        for label, data in zip(labels, sides, strict=True):
            with open(os.path.join(folder, label), "wb") as file:
                file.write(data)
        code = Git(folder).configured({"merge.conflictStyle": "merge"}).run("merge-file", "-q", *labels).code
        if code is None or not 0 <= code <= _MOST_CONFLICTS:
            return None, False
        with open(os.path.join(folder, "draft"), "rb") as file:
            return file.read(), code == 0


def _marked(drafted: bytes, present: bytes) -> bytes:
    """One side has deleted the file, so its half is empty."""
    end = b"\r\n" if b"\r\n" in drafted + present else b"\n"
    ours, theirs = (text if not text or text.endswith(b"\n") else text + end for text in (drafted, present))
    return b"".join((b"<<<<<<< draft", end, ours, b"=======", end, theirs, b">>>>>>> workspace", end))


def _holding(data: bytes, like: FileState, store: Store) -> FileState:
    return like._replace(digest=store.put(data), size=len(data))
