import os
import shutil
import threading

import pytest
from support.drafts import Drafting, files_in, sh
from support.project import details, kinds
from support.repositories import clone, commit, git, head, init, snapshot

import planlog


def plain(base):
    commit(init(base / "top"), "a.txt", "one\n")
    return base / "top"


def linked_worktree(base):
    git(plain(base), "worktree", "add", "-q", "../linked", "-b", "side")
    return base / "linked"


def with_submodule(base):
    top = plain(base)
    commit(init(base / "lib"), "a.txt", "one\n")
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib", "lib")
    git(top, "commit", "-qm", "Add lib")
    return top


def submodule(base):
    return with_submodule(base) / "lib"


def subfolder(base):
    top = plain(base)
    commit(top, "app/a.txt", "one\n")
    commit(top, ".gitignore", "*.log\n")
    (top / "app/x.log").touch()
    return top / "app"


def shared_clone(base):
    return clone(plain(base), base / "shared", "--shared")


@pytest.mark.parametrize("make", [plain, linked_worktree, with_submodule, submodule, subfolder, shared_clone])
def test_git_works_on_the_drafts_own_state(project, make):
    base = project.base / "repositories"
    project.root = make(base)
    draft = Drafting(project)
    git(project.root, "config", "--global", "user.name", "T")
    git(project.root, "config", "--global", "user.email", "t@example.org")
    project.write("a.txt", "dirty\n")
    questions = "git rev-parse --show-toplevel HEAD; git status --short; git submodule status; git log --format=%s"
    expected, before = git(project.root, "-c", f"alias.ask=!cd '{project.root}'; {questions}", "ask"), snapshot(base)
    assert draft.sh(questions).strip() == expected
    assert "+dirty" in draft.run("diff(revision(head), revision(working)).").steps[0].result["unified"]
    draft.sh("echo two > a.txt; git commit -qam inside; git branch more; git gc -q; git submodule foreach git tag t")
    assert draft.sh("git log -1 --format=%s; git fsck --no-dangling") == "inside\n"
    assert draft.run("diff(revision(head), revision(working)).").steps[0].result["unified"] == ""
    assert snapshot(base) == before
    assert draft.pending() == {"a.txt": "edited"}
    later = commit(project.root, "b.txt")
    assert draft.sh("git log -1 --format=%s") == "inside\n"
    assert draft.workspace.update_draft().passed
    assert draft.sh("git rev-parse HEAD; git log -1 --format=%s more; cat b.txt") == f"{later}\ninside\ntwo\n"
    draft.land()
    assert (project.read("a.txt"), head(project.root)) == ("two\n", later)


@pytest.mark.parametrize("packed", [False, True])
def test_git_works_after_the_workspace_has_pruned_what_the_draft_stands_on(project, draft, packed):
    first = commit(init(project.root), "a.txt", "one\n")
    if packed:
        git(project.root, "gc", "-q")
    draft.sh("git checkout -qb work; git -c user.name=t -c user.email=t@example.org commit -qm inside --allow-empty")
    before = snapshot(project.root)
    write = 'for file in $(find "$folder/" -type f); do echo tried; chmod u+w $file; echo x >> $file; done'
    assert "tried" in draft.sh(f"tail -n 1 .git/objects/info/alternates | while read folder; do {write}; done; true")
    assert snapshot(project.root) == before
    project.write("a.txt", "two\n")
    for words in ("commit -qa --amend -m other", "reflog expire --expire=now --all", "gc -q --prune=now"):
        git(project.root, *words.split())
    assert first not in git(project.root, "cat-file", "--batch-all-objects", "--batch-check")
    for _ in range(2):
        assert draft.sh("git fsck --no-dangling && git show work~:a.txt") == "one\n"
        assert draft.workspace.update_draft().passed


def test_an_update_writes_through_no_link_that_a_command_left(project, draft):
    outside = project.base / "outside"
    outside.mkdir()
    commit(init(project.root), "dir/a")
    draft.sh(f"rm -r dir .git/refs; ln -s {outside} dir; ln -s {outside} .git/refs")
    commit(project.root, "dir/b")
    assert draft.workspace.update_draft().conflicts == ("dir",)
    assert os.listdir(outside) == []


