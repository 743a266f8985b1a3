"""Open the two ledgers that a copy goes between."""

import os
from contextlib import closing

from planlog._api.arguments import PathLike
from planlog._api.language import parse
from planlog._api.wiring import Wiring, database, located
from planlog._core.problems import refusal
from planlog._ledger.audit import Copied, copy
from planlog._ledger.home import Home
from planlog._ledger.keys import Keyring
from planlog._ledger.sqlite import SqliteDatabase
from planlog._ledger.tables import Tables


def copy_ledger(wiring: Wiring, file: PathLike | None, to: str | None) -> list[Copied]:
    address = wiring.ledger if to is None else located(wiring.root, wiring.home, to).ledger
    if address is None:
        hint = "Set PLANLOG_LEDGER=postgresql://USER@HOST/DATABASE, or give that with --to."
        raise refusal("invalid_args", "No server is named to copy the ledger to.", hint)
    if file is not None and "://" in os.fspath(file):
        raise refusal("invalid_args", "The ledger to copy must be a SQLite file.", "Between servers, use pg_dump.")
    home = Home(wiring.home, wiring.root)
    source = database(None, home) if file is None else SqliteDatabase(os.path.abspath(file), home.make)
    if not os.path.isfile(source.name):
        raise refusal("not_found", f"There is no ledger file {source.name}.", "Name one with --from.")
    with closing(source), closing(database(address, home)) as target:
        return copy(Tables(source, home.workspace, Keyring(home), parse), target)
