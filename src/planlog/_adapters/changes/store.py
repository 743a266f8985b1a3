"""The content store: whatever may have to be brought back, kept once under its digest.

Content is cut into chunks at places that it chooses itself, so versions of a large file share all that they have in
common. The chunks are compressed, and lie in one SQLite file, where ten thousand small files cost one sync. Where the
file system can clone a large file, the clone is kept instead, as that takes neither time nor room.

Content stays for as long as a *record* that is *held* under some name mentions its digest.
"""

import errno
import fcntl
import hashlib
import json
import os
import re
import shutil
import sqlite3
import stat
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from io import BytesIO
from typing import Any, BinaryIO
from urllib.parse import quote

import zstandard

from planlog._adapters.view import open_plainly
from planlog._core.fingerprints import digest
from planlog._core.problems import PlanError, refusal
from planlog._disk import sync_path

_SCHEMA = """PRAGMA auto_vacuum = INCREMENTAL; PRAGMA user_version = 1;
    CREATE TABLE objects (digest TEXT NOT NULL UNIQUE, form INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE TABLE holds (name BLOB NOT NULL PRIMARY KEY, at INTEGER NOT NULL, digest TEXT NOT NULL);
    PRAGMA journal_mode = WAL;"""
# A copy that has rotted must not stand in for the sound one that is being saved.
_SAVE = """INSERT INTO objects VALUES (?, ?, ?) ON CONFLICT (digest)
    DO UPDATE SET form = excluded.form, data = excluded.data WHERE data != excluded.data"""
_PACKED, _CHUNKS, _CLONED = range(3)
_DIGEST = re.compile(rb"sha256:[0-9a-f]{64}")
_CHUNK_BYTES = 32 << 10
_LARGEST_CHUNK = 4 * _CHUNK_BYTES
_SMALLEST_CLONE = 1 << 20
_PIECE_BYTES = 1 << 20
_WAIT_SECONDS = 60
_FICLONE = 0x40049409
_BATCH_BYTES = 8 << 20
_SPARE_BYTES = 256 << 10


class StoreError(OSError):
    """The store cannot be used, as opposed to a file that was to be put into it."""


