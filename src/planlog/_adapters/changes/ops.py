"""The adapters for `edit`, `create` and `delete`."""

import os
from abc import abstractmethod
from collections.abc import Sequence

from planlog._adapters.changes.adapter import FileAdapter
from planlog._adapters.changes.trees import measure
from planlog._core.diffs import unified
from planlog._core.edits import edited
from planlog._core.effects import ABSENT, Effect, Json, Preview
from planlog._core.fingerprints import digest
from planlog._core.patches import line_counts
from planlog._core.places import place_path
from planlog._core.plan import Args
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import byte_size, counted, is_utf8
from planlog._disk import (
    entry_at,
    overtaken,
    put_new,
    put_over,
    remove_empty_folders,
)

_MAX_SHOWN_DELETION = 64 << 10
_MAX_NAME_BYTES = 255
_UNSEEN = "unseen"
"""The pin of what could not be looked at. Nothing that can be changed has this digest."""


class _Change(FileAdapter):
    def preview(self, args: Args, view: View) -> Preview:
        path = args["path"] if "path" in args else place_path(args["target"])
        try:
            return self._preview(path, args, view)
        except PlanError as error:
            if error.errors[0].kind != "unsupported":
                raise
            return _pinned(args, path, _UNSEEN, unpinned=False)._replace(misfit=error.errors[0])

    @abstractmethod
    def _preview(self, path: str, args: Args, view: View) -> Preview: ...

    def _closed_folder(self, path: str, view: View) -> Problem | None:
        """Every change is a rename, for which the folder must be writable."""
        folder = path.rpartition("/")[0]
        on_disk = os.path.join(self._root, folder)
        if os.access(on_disk, os.W_OK | os.X_OK) or not os.path.isdir(on_disk):
            return None
        if any(f"{folder}/".startswith(f"{gone}/") for gone in view.removed):
            return None
        message = f"{path} cannot be changed, because {folder or 'the workspace'} is not writable."
        return Problem("unsupported", message, "Check the folder's permissions.")


class EditAdapter(_Change):
    """Its arguments are an edit action's payload, or only the target while the action is not known."""

    def _preview(self, path: str, args: Args, view: View) -> Preview:
        # Read before any digest is taken, so that a file past the limit is refused at once.
        held = view.read(path) if view.kind(path) == "file" else None
        seen = _pinned(args, path, ABSENT if held is None else digest(held), unpinned=held is None and not view.certain)
        try:
            before = view.read(path) if held is None else held
            self._refuse_hard_links(path, view)
            if closed := self._closed_folder(path, view):
                return seen._replace(misfit=closed)
            if "operation" not in args:
                return seen._replace(opaque=True)
            after = edited(args["target"], args["operation"], args["content"], before)
        except PlanError as error:
            return seen._replace(misfit=error.errors[0])
        view.write(path, after)
        return _with_change(seen, path, before, after, (args["target"].get("match", ""), args["content"]))

    def _refuse_hard_links(self, path: str, view: View) -> None:
        if path not in view.written and os.lstat(os.path.join(self._root, path)).st_nlink > 1:
            message = f"{path} has other hard links, which an atomic edit would cut off."
            raise refusal("unsupported", message, "Delete it and create it anew, or change it with a command.")

    def _change(self, attempt: str, effect: Effect) -> None:
        action, path = effect.payload, effect.evidence["path"]
        with entry_at(self._root, path) as entry:
            stamp, before = entry.stamp(), entry.read()
            if digest(before) != action["basis"] or digest(before) != effect.evidence["before"]:
                raise overtaken(path)
            after = edited(action["target"], action["operation"], action["content"], before)
            put_over(entry, after, attempt, stamp)


class CreateAdapter(_Change):
    """Its arguments are those of `EditAdapter`."""

    def _preview(self, path: str, args: Args, view: View) -> Preview:
        if any(len(os.fsencode(name)) > _MAX_NAME_BYTES for name in path.split("/")):
            raise refusal("unsupported", f"A name in {path} is longer than {_MAX_NAME_BYTES} bytes.", "Shorten it.")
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
        if closed := self._closed_folder(folders[0] if folders else path, view):
            return seen._replace(misfit=closed)
        if "operation" not in args:
            return seen._replace(opaque=True)
        view.write(path, args["content"].encode())
        return _with_change(seen, path, None, view.read(path), (), folders=folders)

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


class DeleteAdapter(_Change):
    def _preview(self, path: str, args: Args, view: View) -> Preview:
        tree = measure(path, view)
        if tree.repository:
            return Preview(args, reaches=(tree.repository,))
        seen = _pinned(args, path, tree.digest, unpinned=tree.digest == ABSENT and not view.certain)
        if tree.digest == ABSENT:
            hint = "Paths are relative to the workspace, and `~` and `*` are ordinary characters."
            return seen._replace(misfit=Problem("not_found", f"There is no {path} to delete.", hint))
        if closed := self._closed_folder(path, view):
            return seen._replace(misfit=closed)
        note = f"{counted(tree.files, 'file')}, {byte_size(tree.size)}"
        data = view.read(path) if view.kind(path) == "file" and 0 < tree.size <= _MAX_SHOWN_DELETION else b"\0"
        diff = unified(data, None, path) if b"\0" not in data and is_utf8(data) else f"Deletes {path!r}: {note}\n"
        diff += "".join(f"  removes {name!r}\n" for name in tree.listed)
        diff += f"  and {tree.unlisted:,} more\n" if tree.unlisted else ""
        view.remove(path)
        result = {"path": path, "files": tree.files, "bytes": tree.size}
        evidence = {"path": path, "before": tree.digest, "after": ABSENT, "result": result, "diff": diff}
        return seen._replace(evidence=evidence, result=result, note=note, diff=diff)

    def _save(self, attempt: str, evidence: Json) -> None:
        if self._is_copied(evidence):
            super()._save(attempt, evidence)

    def _change(self, attempt: str, effect: Effect) -> None:
        from planlog._adapters.changes.deleting import delete_saved, move_into_home

        path = effect.evidence["path"]
        if self._store.held_digest(attempt):
            delete_saved(self._root, path, attempt, self._store)
        else:
            move_into_home(self._root, path, attempt, self._home)

    def _is_copied(self, evidence: Json) -> bool:
        """A rename needs no room, so a tree that the store has none for can still be deleted."""
        same_disk = os.path.isdir(self._home) and os.stat(self._home).st_dev == os.stat(self._root).st_dev
        return not same_disk or self._store.has_room(evidence["result"]["bytes"])


def _pinned(args: Args, path: str, state: str, *, unpinned: bool) -> Preview:
    name = f"file:{path}"
    return Preview(args, pins={name: state}, unpinned=(name,) if unpinned else ())


def _with_change(
    seen: Preview, path: str, before: bytes | None, after: bytes, stated: Sequence[str], **more: object
) -> Preview:
    diff = unified(before, after, path, written=stated)
    old, new = seen.pins[f"file:{path}"], digest(after)
    result: Json = {"path": path, "before": None if before is None else old, "after": new, "diff": diff}
    evidence = {"path": path, "before": old, "after": new, "result": result, **more}
    note = "+{} -{}".format(*line_counts(diff))
    return seen._replace(evidence=evidence, result=result, diff=diff, note=note)
