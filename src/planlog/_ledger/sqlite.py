"""The ledger as one SQLite file in the home."""

import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from planlog._core.problems import PlanError, refusal
from planlog._ledger.database import Rows, checked_version, clash, damaged, migrations
from planlog._ledger.spares import SPARES, Opened

_APPLICATION_ID = 0x706C6F67  # "plog"
_WAIT_SECONDS = 30
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class SqliteDatabase:
    has_one_writer = True

    def __init__(self, path: str, make_folder: Callable[[], None]) -> None:
        self.name = path
        self._make_folder = make_folder
        self._opened: Opened | None = None

    def exists(self) -> bool:
        return self._opened is not None or os.path.lexists(self.name)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        try:
            return (self._opened or self._connect()).connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._unusable(error) from error
        except UnicodeDecodeError as error:
            raise damaged(self.name, "it holds text that is not UTF-8") from error

    def begin(self) -> None:
        # A deferred BEGIN can fail with BUSY whatever the timeout, and lets two writers read the same head.
        self.execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self.execute("COMMIT")

    def rollback(self) -> None:
        if self._opened:
            with suppress(sqlite3.Error):
                self._opened.connection.rollback()

    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def flaws(self) -> list[str]:
        return [line for (line,) in self.execute("PRAGMA integrity_check(5)") if line != "ok"]

    def close(self) -> None:
        if self._opened:
            SPARES.keep_or_close(self.name, self._opened)
            self._opened = None

    def _connect(self) -> Opened:
        opened = SPARES.take(self.name) or self._open_anew()
        connection = opened.connection
        try:
            if self._version(connection) < len(migrations()):
                # Another process may have migrated it while this one waited for the lock.
                connection.execute("BEGIN IMMEDIATE")
                _migrate(connection, self._version(connection))
        except BaseException:
            connection.close()
            raise
        self._opened = opened
        return opened

    def _open_anew(self) -> Opened:
        if not self.exists():
            self._create()
        connection = _open(self.name)
        return Opened(connection, os.stat(self.name))

    def _version(self, connection: sqlite3.Connection) -> int:
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise damaged(self.name, "it is not a planlog ledger")
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        tables = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return checked_version(self.name, version, tables)

    def _create(self) -> None:
        """Build it under another name, so that two first users agree and an empty file is known to be damage."""
        self._make_folder()
        draft = f"{self.name}.{os.urandom(6).hex()}"
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        try:
            with closing(_open(draft)) as connection:
                # An admission touches a dozen pages, and adds a few bytes to most of them.
                connection.execute("PRAGMA page_size = 1024")
                connection.execute("BEGIN")
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                _migrate(connection, 0)
                connection.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                os.link(draft, self.name)
        finally:
            os.unlink(draft)

    def _unusable(self, error: Exception) -> PlanError:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            return damaged(self.name, str(error))
        if isinstance(error, sqlite3.IntegrityError):
            return clash(self.name, str(error))
        hint = "Check that its folder is yours and that the disk has room, or set PLANLOG_HOME."
        return refusal("setup", f"The ledger {self.name} cannot be used: {error}.", hint)


def _open(path: str) -> sqlite3.Connection:
    address = f"file:{quote(os.fsencode(path))}?mode=rw"
    connection = sqlite3.connect(
        address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    # The default raises an error that quotes the row and has no code.
    connection.text_factory = bytes.decode
    try:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")
        # A short log is soon written over, and that syncs faster than a file that grows.
        connection.execute("PRAGMA wal_autocheckpoint = 500")
    except BaseException:
        connection.close()
        raise
    return connection


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """The statements commit together with the version that they lead to."""
    for statements in migrations()[version:]:
        for statement in statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {len(migrations())}")
    connection.execute("COMMIT")
