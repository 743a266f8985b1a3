"""The files in a scope, as git would see them and as the plan's earlier steps would leave them."""

import os
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from io import BytesIO
from itertools import chain, filterfalse, groupby, product
from operator import methodcaller
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from planlog._adapters.observe.ignore import Rules, ignore_file, is_ignored, outer_rules, repository_rules
from planlog._adapters.view import open_plainly
from planlog._core.globs import leading_folder, matcher
from planlog._core.ports import Roots, View
from planlog._core.problems import Problem, refusal

if TYPE_CHECKING:
    from planlog._adapters.changes.repositories import Repository

SMALL_FILE_BYTES = 64 << 10
"""Most files are smaller, and one read of this size is cheaper than asking for the size."""
_BINARY_PROBE_BYTES = 8000
_PLAINLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_GIT = frozenset(map("".join, product(".", "gG", "iI", "tT", ("", "/"))))
_MARKS = {"folder": "/", "link": "\0"}
_MAX_IGNORE_BYTES = 1 << 20
_is_folder = methodcaller("endswith", "/")


def scope_path(scope: Any, roots: Roots, view: View) -> str:
    """The file or folder that a scope names. Raises `PlanError` if it cannot be walked."""
    path = "." if scope == "all" else view.resolve(scope["path"], follow=True)
    kind = view.kind(path)
    if kind is None:
        raise refusal("not_found", f"There is no file or folder {path}.", "Paths are relative to the workspace.")
    if kind == "special":
        raise refusal("unsupported", f"{path} is a device, socket or pipe.", "Name a file or a folder.")
    if _is_closed(path, roots):
        message = f"{path} belongs to git or to planlog's home, which are never searched or indexed."
        raise refusal("unsupported", message, "Name a path among the project's own files.")
    return path


def is_binary(start: bytes) -> bool:
    """git's test: a NUL near the start."""
    return start.find(0, 0, _BINARY_PROBE_BYTES) >= 0


def as_unicode(name: str) -> str:
    """A file's name with U+FFFD for each byte that is not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


def names_in(folder: str, view: View) -> list[str]:
    """What a folder holds. A folder's name ends in a slash, so that names sort as paths do, and a link's in a NUL.

    `folder` is empty, or ends in a slash. Raises `OSError` if it cannot be read.
    """
    names: list[str] = []
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(f"{view.root}/{folder}") as entries:
        names = [entry.name if entry.is_file(follow_symlinks=False) else _marked(entry) for entry in entries]
    played = {path.removeprefix(folder): view.kind(path) for path in view.played_in(folder[:-1] or ".")}
    if played or view.removed:
        kept = ((name, name.rstrip("/\0")) for name in names)
        names = [name for name, bare in kept if bare not in played and not view.hides(folder + bare)]
        names += [name + _MARKS.get(kind or "", "") for name, kind in played.items()]
    return names


def _marked(entry: os.DirEntry[str]) -> str:
    return entry.name + ("/" if entry.is_dir(follow_symlinks=False) else "\0")


class _Standing(NamedTuple):
    """What decides which of a folder's entries are ignored."""

    rules: Rules
    repository: str = ""
    """The folder in which to ask git what it tracks."""
    ignored: bool = False
    """Whether the folder itself is."""

    def ignores(self, paths: list[str]) -> frozenset[str]:
        return frozenset(paths) if self.ignored else _ignored_among(tuple(paths), self.rules)


@lru_cache(maxsize=10_000)
def _ignored_among(paths: tuple[str, ...], rules: Rules) -> frozenset[str]:
    """A server walks the same folders again and again."""
    return frozenset(path for path in paths if is_ignored(path, rules))


