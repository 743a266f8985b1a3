"""Children: their capabilities, releases and policy, and what their fate means for the parent."""

import os

import pytest
from support.crashes import killed
from support.endpoint import Raw, action
from support.project import details, kinds, statuses

TIDY = 'delegate("Tidy up.", [tool(delete), tool(read)]).'


@pytest.fixture(autouse=True)
def files(project):
    project.write("f", "old")
    project.write("g", "old")


def planning(project, *plans, **authority):
    """A workspace whose planner gives these plans in turn and repeats the last, and the requests that it got."""
    asked = []

    def planner(request):
        asked.append(request)
        return plans[min(len(asked), len(plans)) - 1]

    return project.workspace(experts={"delegate": planner}, **authority), asked


def test_the_model_is_taught_the_steps_capabilities_only(project, endpoint):
    workspace = project.workspace(model=endpoint.model("So:\n```prolog\ndelete(f).\n```"), releases=[("delete", "f")])
    report = workspace.run(TIDY)
    assert report.passed and not project.exists("f")
    prompt, task = endpoint.said()
    assert task == "Tidy up." and "delete(" in prompt and "read(" in prompt and "edit(" not in prompt
    [receipt] = workspace.receipts()
    assert receipt["run"] == report.steps[0].result["run"] != report.run


@pytest.mark.parametrize(
    ("first", "fault"),
    [
        ("remove(f).", "unknown_op"),
        ("delete(absent).", "not_found"),
        ("delete(expr(input(given))).", "dangling_input"),
        ("r = run([true]). delete(expr(field(input(r), stdout))).", "target is not known"),
    ],
)
def test_a_plan_that_could_never_run_goes_back(project, endpoint, first, fault):
    workspace = project.workspace(model=endpoint.model(first, "delete(f)."), releases=[("delete", "f")])
    assert workspace.run("delegate(t, [delete, run]).", inputs={"given": "g"}).passed
    assert fault in endpoint.said()[-1] and project.exists("g")


def test_after_three_tries_there_is_no_child_and_resume_asks_again(project):
    workspace, asked = planning(project, "No.", "No.", "No.", "read(f).")
    report = workspace.run(f"{TIDY} read(g).")
    assert (kinds(report), statuses(report), len(asked)) == (["syntax_error"], ["failed", "blocked"], 3)
    assert (report.errors[0].step, report.errors[0].line, report.steps[0].result) == ("s1", 1, None)
    assert statuses(workspace.resume()) == ["completed", "completed"]


@pytest.mark.parametrize(
    ("child", "kind"),
    [
        ("delete(f). edit(g, x).", "capability_denied"),
        ("delete(f). delegate(t, [read]).", "capability_denied"),
        ("delete(f). read('../x').", "outside_workspace"),
        ("delete(f). delete('.git').", "protected_path"),
        ("delete(f). delete(g).", "policy_denied"),
    ],
)
def test_a_denied_child_does_nothing(project, child, kind):
    pairs = [("delete", "f"), ("delete", "g"), ("edit", "g")]
    workspace, asked = planning(project, child, releases=pairs, policy='deny(S, "keep") :- effect(S, delete, g).')
    before, report = project.snapshot(), workspace.run(TIDY)
    assert (report.status, kinds(report), report.errors[0].step) == ("denied", [kind], "s1/s2")
    assert (project.snapshot(), len(asked), workspace.status().status) == (before, 1, "denied")


def test_capabilities_only_narrow_from_one_generation_to_the_next(project):
    workspace, asked = planning(project, "read(f).", capabilities=["delegate", "read"])
    assert (kinds(workspace.run(TIDY)), asked) == (["capability_widen"], [])
    workspace, _ = planning(project, "delegate(t, [delete]).")
    assert kinds(workspace.run("delegate(t, [spawn_agent, read]).")) == ["capability_widen"]


def test_a_resume_that_narrows_binds_a_child_that_exists(project):
    assert planning(project, "delete(f).")[0].run(TIDY).status == "held"
    report = project.workspace(capabilities=["delegate", "read"], releases=[("delete", "f")]).resume()
    assert (report.status, project.exists("f")) == ("denied", True)


def test_a_held_child_is_released_through_its_parent_and_needs_no_planner_again(project):
    plan = f"create(before, x). {TIDY} create(after, x)."
    project.operator().release(plan)
    held = planning(project, "delete(f). delete(g).")[0].run(plan)
    assert (held.status, statuses(held)) == ("held", ["completed", "pending", "pending"])
    assert held.needed == [("delete", "f"), ("delete", "g")]
    assert [check.step for check in held.checks] == ["s1", "s2/s1", "s2/s2", "s3"]
    project.operator().release(run=held.run, only=["s2/s1"])
    assert project.workspace().resume().needed == [("delete", "g")] and project.exists("f")
    project.operator().release(run=held.run)
    assert project.workspace().resume().passed and sorted(os.listdir(project.root)) == ["after", "before"]