class Store:
    """Nothing is made until something is saved."""

    def __init__(self, home: str) -> None:
        self.home, self.folder = home, os.path.join(home, "store")
        self._file = os.path.join(self.folder, "objects.sqlite")
        self._connection: sqlite3.Connection | None = None
        self._waiting: list[tuple[str, Sequence[Any]]] | None = None
        self._waiting_bytes = 0
        self._cannot_clone: set[int] = set()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """All that is put and held inside is on disk at the end, and no `prune` comes in between. It may be nested."""
        if self._waiting is not None:
            yield
            return
        with self._locked(fcntl.LOCK_SH):
            self._waiting, self._waiting_bytes = [], 0
            try:
                yield
                self._commit()
            finally:
                self._waiting = None

    def put(self, data: bytes) -> str:
        with self.saving():
            return self._pack(data) if len(data) <= _LARGEST_CHUNK else self._put_chunks(BytesIO(data))

    def put_file(self, path: str, *, clone: bool = True) -> str:
        """Save a regular file of any size. A file that is about to be written anew gains nothing from a clone."""
        with self.saving(), open(path, "rb", buffering=0, opener=open_plainly) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "It is not a regular file", path)
            if status.st_size <= _LARGEST_CHUNK:
                return self.put(file.readall())
            cloned = clone and status.st_size >= _SMALLEST_CLONE and self._clone(file, status.st_dev)
            return cloned or self._put_chunks(file)

    def has_room(self, size: int) -> bool:
        """Whether so many bytes would fit even if none compressed, with some left for the ledger's next rows."""
        folder = self.folder
        while not os.path.exists(folder):
            folder = os.path.dirname(folder)
        # SQLite writes each commit to its log first.
        return size + min(size, _BATCH_BYTES) + _SPARE_BYTES <= shutil.disk_usage(folder).free

    def has(self, wanted: str) -> bool:
        return bool(self._ask("SELECT 1 FROM objects WHERE digest = ?", wanted))

    def read(self, wanted: str) -> bytes:
        return b"".join(self.pieces(wanted))

    def pieces(self, wanted: str) -> Iterator[bytes]:
        """The content, a piece at a time. Damage may only show after the last, so use none of it before then."""
        whole = hashlib.sha256()
        try:
            if not self.has(wanted):
                raise refusal("not_found", f"The content {wanted[:19]} is not in {self.folder}.", "It may be pruned.")
            for piece in self._unpacked(wanted):
                whole.update(piece)
                yield piece
        except (OSError, ValueError, zstandard.ZstdError) as error:
            raise self._damaged(wanted) from error
        if wanted != "sha256:" + whole.hexdigest():
            raise self._damaged(wanted)

    def hold(self, name: str, record: Any) -> str:
        """Keep a JSON value under a name, in place of the last, and with it all the content that it mentions."""
        with self.saving():
            return self.hold_saved(name, self.put(json.dumps(record, separators=(",", ":")).encode()))

    def hold_saved(self, name: str, record: str) -> str:
        """The same, for a record that is in the store already."""
        with self.saving():
            self._write("REPLACE INTO holds VALUES (?, ?, ?)", os.fsencode(name), time.time_ns() // 10**6, record)
        return record

    def held_digest(self, name: str) -> str | None:
        return next((row[0] for row in self._ask("SELECT digest FROM holds WHERE name = ?", os.fsencode(name))), None)

    def held(self, name: str) -> Any:
        """The record under a name, or None."""
        record = self.held_digest(name)
        return record and json.loads(self.read(record))

    def holds(self) -> dict[str, int]:
        """Each name, and when it was last given a record, in milliseconds since 1970."""
        return {os.fsdecode(name): at for name, at in self._ask("SELECT name, at FROM holds")}

    def release(self, *names: str) -> None:
        with self.saving():
            for name in names:
                self._write("DELETE FROM holds WHERE name = ?", os.fsencode(name))

    def sweep(self, is_current: Callable[[str], bool] = bool) -> None:
        """Free what no record mentions. A clone that no current record mentions shares no room, so it is compressed."""
        if not os.path.exists(self._file):
            return
        with self._locked(fcntl.LOCK_EX):
            mentioned = {name: self._mentioned(name) for name in self.holds()}
            needed = set().union(*mentioned.values())
            current = set().union(*(digests for name, digests in mentioned.items() if is_current(name)))
            self._waiting = []
            try:
                for name in self._clones():
                    if f"sha256:{name}" in needed - current:
                        with open(self._clone_path(name), "rb") as file:
                            self._put_chunks(file)
                self._commit()
                self._remove_all_but(needed)
            finally:
                self._waiting = None

    def _mentioned(self, name: str) -> set[str]:
        record = self.held_digest(name) or ""
        with suppress(PlanError):
            return {record, *map(bytes.decode, _DIGEST.findall(self.read(record)))}
        return {record}

    def _remove_all_but(self, needed: set[str]) -> None:
        forms = dict(self._ask("SELECT digest, form FROM objects"))
        for whole in [each for each in needed if forms.get(each) == _CHUNKS]:
            needed.update(_chunk_digests(self._ask("SELECT data FROM objects WHERE digest = ?", whole)[0][0]))
        for unneeded in forms.keys() - needed:
            self._write("DELETE FROM objects WHERE digest = ?", unneeded)
        self._commit()
        for name in self._clones():
            if f"sha256:{name}" not in needed or forms.get(f"sha256:{name}") != _CLONED:
                os.unlink(self._clone_path(name))
        # In small steps, since the disk may well be full.
        while self._ask("PRAGMA freelist_count")[0][0]:
            with self._usable():
                self._connected().executescript("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA incremental_vacuum(1024)")
        self._ask("PRAGMA wal_checkpoint(TRUNCATE)")

    def _pack(self, data: bytes) -> str:
        name = digest(data)
        # What zstandard returns takes as much memory as its input did, until it is copied.
        self._write(_SAVE, name, _PACKED, bytearray(self._packer.compress(data)))
        return name

    def _put_chunks(self, file: BinaryIO) -> str:
        from pyfastcdc import FastCDC

        whole, chunks = hashlib.sha256(), []
        for chunk in FastCDC(_CHUNK_BYTES, max_size=_LARGEST_CHUNK).cut_stream(file):
            whole.update(chunk.data)
            chunks.append(self._pack(bytes(chunk.data)).removeprefix("sha256:"))
        name = "sha256:" + whole.hexdigest()
        if len(chunks) != 1:
            self._write(_SAVE, name, _CHUNKS, bytes.fromhex("".join(chunks)))
        return name

    def _clone(self, file: BinaryIO, device: int) -> str | None:
        if device in self._cannot_clone:
            return None
        scratch = self._clone_path(os.urandom(8).hex())
        try:
            with open(scratch, "x+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as copy:
                fcntl.ioctl(copy, _FICLONE, file.fileno())
                name = hashlib.file_digest(copy, "sha256").hexdigest()
                os.fsync(copy.fileno())
            os.replace(scratch, self._clone_path(name))
            sync_path(self._clone_path(""))
        except OSError:
            self._cannot_clone.add(device)
            with suppress(OSError):
                os.unlink(scratch)
            return None
        self._write(_SAVE, f"sha256:{name}", _CLONED, b"")
        return f"sha256:{name}"

    def _clone_path(self, name: str) -> str:
        return os.path.join(self.folder, "clones", name.removeprefix("sha256:"))

    def _clones(self) -> list[str]:
        return os.listdir(self._clone_path(""))

    def _unpacked(self, wanted: str, forms: Iterable[int] = (_PACKED, _CHUNKS, _CLONED)) -> Iterator[bytes]:
        [(form, data)] = self._ask("SELECT form, data FROM objects WHERE digest = ?", wanted)
        if form not in forms or not isinstance(data, bytes):
            raise ValueError(form)
        if form == _PACKED:
            yield self._unpacker.stream_reader(data).read(_LARGEST_CHUNK)
        elif form == _CHUNKS:
            for chunk in _chunk_digests(data):
                yield from self._unpacked(chunk, (_PACKED,))
        else:
            with open(self._clone_path(wanted), "rb") as file:
                yield from iter(lambda: file.read(_PIECE_BYTES), b"")

    @cached_property
    def _packer(self) -> zstandard.ZstdCompressor:
        return zstandard.ZstdCompressor(level=1)

    @cached_property
    def _unpacker(self) -> zstandard.ZstdDecompressor:
        return zstandard.ZstdDecompressor()

    def _write(self, sql: str, *parameters: Any) -> None:
        """Writes wait in memory, so that other workspaces find SQLite's one lock free while files are being read."""
        assert self._waiting is not None
        self._waiting.append((sql, parameters))
        self._waiting_bytes += len(parameters[-1]) + 256
        if self._waiting_bytes > _BATCH_BYTES:
            self._commit()

    def _commit(self) -> None:
        if self._waiting:
            with self._usable(), self._connected() as connection:
                connection.execute("BEGIN IMMEDIATE")
                for sql, parameters in self._waiting:
                    connection.execute(sql, parameters)
            self._waiting, self._waiting_bytes = [], 0

    def _ask(self, sql: str, *parameters: Any) -> list[Any]:
        self._commit()
        if self._connection is None and not os.path.exists(self._file):
            return []
        with self._usable():
            return self._connected().execute(sql, parameters).fetchall()

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if not os.path.exists(self._file):
                self._create()
            address = f"file:{quote(os.fsencode(self._file))}?mode=rw"
            connection = sqlite3.connect(address, timeout=_WAIT_SECONDS, uri=True, check_same_thread=False)
            weakref.finalize(self, connection.close)
            connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST")
            self._connection = connection
        return self._connection

    def _create(self) -> None:
        """Build it under another name, so that two first users agree."""
        scratch = f"{self._file}.{os.urandom(6).hex()}"
        os.close(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        try:
            with closing(sqlite3.connect(scratch)) as connection:
                connection.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
            sync_path(scratch)
            with suppress(FileExistsError):
                os.link(scratch, self._file)
        finally:
            os.unlink(scratch)
        sync_path(self.folder)
        sync_path(self.home)

    @contextmanager
    def _locked(self, how: int) -> Iterator[None]:
        with self._usable():
            if not os.path.isdir(self._clone_path("")):
                # Closed to others, because it holds copies of private files.
                for folder in (self.home, self.folder, self._clone_path("")):
                    os.makedirs(folder, 0o700, exist_ok=True)
            descriptor = os.open(os.path.join(self.folder, "lock"), os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, how)
            yield
        finally:
            # A child that the host forked meanwhile shares the lock, and closing would not free it.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)

    @contextmanager
    def _usable(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
                raise StoreError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} for {self.folder}") from error
            raise StoreError(errno.EIO, f"{self._file} cannot be used ({error})") from error
        except OSError as error:
            raise StoreError(error.errno, f"{error.strerror} for {self.folder}") from error

    def _damaged(self, wanted: str) -> PlanError:
        message = f"The content {wanted[:19]} in {self.folder} is damaged."
        return refusal("unsupported", message, "Restore that folder from a backup.")


def _chunk_digests(data: bytes) -> list[str]:
    return ["sha256:" + data[at : at + 32].hex() for at in range(0, len(data), 32)]
