"""Copy one ledger into another, row for row, so that its digests and signatures still hold."""

from typing import NamedTuple

from planlog._core.problems import refusal
from planlog._ledger.audit import audit
from planlog._ledger.chain import Chain, Head
from planlog._ledger.database import Database
from planlog._ledger.tables import Tables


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