def test_tracked_files_in_an_ignored_folder_land(project, draft, overlays):
    commit(init(project.root), ".gitignore", "vendor/\n")
    for name in ("vendor/patched", "vendor/dropped"):
        commit(project.root, name)
    for number in range(250):
        project.write(f"vendor/many/{number}")
    assert draft.sh("ls vendor/many | wc -l; echo x > vendor/patched; rm vendor/dropped") == "250\n"
    assert draft.pending() == {"vendor/dropped": "deleted", "vendor/patched": "edited"}


def test_ops_see_ignored_folders_as_commands_do(project, draft, overlays):
    project.write(".gitignore", "deps/\n")
    for number in range(250):
        project.write(f"deps/lib/{number}", "old")
    (project.root / "shortcut").symlink_to(project.root / "deps/lib")
    before = project.snapshot()
    draft.sh("echo new > deps/lib/1; rm deps/lib/2")
    texts = draft.run(f"read('deps/lib/1'). read('shortcut/3'). read('{project.root}/deps/lib/4').").steps
    assert [step.result["text"] for step in texts] == ["new\n", "old", "old"]
    assert kinds(draft.workspace.run("read('deps/lib/2').")) == ["not_found"]
    assert len(draft.run("search(new, deps).").steps[0].result["matches"]) == 1
    draft.run("delete('deps/lib/5'). edit('deps/lib/6', edited).")
    assert draft.sh("ls deps/lib | wc -l; cat deps/lib/6") == "248\nedited"
    assert project.snapshot() == before


def test_the_draft_is_guarded_as_the_workspace_is(project, draft):
    policy = project.write("rules.pl", "deny(S, no) :- step(S, index).")
    workspace = project.workspace(draft="t", policy=policy)
    for plan in ("edit('rules.pl', x).", "create('.git/x', x)."):
        assert kinds(workspace.run(plan)) == ["protected_path"]
    for path in ("../x", draft.tree / "x"):
        assert kinds(workspace.run(f"create('{path}', x).")) == ["outside_workspace"]
    assert not workspace.run(sh("echo > rules.pl")).passed


def test_a_release_to_reach_out_is_pinned_to_the_drafts_files(project, draft):
    draft.run("create('lib.sh', reviewed).")
    held = draft.workspace.run(sh("true", network=True))
    assert "+reviewed" in held.diff
    project.operator().release(run=held.run)
    draft.run("edit('lib.sh', swapped).")
    assert details(project.workspace().resume(held.run)) == ["release-stale"]
    project.operator().release(run=held.run)
    assert project.workspace().resume(held.run).passed


def test_a_draft_can_go_on_only_with_its_own_runs_and_landings(project, draft):
    other = Drafting(project, "other")
    other.run("create(f, x).")
    foreign = [project.workspace().run("create(f, x).").run, other.workspace.land().run, other.run("read(f).").run]
    workspace = project.workspace(draft="t", releases=[("create", "f")])
    assert [kinds(workspace.resume(run)) for run in foreign] == [["not_found"]] * 3
    assert project.workspace(draft="other", releases=[("create", "f")]).resume(foreign[1]).passed


def test_a_new_draft_of_an_old_name_has_none_of_its_releases(project, draft):
    draft.run("create(f, x).")
    project.operator(draft="t").release_pair("run", "[network] sh -c true")
    assert draft.workspace.run(sh("true", network=True)).passed
    project.operator().drop_draft("t", force=True)
    assert draft.workspace.run(sh("true", network=True)).status == "held"
    assert draft.pending() == {}


def test_a_busy_draft_holds_up_only_itself(project, draft):
    started, finish = threading.Event(), threading.Event()
    tools = {"wait": lambda *_: started.set() or finish.wait(60)}
    workspace = project.workspace(draft="t", tools=tools, releases=[("wait", "x")])
    thread = threading.Thread(target=workspace.run, args=["tool(wait, x, [])."])
    thread.start()
    try:
        assert started.wait(60)
        assert Drafting(project, "other").run("create(f, x).").passed
        assert project.release_and_run("create(g, x).").passed
        assert (draft.workspace.land().status, draft.pending()) == ("busy", {})
        with pytest.raises(planlog.PlanError, match="busy"):
            project.operator().drop_draft("t", force=True)
    finally:
        finish.set()
        thread.join()


