"""Work out what undo can take back of each attempt, and what is in its way. It changes nothing in the workspace."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from planlog._adapters.changes.commands import Aftermath
from planlog._adapters.changes.kept import Kept
from planlog._adapters.changes.present import Present
from planlog._adapters.changes.saved import Member, Saved
from planlog._adapters.changes.stamps import UNSEEN
from planlog._adapters.changes.store import Store
from planlog._core.attempts import Attempt, Restoration
from planlog._core.changes import Change, ChangeSet, FileState, spelled
from planlog._core.effects import Json, Preview
from planlog._core.ports import Roots
from planlog._core.problems import PlanError, Problem

_FROM_A_BACKUP = "Restore it from git or a backup."


@dataclass(eq=False)
class _Deed:
    """An attempt that changed files, with its undo data."""

    attempt: Attempt
    changes: ChangeSet
    saved: Saved | None = None
    aftermath: Aftermath | None = None
    products: Collection[str] = ()
    fault: str = ""
    """What has become of all its undo data, if that cannot be used."""
    faults: dict[str, str] = field(default_factory=dict)


def undoable(aftermath: Aftermath) -> ChangeSet:
    """As for an edit, a mode counts only where the command changed it."""

    def compared(change: Change) -> Change:
        before, after = change.before, change.after
        if after and (before is None or before.mode == after.mode):
            return change._replace(after=after._replace(mode=None))
        return change

    left = set(aftermath.left)
    return ChangeSet(compared(change) for change in aftermath.changes if change.path not in left)


def fits_before(present: Present, change: Change, now: FileState | None) -> bool:
    before, after = change.before, change.after
    modeless = before and after and after.mode is None
    return present.fits(change.path, now, before._replace(mode=None) if before and modeless else before)


class Undoer:
    def __init__(self, roots: Roots, run: str, *, dry_run: bool) -> None:
        self._store, self._present, self._kept = Store(roots.home), Present(roots.root), Kept(roots.home, run)
        self._run, self._dry_run = run, dry_run
        self._history: dict[str, list[tuple[_Deed, Change]]] = {}
        self._stuck: set[str] = set()
        self._written: set[str] = set()
        self._originals: set[str] = set()
        self._last_copies = ""

    @property
    def kept(self) -> str | None:
        return self._kept.folder if os.path.isdir(self._kept.folder) else None

    def restorations(self, attempts: Sequence[Attempt], done: Mapping[str, Collection[str]]) -> Iterator[Restoration]:
        """Last first. Each is worked out when it is asked for, so perform one before asking for the next."""
        deeds = [deed for attempt in attempts if (deed := self._deed(attempt, done.get(attempt.id)))]
        for deed in deeds:
            for change in deed.changes:
                self._history.setdefault(change.path, []).append((deed, change))
        self._last_copies = next(self._lost_deletions(deeds), "")
        self._written = {path for paths in done.values() for path in paths}
        for deed in reversed(deeds):
            yield self._restoration(deed, again=deed.attempt.id in done)

    def _deed(self, attempt: Attempt, done: Collection[str] | None) -> _Deed | None:
        if attempt.seen is None and done is not None:
            return None
        deed = _Deed(attempt, attempt.changes if attempt.seen is None else _as_reported(attempt.seen))
        try:
            if attempt.seen is None:
                self._find_saved(deed)
            else:
                self._find_aftermath(deed, attempt.seen, set(done or ()))
        except (PlanError, OSError, TypeError, ValueError):
            deed.fault = "is damaged"
        gone = set(done or ())
        deed.changes = ChangeSet(change for change in deed.changes if spelled(change.path) not in gone)
        return deed

    def _find_saved(self, deed: _Deed) -> None:
        [change] = deed.changes
        if change.before:
            saved = Saved.find(self._store, deed.attempt.id)
            if saved and saved.digest == change.before.digest:
                saved.check()
                deed.saved = saved
            else:
                deed.fault = "is damaged" if saved else "has been pruned"

    def _find_aftermath(self, deed: _Deed, seen: Json, done: set[str]) -> None:
        deed.products = set(seen["products"])
        held = self._store.held(deed.attempt.id)
        if not isinstance(held, dict):
            deed.fault = "could not be saved" if held else "has been pruned"
            return
        deed.aftermath = Aftermath.from_json(held)
        deed.changes, deed.products = undoable(deed.aftermath), set(deed.aftermath.products)
        is_sound = cache(self._is_sound)
        wanted = ((each.path, each.before) for each in deed.changes if each.before and each.path not in done)
        deed.faults = {path: "is damaged" for path, state in wanted if not is_sound(state.digest)}

    def _is_sound(self, content: str) -> bool:
        with suppress(PlanError):
            Saved([Member("", FileState("file", content))], self._store).check()
            return True
        return False

    def _lost_deletions(self, deeds: list[_Deed]) -> Iterator[str]:
        for deed in deeds:
            for path, _, after, _ in deed.changes if deed.fault or deed.faults else ():
                is_lost = after is None and path not in deed.products and (deed.fault or path in deed.faults)
                if is_lost and self._history[path][0][1].before and self._present.state(path) is None:
                    yield path

    def _restoration(self, deed: _Deed, *, again: bool) -> Restoration:
        present, folders = self._present, deed.aftermath.folders if deed.aftermath else {}
        taken: list[Change] = []
        conflicts: list[tuple[str, Problem]] = []
        going: set[str] = set()
        made = {path for path, (old, _) in folders.items() if old is None}
        made.update(change.path for change in deed.changes if made and change.before is None)
        for change in deed.changes:
            if change.path in self._stuck:
                continue
            now = present.state(change.path)
            # A folder is no obstacle if it is the old one back again, or the command's own and about to go.
            is_folder = now is not None and now.kind == "folder" and change.path in folders
            if is_folder and (change.before is None or present.holds_only(change.path, made)):
                now = None
            if problem := self._obstacle(deed, change, now, going):
                if change.path not in deed.products and not self._is_older(deed, change, now):
                    conflicts.append((change.path, problem))
            else:
                taken.append(change)
                going.update([change.path] * (change.before is None))
        self._stuck.update(path for path, _ in conflicts)
        self._keep_originals(deed)
        preview = self._preview(deed, taken, again) if taken or (folders and not again) else None
        self._written.update(spelled(change.path) for change in taken)
        if self._dry_run:
            self._play(deed, taken)
        told = tuple((spelled(path), self._with_original(path, problem)) for path, problem in conflicts)
        return Restoration(deed.attempt, preview, tuple(spelled(change.path) for change in taken), told)

    def _obstacle(self, deed: _Deed, change: Change, now: FileState | None, going: set[str]) -> Problem | None:
        present, path, name = self._present, change.path, spelled(change.path)
        fault = deed.fault or deed.faults.get(path)
        lost = Problem("not_found", f"The undo data for {name} {fault}.", _FROM_A_BACKUP)
        if fits_before(present, change, now):
            return None if deed.aftermath or not deed.attempt.seen else lost
        if deed.attempt.seen and not deed.aftermath:
            return lost
        if not present.fits(path, now, change.after) or (not now and present.is_cut_off(path, going)):
            hint = "Put it back as the run left it, then undo again."
            return Problem("already_exists", f"{name} has changed since the run, and was left as it is.", hint)
        if fault and change.before:
            return lost
        if self._last_copies and change.before is None and path not in deed.products:
            gone = spelled(self._last_copies)
            message = f"{name} was left, because {gone} cannot be brought back and this may be the last copy of it."
            return Problem("not_found", message, f"Restore {gone} from git or a backup, then undo again.")
        return None

    def _is_older(self, deed: _Deed, change: Change, now: FileState | None) -> bool:
        """Whether somebody has put it back already, as it was before an earlier step."""
        for other, earlier in self._history[change.path]:
            if fits_before(self._present, earlier, now):
                return True
            if other is deed:
                break
        return False

    def _original(self, path: str) -> Saved | None:
        deed, change = self._history[path][0]
        if change.before is None or deed.fault or path in deed.faults:
            return None
        return deed.saved or Saved([Member("", change.before)], self._store)

    def _keep_originals(self, deed: _Deed) -> None:
        """Earlier steps come later here, so the copy of a folder ends up as it was before all of them."""
        for change in deed.changes if self._stuck and not self._dry_run else ():
            path = change.path
            while path and path not in self._stuck:
                path = path.rpartition("/")[0]
            if not path or change.path in self._originals:
                continue
            self._originals.add(change.path)
            original, is_new = self._original(change.path), self._history[change.path][0][1].before is None
            if original or (is_new and path != change.path):
                with suppress(OSError, PlanError):
                    self._kept.keep_original(change.path, original)

    def _with_original(self, path: str, problem: Problem) -> Problem:
        kept = self._kept.original(path)
        if not os.path.lexists(kept):
            return problem
        return problem._replace(hint=f"{problem.hint} What was there before the run is kept at {spelled(kept)}.")

    def _preview(self, deed: _Deed, taken: list[Change], again: bool) -> Preview:
        attempt = deed.attempt
        paths = [change.path for change in taken]
        # What this undo has written itself need not be kept.
        evidence = {"attempt": attempt.id, "run": self._run, "own": [p for p in paths if spelled(p) in self._written]}
        if deed.aftermath:
            return Preview({"undoes": attempt.fingerprint}, {**evidence, "paths": paths, "again": again})
        made = {"result": {"path": paths[0]}, "new_folders": attempt.effect.evidence.get("folders", [])}
        return Preview({"undoes": attempt.fingerprint}, deed.changes.inverse().evidence() | evidence | made)

    def _play(self, deed: _Deed, taken: list[Change]) -> None:
        present, folders = self._present, deed.aftermath.folders if deed.aftermath else {}
        for change in (each for each in taken if each.before is None):
            present.play_removal(change.path)
        made = [path for path, (old, _) in folders.items() if old is None]
        for folder in reversed(made or deed.attempt.effect.evidence.get("folders", [])):
            present.play_emptied(folder)
        for folder in (path for path, (_, new) in folders.items() if new is None):
            present.play(folder, FileState("folder", ""))
        for change in taken:
            if change.before and not deed.fault:
                saved = deed.saved or Saved([Member("", change.before)], self._store)
                for member in saved.members:
                    present.play(change.path + member.name, member.state, saved.content_label(member))


def _as_reported(seen: Json) -> ChangeSet:
    """Without its undo data, a command's changes are known only by name."""
    unsaved = set(seen["unsaved"])
    return ChangeSet(
        Change(path, None if verb == "created" else UNSEEN, None if verb == "deleted" else UNSEEN)
        for path, verb in ((each["path"], each["change"]) for each in seen["changed"])
        if path not in unsaved
    )