def test_a_child_is_covered_by_no_review_of_its_parent_or_of_another_child(project):
    project.operator().release(f"{TIDY} delete(f).")
    workspace, _ = planning(project, "delete(f).")
    first, second = workspace.run(f"{TIDY} delete(f)."), workspace.run(TIDY)
    assert details(first)[0] == "release-missing"
    project.operator().release(run=second.run)
    assert workspace.resume(first.run).status == "held" and workspace.resume(second.run).passed


def test_a_policy_sees_through_delegation(project):
    policy = (
        'issue(S) :- effect(S, delete, _).\ndeny(S, "look first") :- step(S, delete), \\+ (after(S, R), reads(R, f)).'
    )
    workspace, _ = planning(project, "delete(f).", policy=policy)
    assert kinds(workspace.run(TIDY)) == ["policy_denied"]
    assert workspace.run(f"read(f). {TIDY}").passed and not project.exists("f")


def test_a_child_may_leave_content_to_the_model(project, endpoint):
    workspace = project.workspace(model=endpoint.model("edit(f, instruction(x)).", action("f", "old", "new")))
    run = workspace.run("delegate(t, [edit]).").run
    project.operator().release(run=run)
    assert details(workspace.resume()) == ["content-unreviewed"]
    project.operator().release(run=run)
    assert workspace.resume().passed and (project.read("f"), endpoint.calls) == ("new", 2)


def test_delegation_ends_after_three_generations(project):
    again = "delegate(t, [delegate, read])."
    workspace, _ = planning(project, again, again, "read(f).")
    assert workspace.run(again).steps[0].steps[0].steps[0].steps[0].result["text"] == "old"
    workspace, asked = planning(project, again)
    report = workspace.run(again)
    assert (report.status, kinds(report), report.errors[0].step) == ("failed", ["limit_exceeded"], "s1/s1/s1")
    assert len(asked) == 2 + 3


def test_a_failed_child_fails_its_parent_and_is_resumed_where_it_stopped(project):
    calls = []

    def flaky(target, _):
        calls.append(target)
        assert len(calls) != 2

    pairs = [("post", "a"), ("post", "b")]
    workspace, asked = planning(project, "tool(post, a, []). tool(post, b, []).", releases=pairs, tools={"post": flaky})
    report = workspace.run("delegate(t, [post]). read(f).")
    assert (statuses(report), kinds(report), report.errors[0].step) == (["failed", "blocked"], ["tool_failed"], "s1/s2")
    child = workspace.status(report.steps[0].result["run"])
    assert (child.status, statuses(child), kinds(child)) == ("failed", ["completed", "failed"], ["tool_failed"])
    assert workspace.resume(child.run).passed and (calls, len(asked)) == (["a", "b", "b"], 1)
    assert workspace.status(report.run).passed and workspace.status(child.run).passed


def test_a_step_that_is_tried_again_is_pending_while_its_child_is_held(project, endpoint):
    workspace = project.workspace(model=endpoint.model(Raw(500, ""), "delete(f)."))
    assert workspace.run(f"{TIDY} read(g).").status == "failed"
    held = workspace.resume()
    assert (held.status, statuses(held), held.errors) == ("held", ["pending", "pending"], ())
    child = workspace.status(held.steps[0].result["run"])
    assert (child.status, child.needed) == ("held", [("delete", "f")])


@pytest.mark.parametrize(("resolution", "status"), [("applied", "completed"), ("abandon", "aborted")])
def test_an_indeterminate_child_stops_its_parent_until_it_is_resolved(project, resolution, status):
    tools = {"post": lambda *_: os.kill(os.getpid(), 9)}
    workspace, _ = planning(project, "tool(post, a, []). read(f).", releases=[("post", "a")], tools=tools)
    assert killed(lambda: workspace.run("delegate(t, [post, read]). read(g)."))
    report = workspace.resume()
    assert (report.status, statuses(report)) == ("indeterminate", ["indeterminate", "pending"])
    assert workspace.status(report.steps[0].result["run"]).status == "indeterminate"
    project.operator().resolve(report.run, report.errors[0].step, resolution)
    assert workspace.resume().status == status


def test_undo_takes_back_what_children_did(project):
    before = project.snapshot()
    pairs = [("edit", "f"), ("delete", "g")]
    workspace, _ = planning(project, "edit(f, child). delete(g).", releases=pairs)
    report = workspace.run("edit(f, first). delegate(t, [edit, delete]). edit(f, last).")
    assert report.passed and "+child" in report.diff
    assert [change.step for change in project.operator().undo().restored] == ["s3", "s2/s2", "s2/s1", "s1"]
    assert project.snapshot() == before
