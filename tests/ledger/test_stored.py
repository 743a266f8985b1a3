"""A ledger of every released format still opens whole, verifies, and can be worked on."""

import pytest
from support.ledgers import opened, sql, version
from support.stored_ledger import STORED, anywhere, load

from planlog._core.attempts import Attempt
from planlog._ledger.database import migrations


@pytest.fixture(params=range(1, len(migrations()) + 1))
def expected(request, project, each_database):
    with anywhere():
        yield load(STORED / f"format_{request.param}", project)


def test_it_opens_whole_and_verifies(project, expected):
    operator, runs = project.operator(), expected["runs"]
    found = operator.verify(expected["head"])
    assert (found.errors, found.warnings, version()) == ((), (), len(migrations()))
    assert {name: operator.status(run).status for name, run in runs.items()} == expected["statuses"]
    assert {name: [each["status"] for each in operator.receipts(runs[name])] for name in runs} == expected["receipts"]
    assert {release.state for release in operator.releases()} == {"active", "spent", "revoked"}
    with opened(project) as ledger:
        assert ledger.spec(expected["spec"]).subject == "notes"
        assert ledger.keyed_run("job-1") == runs["changes"]


def test_its_runs_can_be_resumed_resolved_and_undone(project, expected):
    operator, runs = project.operator(), expected["runs"]
    assert project.workspace().resume(runs["held"]).status == "completed"
    assert project.workspace(tools={"publish": lambda *_: None}).resume(runs["failed"]).status == "completed"
    assert operator.resolve(runs["in doubt"], "s1", "applied").status == "completed"
    assert operator.undo(runs["changes"]).passed
    files = {name: project.read(name) for name in project.snapshot()}
    assert files == {"app.py": "RETRIES = 1\n", "old.log": "old\n", "later": "later"}
    assert operator.verify(expected["head"]).passed


def test_a_review_of_0_1_still_covers_what_a_command_made_before_the_run_stopped(project, monkeypatch):
    # As 0.1 stored it: the command was not watched, and the run's state does not say what it left.
    monkeypatch.setattr(Attempt, "is_watched", False)
    monkeypatch.setattr("planlog._engine.recovery.as_it_is_left", lambda *_: {})
    plan = "run([touch, made]). tool(publish, draft, 1). edit(made, x)."
    project.operator().release(plan)
    assert project.workspace(tools={"publish": lambda *_: 1 / 0}).run(plan).status == "failed"
    assert project.workspace(releases=[("publish", "draft")], tools={"publish": lambda *_: None}).resume().passed
    assert project.read("made") == "x"


def test_a_released_migration_is_never_edited(project, tmp_path, monkeypatch):
    def schema():
        return sorted(sql("SELECT name, sql FROM sqlite_master"))

    load(STORED / "format_1", project)
    project.operator().verify()
    migrated = schema()
    monkeypatch.setenv("PLANLOG_HOME", str(tmp_path / "new"))
    project.operator().release_pair("run", "true")
    assert schema() == migrated
