"""The index on disk: one SQLite file for each workspace, one row for each source file.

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
from typing import NamedTuple, Self
from urllib.parse import quote

from planlog._adapters.observe.symbols.symbol import Symbol
from planlog._core.ports import Roots
from planlog._resources import resource_path

_COLUMNS = "path, stamp, digest, count, packed, seal"


class Entry(NamedTuple):
    stamp: str
    """The file's size, times and inode. Empty if it was too fresh for them to show a further change."""
    digest: str
    size: int
    """How many definitions are packed."""
    packed: bytes

    @classmethod
    def of(cls, stamp: str, digest: str, symbols: list[Symbol]) -> Self:
        return cls(stamp, digest, len(symbols), zlib.compress(json.dumps(symbols).encode(), 1))

    def symbols(self) -> list[Symbol]:
        rows = json.loads(zlib.decompress(self.packed))
        return [Symbol(name, kind, tuple(owners), *rest) for name, kind, owners, *rest in rows]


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
        connection.execute(
            "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp, digest, count, packed, seal)"
        )
        return cls(connection)

    def get(self, path: str) -> Entry | None:
        """A row that is damaged, or was made by other parsers than ours, counts as missing."""
        key = os.fsencode(path)
        try:
            row = self._connection.execute(f"SELECT {_COLUMNS} FROM files WHERE path = ?", (key,)).fetchone()
        except sqlite3.Error:
            return None
        entry = Entry(*row[1:5]) if row else None
        return entry if entry and isinstance(entry.packed, bytes) and _seal(key, entry) == row[5] else None

    def put(self, path: str, entry: Entry) -> None:
        key = os.fsencode(path)
        self._connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", (key, *entry, _seal(key, entry)))

    def keep_only(self, scope: str, paths: set[str]) -> None:
        """Forget the other files in a scope."""
        prefix = "" if scope == "." else scope + "/"
        gone = [path for path in self._paths() if (path + "/").startswith(prefix) and path not in paths]
        self._connection.executemany("DELETE FROM files WHERE path = ?", [(os.fsencode(path),) for path in gone])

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


def _seal(key: bytes, entry: Entry) -> int:
    return zlib.crc32(entry.packed, zlib.crc32(repr((key, *entry[:3])).encode(), _version()))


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
