"""The text files in a scope, as git would see them and as the plan's earlier steps would leave them."""

import os
import stat
from collections.abc import Iterator
from typing import Any

from planlog._adapters.git.folders import common_folder, own_folder, small_file
from planlog._adapters.observe.ignore import IgnoreFile
from planlog._adapters.view import open_plainly
from planlog._core.ports import Roots, View
from planlog._core.problems import refusal

_BINARY_PROBE_BYTES = 8000
_MAX_IGNORE_BYTES = 1 << 20

_Rules = tuple[IgnoreFile, ...]
"""The ignore files that apply in a folder, strongest first."""


def scope_path(scope: Any, roots: Roots, view: View) -> str:
    """The file or folder that a scope names. Raises `PlanError` if it cannot be walked."""
    path = "." if scope == "all" else view.resolve(scope["path"], follow=True)
    kind = view.kind(path)
    if kind is None:
        raise refusal("not_found", f"There is no file or folder {path}.", "Paths are relative to the workspace.")
    if kind == "special":
        raise refusal("unsupported", f"{path} is a device, socket or pipe.", "Name a file or a folder.")
    if ".git" in path.lower().split("/") or f"{roots.root.rstrip('/')}/{path}/".startswith(roots.home + "/"):
        message = f"{path} belongs to git or to planlog's home, which are never searched or indexed."
        raise refusal("unsupported", message, "Name a path among the project's own files.")
    return path


def is_binary(start: bytes) -> bool:
    """git's test: a NUL near the start."""
    return start.find(0, 0, _BINARY_PROBE_BYTES) >= 0


def as_unicode(name: str) -> str:
    """A file's name with U+FFFD for each byte that is not UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


class Walk:
    """Follows no link at all: what a link inside the workspace points to is met under its own name."""

    def __init__(self, roots: Roots, view: View) -> None:
        self._view = view
        self._prefix = roots.root.rstrip("/") + "/"
        self._home = roots.home.removeprefix(self._prefix) + "/"
        self._written, self._removed = view.written, view.removed
        self.unlisted: list[str] = []
        """The folders that were met and could not be read."""
        self._played: dict[str, set[str]] = {}
        for path in self._written:
            folder = ""
            for name in path.replace("/", "/\0").split("\0"):
                self._played.setdefault(folder, set()).add(name)
                folder += name

    def files(self, scope: str) -> Iterator[str]:
        """Regular files in the order of their paths. The scope itself counts even if it is ignored."""
        if self._view.kind(scope) == "file":
            yield scope
            return
        top, rules = "", outer_rules(self._view.root)
        for name in scope.split("/") if scope != "." else ():
            rules = self._rules(top, self._names(top), rules)
            top += name + "/"
        pending = [(top, rules)]
        while pending:
            path, rules = pending.pop()
            if path and path[-1] != "/":
                if not self._view.conceals(path):
                    yield path
                continue
            names = self._names(path)
            rules = self._rules(path, names, rules)
            inside = [path + name for name in sorted(names, reverse=True) if name.lower() not in (".git", ".git/")]
            pending += [(entry, rules) for entry in inside if entry != self._home and not is_ignored(entry, rules)]

    def pieces(self, path: str, size: int) -> Iterator[bytes]:
        """A file's bytes, `size` at a time. There are none if it is binary, unreadable or gone."""
        if path in self._written:
            if not is_binary(self._written[path]):
                yield self._written[path]
            return
        try:
            descriptor = open_plainly(self._prefix + path, os.O_RDONLY)
        except OSError:
            return
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return
            if status.st_size > 8 * _BINARY_PROBE_BYTES and is_binary(os.pread(descriptor, _BINARY_PROBE_BYTES, 0)):
                return
            for offset in range(0, status.st_size or 1, size):
                piece = os.read(descriptor, min(size, status.st_size - offset))
                if not offset and is_binary(piece):
                    return
                yield piece
        except OSError:
            return
        finally:
            os.close(descriptor)

    def start(self, path: str, size: int) -> bytes | None:
        """The first `size` bytes of a text file."""
        return next((piece[:size] for piece in self.pieces(path, size)), None)

    def _names(self, folder: str) -> set[str]:
        """The files and folders in a folder. A folder's name ends in a slash, so that names sort as paths do."""
        names = set(self._played.get(folder, ()))
        if self._removed and self._is_removed(folder[:-1]):
            return names
        try:
            with os.scandir(self._prefix + folder) as entries:
                for entry in entries:
                    if self._removed and folder + entry.name in self._removed:
                        continue
                    if entry.is_file(follow_symlinks=False):
                        names.add(entry.name)
                    elif entry.is_dir(follow_symlinks=False):
                        names.add(entry.name + "/")
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            self.unlisted.append(folder or ".")
        return names

    def _is_removed(self, path: str) -> bool:
        while path and path not in self._removed:
            path = path.rpartition("/")[0]
        return bool(path)

    def _rules(self, folder: str, names: set[str], above: _Rules) -> _Rules:
        if ".git" in names or ".git/" in names:
            # A repository is not bound by the rules of one around it.
            above = repository_rules(self._prefix + folder, folder)
        if ".gitignore" in names and (text := self.start(folder + ".gitignore", _MAX_IGNORE_BYTES)):
            return (IgnoreFile(folder, text), *above)
        return above


def is_ignored(path: str, rules: _Rules) -> bool:
    for file in rules:
        if (verdict := file.verdict(path)) is not None:
            return verdict
    return False


def outer_rules(root: str) -> _Rules:
    """The rules of the repository that the workspace is a subfolder of. One that ignores the workspace has no say."""
    top, names = root, list[str]()
    while not os.path.lexists(os.path.join(top, ".git")):
        top, name = os.path.split(top)
        if not name:
            return ()
        names.insert(0, name + "/")
    if not names:
        return ()
    texts = [(0, _exclude_text(top))]
    for depth in range(len(names)):
        texts.insert(0, (depth, small_file(os.path.join(top, *names[:depth], ".gitignore"))))
        if is_ignored("", tuple(IgnoreFile("", text, "".join(names[at : depth + 1])) for at, text in texts)):
            return ()
    return tuple(IgnoreFile("", text, "".join(names[at:])) for at, text in texts if text)


def repository_rules(top: str, folder: str) -> _Rules:
    text = _exclude_text(top)
    return (IgnoreFile(folder, text),) if any(line[:1] not in b"#" for line in text.splitlines()) else ()


def _exclude_text(top: str) -> bytes:
    own = own_folder(top)
    return small_file(os.path.join(common_folder(own), "info", "exclude")) if own else b""
