"""The workspace on disk under an in-memory overlay of the plan's own edits."""

import hashlib
import os
import posixpath
import stat
from collections.abc import Iterator, Mapping

from planlog._adapters.look_alikes import near_name
from planlog._core.effects import ABSENT
from planlog._core.fingerprints import digest
from planlog._core.ports import Hidden, Kind
from planlog._core.problems import PlanError, denial, refusal

MAX_FILE_BYTES = 64 << 20
_MAX_LINKS = 40
_MOST_NAMES_SOUGHT = 100


class Overlay:
    """A `View`. With nothing played over it, it is the disk as it is now."""

    def __init__(self, root: str, hidden: Hidden | None = None) -> None:
        self.root, self._hidden = root, hidden
        self.certain = True
        self._prefix = root.rstrip("/") + "/"
        self._written: dict[str, bytes] = {}
        self._children: dict[str, set[str]] = {}
        self._removed: set[str] = set()
        self._names_sought = 0

    @property
    def written(self) -> Mapping[str, bytes]:
        return self._written

    @property
    def removed(self) -> frozenset[str]:
        return frozenset(self._removed)

    def resolve(self, path: str, *, follow: bool) -> str:
        if "\0" in path:
            raise refusal("invalid_args", f"The path {path!r} holds a NUL.", "No file can have such a name.")
        # Not os.path.realpath: a link that an earlier step deletes must not be followed.
        current = "/" if path.startswith("/") else self.root
        parts, links = _parts(path), 0
        while parts:
            part = parts.pop()
            beyond = posixpath.dirname(current) if part == ".." else posixpath.join(current, part)
            destination = self._link_destination(beyond) if parts or follow else None
            if destination is None:
                current = beyond
                continue
            links += 1
            if links > _MAX_LINKS:
                raise refusal("unsupported", f"The links in {path} form a loop.", "Mend or delete the link first.")
            current = "/" if destination.startswith("/") else current
            parts += _parts(destination)
        return self._relative(current)

    def kind(self, path: str) -> Kind | None:
        if path in self._written:
            return "file"
        if path in self._children:
            return "folder"
        if self.hides(path):
            return None
        try:
            return kind_of(os.lstat(self._on_disk(path)).st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise unreadable(path, error) from error

    def read(self, path: str) -> bytes:
        if path in self._written:
            return self._written[path]
        if self.conceals(path):
            raise denial("protected_path", f"The policy hides {path}.", "Do without it.")
        self._require_file(path)
        try:
            with open(self._on_disk(path), "rb", opener=open_plainly) as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise unreadable(path, error) from error
        if len(data) > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES >> 20} MiB"
            raise refusal("unsupported", f"{path} is larger than {limit}.", "Use a command for a file of this size.")
        return data

    def digest(self, path: str) -> str:
        if path in self._written:
            return digest(self._written[path])
        if self.kind(path) != "file":
            return ABSENT
        try:
            return file_digest(self._on_disk(path))
        except OSError as error:
            raise unreadable(path, error) from error

    def write(self, path: str, data: bytes) -> None:
        self._written[path] = data
        for child in _upwards(path):
            self._children.setdefault(posixpath.dirname(child) or ".", set()).add(child)

    def remove(self, path: str) -> None:
        for gone in [path, *self.played_under(path)]:
            self._written.pop(gone, None)
            self._children.pop(gone, None)
        self._children.get(posixpath.dirname(path) or ".", set()).discard(path)
        self._removed.add(path)

    def near_name(self, path: str) -> str:
        # Each takes a listing, and a report holds no more problems than this.
        self._names_sought += 1
        return near_name(self.root, path) if self._names_sought <= _MOST_NAMES_SOUGHT else ""

    def hides(self, path: str) -> bool:
        """Whether what the disk has at this path would be deleted by now."""
        return bool(self._removed) and any(above in self._removed for above in _upwards(path))

    def conceals(self, path: str) -> bool:
        return self._hidden is not None and self._hidden.hides(path)

    def played_folder(self, path: str) -> bool:
        return path in self._children

    def played_under(self, folder: str) -> list[str]:
        """The files that earlier steps would write under a folder, and the folders that lead to them."""
        found = list(self._children.get(folder, ()))
        for path in found:
            found.extend(self._children.get(path, ()))
        return found

    def _require_file(self, path: str) -> None:
        kind = self.kind(path)
        if kind is None:
            raise refusal("not_found", f"There is no file {path}.", "Paths are relative to the workspace.")
        if kind != "file":
            what = "device, socket or pipe" if kind == "special" else kind
            raise refusal("unsupported", f"{path} is a {what}, not a file.", "Name a regular file.")

    def _link_destination(self, absolute: str) -> str | None:
        relative = self._relative(absolute)
        if not relative.startswith("/") and self.hides(relative):
            return None
        try:
            return os.readlink(absolute)
        except OSError:
            return None

    def _relative(self, absolute: str) -> str:
        return "." if absolute == self.root else absolute.removeprefix(self._prefix)

    def _on_disk(self, path: str) -> str:
        if path.startswith("/"):
            raise denial("outside_workspace", f"{path} is outside the workspace.", "Name a path inside it.")
        return self._prefix + path


def kind_of(mode: int) -> Kind:
    if stat.S_ISREG(mode):
        return "file"
    if stat.S_ISDIR(mode):
        return "folder"
    return "link" if stat.S_ISLNK(mode) else "special"


def open_plainly(path: str, flags: int) -> int:
    """An opener that follows no last link and does not hang on a pipe."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def file_digest(absolute: str) -> str:
    with open(absolute, "rb", opener=open_plainly) as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()


def unreadable(path: str, error: OSError) -> PlanError:
    return refusal("unsupported", f"{path} cannot be read: {error.strerror}.", "Check its name and permissions.")


def _parts(path: str) -> list[str]:
    """The names in a path, last first."""
    return [part for part in reversed(path.split("/")) if part not in ("", ".")]


def _upwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
