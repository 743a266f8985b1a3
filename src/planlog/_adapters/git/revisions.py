"""The files that differ between two revisions.

git only lists names and hands over stored bytes. It compares nothing, so none of its drivers or filters is needed,
and the working side can be a view that holds the plan's earlier edits.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

from planlog._adapters.git import names, objects
from planlog._adapters.git.folders import git_folders
from planlog._adapters.git.objects import FILE, LFS_POINTER, LINK, PROGRAM, SUBMODULE, Blobs, Entry
from planlog._adapters.git.program import Git
from planlog._adapters.paths import within
from planlog._core.ports import View
from planlog._core.problems import refusal

WORKING = "working"
MAX_COMPARED_BYTES = 8 << 20

_UNBORN = ""


class Version(NamedTuple):
    mode: str
    content: bytes | str
    """The bytes, or for a file too large to compare, something that differs whenever they do."""


class Change(NamedTuple):
    path: str
    old: Version | None
    new: Version | None


def spelled(revision: Any) -> str:
    """What git calls a revision. Raises `PlanError` for a name that git would take for something else."""
    if isinstance(revision, str):
        return "HEAD" if revision == "head" else WORKING
    if "branch" in revision:
        names.require_branch(revision["branch"])
        return f"refs/heads/{revision['branch']}"
    if "remote" in revision:
        remote, branch = revision["remote"]
        names.require_remote(remote)
        names.require_branch(branch)
        return f"refs/remotes/{remote}/{branch}"
    commit: str = revision["committed"]
    if not re.fullmatch(r"[0-9a-fA-F]{4,64}", commit):
        hint = "Give 4 or more of its hex digits, or use head, branch(Name) or remote(Name, Branch)."
        raise refusal("invalid_args", f"'{names.shown(commit)[:80]}' is not the id of a commit.", hint)
    return commit


class Revisions:
    """The workspace's part of the repository that holds it, or the submodule whose paths begin with `prefix`."""

    def __init__(self, view: View, hidden: Sequence[str] = (), prefix: str = "") -> None:
        self._view, self._prefix = view, prefix
        self._git = Git(view.root, folder=prefix)
        folders = git_folders(view.root)
        self._hidden = (*folders, *hidden)
        if not folders or self._git.ask("rev-parse", "--is-inside-work-tree") != "true":
            message = "The workspace is not in a git repository's working tree, so it has no revisions."
            raise refusal("unsupported", message, "Compare two places, or run `git init` first.")

    def find(self, name: str) -> str:
        """The commit for a spelled revision. `working` stays as it is."""
        if name == WORKING:
            return name
        if commit := self._git.commit(name):
            return commit
        if name == "HEAD":
            return _UNBORN
        hint = "Check the name. What is only on a remote needs sync_remote(fetch) first."
        raise refusal("not_found", f"The repository has no revision {name}, or more than one.", hint)

    def holds(self, commit: str, scope: str) -> bool:
        if commit == WORKING:
            return False
        if around := self._submodule_around(commit, scope):
            return any(inner.holds(at, rest) for inner, at, rest in self._inside(*around, scope))
        return bool(self._tree(commit, scope))

    def changes(self, left: str, right: str, scope: str = ".") -> Iterator[Change]:
        """In the order of their paths, and read only as they are asked for."""
        if left == right:
            return
        if left == WORKING:
            yield from (Change(path, new, old) for path, old, new in self.changes(right, left, scope))
        elif right == WORKING:
            yield from self._working_changes(left, scope)
        else:
            old, new = self._tree(left, scope), self._tree(right, scope)
            paths = sorted({path for path, _ in old.items() ^ new.items() if not self._view.conceals(path)})
            blobs = self._blobs(tree[path] for path in paths for tree in (old, new) if path in tree)
            yield from (Change(path, _stored(old.get(path), blobs), _stored(new.get(path), blobs)) for path in paths)

    def _working_changes(self, commit: str, scope: str) -> Iterator[Change]:
        around = self._submodule_around(commit, scope)
        old = dict([around]) if around else self._tree(commit, scope)
        paths = list(old) if around else sorted(self._suspects(commit, old, scope))
        blobs = self._blobs(old[path] for path in paths if path in old)
        for path in paths:
            before = _stored(old.get(path), blobs)
            if not around and before != (after := self._working(path, before)):
                yield Change(self._prefix + path, before, after)
            if path in old and old[path].mode == SUBMODULE:
                for inner, at, rest in self._inside(path, old[path], scope):
                    yield from inner.changes(at, WORKING, rest)

    def _submodule_around(self, commit: str, scope: str) -> tuple[str, Entry] | None:
        for folder in reversed(list(map(str, PurePath(scope).parents))[:-1]):
            entry = self._tree(commit, folder).get(folder) if self._checkout(folder) else None
            if entry and entry.mode == SUBMODULE:
                return folder, entry
        return None

    def _inside(self, path: str, entry: Entry, scope: str) -> Iterator[tuple["Revisions", str, str]]:
        """A submodule that is checked out, with the commit that is recorded for it and its part of the scope."""
        git = self._checkout(path)
        rest = scope.removeprefix(f"{path}/") if scope.startswith(f"{path}/") else "."
        if git and git.commit(entry.object):
            yield Revisions(self._view, self._hidden, f"{self._prefix}{path}/"), entry.object, rest
        elif git and rest != ".":
            message = f"The submodule {path} lacks the commit {entry.object[:12]}, and a diff never fetches."
            raise refusal("unsupported", message, "Fetch in the submodule first.")

    def _checkout(self, path: str) -> Git | None:
        """git for the repository whose root is at the path, if there is one."""
        view, path = self._view, self._prefix + path
        if view.resolve(path, follow=True) != path or not view.kind(f"{path}/.git"):
            return None
        git = Git(view.root, folder=path)
        return git if git.find("rev-parse", "--is-inside-work-tree", "--show-prefix") == "true\n" else None

    @cached_property
    def _tracks_modes(self) -> bool:
        return objects.tracks_modes(self._git)

    def _listed(self, *words: str, scope: str) -> list[str]:
        return self._git.ask("--literal-pathspecs", words[0], "-z", *words[1:], "--", scope).split("\0")[:-1]

    def _tree(self, commit: str, scope: str) -> dict[str, Entry]:
        return {} if commit == _UNBORN else objects.tree(self._git, commit, scope)

    def _blobs(self, entries: Iterable[Entry]) -> Blobs:
        return Blobs(self._git, (entry for entry in entries if entry.size <= MAX_COMPARED_BYTES))

    def _suspects(self, commit: str, tree: dict[str, Entry], scope: str) -> set[str]:
        """Every path at which the working tree may differ from the commit."""
        view, prefix = self._view, self._prefix
        known = set(self._listed("ls-files", "--cached", "--others", "--exclude-standard", scope=scope))
        submodules = {path for path, entry in tree.items() if entry.mode == SUBMODULE}
        suspects = ((known | {scope}) - tree.keys() - {"."}) | submodules
        if tree:
            suspects.update(self._listed("diff-index", "--name-only", "--relative", commit, scope=scope))
        if view.removed:
            suspects.update(path for path in tree if view.kind(prefix + path) is None)
        for path in (path.removeprefix(prefix) for path in view.written if path.startswith(prefix)):
            ours = (scope == "." or within(path, scope)) and not within(path, *submodules)
            if ours and (path in known or not self._is_ignored(path)):
                suspects.add(path)
        suspects = {path for path in suspects if not view.conceals(prefix + path)}
        return {path for path in suspects if not within(os.path.join(view.root, prefix + path), *self._hidden)}

    def _is_ignored(self, path: str) -> bool:
        return self._git.run("check-ignore", "--quiet", "--", f"./{path}").ok

    def _working(self, path: str, stored: Version | None) -> Version | None:
        view, full = self._view, self._prefix + path
        absolute = os.path.join(view.root, full)
        kind = view.kind(full) if view.resolve(full, follow=False) == full else None  # Never through a link.
        if kind == "link":
            return Version(LINK, os.fsencode(os.readlink(absolute)))
        if kind != "file":
            return self._submodule(path) if kind == "folder" else None
        status = os.lstat(absolute) if os.path.isfile(absolute) and not os.path.islink(absolute) else None
        mode = PROGRAM if status and status.st_mode & 0o100 else FILE
        if not self._tracks_modes:
            mode = stored.mode if stored and stored.mode in (FILE, PROGRAM) else FILE
        size = len(view.written[full]) if full in view.written or status is None else status.st_size
        return Version(mode, self._as_git_would_store(path, size, stored.content if stored else b""))

    def _as_git_would_store(self, path: str, size: int, stored: bytes | str) -> bytes | str:
        view, full = self._view, self._prefix + path
        data = view.read(full) if size <= MAX_COMPARED_BYTES else None
        if isinstance(stored, bytes) and LFS_POINTER.fullmatch(stored) and not LFS_POINTER.fullmatch(data or b""):
            return stored.partition(b"\n")[0] + f"\noid {view.digest(full)}\nsize {size}\n".encode()
        if data is None:
            comparable = isinstance(stored, str) and full not in view.written
            return self._git.ask("hash-object", "--no-filters", "--", path) if comparable else ""
        gained_returns = b"\r\n" in data and not (isinstance(stored, bytes) and b"\r\n" in stored)
        converted = gained_returns and objects.with_converted_endings(self._git, [path])
        return objects.without_returns(data) if converted else data

    def _submodule(self, path: str) -> Version | None:
        """The commit that is checked out in it, or else the one that the index has for it."""
        staged = next(iter(self._listed("ls-files", "--stage", scope=path)), "")
        if not staged.startswith(SUBMODULE) or staged.partition("\t")[2] != path:
            return None
        git = self._checkout(path)
        return Version(SUBMODULE, objects.submodule_text((git and git.commit("HEAD")) or staged.split()[1]))


def _stored(entry: Entry | None, blobs: Blobs) -> Version | None:
    if entry is None:
        return None
    if entry.mode == SUBMODULE:
        return Version(entry.mode, objects.submodule_text(entry.object))
    content = entry.object if entry.size > MAX_COMPARED_BYTES else blobs.get(entry.object)
    if content is None:
        message = f"The repository lacks the object {entry.object}, and a diff never fetches."
        raise refusal("unsupported", message, "In a partial clone, `git diff` fetches what is missing.")
    return Version(entry.mode, content)
