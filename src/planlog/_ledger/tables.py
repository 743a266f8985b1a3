"""What the parts of the ledger share: one connection, one chain, one workspace."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from typing import Any, Self

from planlog._core.plan import Plan
from planlog._core.releases import Release
from planlog._ledger.chain import Chain
from planlog._ledger.database import Damaged, Database, Rows, damaged
from planlog._ledger.keys import Keyring


class Tables:
    """It serves one call, on one thread."""

    def __init__(self, database: Database, workspace: str, keyring: Keyring, parse: Callable[[Any], Plan]) -> None:
        self.database, self.workspace, self.keyring, self.parse = database, workspace, keyring, parse
        self.chain = Chain(database)
        self.signatures: dict[tuple[Any, ...], tuple[Release, str | None]] = {}

    def transaction(self, workspace: str | None = None) -> AbstractContextManager[None]:
        return self.chain.transaction(workspace or self.workspace)

    def of(self, workspace: str) -> Self:
        other = copy(self)
        other.workspace = workspace
        return other

    def now(self) -> int:
        return self.chain.now()

    def read(self, sql: str, parameters: Sequence[Any] = ()) -> Rows:
        """A ledger that does not exist yet is empty, and reading does not make it."""
        return self.database.execute(sql, parameters) if self.database.exists() else []

    def first(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.read(sql, parameters)
        return rows[0][0] if rows else None

    def damaged(self, cause: str) -> Damaged:
        return damaged(self.database.name, cause)

    def close(self) -> None:
        self.database.close()
