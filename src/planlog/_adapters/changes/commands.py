"""See what a command changes: save the watched files before it starts, and compare when it has ended."""

import os
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

from planlog._adapters.changes.bytecode import looks_the_same, outdate_bytecode
from planlog._adapters.changes.repositories import committed
from planlog._adapters.changes.scan import Scan, foresee, last_scan, scan, stored_scan
from planlog._adapters.changes.stamps import INODE, MODE, SIZE, UNSEEN, WRITTEN, is_saved, is_settled
from planlog._adapters.changes.store import Store, StoreError
from planlog._core.changes import Change, ChangeSet, FileState, spelled
from planlog._core.effects import Json, Outcome
from planlog._core.masking import holds_secrets
from planlog._core.ports import Roots, Watch
from planlog._core.problems import PlanError, Problem

PRODUCTS = "products/"
"""With a workspace's path, the name under which the store holds the ignored files that commands have made there."""
_LISTS = ("unsaved", "vanished", "ignored", "products")


class Aftermath(NamedTuple):
    """What a command did to the watched files. The store holds it under the attempt's id."""

    changes: ChangeSet
    folders: dict[str, list[int | None]]
    """The mode before and after, of each folder that came, went or got another."""
    unsaved: list[str]
    ignored: list[str]
    products: list[str]
    left: list[str]
    """Changed paths that undo leaves: those that cannot be taken back, and those that are git's to bring back."""
    changed_git: bool
    ran_on: str
    vanished: list[str]
    """The unsaved folders that went, as opposed to those that came."""
    copies: Sequence[str] = ()
    """Paths whose content is not shown, because it is also that of a person's ignored file or of a file of secrets."""

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        return cls(**{**value, "changes": ChangeSet.of_rows(value["changes"])})


class CommandWatch:
    def __init__(self, roots: Roots) -> None:
        self._roots, self._root, self._store = roots, roots.root, Store(roots.home)

    def obstacle(self) -> Problem | None:
        """Why a command would not be watched now. It writes nothing."""
        try:
            foresee(self._root, self._store)
        except (PlanError, StoreError) as error:
            return _not_watched(error)
        return None

    def around(self, attempt: str, reach: Collection[str], watch: Watch, launch: Callable[[], Outcome]) -> Outcome:
        """`reach` names what the command may do beyond the workspace."""
        try:
            before = self._save(attempt, watch)
        except (PlanError, StoreError) as error:
            if isinstance(error, PlanError) and error.errors[0].kind == "interrupted":
                return Outcome("failed", problem=error.errors[0])
            obstacle = _not_watched(error)
            if self._roots.must_watch:
                message = f"The policy has to see what commands change, so this one was not started. {obstacle.message}"
                return Outcome("failed", problem=Problem("policy_denied", message, obstacle.hint))
            outcome = launch()
            return outcome._replace(result={**(outcome.result or {}), **_unseen(obstacle, reach)})
        outcome = launch()
        return outcome._replace(result={**(outcome.result or {}), **self._result(self._since(attempt, before), reach)})

    def after_a_crash(self, attempt: str, reach: Collection[str]) -> Json | None:
        """What the workspace shows now is taken for the command's work."""
        with suppress(PlanError, StoreError):
            held = self._store.held(attempt)
            if isinstance(held, dict):
                return self._result(Aftermath.from_json(held), reach)
            if held and (record := self._store.held_digest(attempt)):
                return self._result(self._since(attempt, stored_scan(self._store, record)), reach)
        return None

    def _save(self, attempt: str, watch: Watch) -> Scan:
        with self._store.saving():
            last = last_scan(self._root, self._store)
            before = scan(self._root, self._store, last=last, progress=watch.progress, cancelled=watch.cancelled)
            self._store.hold_saved(attempt, before.record)
        if before is not last:
            outdate_bytecode(self._root, _rewritten(last, before))
        return before

    def _since(self, attempt: str, before: Scan) -> Aftermath:
        try:
            after = scan(self._root, self._store, rules_of=before)
        except StoreError:
            after = scan(self._root, self._store, rules_of=before, save=False)
        products = self._products(before)
        aftermath = _compared(self._root, before, after, products, self._store)
        made = sorted((products | set(aftermath.products)) & after.ignored)
        # Without this record the one from before stays, and the command counts as not watched.
        with suppress(StoreError), self._store.saving():
            self._store.hold(attempt, aftermath._asdict())
            if made or products:
                self._store.hold(PRODUCTS + self._root, made)
        if after is not before:
            outdate_bytecode(self._root, _rewritten(before, after))
        return aftermath

    def _products(self, before: Scan) -> set[str]:
        with suppress(PlanError, StoreError):
            return set(self._store.held(PRODUCTS + self._root) or ()) & before.ignored if before.ignored else set()
        return set()

    def _result(self, aftermath: Aftermath, reach: Collection[str]) -> Json:
        lasting = [*reach, *["git"] * aftermath.changed_git, *["unsaved"] * bool(aftermath.unsaved)]
        lists = {name: list(map(spelled, getattr(aftermath, name))) for name in _LISTS}
        copies = set(aftermath.copies)
        diff = aftermath.changes.diff(lambda path, state: None if path in copies else self._read(path, state))
        shown = {"changed": aftermath.changes.to_json(), "diff": diff}
        return {**shown, **lists, "watched": True, "ran_on": aftermath.ran_on, "lasting": lasting}

    def _read(self, path: str, state: FileState) -> bytes | None:
        with suppress(PlanError, StoreError):
            return None if self._roots.hidden and self._roots.hidden.hides(path) else self._store.read(state.digest)
        return None


