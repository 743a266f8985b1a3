import time

import pytest
from support.project import details, kinds, statuses

import planlog

pytestmark = pytest.mark.usefixtures("each_database")

STAGES = ["schema", "capability", "authority", "admission", "dispatch", "observe"]


def test_a_receipt_for_each_attempt(project):
    project.write("old", "x")
    report = project.release_and_run("create(new, x). read(new). delete(old).")
    receipts = project.workspace().receipts()
    assert [(row["step"], row["status"], row["stages"]) for row in receipts] == [
        ("s1", "observed", STAGES),
        ("s3", "observed", STAGES),
    ]
    assert [row["fingerprint"] for row in receipts] == [report.steps[0].fingerprint, report.steps[2].fingerprint]
    assert [row["release"] for row in receipts] == [release.id for release in project.operator().releases()]
    stored = project.workspace().status(report.run)
    assert stored.to_json() == report.to_json()


def test_a_key_returns_continues_or_conflicts(project):
    plan, sent = "tool(send, a, expr(input(n))).", []
    tools = {"send": lambda _target, value: sent.append(value)}
    held = project.workspace(tools=tools).run(plan, key="job", inputs={"n": 1})
    workspace = project.workspace(tools=tools, releases=held.needed)
    reports = [workspace.run(plan, key="job", inputs={"n": 1}) for _ in range(2)]
    assert [(report.run, report.status) for report in reports] == [(held.run, "completed")] * 2
    assert kinds(workspace.run(plan, key="job", inputs={"n": 2})) == ["key_conflict"]
    assert workspace.run(plan, inputs={"n": 3}).run != held.run
    assert sent == [1, 3]


def test_a_failure_blocks_its_dependants_and_a_retry_needs_a_release_again(project):
    plan = {
        "steps": [
            {"id": "gate", "op": "run", "args": {"command": ["test", "-e", "open"]}},
            {"id": "behind", "op": "create", "args": {"path": "behind", "content": ""}},
            {"id": "beside", "op": "create", "args": {"path": "beside", "content": ""}},
        ],
        "depends_on": [{"step": "behind", "requires": ["gate"]}],
    }
    failed = project.release_and_run(plan)
    assert (kinds(failed), statuses(failed)) == (["command_failed"], ["failed", "blocked", "completed"])
    project.write("open")
    assert details(project.workspace().resume()) == ["release-spent", "exact-release", "exact-release"]
    assert [release.scope.part for release in project.operator().release(run=failed.run)] == ["gate", "behind"]
    assert project.workspace().resume().passed
    assert [row["step"] for row in project.workspace().receipts()] == ["gate", "beside", "gate", "behind"]


def test_a_misfit_that_shows_late_fails_its_step_without_spending_a_release(project):
    report = project.release_and_run("run([true]). delete(never_made).")
    assert (report.exit_code, kinds(report), statuses(report)) == (1, ["not_found"], ["completed", "failed"])
    assert [release.used for release in project.operator().releases()] == [1, 0]


def test_resume_can_narrow_but_not_widen(project):
    project.write("f")
    pairs = [("delete", "f")]
    narrow = project.workspace(capabilities=["delete"]).run("delete(f).")
    assert kinds(project.workspace(capabilities=["read"], releases=pairs).resume(narrow.run)) == ["capability_denied"]
    assert kinds(project.workspace(releases=pairs).resume(narrow.run)) == ["capability_denied"]
    confined = project.workspace().run("run([true]).")
    assert [check.name for check in project.workspace(unconfined=True).resume(confined.run).checks] == ["run@true"]
    held = project.workspace().run("delete(f).")
    assert project.workspace(policy="issue(S) :- step(S, delete).").resume(held.run).status == "held"
    assert kinds(project.workspace(releases=pairs).resume(held.run, inputs={"new": 1})) == ["key_conflict"]
    assert project.exists("f")


def test_a_policy_stays_with_its_run_and_hears_of_late_values(project):
    project.write("keep/data")
    policy = project.write("rules.pl", "deny(S, kept) :- writes(S, P), overlaps(P, keep).")
    plan = "r = run([printf, keep]). create(between, x). delete(expr(field(input(r), stdout)))."
    held = project.workspace(policy=policy).run(plan, staged=True)
    policy.write_text("")
    report = project.workspace(releases=[*held.needed, ("delete", "keep")]).resume()
    assert (report.status, kinds(report)) == ("denied", ["policy_denied"])
    assert statuses(report) == ["completed", "pending", "pending"]


