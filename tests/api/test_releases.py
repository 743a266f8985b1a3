import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.project import details, kinds, statuses
from support.repositories import commit, git, head, with_remote

import planlog

pytestmark = pytest.mark.usefixtures("each_database")

PING = "tool(ping, bell, [])."


@pytest.fixture
def pings():
    return []


@pytest.fixture
def pinging(project, pings):
    return project.workspace(tools={"ping": lambda target, _value: pings.append(target)})


def test_one_review_releases_thirty_effects_once(project):
    plan = "\n".join(f"create('f{number}', x)." for number in range(30))
    assert len(project.operator().release(plan)) == 30
    assert project.workspace().run(plan).status == "completed"
    assert project.operator().undo().passed
    again = project.workspace().run(plan)
    assert (set(details(again)), project.snapshot()) == ({"release-spent"}, {})


def test_only_some_steps_and_exactly_the_rest_is_needed(project):
    plan = "a = create(a, x). b = create(b, x). c = create(c, x)."
    operator = project.operator()
    assert [release.target for release in operator.release(plan, only=["a", "c"])] == ["a", "c"]
    held = project.workspace().run(plan)
    assert (held.needed, project.snapshot()) == ([("create", "b")], {})
    with pytest.raises(planlog.PlanError, match="no step z"):
        operator.release(plan, only=["b", "z"])
    operator.release(run=held.run, only=["b"])
    assert project.workspace().resume(held.run).passed


def test_a_review_is_bound_to_plan_inputs_and_workspace(project, tmp_path):
    plan = "create(f, expr(input(text)))."
    project.operator().release(plan, inputs={"text": "reviewed"})
    workspace = project.workspace()
    swapped = workspace.check(plan, inputs={"text": "swapped"})
    assert details(swapped) == ["release-missing"]
    assert "another plan" in swapped.checks[0].hint
    assert not workspace.check(f"{plan} read(f).", inputs={"text": "reviewed"})
    (tmp_path / "elsewhere").mkdir()
    assert not planlog.Workspace(tmp_path / "elsewhere").check(plan, inputs={"text": "reviewed"})
    assert kinds(workspace.check(plan)) == ["dangling_input"]
    assert workspace.run(plan, inputs={"text": "reviewed"}).passed


def test_a_later_review_takes_the_place_of_an_earlier_one(project, pinging):
    operator = project.operator()
    operator.release(PING)
    [later] = operator.release(PING)
    assert [release.state for release in operator.releases()] == ["superseded", "active"]
    operator.revoke(later)
    assert details(pinging.run(PING)) == ["release-revoked"]


def test_standing_releases_have_uses_and_an_expiry(project, pinging, pings):
    operator = project.operator()
    operator.release_pair("ping", "bell", uses=3)
    assert details(pinging.check(f"{PING} " * 4)) == ["exact-release"] * 3 + ["release-spent"]
    assert [pinging.run(f"{PING} {PING}").status for _ in range(2)] == ["completed", "held"]
    assert [pinging.run(PING).status for _ in range(2)] == ["completed", "held"]
    operator.release_pair("ping", "bell", ttl=0.001)
    time.sleep(0.01)
    assert details(pinging.run(PING)) == ["release-expired"]
    assert [(release.state, release.used) for release in operator.releases()] == [("spent", 3), ("expired", 0)]
    assert len(pings) == 3


def test_a_near_miss_is_only_a_hint(project, pinging):
    project.operator().release_pair("ping", "bell-1")
    [check] = pinging.run(PING).checks
    assert (check.detail, "ping@bell-1 is released" in check.hint) == ("release-missing", True)


def test_revoking_takes_effect_in_the_middle_of_a_run(project):
    operator = project.operator()
    release = operator.release_pair("ping", "bell")
    workspace = project.workspace(tools={"ping": lambda *_: operator.revoke(release).id})
    report = workspace.run(f"{PING} {PING}")
    assert (report.status, statuses(report)) == ("held", ["completed", "pending"])
    assert details(report) == ["exact-release", "release-revoked"]


def test_racing_threads_spend_a_use_once(project, pinging, pings):
    project.operator().release_pair("ping", "bell", uses=2)

    def until_answered(_):
        while (report := pinging.run(PING)).status == "busy":
            time.sleep(0.005)
        return report.status

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(until_answered, range(6))) == ["completed"] * 2 + ["held"] * 4
    assert len(pings) == 2


def test_racing_processes_spend_a_use_once(project):
    plan = project.save("run([sh, '-c', 'echo >> log']).")
    project.operator().release_pair("run", "sh -c 'echo >> log'", uses=1)
    codes = sorted(racer.wait(120) for racer in [project.start("run", plan) for _ in range(3)])
    assert (codes[0], set(codes[1:]) <= {3, 5}, project.read("log")) == (0, True, "\n")


def test_readers_never_block_a_run(project, pinging):
    project.operator().release_pair("ping", "bell")
    done, seen = threading.Event(), set()
    assert pinging.run(PING).passed

    def read():
        while not done.is_set():
            seen.add(project.operator().status().status)

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            assert {pinging.run(PING).status for _ in range(8)} == {"completed"}
        finally:
            done.set()
        [reader.result() for reader in readers]
    assert seen <= {"running", "completed"}


