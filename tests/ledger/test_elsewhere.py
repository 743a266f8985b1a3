"""A person on another machine reviews a held run from what the ledger holds, and the worker compares the pins."""

import os

import pytest
from support.ledgers import planlog
from support.postgres import shared_server
from support.project import Project, details, kinds

from planlog import Operator, PlanError

PLAN = """edit(match('app.py', "1"), "3"). delete(old)."""


@pytest.fixture
def desk(project, tmp_path, monkeypatch):
    """The reviewer's machine: another host name, home and folder, and the same server."""
    monkeypatch.setenv("PLANLOG_LEDGER", shared_server().new_ledger())
    desk = Project(tmp_path / "desk")
    (desk.base / "home").mkdir()
    (desk.base / "home/host").write_text("desk\n")
    project.write("app.py", "RETRIES = 1\n")
    project.write("old", "text")
    project.operator().trust(operator_at(desk).trusted_keys()[0].key, "desk")
    return desk


def operator_at(desk):
    return desk.operator(home=desk.base / "home")


def test_a_held_run_is_read_and_released_without_its_workspace(project, desk, capsys, monkeypatch):
    worker = project.workspace(reviewers_only=True)
    held = worker.run(PLAN)
    os.rename(project.root, project.base / "away")
    with monkeypatch.context() as patch:
        patch.setenv("PLANLOG_HOME", str(desk.base / "home"))
        assert [line.id for line in desk.operator().runs(everywhere=True, waiting=True)] == [held.run]
        code, status = planlog(capsys, desk, "status", held.run)
        assert code == 3 and "+RETRIES = 3" in status["diff"]
        code, releases = planlog(capsys, desk, "release", "--run", held.run, "--yes")
        assert (code, [release["workspace"] for release in releases]) == (0, [held.workspace] * 2)
    os.rename(project.base / "away", project.root)
    assert worker.resume(held.run).status == "completed"
    assert project.read("app.py") == "RETRIES = 3\n"
    assert [receipt["release"] for receipt in operator_at(desk).receipts(held.run)] == [each["id"] for each in releases]
    assert operator_at(desk).verify().passed and desk.snapshot() == {}


def test_a_change_since_the_hold_is_stale_until_it_too_has_been_reviewed(project, desk):
    worker, reviewer = project.workspace(), operator_at(desk)
    run = worker.run(PLAN).run
    project.write("app.py", "RETRIES = 1  # keep\n")
    reviewer.release(run=run)
    assert details(worker.resume(run)) == ["release-stale", "exact-release"] and project.exists("old")
    review = reviewer.review(run=run)
    assert "# keep" in review.diff
    reviewer.release(review)
    assert worker.resume(run).status == "completed"


def test_a_release_is_revoked_from_elsewhere(project, desk):
    run, reviewer = project.workspace().run(PLAN).run, operator_at(desk)
    reviewer.revoke(reviewer.release(run=run)[1])
    assert details(project.workspace().resume(run)) == ["exact-release", "release-revoked"]


def test_the_same_path_on_another_host_is_another_workspace(project, desk):
    run, home = project.workspace().run(PLAN).run, desk.base / "home"
    there = Operator(project.root, home=home)
    there.release(PLAN)
    assert details(project.workspace().resume(run)) == ["release-missing"] * 2
    assert kinds(project.workspace(home=home).resume(run)) == ["not_found"]
    with pytest.raises(PlanError, match="another workspace"):
        there.undo(run)


def test_a_run_that_is_going_on_is_seen_as_running(project, desk):
    def look(*_):
        [line] = operator_at(desk).runs(everywhere=True)
        seen.extend([line.status, operator_at(desk).status(line.id).status])

    seen = []
    project.workspace(tools={"look": look}, releases=[("look", "now")]).run("tool(look, now, 1).")
    assert seen == ["running", "running"]
