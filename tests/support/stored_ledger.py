"""Ledgers of released formats, kept so that every later planlog is tried on them. A stored one is never made again.

When a migration is added, store the new format beside the old: `PYTHONPATH=tests python -m support.stored_ledger`.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from unittest.mock import patch

from support.ledgers import SPEC, connected, set_version, sql
from support.project import Project

from planlog._ledger.database import migrations
from planlog._ledger.home import Home
from planlog._ledger.run_book import RunBook

STORED = Path(__file__).parents[1] / "ledger/stored"
_CENTURY = "5200w"


def anywhere():
    """Gives the workspace and the home names that do not depend on this machine."""
    stack = ExitStack()
    stack.enter_context(patch.object(Home, "workspace", "example:/srv/project"))
    stack.enter_context(patch.object(Home, "id", "example:/srv/home"))
    stack.enter_context(patch("planlog._api.operator._person", lambda: "reviewer@example"))
    return stack


def load(folder, project):
    """Put a stored ledger, its undo data and its files in place, and give what is expected of it."""
    expected = json.loads((folder / "expected.json").read_text())
    for name in ("undo", "store"):
        if (folder / name).exists():
            shutil.copytree(folder / name, project.home / name)
    for path in project.home.glob("undo/*"):
        path.chmod(0o644)
    for name, text in expected["files"].items():
        project.write(name, text).chmod(0o644)
    with connected() as connection:
        getattr(connection, "executescript", connection.execute)((folder / "ledger.sql").read_text())
    shared = os.environ.get("PLANLOG_LEDGER")
    sql("CREATE TABLE planlog_format AS SELECT 0 AS version" if shared else "PRAGMA application_id = 1886154599")
    set_version(expected["format"])
    project.operator().trust(expected["key"])
    return expected


def _history(project):
    def refuse(*_):
        raise ValueError("refused")

    operator = project.operator()
    project.write("app.py", "RETRIES = 1\n")
    project.write("old.log", "old\n")
    spec = operator.freeze(SPEC)
    changes = f"""edit(match('app.py', "1"), "3"). delete('old.log'). create('notes.txt', "é"). validate('{spec}')."""
    runs = {"changes": project.release_and_run(changes, key="job-1").run}
    operator.revoke(operator.release_pair("run", "true", uses=2))
    operator.release_pair("publish", "draft", ttl=_CENTURY)
    publish = "tool(publish, draft, 1). read('app.py')."
    runs["failed"] = project.workspace(tools={"publish": refuse}).run(publish).run
    with suppress(SystemExit), patch.object(RunBook, "add_receipt", side_effect=SystemExit):
        project.workspace(tools={"publish": lambda *_: None}).run("tool(publish, draft, 2).")
    runs["in doubt"] = operator.runs()[0].id
    child = {"delegate": lambda _: 'create(draft, "x").'}
    issuing = project.workspace(policy="issue(S) :- effect(S, create, _).", experts=child)
    runs["undone"] = issuing.run('delegate("Draft it.", [tool(create)]).', max_steps=9).run
    operator.undo(runs["undone"])
    runs["large"] = project.workspace().run(f'create(large, "{"a line. " * 9000}").').run
    runs["held"] = project.workspace().run("create(later, expr(input(text))).", inputs={"text": "later"}).run
    operator.release(run=runs["held"], ttl=_CENTURY)
    return {"spec": spec, "runs": runs}


def _store(project):
    expected, operator = _history(project), project.operator()
    expected |= {
        "format": len(migrations()),
        "key": operator.trusted_keys()[0].key,
        "head": operator.verify().head,
        "files": {name: project.read(name) for name in project.snapshot()},
        "statuses": {name: operator.status(run).status for name, run in expected["runs"].items()},
        "receipts": {
            name: [each["status"] for each in operator.receipts(run)] for name, run in expected["runs"].items()
        },
    }
    folder = STORED / f"format_{len(migrations())}"
    folder.mkdir(parents=True)
    with connected() as connection:
        (folder / "ledger.sql").write_text("\n".join(connection.iterdump()) + "\n")
    (folder / "store").mkdir()
    with closing(sqlite3.connect(project.home / "store/objects.sqlite")) as store:
        store.execute("VACUUM INTO ?", (str(folder / "store/objects.sqlite"),))
    (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, anywhere():
        os.umask(0o022)
        os.environ["PLANLOG_HOME"] = f"{scratch}/home"
        os.environ.pop("PLANLOG_LEDGER", None)
        _store(Project(Path(scratch)))
