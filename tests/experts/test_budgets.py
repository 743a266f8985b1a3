"""Budgets over a run and its children, and stopping a run from a task."""

import asyncio
import threading
import time

import pytest
from support.endpoint import SILENCE, action
from support.project import kinds, statuses
from support.waiting import wait_until

from planlog import Budget

EDIT = "edit(f, instruction(x))."
PAIRS = [("edit", "f"), ("create", "h")]


@pytest.fixture(autouse=True)
def files(project):
    project.write("f", "old")


@pytest.fixture
def clock(monkeypatch):
    """Seconds that pass only for the budget, and only when a test says so."""
    now = [0.0]
    monkeypatch.setattr("planlog._api.wiring.time", type("Time", (), {"monotonic": lambda: now[0]}))
    return now


def assert_aborted(project, report, steps):
    assert (report.status, kinds(report), statuses(report)) == ("aborted", ["budget_exceeded"], steps)
    again = project.workspace(releases=PAIRS).resume(report.run)
    assert (again.status, statuses(again), project.exists("h")) == ("aborted", steps, False)


def test_a_plan_with_too_many_steps_does_not_start(project):
    report = project.workspace(releases=PAIRS).run("create(h, x). read(f).", max_steps=1)
    assert (report.status, kinds(report), project.exists("h")) == ("invalid", ["budget_exceeded"], False)


def test_the_steps_of_children_count(project):
    def run(steps):
        workspace = project.workspace(experts={"delegate": lambda _: "read(f). read(f)."}, budget=Budget(steps=steps))
        return workspace.run("delegate(a, [read]). delegate(b, [read]).", max_steps=99)

    assert_aborted(project, run(5), ["completed", "abandoned"])
    assert run(6).passed


def test_model_calls_count_tries_and_children(project, endpoint):
    model = endpoint.model(EDIT, "No.")
    workspace = project.workspace(model=model, releases=PAIRS, budget=Budget(model_calls=3))
    assert_aborted(project, workspace.run("delegate(t, [edit]). create(h, x)."), ["abandoned", "abandoned"])
    assert endpoint.calls == 3


def test_a_budget_may_be_used_to_the_last_call(project, endpoint):
    model = endpoint.model(action("f", "old", "new"))
    workspace = project.workspace(model=model, releases=PAIRS, budget=Budget(model_calls=1))
    assert workspace.run(f"{EDIT} create(h, x).").passed


def test_resume_neither_refills_nor_widens_model_calls(project, endpoint):
    model = endpoint.model("No.")
    assert project.workspace(model=model, releases=PAIRS, budget=Budget(model_calls=4)).run(EDIT).status == "failed"
    report = project.workspace(model=model, releases=PAIRS, budget=Budget(model_calls=99)).resume()
    assert_aborted(project, report, ["abandoned"])
    assert endpoint.calls == 4


def test_a_command_that_prints_too_much_is_ended(project):
    workspace = project.workspace(releases=[*PAIRS, ("run", "yes")], budget=Budget(output_bytes=1000))
    assert_aborted(project, workspace.run("run([yes]). create(h, x)."), ["abandoned", "abandoned"])


def test_observations_count_as_output_across_a_resume(project):
    project.write("big", "x" * 600)
    planner = {"delegate": lambda _: "read(big). create(h, x)."}
    held = project.workspace(experts=planner, budget=Budget(output_bytes=1000)).run(
        "read(big). delegate(t, [read, create])."
    )
    assert held.status == "held"
    report = project.workspace(releases=PAIRS).resume()
    assert_aborted(project, report, ["completed", "abandoned"])
    assert [step.status for step in report.steps[1].steps] == ["completed", "abandoned"]


@pytest.mark.parametrize(("seconds", "status"), [(10, "aborted"), (13, "completed")])
def test_time_counts_while_running_and_not_in_between(project, clock, seconds, status):
    def slow(*_):
        clock[0] += 6
        assert clock[0] > 6

    given = {"tools": {"wait": slow}, "releases": [*PAIRS, ("wait", "x")]}
    report = project.workspace(**given, budget=Budget(seconds=seconds)).run("tool(wait, x, []). create(h, x).")
    assert report.status == "failed"
    clock[0] += 1000
    assert project.workspace(**given).resume().status == status


def test_time_ends_the_wait_for_a_model(project, endpoint, clock):
    model = endpoint.model(lambda _: clock.insert(0, 11) or SILENCE)
    report = project.workspace(model=model, releases=PAIRS, budget=Budget(seconds=10)).run(f"{EDIT} create(h, x).")
    assert_aborted(project, report, ["abandoned", "abandoned"])


def test_time_ends_a_command(project):
    workspace = project.workspace(releases=[*PAIRS, ("run", "sleep 500")], budget=Budget(seconds=0.3))
    assert_aborted(project, workspace.run("run([sleep, 500]). create(h, x)."), ["abandoned", "abandoned"])


def cancel_when(condition, start):
    async def main():
        task, deadline = asyncio.create_task(start()), time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline and not task.done()
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())


def test_cancelling_hangs_up_on_the_model_and_the_run_resumes(project, endpoint):
    workspace = project.workspace(model=endpoint.model(SILENCE, SILENCE, action("f", "old", "new")), releases=PAIRS)
    cancel_when(lambda: endpoint.calls == 1, lambda: workspace.arun(EDIT))
    assert endpoint.hung_up.wait(30)
    cancel_when(lambda: endpoint.calls == 2, workspace.aresume)
    report = workspace.status()
    assert (report.status, statuses(report), report.errors) == ("interrupted", ["pending"], ())
    assert asyncio.run(workspace.aresume()).passed and project.read("f") == "new"


def test_cancelling_ends_a_childs_command(project):
    pairs = [*PAIRS, ("run", "sh -c 'touch started; sleep 500'")]
    planner = {"delegate": lambda _: "run([sh, '-c', 'touch started; sleep 500'])."}
    workspace = project.workspace(experts=planner, releases=pairs)
    cancel_when(lambda: project.exists("started"), lambda: workspace.arun("delegate(t, [run]). create(h, x)."))
    stopped = workspace.status()
    assert (stopped.status, statuses(stopped), project.exists("h")) == ("interrupted", ["failed", "pending"], False)
    assert workspace.run("create(h, x).").passed


def test_a_hosts_expert_is_told_of_a_cancellation_and_not_asked_again(project):
    asked = []

    def patient(request):
        asked.append(threading.current_thread())
        wait_until(request.cancelled)

    workspace = project.workspace(experts={"edit": patient}, releases=PAIRS)
    cancel_when(lambda: asked, lambda: workspace.arun(EDIT))
    assert (workspace.status().status, len(asked)) == ("interrupted", 1)


def test_a_model_can_be_asked_from_inside_a_running_loop(project, endpoint):
    async def main():
        return project.workspace(model=endpoint.model(action("f", "old", "new")), releases=PAIRS).run(EDIT)

    assert asyncio.run(main()).passed
