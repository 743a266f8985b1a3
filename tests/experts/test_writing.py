"""The write expert, and hosts' experts in the place of the built-in ones."""

import json

import pytest
from support.endpoint import action
from support.project import details, kinds, statuses

import planlog

EDIT = 'edit(f, instruction("Make it new.")).'
GOOD = action("f", "old", "new")
PAIRS = [("edit", "f"), ("edit", "g"), ("create", "h")]


@pytest.fixture(autouse=True)
def files(project):
    project.write("f", "one old\ntwo\n")
    project.write("g", "old")


@pytest.mark.parametrize(
    ("answer", "after"),
    [
        (action("f", "old", "very ", "insert_before"), "one very old\ntwo\n"),
        (action("./f", "old", "er", "insert_after"), "one older\ntwo\n"),
        (action("f", " old", "", "delete_block"), "one\ntwo\n"),
        (action("f", None, "```\nall\n```\n"), "```\nall\n```\n"),
        ('{"target": {"path": "f", "lines": [2, 2]}, "operation": "replace", "content": "2"}', "one old\n2\n"),
    ],
)
def test_each_operation(project, endpoint, answer, after):
    assert project.workspace(releases=PAIRS, model=endpoint.model(answer)).run(EDIT).passed
    assert project.read("f") == after


def test_a_new_file_is_written_whole(project, endpoint):
    model = endpoint.model(action("h", "x", "text"), action("h", None, "text"))
    assert project.workspace(releases=PAIRS, model=model).run("create(h, instruction(x)).").passed
    assert project.read("h") == "text" and "is a new file" in endpoint.said()[-1]


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("Gladly!", "syntax_error"),
        (GOOD[:-9], "syntax_error"),
        ("[]", "not an edit action"),
        (action("g", "old", "new"), "The step is for f, not g"),
        (action("../f", "old", "new"), "The step is for f"),
        (action("f", "absent", "new"), "no_match"),
        (action("f", "o", "new"), "ambiguous"),
        (action("f", "old", "new", "append"), "operation must be one of"),
        (action("f", "old", 7), "content must be text"),
        (action("f", {"expr": {"literal": "old"}}, "new"), "cannot hold an expression"),
        (GOOD.replace('"content"', '"basis": 1, "content"'), "no key basis"),
    ],
)
def test_a_fault_goes_back_with_the_answer(project, endpoint, answer, fault):
    assert project.workspace(releases=PAIRS, model=endpoint.model(answer, GOOD)).run(EDIT).passed
    assert endpoint.said()[-2] == answer and fault in endpoint.said()[-1]
    assert (project.read("f"), project.read("g")) == ("one new\ntwo\n", "old")


def test_after_three_tries_the_step_fails_and_blocks_the_rest(project, endpoint):
    before = project.snapshot()
    report = project.workspace(releases=PAIRS, model=endpoint.model("No.")).run(f"{EDIT} create(h, x).")
    assert (kinds(report), statuses(report), endpoint.calls) == (["invalid_edit_action"], ["failed", "blocked"], 3)
    assert project.snapshot() == before


def test_no_model_is_asked_for_a_step_that_could_not_be_admitted(project, endpoint):
    model = endpoint.model(GOOD)
    assert project.workspace(model=model).run(EDIT).status == "held"
    assert project.workspace(model=model, releases=PAIRS, capabilities=["read"]).run(EDIT).status == "denied"
    assert project.workspace(model=model, releases=PAIRS).check(EDIT).passed
    assert project.workspace(model=model, releases=PAIRS).run("edit(g, stated).").passed
    assert endpoint.calls == 0


@pytest.mark.parametrize("step", [EDIT, "delegate(t, [read])."])
def test_without_a_model_nothing_starts(project, step):
    report = project.workspace(releases=PAIRS).run(f"create(h, x). {step}")
    assert (kinds(report), report.run, project.exists("h")) == (["unknown_expert"], None, False)


def test_a_stored_action_is_reviewed_and_applied_without_a_model(project, endpoint):
    project.operator().release(EDIT)
    held = project.workspace(model=endpoint.model(GOOD)).run(EDIT)
    assert (held.status, details(held)) == ("held", ["content-unreviewed"]) and "+one new" in held.diff
    assert project.workspace().resume().status == "held"
    project.operator().release(run=held.run)
    done = project.workspace().resume()
    assert (done.status, done.diff, endpoint.calls) == ("completed", held.diff, 1)


def test_a_stored_action_is_dropped_when_its_file_changes(project, endpoint):
    workspace, operator = project.workspace(model=endpoint.model(GOOD)), project.operator()
    operator.release(EDIT)
    run = workspace.run(EDIT).run
    operator.release(run=run)
    project.write("f", "another old\n")
    assert (details(workspace.resume()), endpoint.calls) == (["release-stale"], 1)
    operator.release(run=run)
    assert details(workspace.resume()) == ["content-unreviewed"] and "another old" in endpoint.said()[1]
    operator.release(run=run)
    assert workspace.resume().passed and (project.read("f"), endpoint.calls) == ("another new\n", 2)


