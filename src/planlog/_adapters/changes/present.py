"""What undo finds at a path. In a dry run, that is the workspace as undo's earlier steps would leave it."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress

from planlog._adapters.changes.stamps import UNSEEN, content_of, stamp_of, state_of
from planlog._adapters.changes.trees import contents_under, tree_digest
from planlog._adapters.view import Overlay
from planlog._core.changes import FileState
from planlog._core.problems import PlanError
from planlog._disk import MOVED, entry_at


class Present:
    def __init__(self, root: str) -> None:
        self._root = root
        self._played: dict[str, tuple[FileState, str] | None] = {}

    def state(self, path: str) -> FileState | None:
        """A folder's has no digest. No link is followed on the way."""
        if path in self._played:
            return (self._played[path] or (None,))[0]
        try:
            with entry_at(self._root, path) as entry:
                status = entry.status()
        except OSError as error:
            return None if error.errno in MOVED else UNSEEN
        if status is None:
            return None
        if stat.S_ISDIR(status.st_mode):
            return FileState("folder", "", stat.S_IMODE(status.st_mode))
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISLNK(status.st_mode):
            return UNSEEN
        return state_of(stamp_of(status), content_of(os.path.join(self._root, path), stamp_of(status)))

    def fits(self, path: str, now: FileState | None, wanted: FileState | None) -> bool:
        if now is None or wanted is None:
            return now == wanted
        if wanted.kind == "folder":
            return now.kind != "file" and self._tree_digest(path) == wanted.digest
        return (now.kind, now.digest) == (wanted.kind, wanted.digest) and wanted.mode in (None, now.mode)

    def is_cut_off(self, path: str, going: Collection[str] = ()) -> bool:
        """Whether a file or a link stands where the path needs a folder, other than those that are `going`."""
        while path := path.rpartition("/")[0]:
            if state := self.state(path):
                return state.kind != "folder" and path not in going
        return False

    def holds_only(self, folder: str, paths: Collection[str]) -> bool:
        contents = self._contents(folder)
        return contents is not None and all(path in paths for path in contents)

    def play(self, path: str, state: FileState | None, label: str = "") -> None:
        """`label` stands for the content in the digest of a tree."""
        self._played[path] = state and (state, label or state.digest or "folder")
        while state and (path := path.rpartition("/")[0]) and self.state(path) is None:
            self._played[path] = FileState("folder", ""), "folder"

    def play_removal(self, path: str) -> None:
        self._played |= dict.fromkeys([path, *(self._contents(path) or ())])

    def play_emptied(self, folder: str) -> None:
        with suppress(OSError):
            on_disk = os.path.join(self._root, folder)
            names = os.listdir(on_disk) if os.path.isdir(on_disk) else ()
            gone = all(self._played.get(f"{folder}/{name}", UNSEEN) is None for name in names)
            if gone and (state := self.state(folder)) and state.kind == "folder":
                self._played[folder] = None

    def _tree_digest(self, top: str) -> str | None:
        contents = self._contents(top)
        return tree_digest((path.removeprefix(top), label) for path, label in contents.items()) if contents else None

    def _contents(self, top: str) -> dict[str, str] | None:
        try:
            contents = contents_under(top, Overlay(self._root))
        except PlanError:
            return None
        for path, played in self._played.items():
            if path == top or path.startswith(f"{top}/"):
                contents[path] = played[1] if played else ""
        return {path: label for path, label in contents.items() if label}
