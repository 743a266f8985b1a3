"""The ledger on a PostgreSQL server that many machines share."""

import re
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from planlog._core.problems import PlanError, refusal
from planlog._ledger.database import TABLES, Rows, Unanswered, checked_version, clash, damaged, migrations

_STATEMENT_SECONDS = 60.0
_SILENCE_SECONDS = 70.0
"""Longer than a statement may take, so it runs out only if the server or the way to it has frozen."""
_RETURN_SECONDS = 30.0
"""How long a server that was there, and has gone, is waited for."""
_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "fallback_application_name": "planlog"}

# A host that dies in a transaction would keep its workspace's head, so the server ends it before a waiter gives up.
_SETTINGS = """SELECT set_config('statement_timeout', ?, false),
    set_config('idle_in_transaction_session_timeout', ?, false),
    set_config('synchronous_commit',
        CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)"""
# Each statement must see what the head's last holder committed, which a stricter level would hide.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
_LOCK_FORMAT = "SELECT pg_advisory_xact_lock(1886154599)"  # "plog"
_FORMAT_TABLE = "planlog_format"
_TABLES = """SELECT relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE relname = ANY(?::name[]) AND nspname = ANY(current_schemas(false)) ORDER BY 1"""
_DAMAGE = (errors.UndefinedTable, errors.UndefinedColumn, errors.DataCorrupted, errors.IndexCorrupted)
# libpq takes the rest of a password with a bare @, / or ? in it for the host or the database, and then quotes that.
_ONE_READING = re.compile(r"postgres(ql)?://([^@/?\0]*@)?[^@\0]*")
_STRAY_PASSWORD = re.compile(r"password\s*[=:]", re.IGNORECASE)
_SHAPES = {
    "user": re.compile(r"[^=:]*"),
    "host": re.compile(r"[^=@]*"),
    "port": re.compile(r"[0-9,]*"),
    "connect_timeout": re.compile(r"[0-9]{1,6}"),
    "dbname": re.compile(r"[^=]*"),
}