def test_one_rule_issues_the_releases_and_why_shows_it(project, draft):
    policy = project.write("../rules.pl", "issue(S) :- step(S, run).")
    project.operator().release_pair("run", "[network] sh -c true")
    workspace = project.workspace(draft="t", policy=policy)
    assert details(workspace.check(sh("true", network=True))) == ["release-missing"]
    for plan, head_of_rule in (("create(f, x).", "stays_inside(Effect"), ("run([true]).", 'stays_inside("run"')):
        [rule] = [node for node in workspace.why(plan)["because"][0]["because"] if "rule" in node]
        assert (rule["file"], rule["rule"].startswith(head_of_rule)) == ("authority/drafts.pl", True)


def test_what_a_policy_denies_of_a_command_is_taken_back(project, draft):
    policy = project.write("../rules.pl", "deny(S, keep) :- changes(S, P), overlaps(P, fixtures).")
    project.write("fixtures/a", "keep")
    workspace = project.workspace(draft="t", policy=policy)
    denied = workspace.run("create(first, x). run([sh, '-c', 'rm -r fixtures; touch other']). create(last, x).")
    assert (denied.status, "taken back" in denied.summary) == ("denied", True)
    assert draft.pending() == {"first": "created"}
    draft.run("create(other, later).")
    assert workspace.resume(denied.run).status == "denied"
    assert draft.pending() == {"first": "created", "other": "created"}


def test_a_repository_around_the_home_has_no_say_in_a_draft(project, draft):
    (init(project.home.parent) / ".gitignore").write_text("*.txt\n")
    draft.sh("touch a.txt")
    assert draft.pending() == {"a.txt": "created"}


def test_a_shared_ledger_shows_a_drafts_runs_and_releases_its_landing(project, draft, each_database):
    inside, held = draft.run("create(f, x). run([true])."), draft.workspace.land()
    (project.base / "elsewhere").mkdir()
    other = planlog.Operator(project.base / "elsewhere")
    assert ({line.id for line in other.runs(everywhere=True)}, other.drafts()) == ({inside.run, held.run}, [])
    assert len(other.receipts(inside.run)) == 2
    assert other.review(run=held.run).landing.evidence == (("true", 0, True, 0),)
    other.release(run=held.run)
    assert draft.workspace.resume(held.run).passed
    assert other.verify().passed


def test_undo_works_in_a_draft(project, draft):
    run = draft.run("create(f, x). run([touch, g]).").run
    assert project.operator().undo(run).passed
    assert files_in(draft.tree) == {}


@pytest.mark.parametrize("name", ["", ".", "..", "../x", "a/b", "/tmp/x", "-x", "a b", "a\n", "x" * 65, 7])
def test_a_name_is_never_a_path(project, name):
    with pytest.raises(planlog.PlanError, match="invalid_args"):
        project.workspace(draft=name)
    assert not project.home.exists()


def test_a_home_inside_the_workspace_is_not_copied(project, monkeypatch):
    monkeypatch.setenv("PLANLOG_HOME", str(project.root / "state"))
    draft = Drafting(project)
    draft.run("create(f, x). run([touch, g]).")
    assert kinds(draft.workspace.run("create('state/x', x).")) == ["protected_path"]
    assert draft.pending() == {"f": "created", "g": "created"}


def test_prune_leaves_unlanded_work_alone(project, draft):
    project.write("f", "one\n")
    draft.run("edit(f, two).")
    project.write("f", "three\n")
    Drafting(project, "other").sh("true")
    project.operator().prune("0s")
    assert "-one\n+two" in draft.workspace.draft_diff().diff


def test_without_a_sandbox_file_ops_work_and_commands_say_why_not(project, draft, monkeypatch):
    programs = project.base / "bin"
    programs.mkdir()
    for name in ("git", "swipl"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    draft.run("create(f, x).")
    report = draft.workspace.run("run([true]).")
    assert report.status == "unavailable"
    assert "--unconfined" not in report.errors[0].hint
    draft.land()
    assert project.read("f") == "x"
