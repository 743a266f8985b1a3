"""Take back what `Undoer` found could be taken back, and clear away what a crashed change left."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from planlog._adapters.changes.adapter import FileAdapter
from planlog._adapters.changes.commands import Aftermath
from planlog._adapters.changes.kept import Kept
from planlog._adapters.changes.present import Present
from planlog._adapters.changes.saved import Member, Saved, plain_folder
from planlog._adapters.changes.stamps import UNSEEN, is_saved
from planlog._adapters.changes.trees import remove_path, remove_tree
from planlog._adapters.changes.undoing import fits_before, undoable
from planlog._core.changes import Change, ChangeSet, spelled
from planlog._core.effects import Admitted, Effect, Json, Outcome
from planlog._core.ports import Watch
from planlog._core.problems import PlanError, refusal
from planlog._disk import (
    Entry,
    entry_at,
    move_without_overwriting,
    put_over,
    remove_empty_folders,
    renamed,
    scratch_name,
    sync_path,
    unchanged,
)


class RestoreAdapter(FileAdapter):
    """A file op is taken back at one stroke. A command is taken back file by file, which is safe to do again."""

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        if "paths" not in admitted.effect.evidence:
            return super().perform(admitted, watch)
        return Outcome("observed", self._undo_command(admitted.attempt, admitted.effect.evidence))

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        return Outcome("failed") if "paths" in effect.evidence else super().settle(attempt, effect)

    def tidy(self, attempt: str, effect: Effect) -> None:
        """Remove the scratch files of an attempt that died, and the folders that it made for nothing."""
        evidence = effect.evidence
        paths = evidence["paths"] if "paths" in evidence else [evidence["path"]]
        for path in {os.path.dirname(path): path for path in paths}.values():
            with suppress(OSError), entry_at(self._root, path) as entry:
                remove_tree(entry.beside(scratch_name(attempt)))
        with suppress(OSError):
            remove_path(os.path.join(plain_folder(self._home), scratch_name(attempt)))
        remove_empty_folders(self._root, evidence.get("folders") or evidence.get("new_folders", []))

    def _save(self, attempt: str, evidence: Json) -> None:
        """What undo replaces is kept as plain files, for a person to look at."""

    def _change(self, attempt: str, effect: Effect) -> None:
        evidence = effect.evidence
        [change] = ChangeSet.of_evidence(evidence).inverse()
        self._put_back(change, change.before and Saved.find(self._store, evidence["attempt"]), attempt, evidence)
        remove_empty_folders(self._root, evidence["new_folders"])

    def _undo_command(self, attempt: str, evidence: Json) -> Json:
        held = self._store.held(evidence["attempt"])
        if held is None:
            raise refusal("not_found", "The undo data of the command has just been pruned.")
        aftermath, wanted = Aftermath.from_json(held), set(evidence["paths"])
        changes = [change for change in undoable(aftermath) if change.path in wanted]
        evidence, conflicts = {**evidence, "own": set(evidence["own"])}, []

        def put_back(some: Iterator[Change]) -> None:
            for change in some:
                try:
                    saved = change.before and Saved([Member("", change.before)], self._store)
                    self._put_back(change, saved, attempt, evidence)
                except (OSError, PlanError) as error:
                    [problem] = (error if isinstance(error, PlanError) else unchanged(change.path, error)).errors
                    if change.path not in aftermath.products:
                        conflicts.append([spelled(change.path), spelled(problem.message), spelled(problem.hint)])

        folders = aftermath.folders
        if evidence["again"]:
            above = {path[:at] for path in wanted for at, mark in enumerate(path) if mark == "/"} | wanted
            folders = {path: modes for path, modes in folders.items() if path in above}
        with self._opened(folders):
            # An undo that was interrupted may have put the old folder back in a new file's place.
            back = {path for path in folders if (now := Present(self._root).state(path)) and now.kind == "folder"}
            put_back(change for change in changes if change.before is None and change.path not in back)
            for path in reversed([path for path, (old, _) in folders.items() if old is None]):
                remove_empty_folders(self._root, [path])
            self._make_folders(folders, aftermath.left)
            put_back(change for change in changes if change.before)
        failed = {path for path, _, _ in conflicts}
        return {"paths": [path for path in map(spelled, evidence["paths"]) if path not in failed], "left": conflicts}

    def _put_back(self, change: Change, saved: Saved | None, attempt: str, evidence: Json) -> None:
        present, kept, (path, before, after, _) = Present(self._root), Kept(self._home, evidence["run"]), change
        stamp = self._stamp(path)
        now = present.state(path)
        if fits_before(present, change, now):
            return
        # What a command left in a folder that it closed could not be seen before undo opened the folder again.
        if after != UNSEEN and not present.fits(path, now, after):
            raise refusal("already_exists", f"{path} changed during the undo, and was left as it is.", "Undo again.")
        if before and saved is None:
            raise refusal("not_found", f"The undo data for {path} has just been pruned.")
        with entry_at(self._root, path, make_parents=True) as entry:
            if now and before and now.kind == before.kind == "file" and now.digest == before.digest:
                sync_path(os.path.join(self._root, path), before.mode)
                return
            if now and (saved is None or now.kind == "folder" or not now.digest.startswith("sha256:")):
                kept.take(self._root, path, entry, attempt)
                now = None
            elif now and path not in evidence["own"]:
                (kept.keep_duplicate if is_saved(now) and after != UNSEEN else kept.keep_copy)(self._root, path)
            if saved and before and now and now.kind == before.kind == "file":
                mode = before.mode if after and after.mode is not None else None
                put_over(entry, saved.pieces(saved.members[0]), attempt, stamp, mode)
            elif saved:
                self._plant(saved, path, entry, attempt, over=now is not None)

    def _stamp(self, path: str) -> tuple[int, ...] | None:
        with suppress(OSError), entry_at(self._root, path) as entry:
            return entry.stamp()
        return None

    def _plant(self, saved: Saved, path: str, entry: Entry, attempt: str, *, over: bool) -> None:
        if not (saved.plain and _moved_back(saved.plain, entry)):
            scratch = entry.beside(scratch_name(attempt))
            try:
                saved.plant(os.path.join(self._root, os.path.dirname(path), scratch.name))
                if over:
                    scratch.move_to(entry)
                else:
                    move_without_overwriting(scratch, entry)
            finally:
                remove_tree(scratch)
        os.fsync(entry.folder)

    @contextmanager
    def _opened(self, folders: dict[str, list[int | None]]) -> Iterator[None]:
        """Folders are open to their owner meanwhile, and then get their old modes, unless a person has given others."""
        for path, (_, new) in folders.items():
            self._change_mode(path, new, None if new is None else new | stat.S_IRWXU)
        yield
        for path, (old, new) in reversed(folders.items()):
            final, meanwhile = new if old is None else old, old if new is None else new
            self._change_mode(path, (meanwhile or 0) | stat.S_IRWXU, final)

    def _make_folders(self, folders: dict[str, list[int | None]], left: list[str]) -> None:
        """A folder whose files are git's to bring back is git's too."""
        gits = {path[:at] for path in left for at, mark in enumerate(path) if mark == "/"}
        for path, (old, new) in folders.items():
            if old is not None and new is None and path not in gits:
                with suppress(OSError), entry_at(self._root, path, make_parents=True) as entry:
                    os.mkdir(entry.name, dir_fd=entry.folder)
                    os.chmod(entry.name, old | stat.S_IRWXU, dir_fd=entry.folder)
                    os.fsync(entry.folder)

    def _change_mode(self, path: str, old: int | None, new: int | None) -> None:
        with suppress(OSError), entry_at(self._root, path) as entry:
            status = entry.status()
            if status and old is not None and new not in (None, old) and status.st_mode == stat.S_IFDIR | old:
                os.chmod(entry.name, new or 0, dir_fd=entry.folder)


def _moved_back(plain: str, entry: Entry) -> bool:
    with entry_at(*os.path.split(plain)) as source:
        return renamed(source, entry)
