"""A change to files, as one value: each path with its state before and after."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from planlog._core.diffs import git_header, quoted, unified
from planlog._core.patches import CUT, MAX_DIFF_BYTES, first_of
from planlog._core.text import byte_size, narrowed

ABSENT = "absent"
"""The digest of a path where there is nothing."""
READERS: Mapping[str | None, int] = {"owner": 0o7700, "group": 0o7770, None: 0o7777}
"""The bits of a mode that are left if only these may read the file."""
_MAX_COMPARED_BYTES = 16 << 20


class FileState(NamedTuple):
    kind: Literal["file", "link", "folder"]
    digest: str
    """Of a file's bytes, a link's target, or all the names and contents in a folder."""
    mode: int | None = None
    """The permission bits, where they are known."""
    size: int = 0

    @property
    def executable(self) -> bool:
        return self.kind == "file" and bool((self.mode or 0) & 0o100)

    @property
    def git_mode(self) -> str:
        return "120000" if self.kind == "link" else "100755" if self.executable else "100644"


Files = Mapping[str, FileState]
Reader = Callable[[str, FileState], bytes | None]
"""Gives the content that a path has in a state, or None if it is not to be had."""


class Change(NamedTuple):
    path: str
    before: FileState | None
    after: FileState | None
    ignored: bool = False

    @property
    def verb(self) -> Literal["created", "edited", "deleted"]:
        return "created" if self.before is None else "deleted" if self.after is None else "edited"

    @property
    def digests(self) -> tuple[str, str]:
        return self.before.digest if self.before else ABSENT, self.after.digest if self.after else ABSENT


class ChangeSet(tuple[Change, ...]):
    """In the order of the paths."""

    @classmethod
    def of(cls, changes: Iterable[Change]) -> Self:
        return cls(sorted((each for each in changes if each.before != each.after), key=lambda each: each.path))

    @classmethod
    def of_evidence(cls, evidence: Mapping[str, Any]) -> Self:
        """What a file op's stored evidence says. It does not tell a link from a folder."""
        if not evidence.keys() >= {"path", "before", "after"}:
            return cls()
        old, new = evidence.get("modes", (None, None))
        return cls([Change(evidence["path"], _state(evidence["before"], old), _state(evidence["after"], new))])

    @classmethod
    def of_rows(cls, rows: Iterable[list[Any]]) -> Self:
        """The value again, after it was written as JSON."""
        return cls(
            Change(path, old and FileState(*old), new and FileState(*new), flag) for path, old, new, flag in rows
        )

    def inverse(self) -> Self:
        return type(self)(change._replace(before=change.after, after=change.before) for change in self)

    def moves(self) -> dict[str, str]:
        """For each created path that has the content of a deleted one, that one. Equal names are paired first."""
        gone = [(each.path, each.before) for each in self if each.before and not each.after and not each.ignored]
        made = [(each.path, each.after) for each in self if each.after and not each.before and not each.ignored]
        moves: dict[str, str] = {}
        for by_name in (True, False):
            sources: dict[tuple[str, ...], list[str]] = {}
            taken = set(moves.values())
            for path, state in reversed(gone):
                # Empty files are all alike, so only their names can relate them.
                if path not in taken and (by_name or state.digest != _EMPTY):
                    sources.setdefault(_identity(path, state, by_name), []).append(path)
            for path, state in made:
                if path not in moves and (candidates := sources.get(_identity(path, state, by_name))):
                    moves[path] = candidates.pop()
        return moves

    def evidence(self) -> dict[str, Any]:
        [change] = self
        modes = [state and state.mode for state in (change.before, change.after)]
        stated = dict(zip(("path", "before", "after"), (change.path, *change.digests), strict=True))
        return stated if modes == [None, None] else {**stated, "modes": modes}

    def to_json(self) -> list[dict[str, str]]:
        return [{"path": spelled(change.path), "change": change.verb} for change in self]

    def diffs(self, read: Reader, *, authored: bool = False) -> Iterator[tuple[Change, str]]:
        """Each change with its diff, as git writes them. A move has one, under its new path.

        `authored` says that the added lines are somebody's work which is up for review, so they are not masked.
        """
        moves = self.moves()
        sources = set(moves.values())
        moved = {change.path: change.before for change in self if change.path in sources}
        for change in self:
            if change.after and (state := moved.get(moves.get(change.path, ""))):
                yield change, git_header(moves[change.path], change.path, state.git_mode, change.after.git_mode) + "\n"
            elif change.path not in moved:
                yield change, _diff(change, read, authored)

    def diff(self, read: Reader, *, authored: bool = False) -> str:
        return first_of((text for _, text in self.diffs(read, authored=authored)), len(self) - len(self.moves()))


def readers_of(mode: int) -> str | None:
    """The widest of `READERS` who may all read a file with this mode."""
    return "owner" if not mode & 0o040 else "group" if not mode & 0o004 else None


def listing(files: Files) -> bytes:
    """What a command's verdict on these files can depend on: their names, kinds, executable bits and contents."""
    lines = (f"{state.git_mode} {state.digest} {path}\0" for path, state in sorted(files.items()))
    return "".join(lines).encode(errors="surrogateescape")


def files_digest(files: Files) -> str:
    return "sha256:" + hashlib.sha256(listing(files)).hexdigest()


def listed_files(data: bytes) -> dict[str, FileState]:
    """The files of a `listing`, with git's two modes and no sizes."""
    rows = (line.split(" ", 2) for line in data.decode(errors="surrogateescape").split("\0")[:-1])
    return {
        path: FileState("link", digest) if mode == "120000" else FileState("file", digest, int(mode[3:], 8))
        for mode, digest, path in rows
    }


def spelled(path: str) -> str:
    """A name in which a byte that is not UTF-8 stands as its escape."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="backslashreplace")


_EMPTY = "sha256:" + hashlib.sha256().hexdigest()


def _state(digest: str, mode: int | None) -> FileState | None:
    return None if digest == ABSENT else FileState("folder" if digest.startswith("tree:") else "file", digest, mode)


def _identity(path: str, state: FileState, by_name: bool) -> tuple[str, ...]:
    return state.kind, state.digest, path.rpartition("/")[2] * by_name


def _diff(change: Change, read: Reader, authored: bool) -> str:
    path, before, after, ignored = change
    if ignored:
        return _remark(change, "It is ignored, so its content is not shown")
    if before and after and before.kind != after.kind:
        halves = change._replace(after=None), change._replace(before=None)
        return "".join(_diff(half, read, authored) for half in halves)
    header = git_header(path, path, before.git_mode if before else None, after.git_mode if after else None)
    if before and after and before.digest == after.digest:
        if before.executable != after.executable:
            return header + "\n"
        return f"(The mode of {quoted(path)} goes from {before.mode or 0:o} to {after.mode or 0:o}.)\n"
    size = max(state.size for state in (before, after) if state)
    if size > (_MAX_COMPARED_BYTES if before and after else MAX_DIFF_BYTES):
        return f"{CUT} at {quoted(path)}, which is {change.verb}: {byte_size(size)} are too much to show.)\n"
    old, new = (read(path, state) if state else None for state in (before, after))
    if (before and old is None) or (after and new is None):
        return _remark(change, "Its content cannot be shown")
    if any(b"\0" in narrowed(data)[0][:8000] for data in (old, new) if data):
        return _remark(change, f"It is binary, and has {byte_size(size)}")
    return unified(old, new, path, header=header, written=() if authored else None)


def _remark(change: Change, why: str) -> str:
    return f"(The file {quoted(change.path)} is {change.verb}. {why}.)\n"
