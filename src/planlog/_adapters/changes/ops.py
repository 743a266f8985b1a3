"""The adapters for `edit`, `create` and `delete`."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from planlog._adapters.changes.adapter import FileAdapter
from planlog._adapters.changes.trees import measure
from planlog._adapters.drafts.offers import offered
from planlog._adapters.view import Overlay, new_file_mode
from planlog._core.changes import READERS, Change, ChangeSet, FileState, spelled
from planlog._core.diffs import copy_diff, git_header, unified
from planlog._core.edits import edited
from planlog._core.effects import ABSENT, Effect, Json, Preview
from planlog._core.fingerprints import digest
from planlog._core.patches import line_counts
from planlog._core.places import place_path, require_version, sought_text
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import byte_size, counted, is_utf8
from planlog._disk import (
    Entry,
    entry_at,
    overtaken,
    put_new,
    put_over,
    remove_empty_folders,
    sync_path,
)

_MAX_SHOWN_DELETION = 64 << 10
_MAX_NAME_BYTES = 255
_RELATIVE = "Paths are relative to the workspace, and `~` and `*` are ordinary characters."
_UNSEEN = "unseen"
"""The pin of what could not be looked at. Nothing that can be changed has this digest."""


class _Change(FileAdapter):
    def __init__(self, roots: Roots) -> None:
        super().__init__(roots)
        self._roots = roots
        self._diffs: dict[tuple[object, ...], tuple[str, str]] = {}

    def preview(self, args: Args, view: View) -> Preview:
        assert isinstance(view, Overlay)
        path = args["path"] if "path" in args else place_path(args["target"])
        try:
            return self._preview(path, args, view)
        except PlanError as error:
            if error.errors[0].kind != "unsupported":
                raise
            return _pinned(args, path, _UNSEEN, unpinned=False)._replace(misfit=error.errors[0])

    @abstractmethod
    def _preview(self, path: str, args: Args, view: Overlay) -> Preview: ...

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

    def _play(self, path: str, data: bytes, content: str | Args, mode: int | None, view: Overlay) -> FileState:
        """Stored bytes are not held, since a landing may bring thousands of files."""
        if stored := _stored(content):
            return view.place(path, FileState("file", stored, mode, len(data)), partial(self._store.read, stored))
        return view.write(path, data, mode)

    def _with_change(self, seen: Preview, change: Change, before: bytes | None, after: bytes, view: View) -> Preview:
        path, old, new, _ = change
        assert new is not None
        content, known_as = _unwrapped(seen.payload["content"]), view.known_as(path)
        stated = None
        if isinstance(content, str) and (before is None or before != after):
            stated = (sought_text(seen.payload["target"]), content) if old else ()
        # A step is previewed again at its turn, and nearly always makes the change that was checked.
        if (key := (change, known_as, stated)) not in self._diffs:
            diff = _diff(change, before, after, known_as, stated)
            self._diffs[key] = diff, "+{} -{}".format(*line_counts(diff))
        diff, note = self._diffs[key]
        if (modes := [old and old.mode, new.mode])[0] == modes[1]:
            return _with_result(seen, path, change.digests, diff, note)
        if new.executable != bool(old and old.executable):
            note += ", executable" if new.executable else ", no longer executable"
        if _readers(content):
            note += f", mode {new.mode:o}"
        return _with_result(seen, path, change.digests, diff, note, modes=modes)

    def _offered(self, stored: str) -> bytes:
        if not offered(self._roots, stored):
            hint = "`planlog draft plan NAME` prints the digests that a draft offers."
            raise refusal("not_found", f"No draft of this workspace has offered the content {stored[:80]}.", hint)
        return self._store.read(stored)


class EditAdapter(_Change):
    """Its arguments are an edit action's payload, or only the target while the action is not known."""

    def _preview(self, path: str, args: Args, view: Overlay) -> Preview:
        # Read before any digest is taken, so that a file past the limit is refused at once.
        held = view.read(path) if view.kind(path) == "file" else None
        seen = _pinned(args, path, ABSENT if held is None else digest(held), unpinned=held is None and not view.certain)
        try:
            require_version(args["target"], path, seen.pins[f"file:{path}"])
            before = view.read(path) if held is None else held
            self._refuse_hard_links(path, view)
            if closed := self._closed_folder(path, view):
                return seen._replace(misfit=closed)
            if "operation" not in args:
                return seen._replace(opaque=True)
            after = self._edited({**args, "target": {**args["target"], "path": view.known_as(path)}}, before)
        except PlanError as error:
            return seen._replace(misfit=error.errors[0])
        old = FileState("file", seen.pins[f"file:{path}"], view.mode(path), len(before))
        new = self._play(path, after, args["content"], _with_mode(view.mode(path), args["content"]), view)
        return self._with_change(seen, Change(path, old, new), before, after, view)

    def _edited(self, action: Args, before: bytes) -> bytes:
        content = _unwrapped(action["content"])
        if isinstance(content, str):
            return edited(action["target"], action["operation"], content, before)
        return self._offered(content["stored"]) if "stored" in content else before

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
            put_over(entry, self._edited(action, before), attempt, stamp, effect.evidence.get("modes", [None])[-1])