def _rewritten(old: Scan, new: Scan) -> Iterator[tuple[str, bool]]:
    """Bytecode may be kept where planlog cannot see it, so each path comes with what its stamps tell."""
    for path, content in new.contents.items():
        if old.contents.get(path) != content:
            was, now = old.survey.stamps.get(path), new.survey.stamps[path]
            yield path, was is not None and looks_the_same((was[WRITTEN], was[SIZE]), (now[WRITTEN], now[SIZE]))


def _compared(root: str, before: Scan, after: Scan, products: set[str], store: Store) -> Aftermath:
    closed = tuple("" if folder == "." else f"{folder}/" for folder in after.survey.unreadable)
    changes = ChangeSet(
        each._replace(after=UNSEEN) if each.after is None and each.path.startswith(closed) else each
        for each in after.changes_since(before)
    )
    paths = before.folders.keys() | after.folders.keys() if before.folders != after.folders else ()
    modes = {path: [before.folders.get(path), after.folders.get(path)] for path in sorted(paths)}
    folders = {path: pair for path, pair in modes.items() if pair[0] != pair[1]}
    came_or_went = before.unwatched ^ after.unwatched
    moved_in = _moved_in(changes, before, after) if before.unwatched and changes else set()
    too_large = [each for each in changes if not all(is_saved(state) for state in (each.before, each.after) if state)]
    unsaved = came_or_went | moved_in | {change.path for change in too_large}
    left = moved_in | {each.path for each in too_large if not (each.before and is_saved(each.before))}
    left |= _left_to_git(root, before, after, changes, store)
    unreadable = {*before.survey.unreadable, *after.survey.unreadable}
    ignored = {path for path in came_or_went - unreadable if os.path.basename(path) != ".git"}
    ignored -= {change.path for change in changes}
    old, new = ({name: each[1:5] for name, each in s.survey.repositories.items()} for s in (before, after))
    return Aftermath(
        changes,
        folders,
        sorted(unsaved),
        sorted(ignored | {change.path for change in changes if change.ignored}),
        [each.path for each in changes if each.ignored and (each.before is None or each.path in products)],
        sorted(left),
        old != new,
        before.digest,
        sorted(before.unwatched - after.unwatched),
        _copies(root, changes, before, products) if changes else [],
    )


def _copies(root: str, changes: ChangeSet, before: Scan, products: set[str]) -> list[str]:
    written = {path: new.digest for path, _, new, ignored in changes if new and new.size and not ignored}
    contents, private = set(written.values()), before.ignored - products
    sources = ((path, content) for path, content in before.contents.items() if content in contents)
    copied = {content for path, content in sources if path in private or holds_secrets(path)}
    links = (path for path, stamp in before.survey.stamps.items() if stat.S_ISLNK(stamp[MODE]) and holds_secrets(path))
    linked = {os.path.relpath(os.path.realpath(os.path.join(root, path)), root) for path in links}
    return [each.path for each in changes if written.get(each.path) in copied or each.path in linked]


def _moved_in(changes: ChangeSet, before: Scan, after: Scan) -> set[str]:
    """Files that are new here but older than the command. They came in a folder that was not watched, or out of one."""
    known = {stamp[INODE] for stamp in before.survey.stamps.values()}
    created = ((each.path, after.survey.stamps[each.path]) for each in changes if each.before is None)
    return {path for path, stamp in created if is_settled(stamp, before.survey.began) and stamp[INODE] not in known}


def _left_to_git(root: str, before: Scan, after: Scan, changes: ChangeSet, store: Store) -> set[str]:
    """Where HEAD or the stash has moved, writing committed content back would only make git show it as changed."""
    repositories, left = before.survey.repositories, set[str]()
    inside: dict[str, list[Change]] = {}
    for change in changes:
        folder = change.path
        while folder and folder not in repositories:
            folder = folder[: folder.rfind("/", 0, -1) + 1]
        inside.setdefault(folder, []).append(change)
    for folder in inside.keys() & repositories.keys():
        old, new = repositories[folder], after.survey.repositories.get(folder)
        is_there = f"{folder}.git" in after.unwatched or f"{folder}.git" not in before.unwatched
        if new and is_there and (old.head, old.stash) != (new.head, new.stash):
            left.update(committed(root, folder, old.head, inside[folder], store))
    return left


def _not_watched(error: PlanError | StoreError) -> Problem:
    if isinstance(error, PlanError):
        return Problem("not_watched", error.errors[0].message, error.errors[0].hint)
    return Problem("not_watched", f"{error.strerror}.", "Make room with `planlog prune`, or move PLANLOG_HOME.")


def _unseen(obstacle: Problem, reach: Collection[str]) -> Json:
    nothing: dict[str, list[str]] = {name: [] for name in ("changed", *_LISTS)}
    why = f"{obstacle.message} {obstacle.hint}"
    return {**nothing, "diff": "", "watched": False, "not_watched": why, "lasting": [*reach, "not_watched"]}