@pytest.mark.parametrize(
    ("plan", "changed", "named"),
    [
        ("edit(match(f, a), b).", "f", "f"),
        ("delete(tree).", "tree/new", "tree"),
        ("create(g, x).", "g", "g"),
        ("run([sh, f]).", "f", "f"),
    ],
)
def test_a_change_after_the_review_holds_and_is_named(project, plan, changed, named):
    project.write("f", "true a\n")
    project.write("tree/old")
    project.operator().release(plan)
    project.write(changed, "true a # changed\n")
    before = project.snapshot()
    [check] = project.workspace().run(plan).checks
    assert (check.detail, check.reason) == ("release-stale", f"{named} has changed since the review.")
    assert project.snapshot() == before


def test_a_release_pins_the_review_that_was_shown(project):
    project.write("f", "a\n")
    operator = project.operator()
    review = operator.review("edit(match(f, a), b).")
    project.write("f", "a\nunseen\n")
    operator.release(review)
    assert details(project.workspace().run("edit(match(f, a), b).")) == ["release-stale"]


def test_pins_move_only_as_the_preview_predicted(project):
    assert project.release_and_run("create(s, 'true'). edit(match(s, true), 'touch ran'). run([sh, s]).").passed
    held = project.release_and_run("run([sh, '-c', 'echo x >> s']). edit(match(s, touch), echo).")
    assert (statuses(held), details(held)[1]) == (["completed", "pending"], "release-stale")
    project.operator().release(run=held.run)
    assert project.workspace().resume().passed


def test_what_a_command_has_yet_to_make_is_unpinned_but_its_edit_is_shown(project):
    plan = "run([sh, '-c', 'echo old > made']). edit(match(made, old), new)."
    shown = project.operator().review(plan).checks[1].shown
    assert (shown.unpinned, shown.scope.pins, "+new" in shown.diff) == (
        ("file:made",),
        {"start:file:made": "absent"},
        True,
    )
    assert project.release_and_run(plan).passed
    assert project.read("made") == "new\n"


def test_content_from_a_command_is_reviewed_when_it_is_known(project):
    held = project.release_and_run("r = run([echo, late]). create(f, expr(field(input(r), stdout))).")
    assert (details(held), "+late" in held.diff) == (["exact-release", "content-unreviewed"], True)
    assert details(project.workspace().resume())[1] == "content-unreviewed"
    project.operator().release(run=held.run)
    assert project.workspace().resume().passed


def test_content_from_a_read_is_pinned(project):
    plan = "r = read(source). create(copy, expr(input(r)))."
    project.write("source", "reviewed")
    project.operator().release(plan)
    project.write("source", "swapped")
    assert details(project.workspace().run(plan)) == ["release-stale"]


def test_a_late_target_needs_staging_and_a_release_of_its_own(project):
    project.write("victim")
    plan = "r = run([printf, victim]). create(between, x). delete(expr(field(input(r), stdout)))."
    project.operator().release_pair("delete", "?")
    assert details(project.release_and_run(plan)) == ["exact-release", "exact-release", "target-unknown"]
    held = project.workspace().run(plan, staged=True)
    assert (statuses(held), held.needed) == (["completed", "completed", "pending"], [("delete", "victim")])
    assert [release.target for release in project.operator().release(run=held.run)] == ["victim"]
    assert project.workspace().resume().passed
    assert not project.exists("victim")


def test_the_commit_to_push_is_pinned_until_the_first_effect(project):
    remote, work, _ = with_remote(project.base)
    workspace, operator = planlog.Workspace(work), planlog.Operator(work)
    plan = "run([git, commit, '--allow-empty', '-m', mine]). sync_remote(push)."
    operator.release(plan)
    commit(work, "unreviewed.txt")
    assert details(workspace.run(plan)) == ["exact-release", "release-stale"]
    operator.release(plan)
    assert workspace.run(plan).passed
    assert head(remote) == head(work)
    operator.release("sync_remote(fetch).")
    git(work, "remote", "set-url", "origin", project.base / "other")
    assert "of the remote origin has changed" in workspace.run("sync_remote(fetch).").checks[0].reason


@pytest.mark.parametrize("plan", ["delete(absent).", "delete('../x').", "delte(x)."])
def test_what_could_not_run_is_not_released(project, plan):
    with pytest.raises(planlog.PlanError):
        project.operator().release(plan)
    assert project.operator().releases() == []


def test_an_unpinned_path_does_not_accept_what_the_user_makes_before_the_run(project):
    plan = "run([true]). delete(out)."
    project.operator().release(plan)
    project.write("out/mine")
    report = project.workspace().run(plan)
    assert (report.checks[1].reason, project.exists("out/mine")) == ("out has changed since the review.", True)


def test_a_pull_moves_only_the_branch_that_the_review_named(project):
    work = with_remote(project.base).work
    workspace, operator, pull = planlog.Workspace(work), planlog.Operator(work), "sync_remote(pull(origin, main))."
    operator.release(pull)
    git(work, "switch", "--create", "other")
    assert details(workspace.run(pull)) == ["release-stale"]
    operator.release(f"run([git, switch, main]). {pull}")
    assert workspace.run(f"run([git, switch, main]). {pull}").passed


def test_a_link_to_a_name_that_is_not_utf8(project):
    project.write(os.fsdecode(b"caf\xe9/f"), "x")
    (project.root / "link").symlink_to(os.fsdecode(b"caf\xe9"))
    assert project.release_and_run("run([cat, 'link/f']).").passed
    assert project.operator().verify().passed
    [error] = project.workspace().run("read('link/f').").errors
    assert (error.kind, error.step) == ("unsupported", "s1")
