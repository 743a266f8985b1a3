"""The adapters for `edit`, `create` and `delete`.

The evidence of each is a path with its digests before and after, so a crashed attempt settles itself.
"""

import errno
import os
from abc import ABC, abstractmethod

from planlog._adapters.files.disk import entry_at, put_new, put_over, remove_empty_folders, scratch_name, unchanged
from planlog._adapters.files.store import UndoStore
from planlog._adapters.files.trees import measure, remove_tree
from planlog._adapters.view import Overlay
from planlog._core.diffs import unified
from planlog._core.edits import edited
from planlog._core.effects import ABSENT, Admitted, Effect, Json, Outcome, Preview
from planlog._core.fingerprints import digest
from planlog._core.places import place_path
from planlog._core.plan import Args
from planlog._core.ports import Site, View, Watch
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import byte_size, counted, is_utf8

_MAX_SHOWN_DELETION = 64 << 10


class FileAdapter(ABC):
    def __init__(self, site: Site) -> None:
        self._root = site.root
        self._store = UndoStore(site.home)

    def ready(self, args: Args) -> None:  # noqa: B027
        """Files need nothing of the machine."""

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        evidence = admitted.effect.evidence
        try:
            self._change(admitted.attempt, admitted.effect)
        except OSError as error:
            if isinstance(error, FileExistsError) or self._state(evidence["path"]) != evidence["after"]:
                raise unchanged(evidence["path"], error) from error
            raise
        return Outcome("observed", evidence["result"])

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        evidence = effect.evidence
        state = self._state(evidence["path"])
        if state == evidence["after"]:
            return Outcome("observed", evidence["result"])
        return Outcome("failed") if state == evidence["before"] else None

    def alive(self, attempt: str) -> bool:
        return False

    @abstractmethod
    def _change(self, attempt: str, effect: Effect) -> None: ...

    def _state(self, path: str) -> str | None:
        """The digest of what is at the path, or None if that cannot be told."""
        view = Overlay(self._root)
        try:
            return measure(path, view).digest if view.resolve(path, follow=False) == path else None
        except PlanError:
            return None


class EditAdapter(FileAdapter):
    """Its arguments are an edit action's payload, or only the target while the action is not known."""

    def look(self, args: Args, view: View) -> Preview:
        path = place_path(args["target"])
        basis = view.digest(path)
        seen = _pinned(args, path, basis, unpinned=basis == ABSENT and not view.certain)
        try:
            before = view.read(path)
            self._refuse_hard_links(path, view)
            if "operation" not in args:
                return seen._replace(opaque=True)
            after = edited(args["target"], args["operation"], args["content"], before)
        except PlanError as error:
            return seen._replace(misfit=error.errors[0])
        view.write(path, after)
        return _with_change(seen, path, before, after)

    def _refuse_hard_links(self, path: str, view: View) -> None:
        if path not in view.written and os.lstat(os.path.join(self._root, path)).st_nlink > 1:
            message = f"{path} has other hard links, which an atomic edit would cut off."
            raise refusal("unsupported", message, "Delete it and create it anew, or change it with a command.")

    def _change(self, attempt: str, effect: Effect) -> None:
        action, path = effect.payload, effect.evidence["path"]
        with entry_at(self._root, path) as entry:
            before = entry.read()
            if digest(before) != action["basis"]:
                message = f"{path} changed while its edit was being admitted, and was left as it is."
                raise refusal("no_match", message, "Check the plan again.")
            self._store.keep_bytes(attempt, before)
            put_over(entry, edited(action["target"], action["operation"], action["content"], before), attempt)