class CreateAdapter(_Change):
    """Its arguments are those of `EditAdapter`."""

    def _preview(self, path: str, args: Args, view: Overlay) -> Preview:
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
        try:
            seen = self._with_content(seen, path, args["content"], view)
        except PlanError as error:
            return seen._replace(misfit=error.errors[0])
        return seen._replace(evidence={**seen.evidence, "folders": folders}) if seen.evidence else seen

    def _with_content(self, seen: Preview, path: str, content: str | Args, view: Overlay) -> Preview:
        match content:
            case {"link": target}:
                return _with_link(seen, path, target, view)
            case {"copy": source}:
                return _with_copy(seen, path, source, view)
        executable, readers = _unwrapped(content) is not content, _readers(content)
        mode = new_file_mode(executable=executable) & READERS[readers] if executable or readers else None
        data = self._bytes(content)
        new = self._play(path, data, content, mode, view)
        return self._with_change(seen, Change(path, None, new), None, data, view)

    def _bytes(self, content: str | Args) -> bytes:
        plain = _unwrapped(content)
        return plain.encode() if isinstance(plain, str) else self._offered(plain["stored"])

    @staticmethod
    def _missing_folders(path: str, view: View) -> list[str]:
        missing = []
        while (path := path.rpartition("/")[0]) and view.kind(path) is None:
            missing.append(path)
        return missing[::-1]

    def _change(self, attempt: str, effect: Effect) -> None:
        try:
            with entry_at(self._root, effect.evidence["path"], make_parents=True) as entry:
                self._put(entry, effect.payload["content"], attempt, effect.evidence)
        except (OSError, PlanError):
            remove_empty_folders(self._root, effect.evidence["folders"])
            raise

    def _put(self, entry: Entry, content: str | Args, attempt: str, evidence: Json) -> None:
        match content:
            case {"link": target}:
                os.symlink(target, entry.name, dir_fd=entry.folder)
                os.fsync(entry.folder)
            case {"copy": source}:
                from planlog._adapters.changes.copies import put_copy

                put_copy(self._root, source, entry, evidence["path"], evidence["after"], attempt, self._store)
            case _ if "modes" in evidence:
                put_new(entry, self._bytes(content), attempt, evidence["modes"][1])
                # A folder's default ACL takes the place of the umask, by which the mode was foretold.
                sync_path(os.path.join(self._root, evidence["path"]), evidence["modes"][1])
            case _:
                put_new(entry, self._bytes(content), attempt)


class DeleteAdapter(_Change):
    def _preview(self, path: str, args: Args, view: Overlay) -> Preview:
        tree = measure(path, view)
        if tree.repository:
            return Preview(args, reaches=(tree.repository,))
        seen = _pinned(args, path, tree.digest, unpinned=tree.digest == ABSENT and not view.certain)
        try:
            require_version(args, path, tree.digest)
        except PlanError as error:
            return seen._replace(misfit=error.errors[0])
        if tree.digest == ABSENT:
            return seen._replace(misfit=Problem("not_found", f"There is no {path} to delete.", _RELATIVE))
        if closed := self._closed_folder(path, view):
            return seen._replace(misfit=closed)
        note = f"{counted(tree.files, 'file')}, {byte_size(tree.size)}"
        data = view.read(path) if view.kind(path) == "file" and 0 < tree.size <= _MAX_SHOWN_DELETION else b"\0"
        is_text = b"\0" not in data and is_utf8(data)
        diff = unified(data, None, path, known_as=[view.known_as(path)]) if is_text else f"Deletes {path!r}: {note}\n"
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


