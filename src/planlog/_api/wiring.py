"""Put the engine's ports together for one call."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, NamedTuple

from planlog._adapters.look_alikes import near_name
from planlog._adapters.paths import working_in
from planlog._api.arguments import PathLike
from planlog._api.knowledge import KNOWLEDGE
from planlog._api.language import parse, read_json
from planlog._api.local import LocalWorkspace
from planlog._core.drafts import draft_id, draft_of
from planlog._core.effects import NOTHING, Outcome
from planlog._core.plan import Args
from planlog._core.ports import Limits, Roots, View
from planlog._core.problems import refusal
from planlog._core.requests import Expert
from planlog._core.runs import Run
from planlog._core.specs import Spec
from planlog._engine.ports import Ports, WorkspacePorts
from planlog._experts.registry import Registry
from planlog._experts.write import Writer
from planlog._ledger.database import Database
from planlog._ledger.home import Home, home_path
from planlog._ledger.keys import Keyring
from planlog._ledger.ledger import SqlLedger
from planlog._ledger.spares import SPARES

_LEDGER_FILE = "ledger.sqlite"


class Wiring(NamedTuple):
    root: str
    home: str
    ledger: str | None
    """The address of a PostgreSQL server, or None for SQLite in the home."""
    reviewers_only: bool = False
    vouched: Sequence[tuple[str, str]] = ()
    tools: Mapping[str, Any] = NOTHING
    experts: Mapping[str, Expert] = NOTHING
    model: Expert | None = None
    limits: Limits = Limits()
    draft: str | None = None

    def __repr__(self) -> str:
        # The ledger's address may hold a password.
        return f"<Wiring of {self.root}>"


class Session(NamedTuple):
    ports: Ports
    ledger: SqlLedger
    workspace: LocalWorkspace

    def run_or_latest(self, run: str | None) -> str:
        if not isinstance(run, str | None):
            raise refusal("invalid_args", f"{run!r:.80} is not a run's id.", "Give a report's `run`.")
        found = run or self.ledger.latest_run()
        if found is None:
            raise refusal("not_found", "This workspace has no run yet.", "Start one with `planlog run FILE`.")
        return found


def located(path: PathLike, home: PathLike | None, ledger: str | None, reviewers_only: bool = False) -> Wiring:
    """The environment is read once, here."""
    try:
        root = os.path.realpath(path)
    except (OSError, ValueError):
        root = ""
    if not os.path.isdir(root):
        hint = (root and near_name(".", os.fspath(path))) or "Name one that exists."
        raise refusal("not_found", f"The workspace {os.fspath(path)} is not a folder.", hint)
    address = os.environ.get("PLANLOG_LEDGER") if ledger is None else ledger
    if address and not address.startswith(("postgresql://", "postgres://")):
        hint = "Write postgresql://USER@HOST/DATABASE, or unset PLANLOG_LEDGER to keep the ledger in the home."
        raise refusal("setup", "The ledger's address is not a PostgreSQL URL.", hint)
    return Wiring(root, home_path(home), address or None, reviewers_only)


@contextmanager
def session(wiring: Wiring, *, finish_update: bool = True) -> Iterator[Session]:
    """Each call has its own connection and adapters, so calls from any number of threads share nothing."""
    with working_in(wiring.root):
        now = _opened(wiring, finish_update)
        with closing(now.ledger):
            yield now


def _opened(wiring: Wiring, finish_update: bool) -> Session:
    home = Home(wiring.home, wiring.root)
    keyring = Keyring(home, reviewers_only=wiring.reviewers_only)
    ledger = SqlLedger(database(wiring.ledger, home), home.workspace, keyring, parse)
    workspace = LocalWorkspace(home.workspace, Roots(wiring.root, wiring.home, limits=wiring.limits), wiring.tools)
    if wiring.draft is not None:
        from planlog._api.drafted import DraftWorkspace, usable_draft

        draft = usable_draft(wiring.home, wiring.root, wiring.draft, finish_update=finish_update)
        ledger, home = ledger.of(draft_id(home.workspace, draft.name, draft.token)), Home(wiring.home, draft.root)
        workspace = DraftWorkspace(draft, draft.roots._replace(limits=wiring.limits), wiring.tools, ledger)
    local = WorkspacePorts(workspace, _experts(wiring, workspace), ledger, home, _new_id, time.monotonic)
    return Session(Ports(KNOWLEDGE, wiring.vouched, local), ledger, workspace)


@contextmanager
def session_of(wiring: Wiring, run: str | None, *, bound: bool = False) -> Iterator[Session]:
    """A session where the run was made, if that is this workspace or one of its drafts.

    Whoever is `bound` to a draft gets no further than its own runs and its landings.
    """
    if not (run and isinstance(run, str)):
        with session(wiring) as now:
            yield now
        return
    with session(wiring._replace(draft=None)) as now:
        made_in, own = now.ledger.workspace_of(run) or "", now.workspace.id
        if made_in == own and (not bound or wiring.draft is None or _lands(wiring, now.ledger.run(run))):
            yield now
            return
    owner, name, token = draft_of(made_in) or ("", None, "")
    follows = owner == own and not (bound and wiring.draft) and _token_of(wiring, name) == token
    with session(wiring._replace(draft=name) if follows else wiring) as now:
        yield now


def _lands(wiring: Wiring, run: Run | None) -> bool:
    landing = run.root.options.landing if run else None
    return landing is not None and landing.token == _token_of(wiring, wiring.draft)


def _token_of(wiring: Wiring, name: str | None) -> str | None:
    from planlog._adapters.drafts.shelf import Shelf

    draft = Shelf(wiring.home, wiring.root).find(name) if name else None
    return draft.token if draft else None


def database(address: str | None, home: Home) -> Database:
    if address:
        try:
            from planlog._ledger.postgres import PostgresDatabase
        except ImportError as error:
            hint = "Install planlog with the extra [postgres]."
            raise refusal("setup", "A PostgreSQL ledger needs psycopg, which cannot be loaded.", hint) from error
        return PostgresDatabase(address)
    from planlog._ledger.sqlite import SqliteDatabase

    return SqliteDatabase(os.path.join(home.path, _LEDGER_FILE), home.make)


def _experts(wiring: Wiring, workspace: LocalWorkspace) -> Registry:
    def checked_place(target: Any) -> Args:
        # The one reader of places is the plan's, and an answer may not bring expressions of its own.
        [step] = parse({"steps": [{"id": "action", "op": "read", "args": {"source": target}}]}).steps
        if step.has_expressions:
            raise refusal("invalid_edit_action", "The target of an edit action cannot hold an expression.")
        source: Args = step.args["source"]
        if "glob" in source:
            raise refusal("invalid_edit_action", "The target of an edit action is one file, not a glob.")
        return source

    def verify(spec: Spec, commands: Mapping[str, Outcome], view: View) -> Outcome:
        from planlog._api.specs import verified

        return verified(spec, commands, view, workspace.roots)

    def prompt(capabilities: Sequence[str]) -> str:
        from planlog._api import schemas

        return schemas.prompt(capabilities)

    writer = Writer(
        lambda text: read_json(text, "the answer"),
        checked_place,
        workspace.locate,
        workspace.at_symbol,
    )
    return Registry(wiring.experts, wiring.model, writer, parse, verify, prompt)


def keeping_connections() -> AbstractContextManager[None]:
    """What a long-lived server of planlog's own may do to answer sooner."""
    return SPARES.kept()


def _new_id(kind: str) -> str:
    return f"{kind}-{os.urandom(12 if kind == 'attempt' else 8).hex()}"
