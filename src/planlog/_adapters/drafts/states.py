"""Compare what a draft, its base and its workspace have at a path."""

import os
import stat
from collections.abc import Collection

from planlog._adapters.changes.scan import Scan
from planlog._adapters.changes.stamps import MODE, content_of, stamp_of, state_of
from planlog._adapters.changes.store import Store
from planlog._core.changes import FileState

State = FileState | None
FOLDER = FileState("folder", "")


def same(one: State, other: State) -> bool:
    """Of a file's mode, only the executable bit lands."""
    if one is None or other is None:
        return one is other
    return (one.kind, one.digest, one.executable) == (other.kind, other.digest, other.executable)


def is_unread(state: FileState) -> bool:
    """Whether a scan knows the file only by its stamp, as it is huge or may not be read."""
    return state.digest.startswith("stamp:")


def differing(old: Scan, new: Scan) -> set[str]:
    """The paths whose content or mode is not the same in two scans, of one folder or of two."""
    if old is new:
        return set()
    contents, stamps = old.contents, old.survey.stamps
    paths = {path for path, content in new.contents.items() if contents.get(path) != content}
    paths |= {path for path, now in new.survey.stamps.items() if stamps.get(path, now)[MODE] != now[MODE]}
    return paths | (contents.keys() - new.contents.keys())


def state_at(root: str, path: str, store: Store | None = None) -> State:
    """What is at a path that has no link among its parents. A store is given its content."""
    absolute = os.path.join(root, path)
    try:
        status = os.lstat(absolute)
    except OSError:
        return None
    if os.path.realpath(os.path.dirname(absolute)) != os.path.dirname(absolute):
        return None
    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return state_of(stamp_of(status), content_of(absolute, stamp_of(status), store))
    return FOLDER if stat.S_ISDIR(status.st_mode) else None


def lineage(path: str) -> list[str]:
    """The folders above a path, outermost first, and then the path."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names) + 1)] if path else []


def outermost(path: str, folders: Collection[str]) -> str | None:
    return next((each for each in lineage(path) if each in folders), None) if folders else None


def is_under(path: str, folders: Collection[str]) -> bool:
    return outermost(path, folders) is not None
