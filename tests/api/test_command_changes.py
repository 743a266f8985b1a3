"""What a command changes is seen."""

import os
import py_compile
import shutil
import subprocess
import sys
import time
from collections import namedtuple

import pytest
from support.project import kinds
from support.repositories import git, head, init
from support.scripts import changes, committed, files, result_of, sh, targets

import planlog
from planlog._adapters.changes import scan, stamps, survey
from planlog._api.wiring import session


def test_every_kind_of_change_is_listed_and_git_applies_the_diff(project, tmp_path):
    for name in ("edited", "gone/f", "mode", "same", "to-link", "to-folder", "old name"):
        project.write(name, f"{name}\n")
    shutil.copytree(project.root, copy := tmp_path / "copy")
    script = """echo new > edited; rm -r gone; echo n > made; : > empty; chmod +x mode made; touch same; rm to-*
        ln -s edited to-link; mkdir to-folder; echo in > to-folder/f; mv 'old name' to-folder/new; mkfifo pipe"""
    report = project.release_and_run(sh(script))
    result = report.steps[0].result
    assert [(each["path"], each["change"]) for each in result["changed"]] == [
        ("edited", "edited"), ("empty", "created"), ("gone/f", "deleted"), ("made", "created"), ("mode", "edited"),
        ("old name", "deleted"), ("to-folder", "deleted"), ("to-folder/f", "created"), ("to-folder/new", "created"),
        ("to-link", "edited"),
    ]  # fmt: skip
    assert "rename from old name\nrename to to-folder/new\n" in result["diff"]
    [receipt] = project.operator().receipts()
    assert report.diff == project.operator().status().diff == receipt["diff"] == result["diff"]
    assert receipt["changed"] == result["changed"]
    subprocess.run(["git", "apply", "-"], input=result["diff"].encode(), cwd=copy, check=True)
    (project.root / "pipe").unlink()
    assert subprocess.run(["git", "diff", "--no-index", "--quiet", copy, project.root]).returncode == 0


@pytest.mark.parametrize(
    ("ending", "options", "unconfined"), [("exit 3", [], False), ("sleep 30", ["timeout(1)"], False), ("", [], True)]
)
def test_changes_are_seen_however_the_command_ends(project, ending, options, unconfined):
    plan = sh(f"echo x > made; {ending}", *options)
    project.operator(unconfined=unconfined).release(plan)
    assert changes(project.workspace(unconfined=unconfined).run(plan).steps[0].result) == {"made": "created"}


def test_a_held_run_and_its_receipts_show_what_its_command_changed(project):
    report = project.release_and_run(sh("echo made > a") + "create(b, expr(field(input(s1), stdout))).")
    assert report.status == "held" and report.diff.index("+made") < report.diff.index("+++ b/b")
    assert "created a\n" in project.command("receipts").stdout


def test_no_trick_of_size_or_time_hides_a_change(project):
    project.write("a", "one"), project.write("b", "two"), result_of(project, "sleep 0.1"), result_of(project, "true")
    assert changes(result_of(project, "cp -p a $TMPDIR; printf ONE > a; touch -r $TMPDIR/a a")) == {"a": "edited"}
    assert changes(result_of(project, "touch -r a b; mv a c; mv b a; mv c b")) == {"a": "edited", "b": "edited"}


