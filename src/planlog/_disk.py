"""The one atomic writer: durable changes to one name in one folder, reached without following a link."""

import errno
import os
import posixpath
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from planlog._core.problems import PlanError, refusal

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)
_ACL = "system.posix_acl_access"
MOVED = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
Content = bytes | Iterable[bytes]
"""Pieces may end in an error, and nothing is written then."""


class Entry(NamedTuple):
    """A name in an open folder. Whatever becomes of the path that led there, it stays that folder."""

    folder: int
    name: str

    def beside(self, name: str) -> "Entry":
        return Entry(self.folder, name)

    def status(self) -> os.stat_result | None:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def open(self, flags: int, mode: int = 0o666) -> int:
        return os.open(self.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode, dir_fd=self.folder)

    def read(self) -> bytes:
        with open(self.open(os.O_RDONLY), "rb") as file:
            return file.read(os.fstat(file.fileno()).st_size + 1) or b""

    def stamp(self) -> tuple[int, ...] | None:
        """Changes when the file is written, replaced, linked or given another mode."""
        status = self.status()
        return status and (status.st_ino, status.st_size, status.st_nlink, status.st_mtime_ns, status.st_ctime_ns)

    def move_to(self, other: "Entry") -> None:
        os.rename(self.name, other.name, src_dir_fd=self.folder, dst_dir_fd=other.folder)

    def unlink(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.name, dir_fd=self.folder)


@contextmanager
def entry_at(root: str, path: str, *, make_parents: bool = False) -> Iterator[Entry]:
    """A canonical path has no links among its parents, so meeting one means that it has moved."""
    *parents, name = path.split("/")
    folder = os.open(root, _FOLDER)
    try:
        for parent in parents:
            if make_parents:
                with suppress(FileExistsError):
                    os.mkdir(parent, dir_fd=folder)
                    os.fsync(folder)
            folder, outer = os.open(parent, _FOLDER, dir_fd=folder), folder
            os.close(outer)
        yield Entry(folder, name)
    finally:
        os.close(folder)


def scratch_name(attempt: str) -> str:
    """The name under which an attempt prepares its change. Recovery finds it by this after a crash."""
    return f".planlog-{attempt}"


def put_new(entry: Entry, data: Content, attempt: str, mode: int = 0o666, *, replace: bool = False) -> None:
    """Make a file appear whole. Unless it is to replace, it raises FileExistsError rather than overwrite."""
    with _prepared(entry.beside(scratch_name(attempt)), data, mode) as scratch:
        try:
            (os.replace if replace else os.link)(
                scratch.name, entry.name, src_dir_fd=entry.folder, dst_dir_fd=entry.folder
            )
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            move_without_overwriting(scratch, entry)


def put_over(entry: Entry, data: Content, attempt: str, stamp: tuple[int, ...] | None, mode: int | None = None) -> None:
    """Replace a file's content at one stroke, keeping its owner, its extended attributes and by default its mode.

    `stamp` is from before the file was read. Syncing takes long enough for an editor to save it meanwhile.
    """
    with _prepared(entry.beside(scratch_name(attempt)), data, mode, like=entry) as scratch:
        if entry.stamp() != stamp:
            raise overtaken(entry.name)
        scratch.move_to(entry)


def put_unsynced(path: str, data: bytes) -> None:
    """Replace a file of planlog's own at one stroke, where a power cut does no harm."""
    with open(f"{path}.new", "wb") as file:
        file.write(data)
    os.replace(file.name, path)


def move_without_overwriting(source: Entry, destination: Entry) -> None:
    if destination.status():
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    source.move_to(destination)


def renamed(source: Entry, destination: Entry) -> bool:
    """Not to another file system, and not a read-only folder, which can be renamed only where it is."""
    try:
        move_without_overwriting(source, destination)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EACCES):
            raise
        return False
    return True


def remove_empty_folders(root: str, folders: Sequence[str]) -> None:
    """Remove the folders that a `create` made, innermost first, as far as nothing else has come to be in them."""
    for folder in reversed(folders):
        with suppress(OSError), entry_at(root, folder) as entry:
            os.rmdir(entry.name, dir_fd=entry.folder)
            os.fsync(entry.folder)


def sync_path(path: str, mode: int | None = None) -> None:
    """A mode is set on the way, since it may not let the file be opened again."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        if mode is not None:
            os.fchmod(descriptor, mode)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def overtaken(path: str) -> PlanError:
    return refusal("no_match", f"{path} changed at the last moment, and was left as it is.", "Check the plan again.")


def unchanged(path: str, error: OSError) -> PlanError:
    """The error for a change that the system refused before any of it took effect."""
    if isinstance(error, FileExistsError):
        return refusal("already_exists", f"{path} has come to exist, and was left as it is.", "Edit it instead.")
    if error.errno in MOVED:
        return refusal("not_found", f"{path} has moved or gone, so nothing was touched.", "Check the plan again.")
    hint = f"Check the free space, and the permissions of {posixpath.dirname(path) or 'the workspace'} and the home."
    return refusal("unsupported", f"{path} was left as it was: {error.strerror or error}.", hint)


@contextmanager
def _prepared(scratch: Entry, data: Content, mode: int | None, like: Entry | None = None) -> Iterator[Entry]:
    descriptor = scratch.open(os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like or mode is None else mode)
    try:
        with open(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            if like:
                _copy_metadata(like, descriptor, mode)
            os.fsync(descriptor)
        yield scratch
    finally:
        scratch.unlink()
    try:
        os.fsync(scratch.folder)
    except OSError as error:
        # Not every file system can sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise


def _copy_metadata(original: Entry, copy: int, mode: int | None) -> None:
    source = original.open(os.O_RDONLY)
    try:
        old, new = os.fstat(source), os.fstat(copy)
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(copy, old.st_uid, old.st_gid)
        # A new file takes on its folder's default ACL, which the original may not have.
        if _ACL in attribute_names(copy):
            os.removexattr(copy, _ACL)
        for name in attribute_names(source):
            # The system labels a new file itself, and lets few users set these.
            with suppress(*([OSError] if name.startswith("security.") else [])):
                os.setxattr(copy, name, os.getxattr(source, name))
        # Last, because a change of owner clears the set-id bits.
        os.fchmod(copy, stat.S_IMODE(old.st_mode) if mode is None else mode)
    finally:
        os.close(source)


def attribute_names(file: int | str) -> list[str]:
    try:
        return os.listxattr(file) if hasattr(os, "listxattr") else []
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return []
