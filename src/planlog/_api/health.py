"""Look after a machine: try each thing that planlog needs of it, and copy its ledger to a server."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from planlog._api.arguments import PathLike
from planlog._api.language import parse
from planlog._api.wiring import Wiring, database, located, session
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import byte_size
from planlog._kb.installation import find_installation
from planlog._kb.routing import routes
from planlog._ledger.audit import Copied, copy
from planlog._ledger.home import Home
from planlog._ledger.keys import Keyring
from planlog._ledger.sqlite import SqliteDatabase
from planlog._ledger.tables import Tables

EXTRAS = {
    "mcp": ("mcp",),
    "models": ("httpx2",),
    "review": ("fast_sugiyama", "jinja2", "pygments", "starlette", "uvicorn"),
    "postgres": ("psycopg",),
    "temporal": ("temporalio",),
}


class Finding(NamedTuple):
    name: str
    detail: str
    problem: Problem | None = None
    needed: bool = True


def examine(folder: str, *, unconfined: bool) -> list[Finding]:
    wiring = located(folder, None, None)
    return [
        _tried("SWI-Prolog", lambda: f"{find_installation().program}, with {len(routes())} ops loaded"),
        _tried("sandbox", lambda: _sandbox(wiring.root), needed=not unconfined),
        _tried("home", lambda: _home(wiring.home)),
        _tried("ledger", lambda: _ledger(wiring)),
        _tried("git", _git, needed=False),
        *(_tried(f"extra {name}", partial(_extra, name), needed=False) for name in EXTRAS),
    ]


def _tried(name: str, describe: Callable[[], str], *, needed: bool = True) -> Finding:
    try:
        return Finding(name, describe(), needed=needed)
    except PlanError as error:
        return Finding(name, error.errors[0].message, error.errors[0], needed)


def _sandbox(root: str) -> str:
    from planlog._adapters.sandbox import working_sandbox

    sandbox = working_sandbox(root)
    lack = "" if sandbox.overlays() else ". Without overlays (0.11 has them), drafts open slowly and caches start cold"
    return f"{sandbox.name} confines commands{lack}"


def _home(path: str) -> str:
    nearest = path
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)):
        raise refusal("setup", f"{nearest} is not a folder that you can write.", "Set PLANLOG_HOME to one that is.")
    if nearest != path:
        return f"{path}, which the first run or release makes"
    from planlog._adapters.changes.upkeep import size_of

    return f"{path}, {byte_size(size_of(path))}; `planlog prune` frees what is old"


def _ledger(wiring: Wiring) -> str:
    with session(wiring) as now:
        now.ledger.latest_run()
        return now.ledger.database.name if now.ledger.database.exists() else "empty so far"


def _git() -> str:
    if program := shutil.which("git"):
        return program
    raise refusal("setup", "git is not on the PATH. sync_remote and diffs of revisions need it.")


def _extra(name: str) -> str:
    require_extra(name)
    return "installed"


def require_extra(extra: str) -> None:
    """Say which extra is missing, before an import fails."""
    for module in EXTRAS[extra]:
        if find_spec(module) is None:
            message = f"The Python package {module} is needed, and is not installed."
            raise refusal("setup", message, f"Install planlog with the extra [{extra}].")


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
