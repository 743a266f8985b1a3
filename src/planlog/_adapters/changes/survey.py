"""Walk a workspace to find which files are watched, reading none of them."""

import os
import stat
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any, Self

from planlog._adapters.changes.repositories import Repository, repository
from planlog._adapters.changes.stamps import MODE, SIZE, Stamp, stamp_of
from planlog._adapters.git.folders import git_folders, small_file
from planlog._adapters.observe.ignore import Rules, ignore_file, is_ignored, outer_rules, repository_rules
from planlog._adapters.sandbox.credentials import credential_paths
from planlog._core.fingerprints import digest
from planlog._core.problems import refusal
from planlog._core.text import byte_size
from planlog._disk import MOVED

MAX_FILES = 500_000
MAX_BYTES = 10 * 10**9
_TYPE, _WATCHED_TYPES = 0o170000, (stat.S_IFREG, stat.S_IFLNK)
_EVERYTHING = {b"*", b"**", b"/*", b"/**", b"**/*"}

_Source = list[str]
"""An ignore file as JSON has it: its folder, its bytes as Latin-1, and its lead."""


@dataclass
class Survey:
    """Paths are relative to the workspace. Those that key rules and repositories are empty or end in a slash."""

    began: int = 0
    stamps: dict[str, Stamp] = field(default_factory=dict)
    """Of each watched file and link."""
    folders: dict[str, int] = field(default_factory=dict)
    """The mode of each folder that was walked."""
    unwatched: list[str] = field(default_factory=list)
    """Ignored folders, git's own, and folders that cannot be read."""
    unreadable: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The watched files that are ignored."""
    rules: dict[str, list[_Source]] = field(default_factory=dict)
    """For each folder where they change, all the ignore files that apply in it, strongest first."""
    repositories: dict[str, Repository] = field(default_factory=dict)
    basis: str = ""
    """A digest of all that decided which files are ignored."""

    def to_json(self) -> dict[str, Any]:
        """One long list of numbers is read several times as fast as many short ones."""
        return {**vars(self), "stamps": [list(self.stamps), list(chain.from_iterable(self.stamps.values()))]}

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        repositories = {folder: Repository(*row) for folder, row in value["repositories"].items()}
        paths, numbers = value["stamps"]
        stamps = dict(zip(paths, zip(*[iter(numbers)] * (MODE + 1), strict=True), strict=True))
        return cls(**{**value, "stamps": stamps, "repositories": repositories})


def survey(root: str, home: str, last: Survey, *, frozen: bool = False, cancelled: Callable[[], bool] = bool) -> Survey:
    """`last` spares work. If it is `frozen`, its rules and folders hold, and no limit does."""
    return _Walk(root, home, last, frozen, cancelled).run()


def ignored_among(root: str, paths: Iterable[str], last: Survey) -> set[str]:
    """Which of these are ignored now, whether they exist or not. Only the folders that lead to them are looked at."""
    walk = _Walk(root, root, last, False, bool)
    return {path for path in paths if walk.ignores(path)}


class _Walk:
    def __init__(self, root: str, home: str, last: Survey, frozen: bool, cancelled: Callable[[], bool]) -> None:
        self._root, self._prefix = root, root.rstrip("/") + "/"
        self._last, self._frozen, self._cancelled = last, frozen, cancelled
        self._found = Survey(time.time_ns())
        self._closed = [
            path[len(self._prefix) :] for path in (home, *credential_paths()) if path.startswith(self._prefix)
        ]
        # With --separate-git-dir, git's own folder can lie in the workspace under any name.
        gits = {path.removeprefix(self._prefix) for path in git_folders(root)}
        self._unwatched = set(last.unwatched) - set(last.unreadable) if frozen else gits
        self._groups: list[tuple[Iterable[str], list[_Source], Repository | None]] = []
        self._size = 0
        self._inside: dict[str, tuple[list[_Source], Repository | None, bool]] = {}

    def run(self) -> Survey:
        found = self._found
        pending: list[tuple[str, list[_Source], Repository | None, bool]] = [("", self._outer_rules(), None, False)]
        while pending:
            if self._cancelled():
                raise refusal("interrupted", "The workspace was still being read when the run was interrupted.")
            folder, rules, tracker, ignored = pending.pop()
            files, folders, has_git = self._listed(folder)
            if not ignored:
                rules, tracker = self._entered(folder, rules, tracker, has_git, f"{folder}.gitignore" in files)
                self._groups.append((files, rules, tracker))
            else:
                files = {path: stamp for path, stamp in files.items() if tracker and tracker.tracks(path)}
            self._count(files)
            for path, mode in folders.items():
                inside = ignored or self._is_ignored_folder(path, rules)
                if inside and not ignored:
                    found.unwatched.append(path)
                if not inside or (tracker and tracker.tracks(f"{path}/")):
                    found.folders[path] = mode
                    pending.append((f"{path}/", rules, tracker, inside))
        if found.stamps == self._last.stamps:
            found.stamps = self._last.stamps
        self._mark_ignored()
        found.unwatched.sort()
        return found

    def ignores(self, path: str) -> bool:
        is_folder = os.path.isdir(self._prefix + path) and not os.path.islink(self._prefix + path)
        rules, tracker, ignored = self._within(path if is_folder else path.rpartition("/")[0])
        if is_folder:
            return ignored
        return (ignored or is_ignored(path, _compiled(rules))) and not (tracker and tracker.tracks(path))

    def _within(self, path: str) -> tuple[list[_Source], Repository | None, bool]:
        """The rules and the repository that hold in a folder, and whether it is ignored."""
        for folder in ["", *accumulate(f"{name}/" for name in path.split("/") if name)]:
            if folder not in self._inside:
                above = folder[: folder.rfind("/", 0, -1) + 1]
                rules, tracker, ignored = self._inside[above] if folder else (self._outer_rules(), None, False)
                ignored = ignored or (bool(folder) and self._is_ignored_folder(folder[:-1], rules))
                if not ignored:
                    has_git = os.path.lexists(f"{self._prefix}{folder}.git")
                    rules, tracker = self._entered(folder, rules, tracker, has_git, True)
                self._inside[folder] = rules, tracker, ignored
        return self._inside[folder]

    def _outer_rules(self) -> list[_Source]:
        return [] if self._frozen else [_source(*file.source) for file in outer_rules(self._root)]

    def _listed(self, folder: str) -> tuple[dict[str, Stamp], dict[str, int], bool]:
        try:
            files, others = _entries(self._prefix, folder)
        except OSError as error:
            files, others = {}, {}
            if error.errno not in MOVED:
                self._found.unreadable.append(folder[:-1] or ".")
                self._found.unwatched.append(folder[:-1] or ".")
        git = f"{folder}.git"
        if has_git := git in files or git in others:
            self._found.unwatched.append(git)
        for path in (git, *self._closed):
            files.pop(path, None)
            others.pop(path, None)
        return files, {path: stat.S_IMODE(mode) for path, mode in others.items() if stat.S_ISDIR(mode)}, has_git

    def _entered(
        self, folder: str, rules: list[_Source], tracker: Repository | None, has_git: bool, has_rules: bool
    ) -> tuple[list[_Source], Repository | None]:
        """The rules and the repository that hold in a folder."""
        found, known = self._found, self._last.repositories.get(folder)
        is_top = known is not None if self._frozen else has_git or not folder
        if is_top and (now := repository(self._root, folder, known, found.began)):
            found.repositories[folder] = tracker = now
        if self._frozen:
            own, tracker = self._last.rules.get(folder, rules), known or tracker
        else:
            # A repository is not bound by the rules of one around it.
            excludes = repository_rules(self._prefix + folder, folder) if has_git else None
            own = rules if excludes is None else [_source(*file.source) for file in excludes]
            if has_rules and (text := small_file(f"{self._prefix}{folder}.gitignore")):
                own = [_source(folder, text, ""), *own]
        if own is not rules or not folder:
            found.rules[folder] = own
        return own, tracker

    def _is_ignored_folder(self, path: str, rules: list[_Source]) -> bool:
        if path in self._unwatched:
            return True
        if self._frozen and path in self._last.folders:
            return False
        return is_ignored(f"{path}/", _compiled(rules)) or _ignores_itself(self._prefix + path)

    def _count(self, files: dict[str, Stamp]) -> None:
        self._found.stamps |= files
        self._size += sum(map(itemgetter(SIZE), files.values()))
        if not self._frozen and (len(self._found.stamps) > MAX_FILES or self._size > MAX_BYTES):
            past = f"{MAX_FILES:,} files" if len(self._found.stamps) > MAX_FILES else f"{byte_size(MAX_BYTES)} of files"
            hint = "List the folders that hold data or build products in .gitignore."
            raise refusal("limit_exceeded", f"The workspace has more than {past} to watch.", hint)

    def _mark_ignored(self) -> None:
        """Under the same rules, only a new file has to be matched."""
        found, last = self._found, self._last
        indexes = sorted((folder, each.entries) for folder, each in found.repositories.items())
        found.basis = last.basis if self._frozen else digest(repr((sorted(found.rules.items()), indexes)).encode())
        known = last.stamps if found.basis == last.basis else {}
        found.ignored = [path for path in last.ignored if path in known and path in found.stamps]
        for paths, rules, tracker in self._groups if found.stamps is not known else ():
            if rules and (new := [path for path in paths if path not in known]):
                compiled = _compiled(rules)
                matched = (path for path in new if is_ignored(path, compiled))
                found.ignored += [path for path in matched if not (tracker and tracker.tracks(path))]
        found.ignored.sort()


def _entries(prefix: str, folder: str) -> tuple[dict[str, Stamp], dict[str, int]]:
    """The stamps of the files and links, and the modes of all else. This is where a warm scan spends its time."""
    files, others = {}, {}
    descriptor = os.open(prefix + folder[:-1], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        for name in os.listdir(descriptor):
            try:
                stamp = stamp_of(os.lstat(name, dir_fd=descriptor))
            except FileNotFoundError:
                continue
            if stamp[MODE] & _TYPE in _WATCHED_TYPES:
                files[folder + name] = stamp
            else:
                others[folder + name] = stamp[MODE]
    finally:
        os.close(descriptor)
    return files, others


def _ignores_itself(folder: str) -> bool:
    lines = [line.strip() for line in small_file(f"{folder}/.gitignore").removeprefix(b"\xef\xbb\xbf").splitlines()]
    if _EVERYTHING.isdisjoint(lines):
        return False
    last = max(at for at, line in enumerate(lines) if line in _EVERYTHING)
    return not any(line.startswith(b"!") for line in lines[last:])


def _source(folder: str, text: bytes, lead: str) -> _Source:
    return [folder, text.decode("latin-1"), lead]


def _compiled(rules: list[_Source]) -> Rules:
    return tuple(ignore_file(folder, text.encode("latin-1"), lead) for folder, text, lead in rules)
