"""Check a whole ledger, and copy one that is sound row for row, so that its digests and signatures still hold."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from planlog._core.problems import Problem, refusal
from planlog._core.text import counted
from planlog._ledger.chain import Chain, Entry, Head
from planlog._ledger.database import Damaged, Database, damaged
from planlog._ledger.release_book import examined
from planlog._ledger.tables import Tables

_HINT = "The ledger has been changed behind planlog's back. Compare it with a backup."
_MOST_PROBLEMS = 20


class Audit(NamedTuple):
    head: str | None
    """The digest of this workspace's last row. Kept elsewhere, it shows if the chain is cut or rewritten."""
    chains: tuple[Head, ...]
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...]

    @property
    def passed(self) -> bool:
        return not self.errors

    @property
    def rows(self) -> int:
        return sum(chain.seq for chain in self.chains)

    def to_json(self) -> dict[str, Any]:
        return {
            "pass": self.passed,
            "head": self.head,
            "rows": self.rows,
            "chains": [
                {"workspace": chain.workspace, "rows": chain.seq, "head": chain.digest} for chain in self.chains
            ],
            "errors": [problem.to_json() for problem in self.errors],
            "warnings": [problem.to_json() for problem in self.warnings],
        }


def audit(tables: Tables, kept_head: str | None = None, with_data: Collection[str] = ()) -> Audit:
    """`kept_head` is a head that an earlier audit gave, which must still be in a chain.

    `with_data` are the attempts for which the home has undo data, all of which the ledger should know.
    """
    walk = _Walk(tables, kept_head)
    try:
        faults = list(islice(walk.faults(), _MOST_PROBLEMS))
    except Damaged as error:
        faults = [error.errors[0].message]
    heads, orphans = walk.heads, () if faults else _orphans(tables, with_data)
    unknown = walk.signers - {key.key for key in tables.keyring.trusted()}
    hint = "Its releases cover nothing here. If it is a colleague's, add it with `planlog trust add`."
    return Audit(
        next((head.digest for head in heads if head.workspace == tables.workspace), None),
        tuple(heads),
        tuple(Problem("ledger_changed", fault, _HINT) for fault in faults),
        tuple(
            Problem("untrusted_key", f"Releases are signed by {key}, which is not trusted.", hint)
            for key in sorted(unknown)
        )
        + orphans,
    )


def _orphans(tables: Tables, attempts: Collection[str]) -> tuple[Problem, ...]:
    sql = "SELECT 1 FROM attempts WHERE id = ?"
    count = sum(not (attempt.isprintable() and tables.first(sql, (attempt,))) for attempt in attempts)
    message = f"The home has undo data of {counted(count, 'effect')} that this ledger does not know."
    hint = (
        "The ledger was deleted or replaced, or PLANLOG_LEDGER names another one than it did. Restore it to undo them."
    )
    return (Problem("ledger_missing", message, hint),) if count else ()


class _Walk:
    def __init__(self, tables: Tables, sought: str | None) -> None:
        self._database, self._chain, self._sought = tables.database, tables.chain, sought
        self.heads: list[Head] = []
        self.signers: set[str] = set()

    def faults(self) -> Iterator[str]:
        if self._database.exists():
            if flaws := self._database.flaws():
                raise damaged(self._database.name, " ".join(flaws[0].split()))
            self.heads = self._chain.heads()
            for head in self.heads:
                yield from self._faults_of(head)
            for table, workspace, seq in self._chain.strays():
                yield f"Row {seq} of {workspace}, in {table}, is in no chain."
        if self._sought is not None:
            yield f"No row has the digest {self._sought}, so rows have been removed or rewritten since."

    def _faults_of(self, head: Head) -> Iterator[str]:
        if head.seq < 1:
            yield f"The head of {head.workspace} has been changed."
            return
        seq, previous = 0, ""
        for entry in self._chain.entries(head):
            if entry.seq != seq + 1:
                what = f"Row {seq + 1} is missing" if entry.seq > seq else f"Row {seq} is there twice"
                yield f"{what} in the chain of {head.workspace}."
            elif entry.digest != entry.digest_after(previous):
                yield f"Row {entry.seq} of {head.workspace}, in {entry.table}, has been changed."
            elif entry.table == "releases" and not self._is_signed(entry):
                yield f"The signature of the release {entry.columns[0]} does not hold."
            seq, previous = entry.seq, entry.digest
            self._sought = None if self._sought == previous else self._sought
        if seq != head.seq:
            yield f"The chain of {head.workspace} ends at row {seq}, and its head is row {head.seq}."
        elif previous != head.digest:
            yield f"The head of {head.workspace} is not the digest of its last row."

    def _is_signed(self, entry: Entry) -> bool:
        release, key = examined(entry.workspace, entry.columns, entry.body)
        if key and not release.by_rule:
            self.signers.add(key)
        return key is not None


class Copied(NamedTuple):
    workspace: str
    rows: int
    """How many were not there yet."""
    head: str
    """The digest of the source's last row."""


def copy(source: Tables, target: Database) -> list[Copied]:
    """Each chain is one transaction, as half of one could end between an attempt and its receipt."""
    found = audit(source)
    if found.errors:
        hint = "Nothing was copied. Compare it with a backup."
        raise refusal("setup", f"The ledger to copy does not verify. {found.errors[0].message}", hint)
    chain = Chain(target)
    if target.exists():
        for head in found.chains:
            _shared_rows(source, chain, head, target.name)
    return [_copy_chain(source, chain, head, target.name) for head in found.chains]


def _copy_chain(source: Tables, chain: Chain, head: Head, name: str) -> Copied:
    with chain.transaction(head.workspace):
        shared = _shared_rows(source, chain, head, name)
        for entry in source.chain.entries(head, after=shared):
            chain.insert(entry)
    return Copied(head.workspace, head.seq - shared, head.digest)


def _shared_rows(source: Tables, chain: Chain, head: Head, name: str) -> int:
    """A digest covers all rows before it, so one chain continues the other if they agree where the shorter ends."""
    shared = min(head.seq, chain.length(head.workspace))
    if shared and chain.digest_at(head.workspace, shared) != source.chain.digest_at(head.workspace, shared):
        message = f"The chain of {head.workspace} in {name} has other rows than in {source.database.name}."
        hint = "Two histories cannot be merged. Keep the file as an archive, or copy it to an empty database."
        raise refusal("invalid_args", message, hint)
    return shared
