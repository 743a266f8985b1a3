"""The hash chain: one for each workspace, running through the rows of every table."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from planlog._ledger.database import COLUMNS, Database, Unanswered, damaged

_LOCK_HEAD = """INSERT INTO chains (workspace, seq, digest) VALUES (?, 0, '')
    ON CONFLICT (workspace) DO UPDATE SET seq = chains.seq RETURNING seq, digest"""
_READ_HEAD = "SELECT seq, digest FROM chains WHERE workspace = ?"
_MOVE_HEAD = """INSERT INTO chains (workspace, seq, digest) VALUES (?, ?, ?)
    ON CONFLICT (workspace) DO UPDATE SET seq = excluded.seq, digest = excluded.digest"""
_INSERT = {
    table: f"INSERT INTO {table} (workspace, seq, at, digest, {', '.join(own)}, body) VALUES "
    f"({', '.join('?' * (len(own) + 5))})"
    for table, own in COLUMNS.items()
}
_PAGE = 200
_header = json.JSONEncoder(check_circular=False, default=repr).encode


class Entry(NamedTuple):
    table: str
    workspace: str
    seq: int
    at: int
    digest: str
    columns: Sequence[Any]
    body: str

    def digest_after(self, previous: str) -> str:
        header = _header([previous, self.table, self.workspace, self.seq, self.at, *self.columns])
        return "sha256:" + hashlib.sha256(f"{header}\n{self.body}".encode(errors="surrogatepass")).hexdigest()


@dataclass
class Head:
    workspace: str
    seq: int
    digest: str


class Chain:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._head: Head | None = None
        self._at = 0

    @contextmanager
    def transaction(self, workspace: str) -> Iterator[None]:
        """Holds the workspace's head, so that writers of one workspace take turns. It may be nested."""
        if self._head:
            assert self._head.workspace == workspace
            yield
            return
        try:
            seq, digest = self._take_head(workspace)
            if not isinstance(seq, int) or not isinstance(digest, str):
                raise damaged(self._database.name, f"the head of {workspace} cannot be read")
            head = self._head = Head(workspace, seq, digest)
            self._at = self._database.now()
            yield
            if head.seq == seq:
                self._database.rollback()
                return
            self._database.execute(_MOVE_HEAD, (workspace, head.seq, head.digest))
            self._commit(head)
        except BaseException:
            self._database.rollback()
            raise
        finally:
            self._head = None

    def _take_head(self, workspace: str) -> tuple[Any, ...]:
        self._database.begin()
        rows = self._database.execute(_READ_HEAD if self._database.has_one_writer else _LOCK_HEAD, (workspace,))
        return rows[0] if rows else (0, "")

    def _commit(self, head: Head) -> None:
        try:
            self._database.commit()
        except Unanswered:
            # Taking the head again waits for the lost transaction to end, one way or the other.
            self._take_head(head.workspace)
            if self.digest_at(head.workspace, head.seq) != head.digest:
                raise
            self._database.rollback()

    @property
    def workspace(self) -> str:
        """Whose chain the transaction under way adds to."""
        assert self._head is not None
        return self._head.workspace

    def now(self) -> int:
        return self._at if self._head else self._database.now()

    def append(self, table: str, columns: Sequence[Any], body: Any) -> Entry:
        return self.append_text(table, columns, json.dumps(body, separators=(",", ":")))

    def append_text(self, table: str, columns: Sequence[Any], text: str) -> Entry:
        assert self._head is not None
        entry = Entry(table, self._head.workspace, self._head.seq + 1, self._at, "", columns, text)
        entry = entry._replace(digest=entry.digest_after(self._head.digest))
        self.insert(entry)
        return entry

    def insert(self, entry: Entry) -> None:
        """Add a row as it is, and make it the head."""
        assert self._head is not None
        self._database.execute(_INSERT[entry.table], (*entry[1:5], *entry.columns, entry.body))
        self._head.seq, self._head.digest = entry.seq, entry.digest

    def heads(self) -> list[Head]:
        rows = self._database.execute("SELECT workspace, seq, digest FROM chains")
        # SQLite keeps a value of any type in any column.
        heads = [Head(str(name), seq if isinstance(seq, int) else 0, str(digest)) for name, seq, digest in rows]
        return sorted(heads, key=lambda head: head.workspace)

    def length(self, workspace: str) -> int:
        rows = self._database.execute("SELECT seq FROM chains WHERE workspace = ?", (workspace,))
        return int(rows[0][0]) if rows else 0

    def digest_at(self, workspace: str, seq: int) -> str | None:
        sql = " UNION ALL ".join(f"SELECT digest FROM {table} WHERE workspace = ? AND seq = ?" for table in COLUMNS)
        rows = self._database.execute(sql, (workspace, seq) * len(COLUMNS))
        return rows[0][0] if rows else None

    def entries(self, head: Head, after: int = 0) -> Iterator[Entry]:
        """The rows up to a head, in order, a page at a time. It stops at a page that has none."""
        for start in range(after, head.seq, _PAGE):
            page = []
            for table, columns in COLUMNS.items():
                sql = f"""SELECT seq, at, digest, body, {", ".join(columns)} FROM {table}
                    WHERE workspace = ? AND seq > ? AND seq <= ?"""
                rows = self._database.execute(sql, (head.workspace, start, min(start + _PAGE, head.seq)))
                page += [
                    Entry(table, head.workspace, seq, at, digest, own, body) for seq, at, digest, body, *own in rows
                ]
            if not page:
                return
            yield from sorted(page, key=lambda entry: entry.seq)

    def strays(self) -> list[tuple[str, str, int]]:
        """The table, workspace and place of rows that no head reaches."""
        found = []
        for table in COLUMNS:
            sql = f"""SELECT t.workspace, t.seq FROM {table} t LEFT JOIN chains c ON c.workspace = t.workspace
                WHERE c.workspace IS NULL OR t.seq > c.seq OR t.seq < 1 LIMIT 10"""
            found += [(table, workspace, seq) for workspace, seq in self._database.execute(sql)]
        return found
