"""The files that differ between two revisions.

git only lists names and hands over stored bytes. It compares nothing, so none of its drivers or filters is needed,
and the working side can be a view that holds the plan's earlier edits.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from planlog._adapters.git import exposure, names
from planlog._adapters.git.folders import git_folders
from planlog._adapters.git.program import Config, Git
from planlog._adapters.paths import within
from planlog._core.ports import View
from planlog._core.problems import refusal

WORKING = "working"
MAX_COMPARED_BYTES = 8 << 20

_UNBORN = ""
_FILE, _PROGRAM, _LINK, _SUBMODULE = "100644", "100755", "120000", "160000"
_BATCH = 50
_BATCHED_BYTES = 256 << 10
_BLOB_HEADER = re.compile(rb"\w+ blob (\d+)\n")


class Version(NamedTuple):
    mode: str
    content: bytes | str
    """The bytes, or for a file too large to compare, something that differs whenever they do."""


class Change(NamedTuple):
    path: str
    old: Version | None
    new: Version | None


class _Entry(NamedTuple):
    mode: str
    object: str
    size: int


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
    """The workspace's part of the repository that holds it."""

    def __init__(self, view: View, hidden: Sequence[str] = ()) -> None:
        self._view = view
        self._git = Git(view.root)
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
        return commit != WORKING and bool(self._tree(commit, scope))

    def changes(self, left: str, right: str, scope: str = ".") -> Iterator[Change]:
        """In the order of their paths, and read only as they are asked for."""
        if left == right:
            return
        if left == WORKING:
            yield from (Change(path, new, old) for path, old, new in self.changes(right, left, scope))
            return
        old, new = self._tree(left, scope), {} if right == WORKING else self._tree(right, scope)
        if right == WORKING:
            paths = sorted(self._suspects(left, old, scope))
        else:
            paths = sorted({path for path, _ in old.items() ^ new.items()})
        paths = [path for path in paths if not self._view.conceals(path)]
        for at in range(0, len(paths), _BATCH):
            batch = paths[at : at + _BATCH]
            entries = [tree[path] for tree in (old, new) for path in batch if path in tree]
            blobs = self._blobs([entry for entry in entries if entry.size <= _BATCHED_BYTES])
            for path in batch:
                before = self._stored(old.get(path), blobs)
                after = self._working(path, before) if right == WORKING else self._stored(new.get(path), blobs)
                if before != after:
                    yield Change(path, before, after)

    @cached_property
    def _config(self) -> Config:
        return Config(self._git)

    @cached_property
    def _tracks_modes(self) -> bool:
        return self._git.find("config", "--type=bool", "core.fileMode") != "false"

    def _listed(self, *words: str, scope: str) -> list[str]:
        # git runs a clean filter over a file whose time is too close to the index's to be trusted.
        git = exposure.without_filters(self._git, exposure.filters(self._config))
        return git.ask("--literal-pathspecs", words[0], "-z", *words[1:], "--", scope).split("\0")[:-1]

    def _tree(self, commit: str, scope: str) -> dict[str, _Entry]:
        tree = {}
        for row in self._listed("ls-tree", "-r", "--long", commit, scope=scope) if commit != _UNBORN else ():
            facts, _, path = row.partition("\t")
            mode, _, name, size = facts.split()
            tree[path] = _Entry(mode, name, int(size) if size.isdigit() else 0)
        return tree

    def _suspects(self, commit: str, tree: dict[str, _Entry], scope: str) -> set[str]:
        """Every path at which the working tree may differ from the commit."""
        known = set(self._listed("ls-files", "--cached", "--others", "--exclude-standard", scope=scope))
        suspects = (known | {scope}) - tree.keys()
        if tree:
            asked = ("diff-index", "--name-only", "--relative", "--ignore-submodules=all", commit)
            suspects.update(self._listed(*asked, scope=scope))
        if self._view.removed:
            suspects.update(path for path in tree if self._view.kind(path) is None)
        for path in self._view.written:
            if (scope == "." or within(path, scope)) and (path in known or not self._is_ignored(path)):
                suspects.add(path)
        suspects -= {path for path, entry in tree.items() if entry.mode == _SUBMODULE}
        root = self._view.root
        return {path for path in suspects if not within(os.path.join(root, path), *self._hidden)}

    def _is_ignored(self, path: str) -> bool:
        return self._git.run("check-ignore", "--quiet", "--", f"./{path}").ok

    def _stored(self, entry: _Entry | None, blobs: dict[str, bytes]) -> Version | None:
        if entry is None:
            return None
        if entry.mode == _SUBMODULE:
            return Version(entry.mode, f"Subproject commit {entry.object}\n".encode())
        if entry.size > MAX_COMPARED_BYTES:
            return Version(entry.mode, entry.object)
        return Version(entry.mode, (blobs if entry.object in blobs else self._blobs([entry]))[entry.object])

    def _blobs(self, entries: list[_Entry]) -> dict[str, bytes]:
        wanted = list({entry.object for entry in entries if entry.mode != _SUBMODULE})
        with tempfile.TemporaryFile("w+") as requests:
            requests.writelines(f"{name}\n" for name in wanted)
            requests.seek(0)
            output = replace(self._git, stdin=requests.fileno()).run("cat-file", "--batch").output if wanted else b""
        blobs, at = {}, 0
        for name in wanted:
            header = _BLOB_HEADER.match(output, at)
            if header is None:
                message = f"The repository lacks the object {name}, and a diff never fetches."
                raise refusal("unsupported", message, "In a partial clone, `git diff` fetches what is missing.")
            at = header.end() + int(header[1]) + 1
            blobs[name] = output[header.end() : at - 1]
        return blobs

    def _working(self, path: str, stored: Version | None) -> Version | None:
        view, absolute = self._view, os.path.join(self._view.root, path)
        kind = view.kind(path) if view.resolve(path, follow=False) == path else None  # Never through a link.
        if kind == "link":
            return Version(_LINK, os.fsencode(os.readlink(absolute)))
        if kind != "file":
            return None
        status = os.lstat(absolute) if os.path.isfile(absolute) and not os.path.islink(absolute) else None
        mode = _PROGRAM if status and status.st_mode & 0o100 else _FILE
        if not self._tracks_modes:
            mode = stored.mode if stored and stored.mode != _LINK else _FILE
        if status and status.st_size > MAX_COMPARED_BYTES and path not in view.written:
            comparable = stored is not None and isinstance(stored.content, str)
            return Version(mode, self._git.ask("hash-object", "--no-filters", "--", path) if comparable else "")
        data = view.read(path)
        if len(data) > MAX_COMPARED_BYTES:
            return Version(mode, "")
        return Version(mode, data.replace(b"\r\n", b"\n") if self._drops_returns(path, data, stored) else data)

    def _drops_returns(self, path: str, data: bytes, stored: Version | None) -> bool:
        """Whether git would store the file's CRLF as LF, so that they are no change."""
        had_them = stored is not None and isinstance(stored.content, bytes) and b"\r\n" in stored.content
        if had_them or b"\r\n" not in data or b"\0" in data:
            return False
        text, eol = self._git.ask("check-attr", "-z", "text", "eol", "--", path).split("\0")[2::3]
        if text != "unspecified":
            return text != "unset"
        automatic = self._git.find("config", "--type=bool-or-str", "core.autocrlf") in ("true", "input")
        return automatic or eol in ("lf", "crlf")
