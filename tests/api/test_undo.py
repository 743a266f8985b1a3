"""Undo, of commands and of the file ops beside them."""

import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.ledgers import planlog as command_line
from support.repositories import git
from support.scripts import committed, files, result_of, sh, targets
from support.terminal import Terminal
from support.waiting import wait_until

import planlog


def pruned(project):
    time.sleep(0.01)
    return project.operator().prune(0.001)


def kept_original(conflict):
    return Path(re.search(r"kept at (.*)\.$", conflict.hint)[1])


def test_what_a_command_destroyed_comes_back_even_without_git(project, each_database):
    committed(project, a="committed\n", **{".gitignore": ".env\n"})
    project.write("a", "uncommitted\n"), project.write(".env", "K=v").chmod(0o600), project.write("d/e/f")
    (project.root / "empty").mkdir(0o750), (project.root / "link").symlink_to("d")
    before, plan = files(project), "edit(a, edited). " + sh("rm -rf .git .env .gitignore *; exit 1")
    project.operator(unconfined=True).release(plan), project.workspace(unconfined=True).run(plan)
    assert project.snapshot() == {}
    undone = project.operator().undo()
    assert (undone.passed, files(project)) == (True, before)
    assert "Not saved: .git" in undone.not_undoable[0].message
    assert [each["effect"] for each in project.operator().receipts()] == ["edit", "run", "undo", "undo"]
    assert project.operator().undo().restored == ()


def test_later_work_stays_and_the_rest_comes_back(project):
    project.write("a", "v0"), project.write("b", "v0")
    project.release_and_run("edit(a, v1). " + sh("printf v2 | tee a b; mkdir d; : > d/made"))
    project.write("a", "mine"), project.write("d/mine")
    undone = project.operator().undo()
    assert (targets(undone.restored), targets(undone.conflicts)) == (["b", "d/made"], ["a"])
    assert (project.read("a"), kept_original(undone.conflicts[0]).read_text()) == ("mine", "v0")
    project.write("a", "v2"), project.write("b", "v2")
    assert (targets(project.operator().undo().restored), project.read("a") + project.read("b")) == (["a", "a"], "v0v2")


def test_a_conflict_on_a_folder_names_it_as_it_was_before_the_run(project):
    project.write("d/f", "v0"), project.release_and_run("edit('d/f', v1). create('d/g', new). delete(d).")
    project.write("d", "a file now")
    folder = kept_original(project.operator().undo().conflicts[0])
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"f": "v0"}


def test_a_file_that_somebody_has_put_back_is_no_conflict(project):
    project.write("a", "v0"), project.release_and_run("edit(a, v1). " + sh("printf v2 > a")), project.write("a", "v0")
    assert project.operator().undo().passed and project.read("a") == "v0"


def test_what_undo_replaces_or_removes_is_kept(project):
    project.write("a", "old"), project.release_and_run("create(c, stated). " + sh("printf saved | tee a b"))
    kept = Path(project.operator().undo().kept) / "replaced"
    assert {path.name: path.read_text() for path in kept.iterdir()} == {"a": "saved", "b": "saved", "c": "stated"}
    assert pruned(project) == 1 and not kept.exists()


def test_a_later_mode_stays_as_it_does_after_an_edit(project):
    file = project.write("a", "old")
    result_of(project, "printf new > a"), file.chmod(0o700)
    assert (project.operator().undo().passed, file.read_text(), file.stat().st_mode & 0o777) == (True, "old", 0o700)


def test_nothing_is_restored_through_a_link(project, tmp_path):
    project.write("d/f", "old"), (tmp_path / "elsewhere").mkdir()
    result_of(project, "rm d/f")
    (project.root / "d").rmdir(), (project.root / "d").symlink_to(tmp_path / "elsewhere")
    assert (targets(project.operator().undo().conflicts), list((tmp_path / "elsewhere").iterdir())) == (["d/f"], [])


@pytest.mark.parametrize(("folder", "vanished"), [("data", ["data"]), ("data/inner", [])])
def test_ignored_data_that_a_command_moved_into_view_is_not_removed(project, folder, vanished):
    project.write(".gitignore", "data/"), project.write(f"{folder}/precious", "x"), time.sleep(0.1)
    assert result_of(project, f"mv {folder} seen; : > made")["unsaved"] == [*vanished, "seen/precious"]
    assert targets(project.operator().undo().restored) == ["made"] and project.exists("seen/precious")


def test_build_products_are_never_in_the_way(project):
    project.write(".gitignore", "*.out\n.env\n"), project.write(".env", "mine"), result_of(project, "echo 1 > a.out")
    edit = project.release_and_run("create(f, x). " + sh("echo 2 | tee a.out b.out")).run
    result_of(project, "echo 3 > a.out")
    assert project.operator().run_to_undo() == edit
    undone = project.operator().undo()
    assert (undone.passed, targets(undone.restored), project.read("a.out")) == (True, ["b.out", "f"], "3\n")
    result_of(project, "rm .env")
    assert targets(project.operator().undo().restored) == [".env"]


