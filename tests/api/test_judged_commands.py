"""A policy is asked again after each command and before each push."""

import json
from pathlib import Path

import pytest
from support.project import kinds, statuses
from support.repositories import clone, commit, git, head, init, publish
from support.scripts import sh

import planlog
from planlog._adapters.changes import survey

KEEP = 'deny(S, "keep the fixtures") :- changes(S, P), overlaps(P, fixtures).'
SHIPPED = Path(__file__).parents[2] / "examples/policies/test_before_push.pl"
TESTED = SHIPPED.read_text().replace('"pytest -q"', '"grep -q good a.txt"')
TEST, COMMIT = "run([grep, '-q', good, 'a.txt']).\n", "run([git, commit, '-qam', fix]).\n"
PUSH = "sync_remote(push(origin, main)).\n"


def run(project, plan, rules, **options):
    return project.workspace(policy=rules, releases=project.workspace().check(plan).needed).run(plan, **options)


@pytest.fixture
def remote(project):
    bare = init(project.base / "remote", "--bare")
    clone(bare, project.root)
    git(project.root, "switch", "-qc", "main"), publish(project.root, "a.txt", "one\n")
    return bare


@pytest.mark.parametrize("after", ["", "create(later, x)."], ids=["last", "followed"])
@pytest.mark.parametrize("script", ["rm -r fixtures", "rm fixtures/a; false"])
def test_what_a_command_changed_stops_the_run_and_stays_until_undo(project, script, after):
    project.write("fixtures/a", "keep")
    before = project.snapshot()
    report = run(project, sh(script) + after, KEEP)
    assert (report.status, kinds(report)[0], project.exists("later")) == ("denied", "policy_denied", False)
    assert 'changes("s1", "fixtures/a")' in report.errors[0].hint and f"undo {report.run}" in report.errors[0].hint
    workspace = project.workspace()
    assert [workspace.status(report.run).status, workspace.resume(report.run).status] == ["denied", "denied"]
    assert 'changes(\\"s1\\", \\"fixtures/a\\")' in json.dumps(workspace.why_run(report.run))
    assert project.operator().undo().passed and project.snapshot() == before


def test_a_last_command_that_a_person_resolves_is_judged_too(project):
    project.write("fixtures/a", "keep")

    class Ending(planlog.Watcher):
        def cancelled(self):
            return not project.exists("fixtures/a")

    cut = run(project, "run(command([sh, '-c', 'rm fixtures/a; sleep 60'], [network])).", KEEP, watcher=Ending())
    for report in (project.operator().resolve(cut.run, "s1", "applied"), project.workspace().status()):
        assert (report.status, kinds(report)) == ("denied", ["policy_denied"])


def test_why_takes_a_run(project):
    project.write("fixtures/a")
    done = project.command("why", run(project, sh("rm fixtures/a"), KEEP).run)
    assert done.returncode == 0 and "keep the fixtures" in done.stdout and "fixtures/a" in done.stdout


def test_a_specs_command_is_judged_too(project):
    project.write("fixtures/a")
    spec = "spec([require(r1, assertion(command_succeeds, args{argv:[rm, 'fixtures/a']}))])."
    assert run(project, f"validate('{project.operator().freeze(spec)}').", KEEP).status == "denied"


def test_a_rule_passes_over_ignored_paths_by_the_rules_from_before(project):
    project.write(".gitignore", "cache/\n*.log\n"), project.write("src/a")
    rules = "deny(S, x) :- changes(S, P), \\+ under(P, src), \\+ ignored(P), P \\= '.gitignore'."
    assert run(project, sh("mkdir cache; touch cache/c x.log; echo 1 > src/a") + "create('y.log', x).", rules).passed
    assert run(project, sh("echo other >> .gitignore; touch other"), rules).status == "denied"
    assert run(project, "create(more, x).", rules).status == "denied"
    assert not project.workspace(policy="deny(_, x) :- \\+ ignored('z.log').").plan("read('src/a').").errors


def test_a_count_of_changes_takes_commands_in(project):
    rules = "deny(_, x) :- count(P, changes(_, P), N), N > 3."
    report = run(project, "create(a, x). " + sh("touch b") + sh("touch c") + "create(d, x).", rules)
    assert (report.status, statuses(report)) == ("denied", ["completed"] * 3 + ["pending"])


