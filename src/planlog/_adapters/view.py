"""The workspace on disk under an in-memory overlay of the plan's own edits."""

import hashlib
import os
import posixpath
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from planlog._adapters.look_alikes import near_name
from planlog._core.changes import FileState
from planlog._core.effects import ABSENT
from planlog._core.fingerprints import digest
from planlog._core.masking import holds_secrets
from planlog._core.ports import Hidden, Kind
from planlog._core.problems import PlanError, denial, refusal

MAX_FILE_BYTES = 64 << 20
_MAX_LINKS = 40
_MOST_NAMES_SOUGHT = 100


class _Written(Mapping[str, bytes]):
    """Bytes that lie in a file or in the store are not held, but read when they are asked for."""

    def __init__(self) -> None:
        self.readers: dict[str, Callable[[], bytes]] = {}

    def __getitem__(self, path: str) -> bytes:
        return self.readers[path]()

    def __contains__(self, path: object) -> bool:
        return path in self.readers

    def __iter__(self) -> Iterator[str]:
        return iter(self.readers)

    def __len__(self) -> int:
        return len(self.readers)


class Overlay:
    """A `View`. With nothing played over it, it is the disk as it is now.

    `shown` is the path at which plans and links name the root. For a draft that is its workspace's.
    """

    def __init__(self, root: str, hidden: Hidden | None = None, shown: str | None = None) -> None:
        self.root, self.shown, self._hidden = root, shown or root, hidden
        self.certain = True
        self._prefix, self._shown_prefix = (path.rstrip("/") + "/" for path in (root, self.shown))
        self._written = _Written()
        self._states: dict[str, FileState] = {}
        self._links: dict[str, str] = {}
        self._children: dict[str, set[str]] = {}
        self._removed: set[str] = set()
        self._secret_names: dict[str, str] = {}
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
        current = "/" if path.startswith("/") else self.shown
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
        real = self._relative(current)
        if links and holds_secrets(written := posixpath.normpath(path)):
            self._secret_names[real] = written
        return real

    def known_as(self, path: str) -> str:
        return self._secret_names.get(path, path)

    def kind(self, path: str) -> Kind | None:
        if path in self._states:
            return self._states[path].kind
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
        return self._read_on_disk(path)

    def _read_on_disk(self, path: str) -> bytes:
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
            return self._states[path].digest
        if self.kind(path) != "file":
            return ABSENT
        try:
            return file_digest(self._on_disk(path))
        except OSError as error:
            raise unreadable(path, error) from error

    def mode(self, path: str) -> int:
        """The permission bits of a file."""
        if path in self._states:
            mode = self._states[path].mode
            return new_file_mode(executable=False) if mode is None else mode
        return stat.S_IMODE(self._status(path).st_mode)

    def size(self, path: str) -> int:
        return self._states[path].size if path in self._states else self._status(path).st_size

    def link_target(self, path: str) -> str:
        return self._links[path] if path in self._links else os.readlink(self._on_disk(path))

    def write(self, path: str, data: bytes, mode: int | None = None) -> FileState:
        return self.place(path, FileState("file", digest(data), mode, len(data)), lambda: data)

    def place(self, path: str, state: FileState, read: Callable[[], bytes]) -> FileState:
        """Play a write of bytes that lie elsewhere."""
        self._written.readers[path] = read
        return self._enter(path, state)

    def link(self, path: str, target: str) -> FileState:
        self._links[path] = target
        return self._enter(path, FileState("link", digest(os.fsencode(target))))

    def copy(self, source: str, path: str, content: str | None) -> FileState:
        """Play the copy of a file with this digest, or else of a link."""
        if content is None:
            return self.link(path, self.link_target(source))
        read = self._written.readers.get(source) or partial(self._read_on_disk, source)
        return self.place(path, FileState("file", content, self.mode(source), self.size(source)), read)

    def make_folder(self, path: str) -> None:
        self._children.setdefault(path, set())
        self._name_in_parents(path)

    def remove(self, path: str) -> None:
        for gone in [path, *self.played_under(path)]:
            for played in (self._written.readers, self._states, self._links, self._children):
                played.pop(gone, None)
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

    def is_played(self, path: str) -> bool:
        """Whether an earlier step would write the path, or something under it."""
        return path in self._states or path in self._children

    def played_in(self, folder: str) -> set[str]:
        return self._children.get(folder, set())

    def played_under(self, folder: str) -> list[str]:
        """The files that earlier steps would write under a folder, and the folders that lead to them."""
        found = list(self._children.get(folder, ()))
        for path in found:
            found.extend(self._children.get(path, ()))
        return found

    def _enter(self, path: str, state: FileState) -> FileState:
        self._states[path] = state
        self._name_in_parents(path)
        return state

    def _name_in_parents(self, path: str) -> None:
        for child in _upwards(path):
            self._children.setdefault(posixpath.dirname(child) or ".", set()).add(child)

    def _status(self, path: str) -> os.stat_result:
        try:
            return os.lstat(self._on_disk(path))
        except OSError as error:
            raise unreadable(path, error) from error

    def _require_file(self, path: str) -> None:
        kind = self.kind(path)
        if kind is None:
            raise refusal("not_found", f"There is no file {path}.", "Paths are relative to the workspace.")
        if kind != "file":
            what = "device, socket or pipe" if kind == "special" else kind
            raise refusal("unsupported", f"{path} is a {what}, not a file.", "Name a regular file.")

    def _link_destination(self, absolute: str) -> str | None:
        relative = self._relative(absolute)
        if relative in self._links:
            return self._links[relative]
        if not relative.startswith("/") and self.hides(relative):
            return None
        try:
            return os.readlink(os.path.join(self.root, relative))
        except OSError:
            return None

    def _relative(self, absolute: str) -> str:
        return "." if absolute == self.shown else absolute.removeprefix(self._shown_prefix)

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


def new_file_mode(*, executable: bool) -> int:
    """The umask is read where the system shows it, since asking for it means setting it, for every thread."""
    mask = 0o022
    with suppress(OSError, StopIteration), open("/proc/self/status", "rb") as status:
        mask = int(next(line for line in status if line.startswith(b"Umask:")).split()[1], 8)
    return (0o777 if executable else 0o666) & ~mask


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