class Walk:
    """Follows no link at all: what a link inside the workspace points to is met under its own name."""

    def __init__(self, roots: Roots, view: View) -> None:
        self._view, self._written, self._has_written = view, view.written, bool(view.written)
        self._roots, self._prefix = roots, roots.root.rstrip("/") + "/"
        self._home = roots.home.removeprefix(self._prefix) + "/"
        self._tracker = cache(partial(_tracker, roots.root))
        self.unlisted: list[str] = []
        """The folders that were met and could not be read."""

    def files(self, scope: str) -> Iterator[str]:
        """Regular files in the order of their paths.

        In a folder that is named, no file is ignored. A folder in it may be, unless the rules leave out all alike.
        """
        if self._view.kind(scope) == "file":
            return iter([scope])
        return self._under("") if scope == "." else self._under(f"{scope}/", is_named=True)

    def fitting(self, glob: str) -> Iterator[str]:
        """The files of the whole workspace that fit a glob."""
        top = leading_folder(glob)
        if self._view.resolve(top, follow=True) != top or _is_closed(top, self._roots):
            return iter(())
        return filter(matcher(glob), self._under("" if top == "." else f"{top}/"))

    def why_none_fits(self, glob: str) -> list[Problem]:
        """A warning, if the glob starts in a folder that is not walked."""
        top = leading_folder(glob)
        real, hint = self._view.resolve(top, follow=True), "Name the folder itself, without a glob."
        if self._view.kind(real) != "folder":
            why, hint = "is no folder", "A glob starts at the top of the workspace."
        elif _is_closed(real, self._roots):
            why, hint = "belongs to git or to planlog's home", "Name a path among the project's own files."
        elif real != top:
            why = "lies behind a link"
        elif top != "." and self._standing_above(f"{top}/").ignored:
            why = "is ignored"
        else:
            return []
        return [Problem("not_searched", f"The glob {glob[:200]} finds nothing: {top[:200]} {why}.", hint)]

    def start(self, path: str, size: int) -> bytes:
        """The first `size` bytes of a file. Raises `OSError`."""
        if self._has_written and path in self._written:
            return self._written[path][:size]
        descriptor = os.open(path, _PLAINLY, dir_fd=self._root)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)

    def read_into(self, path: str, room: memoryview) -> int:
        """The same without a copy. It gives the number of bytes."""
        if self._has_written and path in self._written:
            return BytesIO(self._written[path]).readinto(room)
        descriptor = os.open(path, _PLAINLY, dir_fd=self._root)
        try:
            return os.readv(descriptor, [room])
        finally:
            os.close(descriptor)

    def text(self, path: str, size: int) -> bytes | None:
        """The first `size` bytes of a file, unless it is binary or cannot be read."""
        with suppress(OSError):
            data = self.start(path, min(size, SMALL_FILE_BYTES))
            if not is_binary(data):
                return self.start(path, size) if len(data) == SMALL_FILE_BYTES else data
        return None

    def pieces(self, path: str, size: int) -> Iterator[bytes]:
        """A file's bytes, `size` at a time. Raises `OSError`."""
        with BytesIO(self._written[path]) if path in self._written else self._opened(path) as file:
            while piece := file.read(size):
                yield piece

    def status(self, path: str) -> os.stat_result:
        return os.lstat(path, dir_fd=self._root)

    @cached_property
    def _root(self) -> int:
        """Going the whole way from `/` for each file would add a fifth to the time of reading it."""
        descriptor = os.open(self._prefix, os.O_RDONLY | os.O_DIRECTORY)
        weakref.finalize(self, os.close, descriptor)
        return descriptor

    def _opened(self, path: str) -> BinaryIO:
        return open(self._prefix + path, "rb", buffering=0, opener=open_plainly)

    def _under(self, top: str, *, is_named: bool = False) -> Iterator[str]:
        files = chain.from_iterable(self._runs(top, is_named))
        return filterfalse(self._view.conceals, files) if self._roots.hidden else files

    def _runs(self, top: str, is_named: bool) -> Iterator[Iterable[str]]:
        """The files between one folder and the next. Handing them on one by one would take as long as listing them."""
        pending: list[tuple[str | list[str], _Standing]] = [(top, self._standing_above(top))]
        takes_all = False
        while pending:
            entry, standing = pending.pop()
            if not isinstance(entry, str):
                yield entry
                continue
            paths, standing = self._entered(entry, standing)
            if is_named and entry == top:
                takes_all = bool(standing.ignores([f"{top}\N{REPLACEMENT CHARACTER}/"]))
            ignored = standing.ignores([] if takes_all else list(filter(_is_folder, paths)) if is_named else paths)
            if ignored:
                paths = [path for path in paths if path not in ignored or self._tracker(standing.repository)(path)]
            inside: list[tuple[str | list[str], _Standing]] = []
            for are_folders, run in groupby(paths, _is_folder):
                if are_folders:
                    inside += [(folder, standing._replace(ignored=folder in ignored)) for folder in run]
                else:
                    inside.append((list(run), standing))
            pending += reversed(inside)

    def _standing_above(self, top: str) -> _Standing:
        folder, standing = "", _Standing(outer_rules(self._view.root))
        for name in top.split("/")[:-1]:
            standing = self._entered(folder, standing)[1]
            folder += name + "/"
            standing = standing._replace(ignored=bool(standing.ignores([folder])))
        return standing

    def _entered(self, folder: str, standing: _Standing) -> tuple[list[str], _Standing]:
        """A folder's files and folders, in order, and what holds in it."""
        try:
            names = sorted(names_in(folder, self._view))
        except OSError:
            names = []
            self.unlisted.append(folder or ".")
        if ".git" in names or ".git/" in names:
            # A repository is not bound by the rules of one around it.
            standing = _Standing(repository_rules(self._prefix + folder, folder), folder, standing.ignored)
        if ".gitignore" in names and (text := self.text(folder + ".gitignore", _MAX_IGNORE_BYTES)):
            standing = standing._replace(rules=(ignore_file(folder, text), *standing.rules))
        paths = [folder + name for name in names if name[-1] != "\0" and name not in _GIT]
        if self._home in paths:
            paths.remove(self._home)
        return paths, standing


def _is_closed(path: str, roots: Roots) -> bool:
    """A draft lies in the home, so it counts as at its workspace's path."""
    return ".git" in path.lower().split("/") or f"{roots.shown.rstrip('/')}/{path}/".startswith(roots.home + "/")


def _tracker(root: str, folder: str) -> Callable[[str], bool]:
    from planlog._adapters.changes.repositories import repository

    latest = _latest_answers(root)
    found = latest[folder] = repository(root, folder, latest.get(folder), time.time_ns())
    return found.tracks if found else lambda _: False


@lru_cache(maxsize=4)
def _latest_answers(root: str) -> "dict[str, Repository | None]":
    """What git said last in each repository of a workspace. It holds until git's own files change."""
    return {}