def test_a_command_that_cannot_be_watched_does_not_run(project, monkeypatch):
    monkeypatch.setattr(survey, "MAX_FILES", 2)
    plan = "create(first, x). " + sh("touch a b c") + sh("touch made")
    late = run(project, plan, KEEP)
    assert (kinds(late), project.exists("made")) == (["policy_denied"], False)
    early = run(project, "create(second, x). " + sh("touch made"), KEEP)
    assert (early.status, project.exists("second")) == ("denied", False)
    assert run(project, sh("touch made"), "deny(S, x) :- writes(S, fixtures).").passed


def test_edit_test_commit_and_push_passes(project, remote):
    plan = "edit('a.txt', good). " + TEST + COMMIT + PUSH
    assert run(project, plan, TESTED).passed and head(remote, "main") == head(project.root)


def test_a_fix_that_is_not_committed_vouches_for_nothing(project, remote):
    commit(project.root, "a.txt", "bad\n")
    report = run(project, "edit('a.txt', good). " + TEST + PUSH, TESTED)
    assert (report.status, statuses(report)[-1]) == ("denied", "pending") and "a.txt" in report.errors[0].hint
    assert head(remote, "main") != head(project.root)


def test_nor_do_tests_on_another_branch(project, remote):
    commit(project.root, "a.txt", "bad\n"), git(project.root, "switch", "-qc", "fix")
    commit(project.root, "a.txt", "good\n")
    assert run(project, TEST + PUSH, TESTED).status == "denied"


def test_nor_do_tests_from_before_a_rebase(project, remote):
    commit(project.root, "a.txt", "good\n")
    publish(clone(remote, project.base / "other"))
    failed = run(project, TEST + PUSH, TESTED)
    git(project.root, "pull", "-q", "--rebase", "origin", "main")
    resumed = project.workspace(releases=[("sync_remote", "push origin main")]).resume(failed.run)
    assert (failed.status, resumed.status) == ("failed", "denied") and "b.txt" in resumed.errors[0].hint


def test_a_tag_is_judged_by_its_own_commit(project, remote):
    for name in ("bad", "good"):
        commit(project.root, "a.txt", name), git(project.root, "tag", "-am", name, name)
    pushes = [TEST + f"sync_remote(push(origin, tag({name})))." for name in ("bad", "good")]
    assert [run(project, plan, TESTED).status for plan in pushes] == ["denied", "completed"]


def test_an_earlier_run_counts_whatever_is_untracked(project, remote):
    project.write("a.txt", "good\n"), project.write("notes", "mine"), project.write("scratch*")
    assert statuses(run(project, COMMIT + PUSH, TESTED)) == ["pending"] * 2
    assert run(project, TEST, TESTED).passed
    edited = run(project, "edit('a.txt', 'good, untested'). " + COMMIT + PUSH, TESTED)
    assert (edited.status, edited.run) == ("denied", None)
    project.write("notes", "other"), (project.root / "scratch*").unlink()
    git(project.root, "commit", "-qam", "Fix")
    assert run(project, PUSH, TESTED).passed


def test_tests_then_a_run_that_commits_and_pushes(project, remote):
    project.write("a.txt", "good\n")
    assert run(project, TEST, TESTED).passed and run(project, COMMIT + PUSH + sh("true"), TESTED).passed


@pytest.mark.parametrize(("script", "status"), [("touch stray", "completed"), ("echo 2 >> a.txt", "denied")])
def test_a_command_must_leave_what_is_sent_unchanged(project, remote, script, status):
    commit(project.root, "a.txt", "good\n")
    rules = f"""deny(S, x) :- words(S, [push|_]), \\+ passed_on(S, "sh -c '{script}'")."""
    assert run(project, f"run([sh, '-c', '{script}']). " + PUSH, rules).status == status


def test_a_push_that_is_issued_for_its_tests_waits_if_they_ran_on_other_files(project, remote):
    commit(project.root, "a.txt", "bad\n")
    rules = 'issue(S) :- step(S, Op), member(Op, [edit, run]). issue(S) :- passed_on(S, "grep -q good a.txt").'
    workspace = project.workspace(policy=rules)
    assert workspace.run("edit('a.txt', good). " + TEST + PUSH).status == "held"
    assert workspace.run(TEST + COMMIT + PUSH).status == "completed"