def test_a_change_within_one_tick_of_the_clock_is_seen(project, monkeypatch):
    lstat = os.lstat
    Status = namedtuple("Status", "st_ctime_ns st_mtime_ns st_ino st_size st_mode")

    def coarse(*args, **options):
        status = lstat(*args, **options)
        times = (status.st_ctime_ns // 10**18 + 1) * 10**18, 0
        return Status(*times, status.st_ino, status.st_size, status.st_mode) if args[0] == "a" else status

    monkeypatch.setattr(os, "lstat", coarse)
    project.write("a", "one")
    assert changes(result_of(project, "printf two > a")) == {"a": "edited"}


def test_the_rules_from_before_the_command_hold(project):
    project.write(".gitignore", "data/\n"), project.write("data/precious"), project.write("src/a", "old\n")
    result = result_of(project, "echo '*' | tee .gitignore > src/.gitignore; git init -q src; echo new > src/a; : > b")
    assert changes(result) == {".gitignore": "edited", "b": "created", "src/.gitignore": "created", "src/a": "edited"}
    assert (result["unsaved"], result["ignored"], "+new" in result["diff"]) == (["src/.git"], [], True)


def test_only_a_new_folder_that_ignores_all_its_content_is_ignored_at_once(project):
    script = (
        "mkdir a b c; echo '*' > a/.gitignore; printf '*\\n!keep\\n' > b/.gitignore; echo x > c/.gitignore; : > c/x"
    )
    result = result_of(project, script)
    assert (result["unsaved"], result["ignored"]) == (["a"], ["a"])
    assert list(changes(result)) == ["b/.gitignore", "c/.gitignore", "c/x"]
    assert result_of(project, ": > a/more")["changed"] == []


def test_a_tracked_file_is_never_ignored(project):
    committed(project, **{".gitignore": "vendor/\n*.gen\n", "vendor/lib/kept": "1\n", "a.gen": "1\n"})
    result = result_of(
        project, "git rm -q --cached a.gen; for f in vendor/lib/kept vendor/x a.gen b.gen; do echo 2 > $f; done"
    )
    assert changes(result) == {"a.gen": "edited", "b.gen": "created", "vendor/lib/kept": "edited"}
    assert (result["ignored"], result["diff"].count("\n+2\n")) == (["b.gen"], 2)
    asked = ["a.gen", "vendor", "vendor/lib/kept", "vendor/x", "new/c.gen", "new/c"]
    with session(project.operator()._wiring) as now:
        assert now.workspace.changes.ignored_among(asked) == {"a.gen", "vendor", "vendor/x", "new/c.gen"}


def test_a_subfolder_of_a_repository_has_its_rules(project):
    committed(project, **{".gitignore": "*.log\nout/\n", "app/kept.log": "1"})
    pair = ("run", "sh -c 'mkdir out; echo 2 | tee kept.log new.log out/x'")
    report = planlog.Workspace(project.root / "app", releases=[pair]).run(sh(pair[1][7:-1]))
    assert report.steps[0].result["ignored"] == ["new.log", "out"]


def test_the_home_and_credentials_inside_a_workspace_are_not_watched(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root)), monkeypatch.setenv("PLANLOG_HOME", str(project.root / "state"))
    project.write(".ssh/id", "private"), project.write("a")
    with session(project.operator()._wiring) as now:
        assert list(now.workspace.changes.present_files()) == ["a"]
        assert list(now.workspace.changes.files_of(result_of(project, "true")["ran_on"])) == ["a"]


def test_odd_names_and_contents(project):
    result = result_of(project, "printf 'a\\0b' > binary; echo x > \"$(printf 'caf\\351\\n+++ b')\"")
    assert list(changes(result)) == ["binary", "caf\\xe9\n+++ b"]
    assert "binary is created. It is binary" in result["diff"] and "\n+++ b\n" not in result["diff"]
    assert project.operator().undo().passed and project.snapshot() == {}


def test_a_large_file_is_seen_but_not_saved(project, monkeypatch):
    monkeypatch.setattr(stamps, "MAX_SAVED_BYTES", 100)
    project.write("big", "x" * 101), project.write("touched", "x" * 101), project.write("grown", "small")
    result = result_of(project, "printf y | dd of=big conv=notrunc; touch touched; cp big new; cat big >> grown")
    assert (list(changes(result)), result["unsaved"]) == (["big", "grown", "new"], ["big", "grown", "new"])
    undone = project.operator().undo()
    assert (undone.passed, "big, grown, new" in undone.not_undoable[0].message) == (True, True)
    assert (project.read("big")[0], project.read("grown"), project.exists("new")) == ("y", "small", True)


@pytest.mark.parametrize(
    ("module", "name", "value", "words"),
    [
        (survey, "MAX_FILES", 1, "more than 1 files"),
        (survey, "MAX_BYTES", 3, "more than 3 bytes"),
        (scan.Store, "has_room", lambda *_: False, "no room"),
    ],
)
def test_past_a_limit_the_command_runs_and_is_said_not_to_be_watched(project, monkeypatch, module, name, value, words):
    project.write("a", "12"), project.write("b", "34")
    plan = sh("rm a")
    review = project.operator().review(plan)
    assert (review.warnings, review.checks[0].shown.undoable) == ((), True)
    monkeypatch.setattr(module, name, value)
    for report in (project.operator().review(plan), project.workspace().plan(plan), project.workspace().run(plan)):
        [warning], shown = report.warnings, report.checks[0].shown
        assert (words in warning.message, shown.note, shown.undoable) == (True, "confined, not watched", False)
    report = project.release_and_run(plan)
    assert (report.status, report.steps[0].result["watched"], project.exists("a")) == ("completed", False, False)
    assert [(each.kind, words in each.hint) for each in report.warnings] == [("not_watched", True)]
    assert "not watched" in project.operator().undo(report.run).not_undoable[0].message


def test_a_damaged_store_does_not_pass_for_a_safe_copy(project):
    project.write("a", "text"), result_of(project, "true")
    os.truncate(project.home / "store/objects.sqlite", 100)
    assert "objects.sqlite cannot be used" in result_of(project, "true")["not_watched"]
    assert (kinds(project.release_and_run("edit(a, new).")), project.read("a")) == (["setup"], "text")


