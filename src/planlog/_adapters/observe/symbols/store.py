"""The index on disk: one SQLite file for each workspace, one row for each source file.

One more row sums them up, with each file's stamp and names, because `locate` has no time to go through them all.

It keeps a rollback journal, because a reader of a write-ahead log has to create files.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, Self
from urllib.parse import quote

from planlog._adapters.observe.symbols.symbol import Definitions
from planlog._core.ports import Roots
from planlog._resources import resource_path

_COLUMNS = "path, stamp, digest, count, names, packed, seal"
UNSETTLED = 0
"""The stamp of a file that is too fresh for its status to show a further change."""


class Entry(NamedTuple):
    stamp: int
    """A hash of the file's size, times and inode."""
    digest: str
    definitions: Definitions


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def for_reading(cls, roots: Roots) -> Self | None:
        try:
            return cls(sqlite3.connect(f"file:{quote(os.fsencode(location(roots)))}?mode=ro", uri=True, timeout=0))
        except sqlite3.Error:
            return None

    @classmethod
    def for_writing(cls, roots: Roots) -> Self:
        path = location(roots)
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        if not _is_whole(path):
            for file in (path + "-journal", path):
                with suppress(FileNotFoundError):
                    os.unlink(file)
        connection = sqlite3.connect(path, timeout=30)
        connection.execute(f"CREATE TABLE IF NOT EXISTS files ({_COLUMNS}, PRIMARY KEY (path))")
        connection.execute("CREATE TABLE IF NOT EXISTS summary (stamps, names, seal)")
        return cls(connection)

    def get(self, path: str) -> Entry | None:
        """A row that is damaged, or was made by other parsers than ours, counts as missing."""
        key = os.fsencode(path)
        try:
            row = self._connection.execute(f"SELECT {_COLUMNS} FROM files WHERE path = ?", (key,)).fetchone()
        except sqlite3.Error:
            return None
        return _entry(row) if row else None

    def put(self, path: str, entry: Entry) -> None:
        key, (stamp, digest, definitions) = os.fsencode(path), entry
        row = key, stamp, digest, *definitions, _seal(key, entry)
        self._connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def keep_only(self, scope: str, paths: set[str]) -> None:
        """Forget the other files in a scope."""
        prefix = "" if scope == "." else scope + "/"
        gone = [path for path in self._paths() if (path + "/").startswith(prefix) and path not in paths]
        self._connection.executemany("DELETE FROM files WHERE path = ?", [(os.fsencode(path),) for path in gone])

    def sum_up(self) -> None:
        paths, stamps, names = [], [], []
        for row in self._connection.execute(f"SELECT {_COLUMNS} FROM files WHERE stamp != ?", (UNSETTLED,)):
            if entry := _entry(row):
                paths.append(os.fsdecode(row[0]))
                stamps.append(entry.stamp)
                names.append(entry.definitions.names)
        summary = json.dumps([paths, stamps]).encode(), "\n".join(names).encode()
        self._connection.execute("DELETE FROM summary")
        self._connection.execute("INSERT INTO summary VALUES (?, ?, ?)", (*summary, _checksum(*summary)))

    def stamps_without(self, name: str) -> dict[str, int]:
        """The files that do not define the name, as long as they have these stamps."""
        try:
            [(listed, names, seal)] = self._connection.execute("SELECT stamps, names, seal FROM summary")
            if _checksum(listed, names) != seal:
                return {}
        except (sqlite3.Error, TypeError, ValueError):
            return {}
        paths, stamps = json.loads(listed)
        without, line = dict(zip(paths, stamps, strict=True)), 0
        for before in names.split(json.dumps(name).encode())[:-1]:
            line += before.count(b"\n")
            without.pop(paths[line], None)
        return without

    def commit(self) -> None:
        self._connection.commit()

    def close(self) -> None:
        self._connection.close()

    def _paths(self) -> Iterator[str]:
        return (os.fsdecode(path) for (path,) in self._connection.execute("SELECT CAST(path AS BLOB) FROM files"))


def location(roots: Roots) -> str:
    return os.path.join(roots.home, "indexes", hashlib.sha256(os.fsencode(roots.root)).hexdigest()[:32] + ".sqlite")


def _is_whole(path: str) -> bool:
    connection = sqlite3.connect(path, timeout=30)
    try:
        connection.execute(f"SELECT {_COLUMNS} FROM files LIMIT 0")
        return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return False
    finally:
        connection.close()


def _entry(row: tuple[Any, ...]) -> Entry | None:
    key, stamp, digest, size, names, packed, seal = row
    entry = Entry(stamp, digest, Definitions(size, names, packed))
    return entry if isinstance(packed, bytes) and _seal(key, entry) == seal else None


def _seal(key: bytes, entry: Entry) -> int:
    size, names, packed = entry.definitions
    return _checksum(repr((key, entry.stamp, entry.digest, size, names)).encode(), packed)


def _checksum(first: bytes, second: bytes) -> int:
    return zlib.crc32(second, zlib.crc32(first, _version()))


@cache
def _version() -> int:
    """A checksum of the code and queries that make the rows, so that nobody has to remember to raise a number."""
    here = os.path.dirname(__file__)
    files = [
        os.path.join(folder, name) for folder in (here, os.path.join(here, "queries")) for name in os.listdir(folder)
    ]
    version = 0
    for path in [*sorted(files), resource_path("prolog", "planlog", "symbols.pl")]:
        if path.endswith((".py", ".scm", ".pl")):
            with open(path, "rb") as file:
                version = zlib.crc32(file.read(), version)
    return version
