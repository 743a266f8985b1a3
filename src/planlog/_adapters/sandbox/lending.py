"""A draft's ignored folders. Small ones are copied, and large ones are lent: shown through an overlay.

One overlay covers the whole workspace, since a mount for each folder would make `rm -rf node_modules` fail. Its upper
layer is the draft's tree, and its lower layer the workspace, under a mask that covers all but the lent folders. So the
draft's tree holds only what differs in them, until `surface` copies a path up and has the mask cover that too.
"""

import contextlib
import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator

from planlog._adapters.copying import Copier, is_small, is_within
from planlog._adapters.folders import entries_under, has_other_owners, is_folder, locked, remove_tree
from planlog._adapters.paths import within
from planlog._adapters.sandbox import working_sandbox
from planlog._adapters.sandbox.credentials import credential_paths
from planlog._core.ports import Roots
from planlog._core.problems import PlanError, refusal
from planlog._disk import entry_at, put_new

Progress = Callable[[int, int], None]

_MOST_LINKS = 40
_WORTH_A_COPY = 200_000, 5 * 10**9
"""Entries and bytes. A larger folder of another group's is most likely data, which commands only read."""
_CLOCK_TICK_NS = 10**7


class Lent:
    """Paths are relative to the workspace. Whatever is interrupted can be done again."""

    def __init__(self, roots: Roots) -> None:
        assert roots.draft is not None
        self.upper, self.lower, self._home = roots.root, roots.shown, roots.home
        self._folder = f"{roots.draft.folder}/lent"
        self.work = f"{self._folder}/work"
        self.since = time.time_ns() - _CLOCK_TICK_NS
        """When the draft was first given its folders."""
        self._marks: dict[str, str] = {}
        """The `mark` of each ignored folder as it was handed over."""
        self._lent: set[str] = set()
        self._owned: set[str] = set()
        """The paths in lent folders at and under which the draft's tree is the whole truth."""
        self._watched: set[str] = set()
        """The files that were in them before, because git tracks them."""
        self._load()

    @property
    def folders(self) -> list[str]:
        """All the ignored folders that the draft was given."""
        return sorted(self._marks)

    @property
    def borrowed(self) -> list[str]:
        """Those that are not copies."""
        return sorted(self._lent)

    def lend(self, folders: Iterable[str], progress: Progress = lambda done, total: None) -> None:
        """Give the draft those of the workspace's ignored folders that it has not had yet. What is there wins."""
        new = [folder for folder in folders if folder not in self._marks and not self._is_covered(folder)]
        with self._changing():
            copier, small = self._copier(), {folder for folder in new if is_small(f"{self.lower}/{folder}")}
            for folder in new:
                if folder in small and not os.path.lexists(upper := f"{self.upper}/{folder}"):
                    self._make_folders(os.path.dirname(folder))
                    copier.copy(f"{self.lower}/{folder}", upper)
                else:
                    self._borrow(folder)
                self._marks[folder] = self.mark(folder)
            remove_tree(f"{self._folder}/mask")
            large = [folder for folder in new if folder not in small]
            # A folder that ignores itself must go on doing so.
            self._own([*small & self._lent, *(f"{folder}/.gitignore" for folder in large)])
            self._copy(large if large and self._lacks_overlays() else list(filter(self._is_foreign, large)), progress)

    def take_back(self, folder: str) -> None:
        """Remove the draft's copy of a folder, so that it can be lent anew."""
        with self._changing():
            if os.path.realpath(above := os.path.dirname(f"{self.upper}/{folder}")) == above:
                remove_tree(f"{self.upper}/{folder}")
            self._marks.pop(folder, None)
            self._lent.discard(folder)
            self._owned = {path for path in self._owned if not within(path, folder)}

    def surface(self, path: str) -> None:
        """Make the draft's tree true at and under a path in a lent folder, so that plain file calls work there."""
        for _ in range(_MOST_LINKS if self._lent else 0):
            link = next((above for above in _downwards(path) if self._is_link(above)), None)
            if self._shows(link or path):
                with self._changing():
                    self._own([link or path])
            if link is None or not os.path.islink(f"{self.upper}/{link}"):
                return
            onward = os.path.join(self.lower, os.path.dirname(link), os.readlink(f"{self.upper}/{link}"))
            path = os.path.relpath(onward + path.removeprefix(link), self.lower)

    def own(self, path: str) -> None:
        """As `surface`, and for the lent folders under the path too. It may then be changed, or deleted."""
        self.surface(path)
        for folder in self.borrowed:
            if within(folder, path):
                self.surface(folder)

    def changed(self) -> list[str]:
        return [folder for folder in self.folders if self.mark(folder) != self._marks[folder]]

    def mark(self, folder: str) -> str:
        """A digest of the draft's part of an ignored folder, by names, sizes and times."""
        top = f"{self.upper}/{folder}"
        if not is_folder(top):
            return ""
        facts = sorted(
            (path.removeprefix(top), status.st_mode, status.st_size, status.st_mtime_ns)
            for path, status in entries_under(top)
            if not stat.S_ISDIR(status.st_mode) and path.removeprefix(f"{self.upper}/") not in self._watched
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def sweep(self) -> None:
        """After a command: a lent folder that it deleted or replaced is lent no more, and leaves no mark behind."""
        ways = {os.path.dirname(above) for folder in self._lent for above in _downwards(folder)}
        if gone := {folder for folder in self._lent if self._is_covered(folder)}:
            with self._changing():
                self._lent -= gone
                self._marks |= dict.fromkeys(gone, "replaced")
        for folder in ways:
            self._remove_whiteouts(folder, deep=False)

    def reaches(self, path: str) -> bool:
        return self._shows(path) or any(path == "." or within(folder, path) for folder in self._lent)

    def mask(self) -> str:
        top, whiteout = f"{self._folder}/mask", f"{self._folder}/whiteout"
        for folder in (top, self.work):
            os.makedirs(folder, exist_ok=True)
        ways = {above for folder in self._lent for above in _downwards(folder)}
        covered = {path for path in self._owned if within(path, *self._lent)}
        for folder in {os.path.dirname(way) for way in ways}:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                covered |= {os.path.join(folder, name) for name in os.listdir(f"{self.lower}/{folder}")} - ways
        for folder in self._lent:
            self._make_folders(folder)
        for path in sorted(covered):
            if not any(_is_whiteout(f"{top}/{above}") for above in _downwards(path)):
                remove_tree(f"{top}/{path}")
                os.makedirs(os.path.dirname(f"{top}/{path}"), exist_ok=True)
                _add_whiteout(f"{top}/{path}", whiteout)
        return top

    def copy_all(self) -> None:
        with self._changing():
            self._copy(self.borrowed, lambda done, total: None)

    def _lacks_overlays(self) -> bool:
        try:
            return not working_sandbox(self.lower).overlays(self.lower)
        except PlanError:
            return False  # No command can run, and file ops bring up what they need.

    def _is_foreign(self, folder: str) -> bool:
        top = f"{self.lower}/{folder}"
        return has_other_owners(top) and is_within(top, *_WORTH_A_COPY)

    def _borrow(self, folder: str) -> None:
        there = entries_under(f"{self.upper}/{folder}")
        files = {os.path.relpath(path, self.upper) for path, status in there if not stat.S_ISDIR(status.st_mode)}
        self._watched |= files
        self._owned |= files
        self._make_folders(folder)
        self._lent.add(folder)

    def _copier(self, tick: Callable[[], None] = lambda: None) -> Copier:
        return Copier(f"{self._folder}/staging", {self._home, *credential_paths()}, tick)

    def _copy(self, folders: list[str], progress: Progress) -> None:
        total = sum(1 for folder in folders for _ in entries_under(f"{self.lower}/{folder}"))
        done = iter(range(1, total))
        for folder in folders:
            self._own([folder], lambda: progress(next(done, total), total))

    def _own(self, paths: Iterable[str], tick: Callable[[], None] = lambda: None) -> None:
        """None of the paths lies in another."""
        copier, taken = self._copier(tick), set(filter(self._shows, paths))
        for path in taken:
            folder, parent = next(above for above in _downwards(path) if above in self._lent), os.path.dirname(path)
            untouched = self.mark(folder) == self._marks[folder]
            if not (parent and self._is_covered(parent)):
                self._make_folders(parent)
                self._merge(path, copier)
            if untouched:
                self._marks[folder] = self.mark(folder)
        if taken:
            kept = {other for other in self._owned if taken.isdisjoint(_downwards(other))}
            self._lent, self._owned = self._lent - taken, kept | (taken - self._lent)
            self._save()
        for path in taken:
            self._remove_whiteouts(path, deep=True)

    def _merge(self, top: str, copier: Copier) -> None:
        pending = [top]
        for path in pending:
            upper, lower = f"{self.upper}/{path}", f"{self.lower}/{path}"
            if path in self._owned or not is_folder(os.path.dirname(upper)) or not self._is_plain_way(path):
                continue
            if not os.path.lexists(upper):
                copier.copy(lower, upper)
            elif is_folder(upper) and is_folder(lower) and not _is_opaque(upper):
                with contextlib.suppress(PermissionError):
                    pending += [f"{path}/{name}" for name in os.listdir(lower)]

    def _make_folders(self, path: str) -> None:
        """In the draft's tree, as far as the workspace has them."""
        for above in _downwards(path):
            upper, lower = f"{self.upper}/{above}", f"{self.lower}/{above}"
            if not is_folder(lower) or (os.path.lexists(upper) and not is_folder(upper)):
                return
            if not os.path.lexists(upper):
                os.mkdir(upper)
                os.chmod(upper, os.stat(lower).st_mode & 0o777 | 0o700)

    def _remove_whiteouts(self, path: str, *, deep: bool) -> None:
        top = os.path.normpath(f"{self.upper}/{path}")
        if os.path.realpath(top) != top:
            return
        inside = []
        with contextlib.suppress(OSError):
            inside = [path for path, _ in entries_under(top)] if deep else _specials(top)
        for entry in filter(_is_whiteout, [top, *inside]):
            with contextlib.suppress(OSError):
                os.unlink(entry)

    def _shows(self, path: str) -> bool:
        above = list(_downwards(path))
        return not self._lent.isdisjoint(above) and self._owned.isdisjoint(above)

    def _is_covered(self, path: str) -> bool:
        """Whether the draft's tree has something on the way that hides the workspace's folder."""
        on_the_way = (f"{self.upper}/{above}" for above in _downwards(path))
        return any(os.path.lexists(upper) and (not is_folder(upper) or _is_opaque(upper)) for upper in on_the_way)

    def _is_link(self, path: str) -> bool:
        upper = f"{self.upper}/{path}"
        if os.path.lexists(upper) or not self._shows(path):
            return os.path.islink(upper)
        return os.path.islink(f"{self.lower}/{path}") and not self._is_covered(path)

    def _is_plain_way(self, path: str) -> bool:
        """An overlay follows no link in its layers, and neither may a copy."""
        folder = os.path.dirname(f"{self.lower}/{path}")
        return os.path.realpath(folder) == folder

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            os.makedirs(self._folder, exist_ok=True)
            with locked(self._folder):
                self._load()
                yield
                self._save()
        except OSError as error:
            message = f"The draft's ignored folders cannot be set up: {error.strerror}."
            hint = f"Make room in {self._home}, or set PLANLOG_HOME elsewhere."
            spared = " With bubblewrap 0.11 or later, the large ones need no copy." * self._lacks_overlays()
            raise refusal("setup", message, hint + spared) from error

    def _load(self) -> None:
        with contextlib.suppress(FileNotFoundError), open(f"{self._folder}/state.json", encoding="ascii") as file:
            state = json.load(file)
            self.since, self._marks = state["since"], state["marks"]
            self._lent, self._owned, self._watched = (set(state[key]) for key in ("lent", "owned", "watched"))

    def _save(self) -> None:
        state = {
            "since": self.since,
            "marks": self._marks,
            "lent": sorted(self._lent),
            "owned": sorted(self._owned),
            "watched": sorted(self._watched),
        }
        with entry_at(self._folder, "state.json") as entry:
            put_new(entry, json.dumps(state).encode(), os.urandom(6).hex(), 0o600, replace=True)


def _downwards(path: str) -> Iterator[str]:
    """`a`, `a/b` and `a/b/c` for `a/b/c`, and nothing for a path that is not in the workspace."""
    names = path.split("/")
    for count in range(len(names) if names[0] not in ("", ".", "..") else 0):
        yield "/".join(names[: count + 1])


def _specials(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.path for entry in entries if not (entry.is_file() or entry.is_dir() or entry.is_symlink())]


def _is_whiteout(path: str) -> bool:
    """The mark by which an overlay says that a path is deleted."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISCHR(status.st_mode) and status.st_rdev == 0


def _is_opaque(folder: str) -> bool:
    """Whether the overlay has marked it as made anew, in the place of one that was deleted."""
    try:
        return hasattr(os, "getxattr") and os.getxattr(folder, "user.overlay.opaque") == b"y"
    except OSError:
        return False


def _add_whiteout(path: str, model: str) -> None:
    """A further name for one whiteout is quicker to make than another whiteout."""
    try:
        os.link(model, path)
    except OSError:
        os.mknod(path, stat.S_IFCHR, 0)
        remove_tree(model)
        with contextlib.suppress(OSError):
            os.link(path, model)