def test_a_file_that_changes_while_the_model_writes_is_left_alone(project, endpoint):
    model = endpoint.model(lambda _: project.write("f", "mine, old\n") and GOOD)
    report = project.workspace(releases=PAIRS, model=model).run(EDIT)
    assert (kinds(report), project.read("f")) == (["invalid_edit_action"], "mine, old\n")


def test_so_is_one_that_changes_just_after(project, endpoint):
    class Meddler(planlog.Watcher):
        answered = False

        def cancelled(self):
            return bool(self.answered and project.write("f", "mine, old\n") and False)

    def expert(_):
        meddler.answered = True
        return GOOD

    meddler = Meddler()
    report = project.workspace(releases=PAIRS, experts={"edit": expert}).run(EDIT, watcher=meddler)
    assert (kinds(report), project.read("f")) == (["invalid_edit_action"], "mine, old\n")


def test_the_model_sees_what_earlier_steps_wrote(project, endpoint):
    model = endpoint.model(action("f", "three", "3"))
    assert project.workspace(releases=PAIRS, model=model).run(f"edit(match(f, two), three). {EDIT}").passed
    assert project.read("f") == "one old\n3\n" and "three" in endpoint.said()[1]


def test_a_hosts_expert_replaces_the_writer_and_passes_the_boundary(project):
    asked = []

    def shout(request):
        asked.append(request)
        return {"target": request.args["target"], "operation": "replace", "content": request.args["content"].upper()}

    plan = "edit(match('./f', old), new)."
    assert project.workspace(experts={"edit/2": shout}).run(plan).status == "held" and not asked
    workspace = project.workspace(experts={"edit": shout}, releases=PAIRS)
    assert workspace.run(plan).passed and project.read("f") == "one NEW\ntwo\n"
    assert [(request.path, request.text) for request in asked] == [("f", "one old\ntwo\n")]
    assert [receipt["stages"][-1] for receipt in workspace.receipts()] == ["observe"]
    assert project.operator().undo().passed and project.read("f") == "one old\ntwo\n"


def test_a_hosts_expert_cannot_swap_reviewed_content(project):
    project.operator().release("create(h, shown).")
    report = project.workspace(experts={"create": lambda _: action("h", None, "other")}).run("create(h, shown).")
    assert (report.status, project.exists("h")) == ("held", False) and "+other" in report.diff


@pytest.mark.parametrize("step", ["read(f)", "search(x, all)", "locate(main)", "diff(f, g)"])
def test_a_hosts_expert_answers_an_observation(project, step):
    op = step.partition("(")[0]
    report = project.workspace(experts={op: lambda request: {"asked": request.op}}).run(f"{step}.")
    assert report.steps[0].result == {"asked": op}


def test_a_hosts_observation_flows_on_and_stays_inside_the_workspace(project):
    workspace = project.workspace(experts={"read": lambda _: {"path": "f", "text": "hosted"}}, releases=PAIRS)
    assert workspace.run("r = read(f). create(h, expr(input(r))).").passed and project.read("h") == "hosted"
    assert kinds(workspace.run("read('../f').")) == ["outside_workspace"]


@pytest.mark.parametrize("passed", [True, False, "yes"])
def test_a_hosts_expert_judges_a_spec(project, passed):
    spec = project.operator().freeze("spec([subject(s), require(r1, assertion(file_exists, args{path:absent}))]).")

    def judge(request):
        return {"passed": passed, "seen": json.dumps(request.context["spec"])}

    report = project.workspace(experts={"validate": judge}).run(f"validate('{spec}').")
    assert kinds(report) == ([] if passed is True else ["spec_unmet"]) and "absent" in report.steps[0].result["seen"]


@pytest.mark.parametrize("step", ["read(f)", "edit(f, x)", "delegate(t, [read])"])
@pytest.mark.parametrize("expert", [lambda _: 1 / 0, lambda _: exit(), lambda _: None, lambda _: {"x": object()}])
def test_a_broken_expert_fails_only_its_step(project, step, expert):
    before = project.snapshot()
    report = project.workspace(experts={step.partition("(")[0]: expert}, releases=PAIRS).run(f"{step}.")
    assert (report.status, len(report.errors), project.snapshot()) == ("failed", 1, before)


def test_no_expert_can_be_named_for_an_op_that_none_owns(project):
    for route in planlog.routes():
        if route.route != "expert_owned":
            with pytest.raises(planlog.PlanError, match="expert_mapping_excluded"):
                project.workspace(experts={route.name: print})


def test_a_hosts_expert_writes_over_stated_content_and_the_preview_says_so(project):
    project.write("f", "old")
    experts = {"edit": lambda _: {"target": {"path": "f"}, "operation": "replace", "content": "the expert's"}}
    workspace = project.workspace(experts=experts, releases=[("edit", "f")])
    report = workspace.check("edit(f, stated).")
    assert report.diff == "" and "host's expert writes the content" in report.to_json()["checks"][0]["note"]
    assert workspace.run("edit(f, stated).").passed and project.read("f") == "the expert's"