def test_only_the_first_command_reads_the_files_and_it_shows_progress(project, monkeypatch):
    class Following(planlog.Watcher):
        def progress(self, step, done, total):
            told.append((done, total))

    monkeypatch.setattr(scan, "_SLOW_FILES", 1), monkeypatch.setattr(scan, "is_settled", lambda *_: True)
    project.write(".gitignore", "out/"), project.write("out/x"), project.write("a")
    told, workspace = [], project.workspace(releases=[("run", "true")])
    for _ in range(2):
        assert workspace.run("run([true]).", watcher=Following()).passed
    assert told == [(1, 2), (2, 2)]


def test_an_interruption_while_saving_starts_nothing(project, monkeypatch):
    class Impatient(planlog.Watcher):
        stop = False

        def progress(self, step, done, total):
            self.stop = True

        def cancelled(self):
            return self.stop

    monkeypatch.setattr(scan, "_SLOW_FILES", 1)
    for number in range(70):
        project.write(f"f{number}")
    workspace = project.workspace(releases=[("run", "touch ran")])
    assert (workspace.run("run([touch, ran]).", watcher=Impatient()).status, project.exists("ran")) == (
        "interrupted",
        False,
    )
    assert workspace.resume().passed and project.exists("ran")


def test_a_plan_and_its_review_write_nothing(project):
    committed(project, a="text")
    before = files(project), git(project.root, "status", "--short")
    assert project.workspace().plan(sh("true")).passed and project.operator().review(sh("true")).checks
    assert (before, project.home.exists()) == ((files(project), ""), False)


@pytest.mark.parametrize("writer", ["edit", "command", "undo"])
def test_python_never_runs_the_bytecode_of_an_earlier_version(project, monkeypatch, writer):
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        monkeypatch.delenv(name, raising=False)
    project.write(".gitignore", "__pycache__/"), project.write("m.py", "N = 1\n")
    show = f"run(['{sys.executable}', '-S', '-c', 'import m; print(m.N)'])."
    for old, new in ("12", "23"):
        change = (
            sh(f"sed -i s/{old}/{new}/ m.py") if writer == "command" else f"edit(match('m.py', '{old}'), '{new}'). "
        )
        assert project.release_and_run(change + show).steps[1].result["stdout"] == f"{new}\n"
        if writer == "undo":
            assert project.operator().undo().passed
            assert project.release_and_run(show).steps[0].result["stdout"] == "1\n"
            break


def test_the_diff_has_no_content_of_a_hidden_file(project):
    project.write("private/notes", "for nobody\n")
    authority = {"policy": "hide(private).", "unconfined": True}
    project.operator(**authority).release(plan := "run([rm, '-r', private]).")
    result = project.workspace(**authority).run(plan).steps[0].result
    assert (changes(result), "for nobody" in result["diff"]) == ({"private/notes": "deleted"}, False)


def test_the_diff_has_no_content_of_an_ignored_file_that_was_moved_into_view(project):
    project.write(".gitignore", "*.local\n"), project.write("a.local", "for nobody\n")
    result_of(project, "echo built > b.local")
    diff = result_of(project, "mv a.local a; cp b.local b")["diff"]
    assert ("for nobody" in diff, "The file a is created" in diff, "+built" in diff) == (False, True, True)


def test_nor_of_a_file_of_secrets_under_another_name(project):
    project.write(".env.test", "DB=madeup\n"), project.write("dev", "DB=madeup too\n")
    (project.root / ".env").symlink_to("dev")
    result = result_of(project, "cp .env.test copy; echo A=1 >> .env")
    assert len(result["changed"]) == 2 and "madeup" not in result["diff"]


def test_a_file_in_the_place_of_an_ignored_folder_is_not_ignored(project):
    project.write(".gitignore", "out/\n"), project.write("out/x")
    assert result_of(project, "rm -r out; echo x > out")["ignored"] == []


def test_a_git_folder_of_another_name_is_neither_watched_nor_undone(project):
    init(project.root, "--separate-git-dir", project.root / "history"), committed(project, a="1\n")
    project.write("a", "uncommitted\n")
    assert changes(result_of(project, "echo 2 > a; git -c user.name=t -c user.email=t@t commit -qm b a")) == {
        "a": "edited"
    }
    made = head(project.root)
    assert targets(project.operator().undo().restored) == ["a"] and head(project.root) == made


def test_an_edit_in_an_ignored_folder_outdates_bytecode_too(project):
    project.write(".gitignore", "lib/"), time.sleep(1.02 - time.time() % 1)
    old = project.write("lib/m.py", "N = 1\n").stat().st_mtime
    py_compile.compile(project.root / "lib/m.py", project.root / "lib/__pycache__/m.any.pyc"), time.sleep(0.02)
    assert project.workspace(releases=[("edit", "lib/m.py")]).run("edit(match('lib/m.py', '1'), '2').").passed
    assert int((project.root / "lib/m.py").stat().st_mtime) > int(old)