def test_a_rule_mints_a_release_in_its_own_name(project):
    workspace = project.workspace(policy="\nissue(S) :- effect(S, create, P), under(P, src).")
    assert workspace.check("create('src/a', x).").status == "covered"
    assert project.operator().releases() == []
    assert workspace.run("create('src/a', x).").passed
    [release], [receipt] = project.operator().releases(), workspace.receipts()
    assert (release.kind, release.state, release.issuer) == ("issued", "spent", "rule policy:2")
    assert (receipt["release"], receipt["issuer"]) == (release.id, release.issuer)


def test_undo_leaves_receipts_closes_the_run_and_can_be_repeated(project):
    project.write("f", "a")
    project.release_and_run("create(earlier, x).")
    before = project.snapshot()
    run = project.release_and_run(
        "edit(match(f, a), b). edit(match(f, b), c). run(command([true], [network])). create('d/g', x)."
    ).run
    project.release_and_run("run([true]).")
    undone = project.operator().undo()
    assert (undone.run, len(undone.restored), project.snapshot()) == (run, 3, before)
    assert [(change.effect, change.target) for change in undone.not_undoable] == [("run", "[network] true")]
    again = project.operator().undo()
    assert (again.run, again.restored, again.passed, project.snapshot()) == (run, (), True, before)
    assert [row["effect"] for row in project.operator().receipts(run)][4:] == ["undo"] * 3
    assert project.workspace().resume(run).status == "aborted"


def test_undo_reports_later_work_and_restores_the_rest(project):
    project.write("f", "a")
    project.write("gone", "mine")
    project.release_and_run("edit(match(f, a), b). edit(match(f, b), c). delete(gone). create('d/g', x).")
    project.write("f", "later")
    project.write("d/later")
    undone = project.operator().undo()
    assert ([change.target for change in undone.conflicts], undone.passed) == (["f"], False)
    assert (project.read("f"), project.read("gone"), project.exists("d/later")) == ("later", "mine", True)
    project.write("f", "c")
    assert project.operator().undo().passed
    assert project.read("f") == "a"


def test_pruning_frees_old_undo_data_and_keeps_the_chain(project):
    project.write("f", "a")
    project.release_and_run("delete(f).")
    operator = project.operator()
    assert operator.prune("1d") == 0
    time.sleep(0.01)
    assert (operator.prune("0s"), list((project.home / "undo").iterdir())) == (1, [])
    assert "pruned" in operator.undo().conflicts[0].message
    assert operator.verify().passed


def test_a_run_belongs_to_its_workspace(project, tmp_path):
    held = project.workspace().run("create(f, x).")
    (tmp_path / "other").mkdir()
    other = planlog.Workspace(tmp_path / "other", releases=held.needed)
    assert kinds(other.resume(held.run)) == kinds(other.status(held.run)) == kinds(other.status()) == ["not_found"]
    assert other.receipts() == []


@pytest.mark.parametrize("command", ["head -c 2000000 /dev/zero", "printf caf\\\\\\\\351"])
def test_output_that_lost_bytes_is_never_written(project, command):
    plan = f"r = run([sh, '-c', '{command}']). create(copy, expr(field(input(r), stdout)))."
    report = project.workspace(releases=project.workspace().check(plan).needed).run(plan)
    assert (statuses(report), "lose data" in report.errors[0].message) == (["completed", "failed"], True)


def test_a_misfit_does_not_wedge_a_run_that_has_started(project):
    plan = {
        "steps": [
            {"id": "first", "op": "run", "args": {"command": ["true"]}},
            {"id": "misfit", "op": "delete", "args": {"path": "never_made"}},
            {"id": "gate", "op": "run", "args": {"command": ["test", "-e", "open"]}},
        ],
        "depends_on": [{"step": "misfit", "requires": ["first"]}],
    }
    failed = project.release_and_run(plan)
    project.write("open")
    project.operator().release(run=failed.run)
    report = project.workspace().resume()
    assert (kinds(report), statuses(report)) == (["not_found"], ["completed", "failed", "completed"])


def test_a_held_run_stops_waiting_once_its_plan_has_been_run_again(project):
    left, other = (project.workspace().run(f"create({name}, x).").run for name in "fg")
    assert [line.id for line in project.operator().runs(waiting=True)] == [other, left]
    project.release_and_run("create(f, x).")
    assert [line.id for line in project.operator().runs(waiting=True)] == [other]