@pytest.mark.parametrize(
    ("script", "restored"),
    [
        ("git stash -qu", ["mine", "new"]),
        ("git reset -q --hard HEAD~", ["mine"]),
        ("git checkout -qf HEAD~; rm new", ["mine", "new"]),
        ("git add -A; git commit -qm all", []),
        ("git switch -qc other; echo more >> clean", ["clean"]),
    ],
)
def test_where_head_or_the_stash_moved_only_uncommitted_content_comes_back(project, script, restored):
    committed(project, mine="1\n", clean="1\n", dropped="1\n"), git(project.root, "rm", "-q", "dropped")
    committed(project, clean="2\n", **{"d/added": "2\n"})
    project.write("mine", "uncommitted\n"), project.write("new", "untracked\n")
    undone = project.operator().undo(project.release_and_run(sh(script)).run)
    assert (targets(undone.restored), undone.conflicts, len(undone.not_undoable)) == (restored, (), 1)
    assert (project.read("mine"), project.read("new")) == ("uncommitted\n", "untracked\n")
    assert set(git(project.root, "diff", "--name-only", "HEAD").split()) <= {"mine"}


@pytest.mark.parametrize(
    ("script", "options", "words"),
    [
        ("touch a; git status; git diff; git pack-refs --all", [], None),
        ("echo 2 > a; git add a", [], "index"),
        ("git update-index --skip-worktree a", [], "index"),
        ("git tag v1", [], "refs"),
        ("true", ["network"], "network"),
        ("true", ["write('.')"], "outside"),
        ("git init -q inner", [], "inner/.git"),
    ],
)
def test_a_command_is_not_undoable_only_if_something_may_be_left(project, script, options, words):
    committed(project, a="1\n")
    lasting = project.operator().undo(project.release_and_run(sh(script, *options)).run).not_undoable
    assert [words in each.message for each in lasting] == [True] * bool(words)


def test_the_review_says_what_can_be_undone(project):
    plan = "run([make]). run([git, status]). run([git, commit]). run(command([make], [network]))."
    assert [check.shown.undoable for check in project.operator().review(plan).checks] == [True, True, False, False]


@pytest.mark.parametrize("order", ["create(b, expr(input(t))). delete(a).", "delete(a). create(b, expr(input(t)))."])
def test_undoing_a_move_whose_data_is_pruned_keeps_the_last_copy(project, order):
    project.write("a", "precious"), project.release_and_run(f"t = read(a). {order}"), pruned(project)
    assert (targets(project.operator().undo().conflicts), project.read("b")) == (["a", "b"], "precious")
    project.write("a", "precious")
    assert project.operator().undo().passed and not project.exists("b")


def test_a_command_whose_data_is_pruned_or_damaged_is_not_called_restored(project):
    project.write("a", "precious"), project.write("b", "1"), result_of(project, "mv a c; echo 2 > b")
    with closing(sqlite3.connect(project.home / "store/objects.sqlite")) as store, store:
        store.execute("UPDATE objects SET data = x'00' WHERE instr(data, CAST('precious' AS BLOB))")
    undone = project.operator().undo(dry_run=True)
    assert (targets(undone.restored), targets(undone.conflicts)) == (["b"], ["a", "c"])
    pruned(project)
    undone = project.operator().undo()
    assert ({"pruned" in each.message for each in undone.conflicts}, undone.restored) == ({True}, ())
    result_of(project, "rm c")
    assert project.operator().undo().passed and project.read("c") == "precious"


def test_a_dry_run_changes_nothing_and_closes_nothing(project, capsys):
    project.write("a", "old"), project.release_and_run(sh("echo new | tee a b")), project.write("b", "mine")
    before, head = project.snapshot(), project.operator().verify().head
    code, answer = command_line(capsys, project, "undo", "--dry-run")
    assert (code, answer["dry_run"], answer["restored"][0]["target"], answer["conflicts"][0]["target"]) == (
        1,
        True,
        "a",
        "b",
    )
    assert (project.snapshot(), project.operator().verify().head, answer["kept"]) == (before, head, None)


def test_at_a_terminal_a_bare_undo_asks_before_it_passes_over_a_run(project):
    project.write("a", "old\n")
    first = project.release_and_run(sh("echo new > a")).run
    assert re.search(r"s1 changed 1 path:\n +edited +a\n(.|\n)*-old\n\+new\n", project.command("status").stdout)
    later = project.release_and_run("run([true]).").run
    assert Terminal(project, "undo").expect(later).expect(f"Undo {first}?").type("n\n").finish() == 1
    assert project.read("a") == "new\n"
    assert Terminal(project, "undo").expect("[y/N]").type("y\n").expect("is kept in").finish() == 0
    assert project.read("a") == "old\n"


def test_undo_waits_for_a_command_that_outlived_planlog(project):
    plan = sh("touch ready; until test -e ../go; do sleep 0.05; done")
    project.operator(unconfined=True).release(plan)
    with project.start("run", project.save(plan), "--unconfined") as process:
        wait_until(lambda: project.exists("ready"))
        process.kill()
    try:
        with pytest.raises(planlog.PlanError, match="s1 is still running as process"):
            project.operator().undo()
    finally:
        (project.base / "go").touch()
    wait_until(lambda: project.command("undo").returncode == 0)
    assert project.snapshot() == {}


def test_after_a_rename_the_hint_leads_back(project):
    project.write("a", "old")
    run, moved = project.release_and_run("edit(a, new).").run, project.root.with_name("new name")
    project.root.rename(moved)
    for named in (run, None):
        with pytest.raises(planlog.PlanError) as caught:
            planlog.Operator(moved).undo(named)
        assert caught.value.errors[0].hint.endswith(f"mv '{moved}' {project.root}")


def test_verify_warns_of_undo_data_that_the_ledger_does_not_know(project):
    project.write("a", "old"), project.release_and_run("edit(a, new).")
    assert project.operator().verify().warnings == ()
    (project.home / "ledger.sqlite").unlink()
    assert [each.kind for each in project.operator().verify().warnings] == ["ledger_missing"]
