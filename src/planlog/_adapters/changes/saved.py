"""What a file op replaced or deleted: a file, a link or a whole folder, with all that it takes to make it again."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from planlog._adapters.changes.stamps import stamp_of, state_of
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.trees import tree_digest
from planlog._adapters.view import file_digest, open_plainly
from planlog._core.changes import FileState
from planlog._core.fingerprints import digest
from planlog._disk import attribute_names, sync_path

_PIECE_BYTES = 1 << 20


class Member(NamedTuple):
    name: str
    """Empty for the top, and else starting with a slash."""
    state: FileState
    written: int = 0
    owner: tuple[int, int] | None = None
    attributes: tuple[tuple[str, str], ...] = ()
    twin: str | None = None
    """An earlier member of which this is a hard link."""


class Saved:
    """The contents are in the store, unless the tree lies whole at `plain`."""

    def __init__(self, members: list[Member], store: Store, plain: str | None = None) -> None:
        self.members, self._store, self.plain = members, store, plain

    @classmethod
    def find(cls, store: Store, attempt: str) -> "Saved | None":
        if rows := store.held(attempt):
            return cls([Member(name, FileState(*state), *rest) for name, state, *rest in rows], store)
        plain = os.path.join(plain_folder(store.home), attempt)
        return cls(members_at(plain), store, plain) if os.path.lexists(plain) else None

    @property
    def digest(self) -> str:
        """As `measure` gives it."""
        if self.members[0].state.kind == "file":
            return self.members[0].state.digest
        return tree_digest((member.name, self.content_label(member)) for member in self.members)

    def content_label(self, member: Member) -> str:
        if member.state.kind == "link":
            return "link:" + os.fsdecode(b"".join(self.pieces(member)))
        return "folder" if member.state.kind == "folder" else member.state.digest

    def pieces(self, member: Member) -> Iterator[bytes]:
        if self.plain is None:
            yield from self._store.pieces(member.state.digest)
        elif member.state.kind == "link":
            yield os.fsencode(os.readlink(self.plain + member.name))
        else:
            with open(self.plain + member.name, "rb", opener=open_plainly) as file:
                yield from iter(lambda: file.read(_PIECE_BYTES), b"")

    def check(self) -> None:
        """Raises `PlanError` if any content is gone or damaged."""
        for member in {each.state.digest: each for each in self.members if each.state.kind != "folder"}.values():
            for _ in () if self.plain else self.pieces(member):
                pass

    def plant(self, top: str) -> None:
        """Make it again, synced, where nothing is."""
        for member in self.members:
            path = top + member.name
            if member.state.kind == "folder":
                os.mkdir(path, 0o700)
            elif member.state.kind == "link":
                os.symlink(b"".join(self.pieces(member)), os.fsencode(path))
            elif member.twin is None or not _linked(top + member.twin, path):
                self._write(member, path)
        for member in reversed(self.members):
            _finish(member, top + member.name)

    def _write(self, member: Member, path: str) -> None:
        with open(path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            for piece in self.pieces(member):
                if piece.count(0) < len(piece):
                    file.write(piece)
                else:
                    file.seek(len(piece), os.SEEK_CUR)
            file.truncate()


def plain_folder(home: str) -> str:
    """Where a tree lies whole: one that the first release kept, or one that was moved for lack of room to copy it."""
    return os.path.join(home, "undo")


def members_at(top: str, store: Store | None = None, *, clone: bool = True) -> list[Member]:
    """Each folder comes before what it holds. With a store, the contents are saved."""
    members, first_names = [], dict[int, str]()
    for name, status in statuses(top):
        path, twin = top + name, None
        if stat.S_ISDIR(status.st_mode):
            state = FileState("folder", "", stat.S_IMODE(status.st_mode))
        elif stat.S_ISLNK(status.st_mode):
            state = state_of(stamp_of(status), (store.put if store else digest)(os.fsencode(os.readlink(path))))
        else:
            state = state_of(stamp_of(status), store.put_file(path, clone=clone) if store else file_digest(path))
            if status.st_nlink > 1 and first_names.setdefault(status.st_ino, name) != name:
                twin = first_names[status.st_ino]
        names = attribute_names(path) if state.kind != "link" else ()
        attributes = tuple((each, os.getxattr(path, each).hex()) for each in names)
        members.append(Member(name, state, status.st_mtime_ns, (status.st_uid, status.st_gid), attributes, twin))
    return members


def is_as_saved(members: list[Member], top: str) -> bool:
    """Whether nothing was written there since. It costs no reading."""
    now = {name: (status.st_mtime_ns, status.st_size) for name, status in statuses(top)}
    files = (each for each in members if each.state.kind != "folder")
    same_names = now.keys() == {member.name for member in members}
    return same_names and all(now[each.name] == (each.written, each.state.size) for each in files)


def statuses(top: str) -> Iterator[tuple[str, os.stat_result]]:
    names = [""]
    for name in names:
        status = os.lstat(top + name)
        yield name, status
        if stat.S_ISDIR(status.st_mode):
            names += [f"{name}/{child}" for child in sorted(os.listdir(top + name))]
        elif not stat.S_ISREG(status.st_mode) and not stat.S_ISLNK(status.st_mode):
            raise OSError(errno.EINVAL, "A device, socket or pipe cannot be saved", top + name)


def _linked(existing: str, path: str) -> bool:
    with suppress(OSError):
        os.link(existing, path)
        return True
    return False


def _finish(member: Member, path: str) -> None:
    """Only root may give a file away, and not every file system takes every attribute."""
    if member.owner:
        with suppress(OSError):
            os.lchown(path, *member.owner)
    for name, value in member.attributes:
        with suppress(OSError):
            os.setxattr(path, name, bytes.fromhex(value))
    if member.written:
        os.utime(path, ns=(member.written, member.written), follow_symlinks=False)
    if member.state.kind != "link" and member.twin is None:
        sync_path(path, member.state.mode)