class CreateAdapter(FileAdapter):
    """Its arguments are those of `EditAdapter`."""

    def look(self, args: Args, view: View) -> Preview:
        path = place_path(args["target"])
        kind = view.kind(path)
        state = ABSENT if kind is None else view.digest(path) if kind == "file" else kind
        seen = _pinned(args, path, state, unpinned=kind is not None and not view.certain)
        if kind is not None:
            hint = "Use edit to change it, or delete it first."
            return seen._replace(misfit=Problem("already_exists", f"{path} already exists.", hint))
        folders = self._missing_folders(path, view)
        parent = (folders[0] if folders else path).rpartition("/")[0]
        if parent and view.kind(parent) != "folder":
            message = f"{path} cannot be made, because {parent} exists and is not a folder."
            return seen._replace(misfit=Problem("already_exists", message, "Choose another path."))
        if "operation" not in args:
            return seen._replace(opaque=True)
        view.write(path, args["content"].encode())
        return _with_change(seen, path, None, view.read(path), folders=folders)

    @staticmethod
    def _missing_folders(path: str, view: View) -> list[str]:
        missing = []
        while (path := path.rpartition("/")[0]) and view.kind(path) is None:
            missing.append(path)
        return missing[::-1]

    def _change(self, attempt: str, effect: Effect) -> None:
        try:
            with entry_at(self._root, effect.evidence["path"], make_parents=True) as entry:
                put_new(entry, effect.payload["content"].encode(), attempt)
        except OSError:
            remove_empty_folders(self._root, effect.evidence["folders"])
            raise


class DeleteAdapter(FileAdapter):
    def look(self, args: Args, view: View) -> Preview:
        path = args["path"]
        tree = measure(path, view)
        if tree.repository:
            return Preview(args, reaches=(tree.repository,))
        seen = _pinned(args, path, tree.digest, unpinned=tree.digest == ABSENT and not view.certain)
        if tree.digest == ABSENT:
            hint = "Paths are relative to the workspace, and `~` and `*` are ordinary characters."
            return seen._replace(misfit=Problem("not_found", f"There is no {path} to delete.", hint))
        note = f"{counted(tree.files, 'file')}, {byte_size(tree.size)}"
        data = view.read(path) if view.kind(path) == "file" and 0 < tree.size <= _MAX_SHOWN_DELETION else b"\0"
        diff = unified(data, None, path) if b"\0" not in data and is_utf8(data) else f"Deletes {path!r}: {note}\n"
        view.remove(path)
        result = {"path": path, "files": tree.files, "bytes": tree.size}
        evidence = {"path": path, "before": tree.digest, "after": ABSENT, "result": result}
        return seen._replace(evidence=evidence, result=result, note=note, diff=diff)

    def _change(self, attempt: str, effect: Effect) -> None:
        path = effect.evidence["path"]
        with entry_at(self._root, path) as entry, self._store.entry(attempt) as saved:
            try:
                entry.move_to(saved)
                os.fsync(saved.folder)
            except OSError as error:
                # Another file system, or a read-only folder, which can be renamed only where it is.
                if error.errno not in (errno.EXDEV, errno.EACCES):
                    raise
                self._store.keep_copy(attempt, os.path.join(self._root, path))
                doomed = entry.beside(scratch_name(attempt))
                entry.move_to(doomed)
                remove_tree(doomed)
            os.fsync(entry.folder)


def _pinned(args: Args, path: str, state: str, *, unpinned: bool) -> Preview:
    name = f"file:{path}"
    return Preview(args, pins={name: state}, unpinned=(name,) if unpinned else ())


def _with_change(seen: Preview, path: str, before: bytes | None, after: bytes, **more: object) -> Preview:
    diff = unified(before, after, path)
    old, new = seen.pins[f"file:{path}"], digest(after)
    result: Json = {"path": path, "before": None if before is None else old, "after": new, "diff": diff}
    evidence = {"path": path, "before": old, "after": new, "result": result, **more}
    marks = [line[:1] for line in diff.split("\n")[2:]]
    note = f"+{marks.count('+')} -{marks.count('-')}"
    return seen._replace(evidence=evidence, result=result, diff=diff, note=note)
