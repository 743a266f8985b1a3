"""A draft's work: how it differs from what it started from, and which of that can land."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from planlog._adapters.changes.scan import scan, stored_scan
from planlog._adapters.changes.stamps import is_saved
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.trees import measure
from planlog._adapters.drafts.journal import Journal
from planlog._adapters.drafts.merging import Clash, has_markers, merged
from planlog._adapters.drafts.repositories import git_entries
from planlog._adapters.drafts.shelf import Draft
from planlog._adapters.drafts.states import (
    FOLDER,
    State,
    differing,
    is_under,
    is_unread,
    lineage,
    outermost,
    same,
    state_at,
)
from planlog._adapters.folders import entries_under
from planlog._adapters.sandbox.lending import Lent
from planlog._adapters.view import Overlay
from planlog._core.attempts import Attempt
from planlog._core.changes import Change, ChangeSet, FileState, spelled
from planlog._core.drafts import DraftDiff
from planlog._core.problems import PlanError
from planlog._core.text import is_utf8


class Work:
    """`attempts` are the draft's own, and `workspace_attempts` gives those that follow a place in the ledger."""

    def __init__(
        self, draft: Draft, attempts: Sequence[Attempt], workspace_attempts: Callable[[int], Sequence[Attempt]]
    ) -> None:
        self.draft, self._attempts, self.store = draft, attempts, Store(draft.home)
        self.journal, self._lent = Journal.read(draft, self.store), Lent(draft.roots)
        self._merges: dict[tuple[State, ...], State | Clash] = {}
        self.now = scan(draft.root, self.store)
        self.base = self.now if self.now.record == self.journal.base else stored_scan(self.store, self.journal.base)
        if self.journal.offers:
            self.journal.follow(workspace_attempts(self.journal.read_to), self.base)

    @property
    def pending(self) -> ChangeSet:
        return self._sorted_out[0]

    @cached_property
    def left_out(self) -> tuple[str, ...]:
        lent, git = self._lent, {*git_entries(self.base), *git_entries(self.now)}
        doubtful = (self.now.unwatched - git).difference(lent.folders).union(lent.changed())
        paths = self._sorted_out[1] | {folder for folder in doubtful if self._hides_a_change(folder)}
        paths -= {change.path for change in self.pending}
        return tuple(spelled(path) for path in sorted(paths) if not is_under(os.path.dirname(path), paths))

    @property
    def stranded(self) -> list[str]:
        """What is left out without being ignored: a repository that the draft made, or a file that cannot land."""
        ignored = {*self.now.ignored, *self.base.ignored, *self.now.unwatched, *self.base.unwatched}
        ignored -= set(git_entries(self.now))
        return sorted(path for path in self._sorted_out[1] - ignored if os.path.lexists(f"{self.draft.root}/{path}"))

    def outdated_copies(self) -> list[str]:
        """The ignored folders that the draft has an untouched copy of, and the workspace has changed since."""
        lent = self._lent
        copies = set(lent.folders).difference(lent.borrowed, lent.changed(), self.base.folders, self.now.folders)
        return sorted(folder for folder in copies if self._hides_a_change(folder))

    @cached_property
    def unsettled(self) -> dict[str, str]:
        """The paths whose clash an update has marked and nobody has settled, each with the file that shows this."""
        clashes = self.journal.clashes
        # A file may have been moved with its markers.
        signs = {each.path: each.path for each in (self.pending if clashes else ()) if not each.before} | clashes
        return {path: sign for path, sign in sorted(signs.items()) if self._shows_clash(path, sign)}

    def diff(self) -> DraftDiff:
        shown = ChangeSet(change._replace(ignored=False) for change in self.pending)
        return DraftDiff(self.pending, shown.diff(self.read, authored=True), self.left_out)

    def read(self, path: str, state: FileState) -> bytes | None:
        try:
            return self.store.read(state.digest)
        except PlanError:
            return None

    def base_state(self, path: str) -> State:
        return self.journal.moved.get(path, self.base.state(path))

    def state(self, path: str) -> State:
        return self.now.state(path) or state_at(self.draft.root, path, self.store)

    def merged(self, base: State, drafted: State, present: State) -> State:
        """As `merging.merged`. Sorting out the changes asks first, and each merge of two texts starts git."""
        if (sides := (base, drafted, present)) not in self._merges:
            try:
                self._merges[sides] = merged(*sides, self.store)
            except Clash as clash:
                self._merges[sides] = clash
        if isinstance(result := self._merges[sides], Clash):
            raise result
        return result

    def is_named(self, path: str) -> bool:
        """Whether an `edit`, `create` or `delete` named it, or copied or deleted a folder that held it."""
        return path in self._named or (path not in self.now.contents and is_under(path, self._named))

    @cached_property
    def _named(self) -> dict[str, State]:
        """Each with the state in which it was first found."""
        named: dict[str, State] = {}
        for attempt in self._attempts:
            for change in attempt.changes if attempt.changes_file and attempt.state != "failed" else ():
                named.setdefault(change.path, change.before)
                # Without the files of a copied folder, a move would land as the loss of those that are ignored.
                for old in attempt.effect.evidence.get("copies", ()):
                    named.setdefault(change.path + old.removeprefix(attempt.effect.payload["content"]["copy"]), None)
        return named

    @cached_property
    def _sorted_out(self) -> tuple[ChangeSet, set[str]]:
        pending, left_out, too_odd = [], self._nested_repositories(), set[str]()
        closed, hidden = {*left_out, *self.now.survey.unreadable}, self.base.unwatched | self.now.unwatched
        for change in self._changes(hidden):
            path, after = change.path, change.after
            if is_under(path, closed) or same(after, present := state_at(self.draft.workspace, path)):
                continue
            ignored = path in self.now.ignored or path in self.base.ignored
            ignored |= is_under(path, hidden) and path not in self.base.contents and not self._is_added(path)
            if (ignored and not self.is_named(path)) or self._loses_later_work(change):
                left_out.add(outermost(path, hidden) or path)
            elif not self._can_be_stated(change):
                left_out.add(path)
                too_odd |= {after.digest} if after else set()
            elif same(change.before, present) or not self._is_there_already(change):
                pending.append(change._replace(ignored=ignored))
        # Half of a move would only lose the file.
        left_out |= {path for path, before, after, _ in pending if before and not after and before.digest in too_odd}
        return ChangeSet.of(each for each in pending if each.path not in left_out), left_out | closed

    def present_state(self, change: Change) -> State:
        """What the workspace has in the place of a change, with its content in the store."""
        state = state_at(self.draft.workspace, change.path, self.store)
        return None if state == FOLDER != change.before else state

    def _loses_later_work(self, change: Change) -> bool:
        """Whether it deletes an ignored folder that the workspace has changed, unseen by the op that deleted it."""
        if change.before != FOLDER or self._is_as_lent(change.path):
            return False
        seen = self._named.get(change.path)
        return not seen or seen.digest != measure(change.path, Overlay(self.draft.workspace)).digest

    def _is_as_lent(self, path: str) -> bool:
        """Whether the workspace has left a path in an ignored folder alone since the draft was opened."""
        root, since = self.draft.workspace, self._lent.since
        # A folder on the way may have been swapped for one with older files.
        way = [each for each in lineage(path) if each == path or is_under(each, self.base.unwatched)]
        with suppress(OSError):
            inner = (status for _, status in entries_under(f"{root}/{path}"))
            return all(each.st_ctime_ns < since for each in chain((os.lstat(f"{root}/{x}") for x in way), inner))
        return False

    def _is_there_already(self, change: Change) -> bool:
        """Whether the workspace has made the same change, among others."""
        with suppress(Clash, PlanError):
            present = self.present_state(change)
            return same(self.merged(change.before, change.after, present), present)
        return False

    def _can_be_stated(self, change: Change) -> bool:
        """A plan is Unicode text, and names contents by their digests."""
        path, before, after, _ = change
        if (before and is_unread(before)) or (after and not is_saved(after)):
            return False
        target = self.store.read(after.digest) if after and after.kind == "link" else b""
        return is_utf8(os.fsencode(path) + b"/" + target)

    def _hides_a_change(self, folder: str) -> bool:
        """Whether an ignored folder differs from the workspace's in more than what is watched or was named."""

        def files(root: str) -> Iterator[tuple[str, tuple[int, ...]]]:
            for absolute, status in entries_under(os.path.join(root, folder)):
                path = absolute[len(root) :].lstrip("/")
                is_known = path in self.base.contents or path in self.now.contents or self._covers(path)
                if not (stat.S_ISDIR(status.st_mode) or is_known):
                    yield path, _looks(status)

        own = set()
        for path, looks in files(self.draft.root):
            with suppress(OSError):
                if looks == _looks(os.lstat(os.path.join(self.draft.workspace, path))):
                    own.add(path)
                    continue
            return True
        return any(path not in own and not self._lent.reaches(path) for path, _ in files(self.draft.workspace))

    def _covers(self, path: str) -> bool:
        """Whether an op's change to the path is landed, or has been."""
        return path in self._named or (is_under(path, self._named) and self.state(path) is None)

    def _is_added(self, path: str) -> bool:
        """Whether it is watched although its folder is ignored, because git tracks it."""
        return path in self.now.contents and is_under(path, self.now.unwatched)

    def _changes(self, hidden: frozenset[str]) -> list[Change]:
        paths = {*differing(self.base, self.now), *self.journal.moved}
        changes = {path: Change(path, self.base_state(path), self._file_at(path)) for path in paths}
        for path, first in self._named.items():
            unseen = is_under(path, hidden) and path not in self.base.contents and path not in self.journal.moved
            if unseen and os.path.basename(path) != ".git":
                changes[path] = self._unseen_change(path, first)
        for folder in self.base.unwatched - set(git_entries(self.base)):
            if folder not in changes and is_under(folder, self._named):
                changes[folder] = self._unseen_change(folder, FOLDER)
        return [change for change in changes.values() if not same(change.before, change.after)]

    def _unseen_change(self, path: str, first: State) -> Change:
        """Inside an ignored folder no base is kept. Where the workspace has moved on, it is what the first op found."""
        self._lent.own(path)
        present, after = state_at(self.draft.workspace, path, self.store), self.state(path)
        if after == FOLDER:
            return Change(path, None, None)
        if self._is_as_lent(path):
            return Change(path, present, after)
        if first and present and first.kind == present.kind == "file":
            return Change(path, present._replace(digest=first.digest), after)
        return Change(path, first and present, after)

    def _file_at(self, path: str) -> State:
        state = self.state(path)
        return None if state == FOLDER else state

    def _nested_repositories(self) -> set[str]:
        """A folder whose files came or went together with its `.git`, or the `.git` alone if they did not."""
        entries = set(git_entries(self.base)) ^ set(git_entries(self.now))
        old, new = ({*map(os.path.dirname, each.contents)} if entries else set() for each in (self.base, self.now))
        lasting = {"", *chain.from_iterable(map(lineage, old))} & {"", *chain.from_iterable(map(lineage, new))}
        return {entry if os.path.dirname(entry) in lasting else os.path.dirname(entry) for entry in entries}

    def _shows_clash(self, path: str, sign: str) -> bool:
        state = self.state(sign)
        if state is None or sign != path:
            return state is not None
        return state.kind == "file" and has_markers(self.read(path, state) or b"")


def _looks(status: os.stat_result) -> tuple[int, ...]:
    """What a copy has of its original. That of a link is made anew."""
    return status.st_mode, status.st_size, 0 if stat.S_ISLNK(status.st_mode) else status.st_mtime_ns
