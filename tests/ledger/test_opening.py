"""Making, migrating and refusing a ledger, and the privacy of the home."""

import os
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.ledgers import all_rows, fill, ledger_file, set_version, sql, table_names, version
from support.project import Project, kinds

from planlog import PlanError
from planlog._ledger import database, postgres, sqlite
from planlog._ledger.database import TABLES

PLAN = 'create(new, "text").'


def refusal_of(project):
    """The one error that a run, a check, a status and a release all give."""
    workspace = project.workspace(releases=[("create", "new")])
    reports = [workspace.run(PLAN), workspace.check(PLAN), workspace.status()]
    with pytest.raises(PlanError) as raised:
        project.operator().release_pair("run", "true")
    assert [(report.status, kinds(report)) for report in reports] == [("unavailable", ["setup"])] * 3
    assert {report.errors[0] for report in reports} == set(raised.value.errors)
    assert not project.exists("new")
    return raised.value.errors[0].message


def together(count, work):
    barrier = threading.Barrier(count)

    def start(number):
        barrier.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(start, range(count)))


@pytest.fixture
def add_migration(monkeypatch):
    def add(*statements):
        longer = (*database.migrations(), statements)
        for module in (database, postgres, sqlite):
            monkeypatch.setattr(module, "migrations", lambda: longer)

    return add


def test_reading_makes_neither_a_home_nor_a_table(project, each_database):
    workspace, operator = project.workspace(), project.operator()
    assert (workspace.plan(PLAN).status, workspace.check(PLAN).status) == ("planned", "held")
    assert kinds(workspace.status()) == ["not_found"]
    assert workspace.receipts() == operator.releases() == operator.runs() == []
    assert operator.verify().passed and operator.prune("1s") == 0
    assert not project.home.exists()
    assert each_database == "sqlite" or table_names() == set()


def test_a_newer_ledger_is_refused_untouched(project, each_database):
    fill(project)
    set_version(99)
    before = all_rows()
    assert "has format 99" in refusal_of(project)
    with pytest.raises(PlanError, match="Upgrade planlog"):
        project.operator().verify()
    assert (all_rows(), version()) == (before, 99)


@pytest.mark.parametrize("harm", [lambda: sql("DROP TABLE notes"), lambda: set_version(0)], ids=["table", "version"])
def test_a_damaged_ledger_is_refused_untouched(project, each_database, harm):
    fill(project)
    harm()
    left = table_names() & set(TABLES)
    before = all_rows(left)
    assert "is damaged" in refusal_of(project)
    assert not project.operator().verify().passed
    assert all_rows(left) == before


@pytest.mark.parametrize(
    "harm",
    [lambda _: b"", lambda _: b"a diary\n" * 999, lambda data: data[: len(data) // 2], lambda data: data[:100]],
    ids=["empty", "text", "half", "header"],
)
def test_a_damaged_file_is_refused_and_keeps_every_byte(project, harm):
    fill(project)
    file = Path(ledger_file())
    file.write_bytes(harmed := harm(file.read_bytes()))
    assert "is damaged" in refusal_of(project)
    assert file.read_bytes() == harmed


def test_the_database_of_another_program_is_refused_untouched(project, each_database):
    project.home.mkdir()
    sql("CREATE TABLE notes (text TEXT)")
    assert "not a planlog ledger" in refusal_of(project)
    assert table_names() == {"notes"}


def test_a_run_whose_entries_are_damaged_is_not_resumed(project, each_database):
    held = project.workspace().run(PLAN)
    sql("UPDATE runs SET body = '{}'")
    report = project.workspace(releases=[("create", "new")]).resume(held.run)
    assert kinds(report) == ["setup"] and f"the entries of {held.run} cannot be read" in report.errors[0].message
    assert not project.exists("new")


def test_nothing_is_performed_on_a_chain_that_has_lost_its_head(project, each_database):
    project.workspace().run(PLAN)
    sql("DELETE FROM chains")
    report = project.workspace(releases=[("create", "new")]).run(PLAN)
    assert kinds(report) == ["setup"] and "planlog verify" in report.errors[0].hint
    assert not project.exists("new")


def test_first_uses_at_once_all_work_and_share_one_key(tmp_path, each_database):
    projects = [Project(tmp_path / str(number)) for number in range(6)]
    reports = together(6, lambda number: projects[number].release_and_run(PLAN))
    assert [report.status for report in reports] == ["completed"] * 6
    found = projects[0].operator().verify()
    assert (found.passed, len(found.chains), found.warnings) == (True, 6, ())


def test_first_uses_of_a_home_race_again_and_again(project):
    for _ in range(12):
        together(4, lambda _: project.operator().release_pair("run", "true"))
        assert [release.state for release in project.operator().releases()] == ["active"] * 4
        kept = {name for name in os.listdir(project.home) if not name.endswith(("-wal", "-shm"))}
        assert kept == {"host", "ledger.sqlite", "signing.key"}
        shutil.rmtree(project.home)


@pytest.mark.parametrize("made_by_another", [False, True])
def test_the_home_is_private_whatever_the_umask(project, each_database, made_by_another):
    def open_to_others(*_):
        # Undo data keeps the modes that it is to restore, behind a private folder.
        paths = [project.home, *(path for path in project.home.rglob("*") if path.parent.name != "undo")]
        seen.update(path.name for path in paths)
        return [str(path) for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]

    seen, usual = set(), os.umask(0)
    try:
        if made_by_another:
            project.home.mkdir()
        project.write("old", "text")
        project.operator().trust("ed25519:" + "ab" * 32)
        workspace = project.workspace(releases=[("look", "now")], tools={"look": open_to_others})
        project.operator().release_pair("edit", "old")
        report = workspace.run('edit(old, "new"). tool(look, now, 1).')
    finally:
        os.umask(usual)
    assert report.status == "completed" and str(project.home) not in str(report.steps[1].result)
    assert {"signing.key", "trusted.json", "objects.sqlite", report.run} <= seen
    assert each_database == "postgres" or "ledger.sqlite-wal" in seen


def test_a_migration_runs_once_however_many_open_the_ledger(project, each_database, add_migration):
    fill(project)
    before, head = version(), project.operator().verify().head
    add_migration("CREATE TABLE tally (number BIGINT)", "INSERT INTO tally VALUES (1)")
    assert together(4, lambda _: project.workspace().status().status) == ["completed"] * 4
    assert (version(), sql("SELECT * FROM tally")) == (before + 1, [(1,)])
    assert project.operator().verify(head).passed


def test_a_migration_that_fails_leaves_the_ledger_as_it_was(project, each_database, add_migration):
    fill(project)
    before = (version(), table_names(), all_rows())
    add_migration("CREATE TABLE tally (number BIGINT)", "DELETE FROM notes", "INSERT INTO absent VALUES (1)")
    assert kinds(project.workspace().status()) == ["setup"]
    assert (version(), table_names(), all_rows()) == before


def test_migrations_are_numbered_without_a_gap():
    files = sorted(path.name for path in Path(database.__file__).with_name("migrations").iterdir())
    assert [int(name[:4]) for name in files] == list(range(1, len(database.migrations()) + 1))
