"""A stretch of commits, and what each of them changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

from planlog._adapters.git import names, objects
from planlog._adapters.git.objects import LINK, SUBMODULE, Blobs, Entry
from planlog._adapters.git.program import Git
from planlog._core.changes import Change, ChangeSet, FileState
from planlog._core.diffs import git_header, unified
from planlog._core.effects import NOTHING
from planlog._core.patches import CUT, MAX_DIFF_BYTES, joined
from planlog._core.pushes import Commit
from planlog._core.text import counted

MOST_LISTED = 1000

_AT_ONCE = 50
_RAW = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")

Differences = dict[str, tuple[Entry | None, Entry | None]]


class Stretch(NamedTuple):
    """The commits that one commit has and some others have not."""

    tip: str
    parents: dict[str, list[str]]
    """Of each commit, oldest first."""

    @classmethod
    def of(cls, git: Git, tip: str, without: Iterable[str]) -> Self:
        """An id that the repository does not have excludes nothing."""
        asked = git.fed(objects.lines([tip, *(f"^{name}" for name in objects.sizes(git, without))]))
        rows = asked.ask("rev-list", "--topo-order", "--reverse", "--parents", "--stdin").splitlines()
        return cls(tip, {commit: parents for commit, *parents in map(str.split, rows)})

    @property
    def base(self) -> list[str]:
        """The nearest commits that are outside it."""
        outside = {parent for parents in self.parents.values() for parent in parents} - self.parents.keys()
        return sorted(outside) if self.parents else [self.tip]

    def differences(self, git: Git, commits: Sequence[str]) -> Iterator[dict[str, Differences]]:
        """What each of these commits changes, for a few of them at a time."""
        for at in range(0, len(commits), _AT_ONCE):
            batch = commits[at : at + _AT_ONCE]
            asked = git.fed(objects.lines(" ".join([commit, *self.parents[commit][:1]]) for commit in batch))
            found = _parsed(asked.ask(*_RAW, "--root", "--stdin"))
            yield {commit: _own_work(git, commit, self.parents[commit], found.get(commit, {})) for commit in batch}

    def described(self, git: Git, hides: Callable[[str], bool]) -> tuple[Commit, ...]:
        """The newest commits, with as much of their diffs as a review can hold. The newest come first for that."""
        newest = list(reversed(self.parents))[:MOST_LISTED]
        if not newest:
            return ()
        asked = ("rev-list", "--no-walk=unsorted", "--stdin", "--encoding=UTF-8", "--format=%x00%s%x00%an%x00")
        fields = git.fed(objects.lines(newest)).ask(*asked).split("\0")
        diffs = self._diffs(git, newest, hides)
        commits = (
            Commit(commit, names.printable(subject[:200]), names.printable(author[:100]), next(diffs, ""))
            for commit, subject, author in zip(newest, fields[1::3], fields[2::3], strict=True)
        )
        return tuple(commits)[::-1]

    def _diffs(self, git: Git, commits: Sequence[str], hides: Callable[[str], bool]) -> Iterator[str]:
        room, left = MAX_DIFF_BYTES, len(self.parents)
        for batch in self.differences(git, commits):
            entries = [entry for each in batch.values() for pair in each.values() for entry in pair if entry]
            sizes = objects.sizes(git, {entry.object for entry in entries if entry.mode != SUBMODULE})
            blobs = Blobs(git, (entry._replace(size=sizes.get(entry.object, 0)) for entry in entries))
            for each in batch.values():
                diff, left = _diff(each, sizes, blobs, hides), left - 1
                room -= len(diff)
                if left and (room < 0 or left == len(self.parents) - len(commits)):
                    yield f"{CUT} before the changes of {counted(left, 'older commit')}.)\n{diff}"
                    return
                yield diff


def state_of(entry: Entry | None, sizes: Mapping[str, int] = NOTHING) -> FileState | None:
    """With git's id in the place of a digest. A submodule is no file."""
    if entry is None or entry.mode == SUBMODULE:
        return None
    found = FileState("file", entry.object, int(entry.mode[3:], 8), sizes.get(entry.object, 0))
    return found._replace(kind="link") if entry.mode == LINK else found


def _own_work(git: Git, commit: str, parents: Sequence[str], from_first: Differences) -> Differences:
    """Of a merge, all that differs from taking each file from the one side that changed it."""
    base = git.find("merge-base", *parents) if len(parents) == 2 else None
    if base is None:
        return from_first
    theirs, from_second = (
        _parsed(git.ask(*_RAW, *pair)).get("", {}) for pair in ((base, parents[1]), (parents[1], commit))
    )
    dropped = {path: from_second[path] for path in theirs if path in from_second and path not in from_first}
    return {path: pair for path, pair in from_first.items() if pair != theirs.get(path)} | dropped


def _parsed(raw: str) -> dict[str, Differences]:
    found: dict[str, Differences] = {}
    commit, fields = "", iter(raw.split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, old, new, _ = field[1:].split()
        before, after = (Entry(mode, name) if int(mode) else None for mode, name in ((old_mode, old), (new_mode, new)))
        found.setdefault(commit, {})[next(fields)] = before, after
    return found


def _diff(differences: Differences, sizes: dict[str, int], blobs: Blobs, hides: Callable[[str], bool]) -> str:
    files = ChangeSet.of(
        Change(path, state_of(old, sizes), state_of(new, sizes)) for path, (old, new) in differences.items()
    )
    moved = (_submodule_diff(path, *pair) for path, pair in differences.items())
    return joined([*moved, files.diff(lambda path, wanted: None if hides(path) else blobs.get(wanted.digest))])


def _submodule_diff(path: str, *sides: Entry | None) -> str:
    old, new = (objects.submodule_text(side.object) if side and side.mode == SUBMODULE else None for side in sides)
    if old == new:
        return ""
    return unified(
        old, new, path, header=git_header(path, path, SUBMODULE if old else None, SUBMODULE if new else None)
    )
