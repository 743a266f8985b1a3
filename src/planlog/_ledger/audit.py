"""Check every chain and every signature in a ledger."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from planlog._core.problems import Problem
from planlog._ledger.chain import Entry, Head
from planlog._ledger.keys import signer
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


def audit(tables: Tables, kept_head: str | None = None) -> Audit:
    """`kept_head` is a head that an earlier audit gave, which must still be in a chain."""
    exists = tables.database.exists()
    heads = tables.chain.heads() if exists else []
    walk = _Walk(tables, kept_head)
    faults = [fault for head in heads for fault in walk.faults(head)]
    strays = tables.chain.strays() if exists else []
    faults += [f"Row {seq} of {workspace}, in {table}, is in no chain." for table, workspace, seq in strays]
    if walk.sought:
        faults.append(f"No row has the digest {kept_head}, so rows have been removed or rewritten since.")
    unknown = walk.signers - {key.key for key in tables.keyring.trusted()}
    hint = "Its releases cover nothing here. If it is a colleague's, add it with `planlog trust add`."
    return Audit(
        next((head.digest for head in heads if head.workspace == tables.workspace), None),
        tuple(heads),
        tuple(Problem("ledger_changed", fault, _HINT) for fault in faults[:_MOST_PROBLEMS]),
        tuple(
            Problem("untrusted_key", f"Releases are signed by {key}, which is not trusted.", hint)
            for key in sorted(unknown)
        ),
    )


class _Walk:
    def __init__(self, tables: Tables, sought: str | None) -> None:
        self._chain = tables.chain
        self.sought = sought
        self.signers: set[str] = set()

    def faults(self, head: Head) -> Iterator[str]:
        if not isinstance(head.seq, int) or head.seq < 1:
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
            self.sought = None if self.sought == previous else self.sought
        if (seq, previous) != (head.seq, head.digest):
            yield f"The chain of {head.workspace} ends at row {seq}, which is not its head, row {head.seq}."

    def _is_signed(self, entry: Entry) -> bool:
        try:
            body = json.loads(entry.body)
            key = signer(body)
        except (TypeError, ValueError):
            return False
        if key and not body["release"].get("by_rule"):
            self.signers.add(key)
        return key is not None