def _unwrapped(content: str | Args) -> str | Args:
    inner: str | Args = content if isinstance(content, str) else content.get("executable", content)
    return inner


def _stored(content: str | Args) -> str | None:
    plain = _unwrapped(content)
    return None if isinstance(plain, str) else plain.get("stored")


def _readers(content: str | Args) -> str | None:
    plain = _unwrapped(content)
    return None if isinstance(plain, str) else plain.get("readers")


def _with_mode(mode: int, content: str | Args) -> int:
    """Whoever may read a file may then run it. One that its owner can run already stays as it is."""
    mode &= READERS[_readers(content)]
    match content:
        case {"mode": "plain"}:
            return mode & ~0o111
        case {"mode": _} | {"executable": _} if not mode & 0o100:
            return mode | 0o100 | (mode & 0o044) >> 2
    return mode


def _diff(change: Change, before: bytes | None, after: bytes, known_as: str, stated: Sequence[str] | None) -> str:
    """`stated` is None unless the plan's own text makes the change."""
    path, old, new, _ = change
    assert new is not None
    if stated is None:
        return ChangeSet.of([change]).diff(lambda _, state: after if state is new else before, authored=True)
    is_plain = old.executable == new.executable if old else not new.executable
    header = "" if is_plain else git_header(path, path, old and old.git_mode, new.git_mode)
    return unified(before, after, path, header=header, written=stated, known_as=[known_as])


def _with_link(seen: Preview, path: str, target: str, view: Overlay) -> Preview:
    change = Change(path, None, view.link(path, target))
    diff = ChangeSet([change]).diff(lambda *_: os.fsencode(target), authored=True)
    seen = _with_result(seen, path, (ABSENT, measure(path, view).digest), diff, f"a link to {target}")
    with suppress(PlanError):
        if (end := view.resolve(path, follow=True)).startswith("/"):
            message = f"The link {path} leads out of the workspace, to {end}."
            hint = "No step follows it there, but a command or an editor will."
            return seen._replace(warnings=(Problem("outside_workspace", message, hint),))
    return seen


def _with_copy(seen: Preview, path: str, source: str, view: Overlay) -> Preview:
    from planlog._adapters.changes.copies import play_copy

    tree, pin = measure(source, view), f"file:{source}"
    if repository := tree.repository or (".git" in source.lower().split("/") and source):
        return seen._replace(reaches=(repository.removeprefix("./"),))
    unpinned = (pin,) if tree.digest == ABSENT and not view.certain else ()
    seen = seen._replace(pins={**seen.pins, pin: tree.digest}, unpinned=seen.unpinned + unpinned)
    if tree.digest == ABSENT:
        return seen._replace(misfit=Problem("not_found", f"There is no {source} to copy.", _RELATIVE))
    if source == "." or path.startswith(f"{source}/"):
        return seen._replace(misfit=Problem("unsupported", f"{source} cannot be copied into itself.", _RELATIVE))
    files = play_copy(source, path, tree.contents, view)
    modes = {spelled(old): state.git_mode for old, state in files.items()}
    note = f"a copy of {source}: {counted(tree.files, 'file')}, {byte_size(tree.size)}"
    seen = _with_result(seen, path, (ABSENT, tree.digest), copy_diff(source, path, modes), note, copies=modes)
    mode = files[source].mode if source in files else None
    return seen if mode is None else seen._replace(evidence={**seen.evidence, "modes": [None, mode]})


def _with_result(seen: Preview, path: str, digests: tuple[str, str], diff: str, note: str, **more: object) -> Preview:
    old, new = digests
    result: Json = {"path": path, "before": None if old == ABSENT else old, "after": new, "diff": diff}
    evidence = {"path": path, "before": old, "after": new, "result": result, **more}
    return seen._replace(evidence=evidence, result=result, diff=diff, note=note)
