"""What the ledger needs of a database, and the numbered migrations that every database goes through."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from planlog._core.problems import PlanError, Problem, refusal

Rows = list[tuple[Any, ...]]

COLUMNS = {
    "runs": ("id", "run", "run_key", "binding", "steps", "title"),
    "run_states": ("run", "status"),
    "notes": ("run",),
    "releases": ("id", "slot", "expires", "uses"),
    "revocations": ("release_id",),
    "attempts": ("id", "run", "release_id", "use_number", "changes_file"),
    "receipts": ("run", "attempt", "status"),
    "specs": ("fingerprint",),
    "chunks": ("content",),
}
"""Each table's own columns, besides workspace, seq, at, digest and body."""
TABLES = ("chains", *COLUMNS)


class Unanswered(PlanError):
    """The connection was lost during a commit, which may or may not have been made."""


class Damaged(PlanError):
    """The database does not hold what planlog wrote."""


class Database(Protocol):
    """One connection, opened on first use. Every failure is a `setup` error."""

    has_one_writer: bool
    """Whether `begin` keeps every other writer out, so that no row needs a lock of its own."""

    @property
    def name(self) -> str:
        """Where it is, for people. It holds no password."""

    def exists(self) -> bool:
        """Whether there is a ledger to read. This makes nothing."""

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        """Run one statement of ours, with `?` for each parameter."""

    def begin(self) -> None:
        """Start a transaction that writes, making or migrating the ledger first if need be."""

    def commit(self) -> None:
        """Return only when the transaction is durable. Raises `Unanswered` if that is not known."""

    def rollback(self) -> None: ...

    def now(self) -> int:
        """Milliseconds since 1970, by the clock that all users of the database share."""

    def flaws(self) -> list[str]:
        """What the database's own check of its files finds, if it has one."""

    def close(self) -> None: ...


@cache
def migrations() -> tuple[tuple[str, ...], ...]:
    """The statements of each migration. The ledger's version is the number of those that it has had."""
    files = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
    scripts = (re.sub(r"--.*", "", file.read_text(encoding="utf-8")) for file in files)
    return tuple(tuple(filter(None, map(str.strip, script.split(";")))) for script in scripts)


def checked_version(name: str, version: object, tables: Collection[str]) -> int:
    """Refuse a ledger that this planlog must not write to, before anything is written."""
    known = len(migrations())
    if not isinstance(version, int) or version < 1:
        raise damaged(name, "its format has no number")
    if version > known:
        message = f"The ledger {name} has format {version}, and this planlog knows formats up to {known}."
        raise refusal("setup", message, "Upgrade planlog. The ledger was left as it is.")
    if version == known and (missing := [table for table in TABLES if table not in tables]):
        raise damaged(name, f"the table {missing[0]} is missing")
    return version


def clash(name: str, cause: str) -> PlanError:
    hint = "Nothing was added. Try again, and if it persists, see `planlog verify`."
    return refusal("setup", f"The ledger {name} already has a row in the place of a new one: {cause}.", hint)


def damaged(name: str, cause: str) -> Damaged:
    hint = "It was left as it is. Restore it from a backup, or start a new one with PLANLOG_HOME or PLANLOG_LEDGER."
    return Damaged([Problem("setup", f"The ledger {name} is damaged: {cause}.", hint)])
