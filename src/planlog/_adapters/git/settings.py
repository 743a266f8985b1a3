"""Git's own folders around a workspace, and the files in them that decide what git will run.

They are found by reading, not by asking git: an earlier command may have written a `.git` that points anywhere, so a
folder elsewhere counts only if it points back.
"""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from planlog._adapters.git.folders import own_folder, pointed_at, small_file
from planlog._adapters.paths import within


def git_folder(start: str, root: str) -> str | None:
    """The folder that all worktrees of the repository around `start` share."""
    for top in (start, *map(str, PurePath(start).parents)):
        entry = os.path.join(top, ".git")
        if os.path.lexists(entry):
            return _shared_folder(top, entry, root)
    return None


def _shared_folder(top: str, entry: str, root: str) -> str | None:
    own = own_folder(top)
    if own is None or not os.path.isdir(own):
        return None
    if own == entry or _worktree(own) == top or _is_kept_apart(own):
        return own
    shared, middle = os.path.split(os.path.dirname(own))
    if middle == "worktrees" and pointed_at(f"{own}/gitdir") == entry and os.path.isdir(f"{shared}/objects"):
        return shared
    return own if within(own, root) else None


def _is_kept_apart(own: str) -> bool:
    """Whether --separate-git-dir made it. Such a folder does not point back, but is nobody's `.git` and is not bare."""
    if os.path.basename(own).lower() == ".git" or _worktree(own) or not os.path.isdir(f"{own}/objects"):
        return False
    return _values(f"{own}/config", "bare")[-1:] == ["false"]


def configured(folders: Sequence[str], key: str) -> list[str]:
    """Every value that a key of this last name has in the user's settings and in those of these git folders."""
    files = [*_user_files(), *(f"{folder}/{name}" for folder in folders for name in ("config", "config.worktree"))]
    return [value for file in _with_included(files) for value in _values(file, key)]


class Settings:
    """The paths that a command must not change, by what stands in for one that is missing."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.pointers: set[str] = set()
        """No stand-in is harmless here: git would follow it."""

    def add_user(self) -> None:
        self.files.update(_user_files())

    def add_checkout(self, top: str, root: str) -> None:
        """The repository whose working tree starts here, if there is one, with its submodules."""
        entry = os.path.join(top, ".git")
        if not os.path.lexists(entry):
            if os.path.isfile(f"{top}/HEAD") and os.path.isdir(f"{top}/objects"):
                self.add_repository(top)
            return
        if os.path.islink(entry) or not os.path.isdir(entry):
            self.pointers.add(entry)
        shared = _shared_folder(top, entry, root)
        if shared and f"{shared}/config" not in self.files:
            self.add_repository(shared)
            for path in _values(f"{top}/.gitmodules", "path"):
                self.add_checkout(os.path.realpath(os.path.join(top, path)), root)

    def add_repository(self, shared: str) -> None:
        # A file that it includes from the working tree is the project's to change, and a sync says so.
        self.files.update(file for file in _with_included([f"{shared}/config"]) if within(file, shared))
        self.folders.add(f"{shared}/hooks")
        per_worktree = self.files if _values(f"{shared}/config", "worktreeConfig") else self.pointers
        for own in (shared, *self._subfolders(f"{shared}/worktrees")):
            per_worktree.add(f"{own}/config.worktree")
            self.pointers.add(f"{own}/commondir")
            if own != shared:
                self.pointers.add(f"{own}/gitdir")
            top = _worktree(own)
            entry = f"{top}/.git" if top else pointed_at(f"{own}/gitdir")
            if entry and os.path.isfile(entry):
                self.pointers.add(entry)
            self._add_modules(f"{own}/modules")

    def _add_modules(self, folder: str) -> None:
        """A submodule's name may hold slashes, so its folder can be at any depth."""
        pending = self._subfolders(folder)
        for module in pending:
            if os.path.lexists(f"{module}/config") or os.path.lexists(f"{module}/HEAD"):
                self.add_repository(module)
            else:
                pending.extend(self._subfolders(module))

    def _subfolders(self, folder: str) -> list[str]:
        if os.path.islink(folder) or (os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK)):
            self.pointers.add(folder)  # What cannot be looked into is protected whole.
            return []
        try:
            with os.scandir(folder) as entries:
                return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            return []


def _user_files() -> list[str]:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    paths = (os.path.expanduser("~/.gitconfig"), f"{config}/git/config", os.environ.get("GIT_CONFIG_GLOBAL", ""))
    return [path for path in paths if os.path.isabs(path)]


def _with_included(files: list[str]) -> list[str]:
    """Whatever the condition of an include."""
    for file in files:
        for section in re.findall(r"(?ims)^[ \t]*\[include.*?(?=^[ \t]*\[|\Z)", _text(file)):
            paths = (os.path.join(os.path.dirname(file), os.path.expanduser(path)) for path in _found(section, "path"))
            files += [path for path in dict.fromkeys(map(os.path.realpath, paths)) if path not in files]
    return files


def _worktree(own: str) -> str | None:
    named = _values(f"{own}/config", "worktree") + _values(f"{own}/config.worktree", "worktree")
    return os.path.realpath(os.path.join(own, named[-1])) if named else None


def _values(path: str, key: str) -> list[str]:
    return _found(_text(path), key)


def _found(text: str, key: str) -> list[str]:
    values = re.findall(rf"^[ \t]*{key}[ \t]*=(.*)$", text, re.IGNORECASE | re.MULTILINE)
    return [value.strip().strip('"') for value in values]


def _text(path: str) -> str:
    return os.fsdecode(small_file(os.path.realpath(path)).replace(b"\0", b""))