class _Connection(psycopg.Connection[Any]):
    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._in_time(gen), *arguments, **options)

    def _in_time(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """No timeout of the server's or of TCP's helps against a peer that takes our bytes and says nothing."""
        deadline, ready = time.monotonic() + _SILENCE_SECONDS, None
        while ready or time.monotonic() < deadline:
            try:
                wanted = exchange.send(ready)
            except StopIteration as done:
                return done.value
            ready = yield wanted
        raise _Silence(f"the server has not answered for {_SILENCE_SECONDS:g} seconds")


class _Silence(psycopg.OperationalError):
    pass


class PostgresDatabase:
    """A connection that is lost between transactions is made anew. One that is lost inside a transaction fails it."""

    has_one_writer = False

    def __init__(self, address: str) -> None:
        self._parameters: dict[str, Any] = _DEFAULTS | read_address(address) | {"client_encoding": "utf8"}
        self.name = shown(self._parameters)
        self._connection: _Connection | None = None
        self._was_there = self._is_current = self._in_transaction = False

    def exists(self) -> bool:
        if not self._is_current and (version := self._version()):
            self._bring_up(version)
        return self._is_current

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        deadline = None
        while True:
            try:
                return self._send(sql, parameters)
            except psycopg.Error as error:
                if self._connection and (self._connection.closed or isinstance(error, _Silence)):
                    self._drop()
                if self._connection or self._in_transaction:
                    raise self._unusable(error) from None
                # Outside a transaction we only read, so asking again does no harm.
                time.sleep(0.2 if deadline else 0)
                deadline = deadline or time.monotonic() + _RETURN_SECONDS
                if not self._was_there or time.monotonic() > deadline:
                    self._was_there = False
                    raise self._unusable(error) from None

    def begin(self) -> None:
        if not self.exists():
            self._bring_up(0)
        self._begin()

    def commit(self) -> None:
        try:
            self.execute("COMMIT")
        except PlanError as error:
            if self._connection:
                raise
            raise Unanswered(error.errors) from None
        finally:
            self._in_transaction = False

    def rollback(self) -> None:
        if self._connection:
            try:
                self._connection.rollback()
            except psycopg.Error:
                self._drop()
        self._in_transaction = False

    def now(self) -> int:
        now: int = self.execute("SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint")[0][0]
        return now

    def flaws(self) -> list[str]:
        return []

    def close(self) -> None:
        self._drop()
        self._in_transaction = False

    def __repr__(self) -> str:
        return f"<PostgresDatabase {self.name}>"

    def _begin(self) -> None:
        self.execute(_BEGIN)
        self._in_transaction = True

    def _send(self, sql: str, parameters: Sequence[Any]) -> Rows:
        if self._connection is None:
            if self._in_transaction:
                raise psycopg.OperationalError("the connection was lost in the middle of a transaction")
            self._connection = self._connect()
            self._was_there = True
        cursor = self._connection.execute(_numbered(sql), parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []

    def _connect(self) -> _Connection:
        try:
            connection = _Connection.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **self._parameters)
        except UnicodeError:
            raise psycopg.OperationalError("its host is not a valid name") from None
        limits = [str(round(_STATEMENT_SECONDS * share * 1000)) for share in (1, 0.75)]
        try:
            connection.execute(_numbered(_SETTINGS), limits)
        except BaseException:
            connection.close()
            raise
        return connection

    def _drop(self) -> None:
        if self._connection:
            with suppress(psycopg.Error):
                self._connection.close()
            self._connection = None

    def _version(self) -> int:
        tables = [name for (name,) in self.execute(_TABLES, ([_FORMAT_TABLE, *TABLES],))]
        if not tables:
            return 0
        if _FORMAT_TABLE not in tables:
            message = f"{self.name} has a table {tables[0]}, but is not a planlog ledger, or is a damaged one."
            raise refusal("setup", message, "It was left as it is. Give planlog a database or a schema of its own.")
        rows = self.execute(f"SELECT version FROM {_FORMAT_TABLE}")
        return checked_version(self.name, rows[0][0] if len(rows) == 1 else None, tables)

    def _bring_up(self, version: int) -> None:
        """The statements commit together with the version that they lead to."""
        if version < len(migrations()):
            self._begin()
            try:
                self.execute(_LOCK_FORMAT)
                self._migrate(self._version())
                self.commit()
            finally:
                self.rollback()
        self._is_current = True

    def _migrate(self, version: int) -> None:
        if not version:
            self.execute(f"CREATE TABLE {_FORMAT_TABLE} AS SELECT 0 AS version")
        for statements in migrations()[version:]:
            for statement in statements:
                self.execute(statement)
        self.execute(f"UPDATE {_FORMAT_TABLE} SET version = ?", (len(migrations()),))

    def _unusable(self, error: psycopg.Error) -> PlanError:
        cause = " ".join((error.diag.message_primary or str(error)).partition("\n")[0].split()).rstrip(".")
        if isinstance(error, _DAMAGE):
            return damaged(self.name, cause)
        if isinstance(error, errors.UniqueViolation):
            return clash(self.name, cause)
        hint = "Check PLANLOG_LEDGER, that the server is running, and that the role may use and create tables there."
        return refusal("setup", f"The ledger {self.name} cannot be used: {cause}.", hint)


@lru_cache(maxsize=256)
def _numbered(sql: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


def read_address(address: str) -> dict[str, Any]:
    """libpq's connection parameters."""
    try:
        parameters = conninfo_to_dict(address) if _ONE_READING.fullmatch(address) else None
    except (psycopg.Error, ValueError):
        # Its message quotes the address, so it must not even be the context of ours.
        parameters = None
    if parameters is None or not all(_is_plain(name, str(value)) for name, value in parameters.items()):
        hint = (
            "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with %40 for @, %2F for /, %3F for ?, "
            "%25 for % and %26 for & inside a part. Or keep the password in ~/.pgpass."
        )
        raise refusal("setup", "The ledger's address cannot be read. It is not shown, as it may hold a password.", hint)
    return parameters


def shown(parameters: dict[str, Any]) -> str:
    """Where the ledger is, for people."""
    user, host, port, name = (parameters.get(part, "") for part in ("user", "host", "port", "dbname"))
    return f"postgresql://{user}{'@' * bool(user)}{host}{':' * bool(port)}{port}/{name}"


def _is_plain(name: str, value: str) -> bool:
    """Whether a value that messages may quote is free of a password that slipped in behind a wrong separator."""
    if name in ("password", "sslpassword"):
        return True
    return not _STRAY_PASSWORD.search(value) and (name not in _SHAPES or bool(_SHAPES[name].fullmatch(value)))
