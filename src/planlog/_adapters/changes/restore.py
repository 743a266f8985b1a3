"""Take an edit, a creation or a deletion back, and clear away what a crashed one left."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress

from planlog._adapters.changes.adapter import FileAdapter
from planlog._adapters.changes.trees import copy_tree, remove_tree
from planlog._core.changes import ChangeSet
from planlog._core.effects import ABSENT, Effect, Json, Preview
from planlog._core.fingerprints import digest
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.problems import Problem, refusal
from planlog._disk import (
    entry_at,
    move_without_overwriting,
    overtaken,
    put_over,
    remove_empty_folders,
    scratch_name,
)


class RestoreAdapter(FileAdapter):
    """Its arguments are the `attempt` to take back, with that attempt's `fingerprint` and `evidence`."""

    def preview(self, args: Args, view: View) -> Preview:
        done = args["evidence"]
        path, state = done["path"], self._state(done["path"])
        more = {"result": {"path": path}, "attempt": args["attempt"], "new_folders": done.get("folders", [])}
        evidence = ChangeSet.of_evidence(done).inverse().evidence() | more
        misfit = None
        if state not in (done["before"], done["after"]):
            kept = f" What the run replaced is kept at {self._store.path(args['attempt'])}."
            hint = "Put it back as the run left it, then undo again." + kept * self._store.has(args["attempt"])
            misfit = Problem("already_exists", f"{path} has changed since the run, and was left as it is.", hint)
        elif state != done["before"] != ABSENT and not self._store.has(args["attempt"]):
            hint = "Restore it from git or a backup."
            misfit = Problem("not_found", f"The undo data for {path} has been pruned.", hint)
        return Preview({"undoes": args["fingerprint"]}, evidence, misfit=misfit)

    def tidy(self, attempt: str, effect: Effect) -> None:
        """Remove the scratch file of an attempt that died, and the folders that it made for nothing."""
        with suppress(OSError), entry_at(self._root, effect.evidence["path"]) as entry:
            remove_tree(entry.beside(scratch_name(attempt)))
        if self._store.has(scratch_name(attempt)):
            with suppress(OSError), self._store.entry(scratch_name(attempt)) as entry:
                remove_tree(entry)
        made = effect.evidence.get("folders") or effect.evidence.get("new_folders", [])
        remove_empty_folders(self._root, made)

    def prune(self, is_old: Callable[[str], bool]) -> int:
        """Free the undo data of the attempts that are old enough, and count them."""
        old = [attempt for attempt in self._store.attempts() if is_old(attempt)]
        for attempt in old:
            self._store.drop(attempt)
        return len(old)

    def _change(self, attempt: str, effect: Effect) -> None:
        evidence = effect.evidence
        path, state = evidence["path"], self._state(evidence["path"])
        if state == evidence["after"]:
            pass
        elif state != evidence["before"]:
            raise refusal("already_exists", f"{path} changed during the undo, and was left as it is.")
        elif evidence["after"] == ABSENT:
            with entry_at(self._root, path) as entry:
                entry.unlink()
                os.fsync(entry.folder)
        elif state == ABSENT:
            self._bring_back(attempt, evidence["attempt"], path)
        else:
            self._write_back(attempt, evidence)
        remove_empty_folders(self._root, evidence["new_folders"])

    def _write_back(self, attempt: str, evidence: Json) -> None:
        path = evidence["path"]
        with self._store.entry(evidence["attempt"]) as saved, entry_at(self._root, path) as entry:
            data, stamp = saved.read(), entry.stamp()
            if digest(data) != evidence["after"]:
                raise refusal("unsupported", f"The undo data for {path} is damaged, so the file was left as it is.")
            if digest(entry.read()) != evidence["before"]:
                raise overtaken(path)
            put_over(entry, data, attempt, stamp)

    def _bring_back(self, attempt: str, original: str, path: str) -> None:
        with self._store.entry(original) as saved, entry_at(self._root, path, make_parents=True) as entry:
            try:
                move_without_overwriting(saved, entry)
            except OSError as error:
                if error.errno not in (errno.EXDEV, errno.EACCES):
                    raise
                scratch = entry.beside(scratch_name(attempt))
                try:
                    copy_tree(self._store.path(original), os.path.join(self._root, os.path.dirname(path), scratch.name))
                    move_without_overwriting(scratch, entry)
                finally:
                    remove_tree(scratch)
            os.fsync(entry.folder)
