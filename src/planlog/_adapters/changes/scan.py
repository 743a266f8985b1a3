"""The state of every watched file, with its content safe in the store. Only what has changed is read."""

import errno
import json
import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from planlog._adapters.changes.stamps import MAX_SAVED_BYTES, SIZE, content_of, is_settled, state_of
from planlog._adapters.changes.store import Store, StoreError
from planlog._adapters.changes.survey import Survey, survey
from planlog._core.changes import Change, ChangeSet, Files, FileState, listed_files, listing
from planlog._core.fingerprints import digest
from planlog._core.problems import PlanError, refusal
from planlog._core.text import byte_size

LAST_SCAN = "scan/"
"""With a workspace's path, the name under which the store holds its stat cache."""
_MOST_REMEMBERED = 100_000
_SLOW_FILES, _SLOW_BYTES = 1000, 100 << 20


@dataclass
class Scan:
    survey: Survey = field(default_factory=Survey)
    contents: dict[str, str] = field(default_factory=dict)
    """The digest of each watched file and link."""
    unsettled: list[str] = field(default_factory=list)
    """Those that were so new that their stamps prove nothing."""
    digest: str = ""
    """The `files_digest` of the files that are not ignored. Their `listing` is in the store under it."""
    record: str = ""
    """The digest of the scan itself, if it is in the store."""

    @cached_property
    def files(self) -> dict[str, FileState]:
        return {path: state_of(stamp, self.contents[path]) for path, stamp in self.survey.stamps.items()}

    @cached_property
    def ignored(self) -> frozenset[str]:
        return frozenset(self.survey.ignored)

    @property
    def folders(self) -> dict[str, int]:
        return self.survey.folders

    @property
    def unwatched(self) -> frozenset[str]:
        return frozenset(self.survey.unwatched)

    def state(self, path: str) -> FileState | None:
        return state_of(self.survey.stamps[path], self.contents[path]) if path in self.contents else None

    def changes_since(self, older: "Scan") -> ChangeSet:
        old, new = older.survey.stamps, self.survey.stamps
        paths = set(older.unsettled)
        if old is not new:
            paths |= {path for path, stamp in new.items() if old.get(path) != stamp} | (old.keys() - new.keys())
        ignored = self.ignored | older.ignored
        return ChangeSet.of(Change(path, older.state(path), self.state(path), path in ignored) for path in paths)

    def hold(self, name: str, store: Store) -> None:
        contents = list(map(self.contents.__getitem__, self.survey.stamps))
        self.record = store.hold(name, [self.survey.to_json(), contents, self.unsettled, self.digest])
        _remember(self)


_latest: list[Scan] = []
"""A server runs command after command in one workspace, and need not read its own scans back each time.

A landing compares three: the draft's, its base and the workspace's.
"""


def _remember(known: Scan) -> Scan:
    recent = [known, *(each for each in _latest[:] if each.record != known.record)][:3]
    while sum(len(each.contents) for each in recent) > _MOST_REMEMBERED:
        recent.pop()
    _latest[:] = recent
    return known


def stored_scan(store: Store, record: str) -> Scan:
    if known := next((each for each in _latest[:] if each.record == record), None):
        return _remember(known)
    walked, contents, unsettled, files_digest = json.loads(store.read(record))
    found = Survey.from_json(walked)
    return _remember(Scan(found, dict(zip(found.stamps, contents, strict=True)), unsettled, files_digest, record))


def last_scan(root: str, store: Store) -> Scan:
    """It is only a cache, so one that is damaged is as good as none."""
    with suppress(PlanError, StoreError, KeyError, TypeError, ValueError):
        if record := store.held_digest(LAST_SCAN + root):
            return stored_scan(store, record)
    return Scan()


def scan(
    root: str,
    store: Store,
    *,
    rules_of: Scan | None = None,
    last: Scan | None = None,
    known: Files | None = None,
    save: bool = True,
    progress: Callable[[int, int], None] | None = None,
    cancelled: Callable[[], bool] = bool,
) -> Scan:
    """Raises `PlanError` past the limits, and `StoreError` if there is no room to save.

    With `rules_of`, what was ignored in that scan of this workspace still is, and nothing else. `known` gives the
    states of files that were just copied from saved ones. Without `save`, nothing is written.
    """
    with store.saving() if save else nullcontext():
        last = rules_of or last or last_scan(root, store)
        # A prune may have come since the scan was read.
        if save and last.record and not store.has(last.record):
            last = replace(last, unsettled=list(last.contents), record="")
        found = survey(root, store.home, last.survey, frozen=rules_of is not None, cancelled=cancelled)
        unread = _unread(found, last)
        if not unread and replace(found, began=last.survey.began) == last.survey and last.record:
            return last
        if save:
            require_room(found, [path for path in unread if path not in (known or ())], store)
        contents = {path: last.contents.get(path, "") for path in found.stamps}
        slow = len(unread) >= _SLOW_FILES or sum(found.stamps[path][SIZE] for path in unread) >= _SLOW_BYTES
        for done, path in enumerate(unread, 1):
            copied = known.get(path) if known else None
            if copied and copied.size == found.stamps[path][SIZE]:
                contents[path] = copied.digest
            else:
                contents[path] = content_of(os.path.join(root, path), found.stamps[path], store if save else None)
            if slow and progress:
                progress(done, len(unread))
            if done % 64 == 0 and cancelled():
                raise refusal("interrupted", "The workspace was still being saved when the run was interrupted.")
        now = Scan(found, contents, [path for path in unread if not is_settled(found.stamps[path], found.began)])
        return _finished(now, last, root, store if save else None)


def files_of(store: Store, files_digest: str) -> dict[str, FileState] | None:
    """The files that a scan's `digest` stands for, unless they have been pruned."""
    with suppress(PlanError, StoreError):
        return listed_files(store.read(files_digest))
    return None


def foresee(root: str, store: Store) -> None:
    """Raise what `scan` would raise now, reading no file and writing nothing."""
    last = last_scan(root, store)
    found = survey(root, store.home, last.survey)
    require_room(found, _unread(found, last), store)


def require_room(found: Survey, unread: list[str], store: Store) -> None:
    """Filling the disk would fail the command as well, so it is not tried."""
    size = sum(found.stamps[path][SIZE] for path in unread if found.stamps[path][SIZE] <= MAX_SAVED_BYTES)
    if not store.has_room(size):
        raise StoreError(errno.ENOSPC, f"There is no room to save {byte_size(size)} in {store.folder}")


def _unread(found: Survey, last: Scan) -> list[str]:
    old, doubted = last.survey.stamps, set(last.unsettled)
    if old is found.stamps:
        return list(doubted)
    return [path for path, stamp in found.stamps.items() if old.get(path) != stamp or path in doubted]


def _finished(now: Scan, last: Scan, root: str, store: Store | None) -> Scan:
    if last.record and now.survey.ignored == last.survey.ignored and not now.changes_since(last):
        now.digest = last.digest
    else:
        listed = listing({path: state for path, state in now.files.items() if path not in now.ignored})
        now.digest = store.put(listed) if store else digest(listed)
    if store:
        now.hold(LAST_SCAN + root, store)
    return now
