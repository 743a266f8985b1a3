"""Saying no to a run, and what closing one does to its releases."""

import shutil

import pytest
from support.project import Project, details, kinds

import planlog
from planlog._core.requests import Watcher

PLAN = "create(a, x). create(b, y)."


def states(project):
    return [release.state for release in project.operator().releases()]


def test_a_declined_run_is_closed_and_its_reason_follows_the_plan(each_database, project):
    workspace, operator = project.workspace(), project.operator()
    run = workspace.run(PLAN).run
    operator.release(run=run)
    assert operator.decline(run, " archive it first ").status == "aborted"
    for report in (operator.status(run), workspace.resume(run)):
        assert (kinds(report), report.errors[0].message) == (["declined"], "The run was declined: archive it first")
    for report in (workspace.run(PLAN), workspace.check(PLAN), operator.review(PLAN), operator.status()):
        assert (details(report), [each.kind for each in report.warnings]) == (["release-revoked"] * 2, ["declined"])
        assert "archive it first" in report.warnings[0].message
    assert (workspace.run("create(c, z).").warnings, project.snapshot(), operator.verify().passed) == ((), {}, True)

    assert project.release_and_run(PLAN).passed
    assert "declined" not in [each.kind for each in workspace.check(PLAN).warnings]


@pytest.mark.parametrize("way", ["decline", "undo", "abandon"])
def test_closing_revokes_the_review_that_the_run_spent_from_and_no_other(project, way):
    operator = project.operator()
    first = "run(command([sleep, 60], [network, timeout(0.05)]))" if way == "abandon" else "run([false])"
    operator.release("create(other, x).")
    operator.release_pair("create", "z")
    run = project.release_and_run(f"{first}. create(b, y).").run
    closings = {
        "decline": lambda: operator.decline(run, "no"),
        "undo": lambda: operator.undo(run),
        "abandon": lambda: operator.resolve(run, "s1", "abandon"),
    }
    closings[way]()
    assert states(project) == ["active", "active", "spent", "revoked"]


def test_a_review_of_the_file_that_the_run_never_used_stays_and_is_named(project):
    run, operator = project.workspace().run(PLAN).run, project.operator()
    releases = operator.release(PLAN)
    [warning] = operator.decline(run, "no").warnings
    assert (states(project), releases[1].id in warning.hint) == (["active"] * 2, True)


def test_a_childs_releases_go_with_its_parent(project):
    workspace = project.workspace(experts={"delegate": lambda request: PLAN})
    run = workspace.run('delegate("make them", [tool(create)]).').run
    project.operator().release(run=run)
    project.operator().decline(run, "no")
    assert states(project) == ["revoked"] * 2


def test_a_run_that_no_longer_fits_or_has_no_workspace_is_declined(each_database, project):
    other = Project(project.base / "other")
    gone, unfit = other.workspace().run(PLAN).run, project.workspace().run(PLAN).run
    project.operator().release(run=gone)
    shutil.rmtree(other.root)
    project.write("a")
    assert [project.operator().decline(run, "no").status for run in (gone, unfit)] == ["aborted"] * 2
    assert project.operator().runs(everywhere=True, waiting=True) == []
    assert {each.state for each in project.operator().releases(everywhere=True)} == {"revoked"}
    assert project.operator().verify().passed


def test_only_a_run_that_waits_is_declined_and_only_with_a_reason(project):
    operator, refusals = project.operator(), []

    def refused(run, reason="no"):
        with pytest.raises(planlog.PlanError) as raised:
            operator.decline(run, reason)
        return raised.value.errors[0].kind

    class Meddler(Watcher):
        def run_started(self, run, steps):
            refusals.append(refused(run))

    assert refused(None) == refused("run-0") == "not_found"
    held = project.workspace().run(PLAN).run
    assert {refused(held, reason) for reason in ("", " \n", None, "x" * 10_001)} == {"invalid_args"}
    done = project.release_and_run(PLAN, watcher=Meddler())
    operator.decline(held, "\ud800 \x00")
    assert (refusals, done.status, refused(done.run), refused(held)) == (["busy"], "completed", *["invalid_args"] * 2)


def test_a_decline_during_the_check_of_a_resume_wins(project, monkeypatch):
    from planlog._engine import lifecycle

    run, check = project.workspace().run(PLAN).run, lifecycle.check_plan

    def check_and_be_overtaken(*arguments, **options):
        checked = check(*arguments, **options)
        project.operator().decline(run, "no")
        return checked

    monkeypatch.setattr(lifecycle, "check_plan", check_and_be_overtaken)
    assert not project.workspace(releases=[("create", "a"), ("create", "b")]).resume(run).passed
    assert (project.operator().status(run).status, project.snapshot()) == ("aborted", {})


def test_status_gives_each_check_as_it_stands_here_and_from_elsewhere(each_database, project):
    project.write("f", "a\n")
    plan, operator = "edit(match(f, a), b). create(g, x).", project.operator()
    run, afar = project.workspace(releases=[("create", "g")]).run(plan).run, Project(project.base / "other").operator()
    [release] = operator.release(run=run, only="s1")
    for report in (operator.status(run), afar.status(run)):
        assert (report.status, details(report), report.needed) == ("held", ["exact-release"] * 2, [])
        assert "waits to be resumed" in report.summary
    project.write("f", "a\nmore\n")
    assert details(operator.status(run)) == ["release-stale", "exact-release"]
    operator.revoke(release)
    assert details(afar.status(run)) == ["release-revoked", "exact-release"]


def test_the_command_exits_0_and_status_then_1(project):
    project.workspace().run(PLAN)
    assert project.answer("decline")[0] == 2
    done = project.command("decline", "--reason", "not on a Friday")
    assert (done.returncode, done.stdout.startswith("aborted: The run was declined.")) == (0, True)
    code, status = project.answer("status")
    assert (code, status["errors"][0]["kind"]) == (1, "declined")
