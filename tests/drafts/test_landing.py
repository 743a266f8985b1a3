import cProfile
import os
import pstats
import shutil
import time
from functools import partial

import pytest
from support.drafts import LINES, files_in, sh
from support.project import kinds
from support.repositories import git, init

import planlog
from planlog._frontends.overview import overview


def test_every_kind_of_change_lands_and_is_undone(project, draft):
    for name in ("old", "script", "plain", "both", "dir/deep/f", "to_folder", "to_file/f", "to_link", "private"):
        project.write(name, f"{name}\n")
    (project.root / "to_file/empty").mkdir()
    for name in ("plain", "both"):
        (project.root / name).chmod(0o755)
    (project.root / "link").symlink_to("old")
    (project.root / "was_link").symlink_to("old")
    before = files_in(project.root)
    draft.sh(
        "mv old new; chmod +x script; chmod -x plain both; echo more >> both; rm -r dir to_folder to_file was_link;"
        "mkdir to_folder hollow; printf '\\377\\000' > to_folder/f; echo x > to_file; echo y > was_link;"
        "ln -sf new link; ln -sf new to_link; chmod 600 private; echo z > tool; chmod +x tool; : > empty"
    )
    assert files_in(project.root) == before
    held = draft.workspace.land()
    assert ("new", "moved", "old") in [(line.path, line.change, line.origin) for line in held.landing.files]
    done = draft.land()
    for diff in (held.diff, done.diff):
        assert "rename from old\nrename to new\n" in diff
        assert "--- a/old" not in diff
    assert files_in(project.root) == files_in(draft.tree)
    assert not project.exists("dir")
    assert not project.exists("hollow")
    assert draft.pending() == {}
    assert project.operator().undo(done.run).passed
    assert files_in(project.root) == before
    assert {
        "new": "created",
        "link": "edited",
        "both": "edited",
        "dir/deep/f": "deleted",
    }.items() <= draft.pending().items()
    draft.land()
    assert files_in(project.root) == files_in(draft.tree)


def modes_in(root):
    return {name: (root / name).stat().st_mode & 0o777 for name in files_in(root)}


def test_no_file_gains_readers_by_landing(project, draft):
    before = {"key": 0o600, "other_key": 0o600, "shared": 0o640, "linked": 0o600, "late": 0o644, "vault/key": 0o644}
    before |= {"public": 0o604, "script": 0o644, "program": 0o755, "opened": 0o600, "closed/f": 0o644}
    for name, mode in before.items():
        project.write(name, f"{name}\n" * 9).chmod(mode)
    for name in ("vault", "closed"):
        (project.root / name).chmod(0o700)
    os.link(project.root / "linked", project.base / "twin")
    draft.sh(
        "mv key moved; mv other_key edited; mv shared ours; mv late later; mv vault safe; chmod 644 opened;"
        "for name in edited linked public opened closed/f usual; do echo secret >> $name; done;"
        "chmod 600 public program; chmod 700 script; umask 077; echo secret | tee new > tool; chmod u+x tool"
    )
    (project.root / "late").chmod(0o600)
    before["late"] = 0o600
    private = dict.fromkeys(["moved", "edited", "later", "safe/key", "linked", "public", "program", "new"], 0o600)
    private |= {"ours": 0o640, "script": 0o700, "tool": 0o700}
    assert {line.path for line in overview(draft.workspace.land()).files if "private" in line.flags} == set(private)
    done = draft.land()
    assert modes_in(project.root) == private | {"opened": 0o600, "closed/f": 0o644, "usual": 0o644}
    assert (files_in(project.root), draft.pending()) == (files_in(draft.tree), {})
    assert project.operator().undo(done.run).passed
    assert modes_in(project.root) == before


def test_a_private_file_stays_so_through_an_update(project, draft):
    project.write("f", LINES)
    draft.sh("chmod 600 f; sed -i 's/line 2$/secret/' f")
    project.write("f", LINES.replace("line 19", "person"))
    project.write("vault/key", "key").parent.chmod(0o700)
    assert draft.workspace.update_draft().passed
    draft.sh("mv vault safe")
    draft.land()
    assert modes_in(project.root) == {"f": 0o600, "safe/key": 0o600}


@pytest.mark.parametrize("updates", [False, True])
def test_what_the_person_has_opened_since_stays_open(project, draft, updates):
    for name, mode in {"conf": 0o600, "both": 0o600, "old": 0o600, "site/index": 0o644, "key": 0o640}.items():
        project.write(name, name + LINES).chmod(mode)
    (project.root / "site").chmod(0o700)
    draft.sh("for name in conf both key site/index site/new; do echo more >> $name; done; mv old new; chmod 600 key")
    project.write("both", "person" + LINES)
    for name, mode in {"conf": 0o644, "both": 0o644, "old": 0o644, "site": 0o755, "key": 0o644}.items():
        (project.root / name).chmod(mode)
    assert not updates or draft.workspace.update_draft().passed
    draft.land()
    opened = dict.fromkeys(["conf", "both", "site/index", "site/new"], 0o644)
    assert modes_in(project.root) == opened | {"new": 0o600 if updates else 0o644, "key": 0o600}


@pytest.mark.parametrize("updates", [False, True])
def test_a_folder_that_a_landing_made_again_was_not_opened_by_the_person(project, draft, updates):
    project.write("vault/old").parent.chmod(0o700)
    for script in ("rm -r vault", "mkdir -m 700 vault; echo one > vault/a"):
        draft.sh(script)
        draft.land()
    assert not updates or draft.workspace.update_draft().passed
    draft.sh("echo two > vault/b")
    draft.land()
    assert modes_in(project.root) == {"vault/a": 0o600, "vault/b": 0o600}


def test_no_update_opens_what_the_draft_has_closed(project, draft):
    key, vault = project.write("key"), project.write("vault/old").parent
    draft.sh("chmod 600 key; chmod 700 vault; echo secret | tee key > vault/new")
    for modes in ((0o600, 0o700), (0o664, 0o775)):
        key.chmod(modes[0])
        vault.chmod(modes[1])
        assert draft.workspace.update_draft().passed
    assert modes_in(draft.tree)["key"] == 0o600
    draft.land()
    assert modes_in(project.root) == {"key": 0o600, "vault/old": 0o644, "vault/new": 0o600}


def test_an_update_closes_what_the_person_has_closed(project, draft):
    project.write("key", "key")
    project.write("vault/f", "f")
    draft.sh("true")
    (project.root / "key").chmod(0o600)
    (project.root / "vault").chmod(0o700)
    assert draft.workspace.update_draft().passed
    draft.sh("cp -p key copy; cp -pr vault safe")
    draft.land()
    assert modes_in(project.root) == {"key": 0o600, "copy": 0o600, "vault/f": 0o644, "safe/f": 0o600}


def test_a_closed_folder_in_the_place_of_a_link_keeps_its_files_private(project, draft):
    (project.root / "elsewhere/inner").mkdir(0o700, parents=True)
    (project.root / "way").symlink_to("elsewhere")
    draft.sh("rm way; mkdir -p way/inner; chmod 700 way/inner; echo secret > way/inner/key")
    draft.land()
    assert modes_in(project.root) == {"way/inner/key": 0o600}


def test_a_strict_umask_takes_no_readers_from_an_edited_file_and_marks_no_new_one(project, draft):
    project.write("src/f", "old")
    usual = os.umask(0o077)
    try:
        draft.run("edit('src/f', new). create('more/g', new).")
        assert [line.flags for line in overview(draft.workspace.land()).files] == [[], []]
        draft.land()
    finally:
        os.umask(usual)
    assert modes_in(project.root) == {"src/f": 0o644, "more/g": 0o600}


def test_a_folder_that_the_person_has_added_to_stays(project, draft):
    project.write("dir/f")
    draft.run("delete(dir).")
    project.write("dir/mine", "mine")
    draft.land()
    assert files_in(project.root) == {"dir/mine": (b"mine", False)}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_later_edits_are_merged_round_after_round(project, draft, end):
    text = LINES.replace("\n", end)
    project.write("f", text)
    for old, theirs in (("line 2", "line 19"), ("line 5", "line 16")):
        draft.sh(f"sed -i 's/{old}/draft/;T;:a;n;ba' f")
        project.write("f", (project.root / "f").read_bytes().decode().replace(theirs, "person"))
        text = text.replace(old + end, "draft" + end).replace(theirs, "person")
        assert draft.workspace.check_landing().landing.files[0].note == "merged"
        draft.land()
        assert (project.root / "f").read_bytes().decode() == text
        assert draft.pending() == {}


CLASHES = {
    "the same line": ("echo draft > f", lambda p: p.write("f", "person\n"), "f"),
    "two new files": ("echo draft > g", lambda p: p.write("g", "person\n"), "g"),
    "edited and deleted": ("echo draft > f", lambda p: (p.root / "f").unlink(), "f"),
    "deleted and edited": ("rm f", lambda p: p.write("f", "person\n"), "f"),
    "binary": ("printf 'a\\000' > f", lambda p: p.write("f", b"b\0"), "f"),
    "two links": ("ln -s a g", lambda p: (p.root / "g").symlink_to("b"), "g"),
    "a folder in the way": ("echo draft > g", lambda p: p.write("g/h", "person\n"), "g"),
    "a file in the way": ("mkdir g; echo draft > g/h", lambda p: p.write("g", "person\n"), "g"),
}


@pytest.mark.parametrize("name", CLASHES)
def test_a_clash_lands_nothing_until_it_is_settled(project, draft, name):
    script, meanwhile, path = CLASHES[name]
    project.write("f", "base\n")
    draft.sh(f"{script}; touch other")
    meanwhile(project)
    before, held = files_in(project.root), draft.workspace.land()
    assert (held.status, kinds(held)) == ("invalid", ["conflict"])
    assert f"changed {path}" in held.errors[0].message
    assert draft.workspace.update_draft().conflicts == (path,)
    assert draft.workspace.update_draft().conflicts == (path,)
    assert kinds(draft.workspace.land()) == ["conflict"]
    assert draft.workspace.check_landing(only=["other"]).needed == [("create", "other")]
    assert files_in(project.root) == before
    draft.sh(f"rm -rf {path} {path}~workspace; echo both > {path}")
    draft.land()
    assert files_in(project.root) == files_in(draft.tree)
    assert project.read(path) == "both\n"


def test_an_update_brings_files_and_folders_and_keeps_the_drafts_work(project, draft):
    for name in ("f", "gone/x", "kind"):
        project.write(name, LINES)
    draft.run('edit(lines(f, 2, 2), "draft"). create(mine, x).')
    project.write("f", LINES.replace("line 19", "person")).chmod(0o755)
    shutil.rmtree(project.root / "gone")
    (project.root / "kind").unlink()
    project.write("kind/y", "y")
    assert "person" not in draft.sh("cat f")
    updated = draft.workspace.update_draft()
    assert updated.passed
    assert [change.path for change in updated.changed] == ["f", "gone/x", "kind", "kind/y"]
    assert draft.sh("ls; test -x f; grep -c -e draft -e person f") == "f\nkind\nmine\n2\n"
    assert draft.pending() == {"f": "edited", "mine": "created"}


def test_an_update_renews_the_ignored_folders_that_the_draft_has_not_touched(project, draft, overlays):
    project.write(".gitignore", "deps/\nbuild/\nold/\n")
    for name in ("build/out", "old/x", *(f"deps/{number}" for number in range(250))):
        project.write(name, "before\n")
    draft.sh("echo draft > build/out")
    for name in ("build/out", "deps/0", "deps/new"):
        project.write(name, "person\n")
    shutil.rmtree(project.root / "old")
    assert draft.workspace.update_draft().passed
    assert draft.sh("ls; cat build/out deps/0 deps/new").split() == ["build", "deps", "draft", "person", "person"]
    assert draft.workspace.draft_diff().left_out == ("build",)


def test_a_change_that_the_person_has_made_too_is_not_pending(project, draft):
    project.write("f", LINES)
    draft.run("edit(lines(f, 2, 2), both).")
    project.write("f", LINES.replace("line 2\n", "both\n").replace("line 19", "person"))
    assert draft.pending() == {}
    project.write("f", LINES)
    assert draft.pending() == {"f": "edited"}


def test_an_undo_makes_a_landing_pending_again_after_an_update_too(project, draft):
    draft.run("create(f, x).")
    done = draft.land()
    assert draft.workspace.update_draft().changed == ()
    assert project.operator().undo(done.run).passed
    assert draft.workspace.update_draft().changed == ()
    assert draft.pending() == {"f": "created"}


def test_the_printed_plan_lands_as_well(project, draft):
    draft.run("create(f, one).")
    plan = draft.workspace.landing_plan()
    draft.run("edit(f, two).")
    assert project.release_and_run(plan).passed
    assert (project.read("f"), draft.pending()) == ("one", {"f": "edited"})


def test_a_held_landing_outlives_its_draft_and_a_prune(project, draft):
    draft.run("create(f, reviewed).")
    held, operator = draft.workspace.land(), project.operator()
    operator.prune("0s")
    operator.drop_draft("t", force=True)
    operator.prune("0s")
    operator.release(run=held.run)
    assert project.workspace().resume(held.run).passed
    assert project.read("f") == "reviewed"
    for _ in range(2):
        operator.prune("0s")
    assert list(project.home.glob("offers/*/*")) == []


def test_what_is_ignored_or_a_repository_stays_behind_unless_an_op_named_it(project, draft, overlays):
    project.write(".gitignore", "deps/\nold/\nbuild/\n*.log\n.env\n")
    for name in (".env", "deps/a", "deps/b", "old/x", "kept.log", *(f"deps/many/{number}" for number in range(250))):
        project.write(name, "before")
    draft.sh("echo x > deps/b; mkdir build; touch build/out new.log; rm kept.log; git init -q lib; touch lib/f src")
    draft.run("edit('.env', named). edit('deps/a', named). delete(old). create('build/made', named).")
    assert draft.workspace.draft_diff().left_out == ("build", "deps", "kept.log", "lib", "new.log")
    draft.land()
    assert sorted(os.listdir(project.root)) == [".env", ".gitignore", "build", "deps", "kept.log", "src"]
    assert [project.read(name) for name in (".env", "deps/a", "build/made")] == ["named"] * 3
    assert (project.read("deps/b"), project.exists("build/out"), draft.pending()) == ("before", False, {})
    draft.run("edit('deps/a', again).")
    draft.land()
    assert project.read("deps/a") == "again"


def test_changing_the_ignore_rules_neither_deletes_nor_uncovers_a_folder(project, draft):
    project.write(".gitignore", "data/\n")
    project.write("data/big")
    project.write("notes/mine")
    draft.run("edit('.gitignore', \"notes/\\n\").")
    assert draft.pending() == {".gitignore": "edited"}
    assert draft.workspace.draft_diff().left_out == ()


def test_an_ignored_folder_is_left_out_only_for_what_no_op_named(project, draft, overlays):
    project.write(".gitignore", "deps/\nbuild/\n")
    for number in range(250):
        project.write(f"deps/{number}", "before")
    draft.run("edit('deps/1', named). delete('deps/2'). create('build/made', named).")
    assert draft.land().landing.left_out == ()
    draft.sh("rm deps/3")
    assert draft.workspace.draft_diff().left_out == ("deps",)


@pytest.fixture
def ignored(project):
    """A folder that was there well before the draft, by the clock of the file system too."""
    project.write(".gitignore", "deps/\n")
    project.write("deps/lib", LINES)
    time.sleep(0.02)


def test_a_named_file_in_an_ignored_folder_lands_whole_and_again_after_an_undo(project, draft, ignored):
    draft.sh("sed -i 's/line 2$/by a command/' deps/lib")
    draft.run("edit(match('deps/lib', 'line 19'), 'by an op').")
    draft.land()
    assert files_in(project.root) == files_in(draft.tree)
    project.operator().undo()
    project.operator().drop_draft("t", force=True)
    for plan, change in (("edit('deps/lib', new).", {"deps/lib": "edited"}), ("delete(deps).", {"deps": "deleted"})):
        draft.run(plan)
        assert project.operator().undo(draft.land().run).passed
        assert draft.pending().items() >= change.items()
        assert draft.workspace.check_landing().status == "held"
        project.operator().drop_draft("t", force=True)


def test_a_clash_in_an_ignored_folder_is_settled_like_any_other(project, draft, ignored):
    draft.run("edit('deps/lib', drafted).")
    project.write("deps/lib", "mine")
    assert kinds(draft.workspace.land()) == ["conflict"]
    assert draft.workspace.update_draft().conflicts == ("deps/lib",)
    assert kinds(draft.workspace.land()) == ["conflict"]
    draft.run("edit('deps/lib', both).")
    draft.land()
    assert project.read("deps/lib") == "both"


def test_what_an_update_has_passed_over_is_not_overwritten_later(project, draft):
    project.write(".gitignore", ".env\n")
    draft.sh("echo built > .env")
    project.write(".env", "mine")
    assert draft.workspace.update_draft().passed
    draft.run("edit('.env', named).")
    assert kinds(draft.workspace.land()) == ["conflict"]


def test_markers_hold_a_landing_wherever_their_file_has_moved(project, draft):
    draft.run("create(f, drafted).")
    project.write("f", "mine")
    draft.workspace.update_draft()
    draft.run("create(g, copy(f)). delete(f).")
    assert draft.workspace.update_draft().conflicts == ("g",)
    assert kinds(draft.workspace.land()) == ["conflict"]


def test_an_ignored_folder_is_not_deleted_with_what_the_person_has_put_there_since(project, draft, ignored):
    draft.run("delete(deps).")
    project.write("deps/results", "mine")
    assert (draft.land().landing.left_out, project.read("deps/results")) == (("deps",), "mine")


def test_a_folder_that_ops_move_keeps_its_ignored_files(project, draft):
    project.write(".gitignore", ".env\ndeps/\n")
    for name in ("old/code", "old/.env", "old/deps/lib"):
        project.write(name, name)
    draft.run("create(new, copy(old)). delete(old).")
    draft.land()
    assert project.read("new/deps/lib") == "old/deps/lib"
    assert project.read("new/.env") == "old/.env"


def test_a_file_with_other_hard_links_lands_under_its_one_name(project, draft):
    os.link(project.write("one", "old"), project.root / "other")
    draft.run("edit(one, new).")
    done = draft.land()
    assert (project.read("one"), project.read("other"), draft.pending()) == ("new", "old", {})
    assert (project.operator().undo(done.run).passed, project.read("one")) == (True, "old")


def test_a_repository_that_stays_behind_is_not_emptied_filled_or_dropped_unasked(project, draft):
    project.write("sub/f")
    init(project.root / "sub")
    (project.root / "empty").mkdir()
    draft.workspace.draft_diff()
    shutil.rmtree(draft.tree / "sub")
    draft.sh("mkdir sub; git init -q empty; touch empty/f")
    assert (draft.pending(), draft.workspace.draft_diff().left_out) == ({}, ("empty", "sub"))
    with pytest.raises(planlog.PlanError, match="did not land"):
        project.operator().drop_draft("t")


@pytest.mark.parametrize("hiding", ["echo src/f > .gitignore", "echo src > .gitignore"])
def test_a_change_that_the_draft_has_hidden_by_a_rule_is_no_evidence(project, draft, hiding):
    project.write("src/f", "bad")
    draft.sh(hiding)
    draft.sh("true")
    assert draft.workspace.check_landing().landing.evidence[-1].current
    draft.sh("echo untested > src/f")
    assert not any(each.current for each in draft.workspace.check_landing().landing.evidence)


def test_what_no_plan_can_spell_is_left_out_with_the_move_that_it_ends(project, draft):
    project.write("moved", "text")
    draft.sh("odd=$(printf 'caf\\351'); mv moved $odd; ln -s $odd link; touch fine")
    assert draft.land().landing.left_out == ("caf\\xe9", "link", "moved")
    assert sorted(files_in(project.root)) == ["fine", "moved"]


def test_files_land_as_people_name_and_save_them(project, draft):
    names = ["a b", "-rf", "quo'te\"d", "new\nline", "back\\slash", "é/ü", "*", "~", "all", "x" * 255, "tab\t", "?"]
    contents = [b"", b"one\r\ntwo", "é\n".encode("latin-1"), "é\n".encode("utf-16"), b"\xef\xbb\xbfx", b"\0\xff"]
    for old in (b"old\r\n", None):
        for number, name in enumerate(names):
            (draft.tree / name).parent.mkdir(exist_ok=True)
            (draft.tree / name).write_bytes(old or contents[number % len(contents)])
        draft.land()
        assert files_in(project.root) == files_in(draft.tree)
    draft.sh("rm -r ./*")
    assert project.operator().undo(draft.land().run).passed
    assert sorted(draft.pending()) == sorted(names)


def test_a_file_too_large_to_save_stays_behind_but_can_be_replaced(project, draft, monkeypatch):
    monkeypatch.setattr("planlog._adapters.changes.stamps.MAX_SAVED_BYTES", 100_000)
    monkeypatch.setattr("planlog._adapters.view.MAX_FILE_BYTES", 100_000)
    for name in ("shrinks", "moves", "goes"):
        project.write(name, name * 30_000)
    draft.sh("echo small > shrinks; mv moves moved; rm goes")
    assert draft.land().landing.left_out == ("moved", "moves")
    assert (sorted(files_in(project.root)), project.read("shrinks")) == (["moves", "shrinks"], "small\n")


def test_many_files_land_and_are_undone(project, draft):
    """DRAFT_FILES=5000 tries the size that is promised."""
    count = int(os.environ.get("DRAFT_FILES", 30))
    for number in range(count):
        project.write(f"src/{number % 3}/{number}", f"{number}\n")
    before = files_in(project.root)
    draft.sh("mv src/0 moved; sed -i s/$/x/ src/1/*; rm -r src/2")
    done = draft.land()
    assert (len(done.landing.files), draft.pending()) == (count, {})
    assert files_in(project.root) == files_in(draft.tree)
    assert project.operator().undo(done.run).passed
    assert files_in(project.root) == before


def profile_of(work):
    with cProfile.Profile() as profile:
        work()
    return pstats.Stats(profile)


def test_the_work_of_landing_a_part_grows_no_faster_than_its_files(project, draft):
    paths = [f"src/{number}" for number in range(400)]
    for path in paths:
        project.write(path, "old\n")
    draft.sh("sed -i s/old/new/ src/*")
    calls = [profile_of(partial(draft.workspace.landing_plan, only=paths[:count])).total_calls for count in (100, 400)]
    assert calls[1] < 4 * calls[0]


def test_each_file_is_merged_once(project, draft):
    project.write("f", LINES)
    draft.run("edit(lines(f, 2, 2), draft).")
    project.write("f", LINES.replace("line 19", "person"))
    profile = profile_of(draft.workspace.landing_plan).get_stats_profile()
    assert profile.func_profiles["_merged_text"].ncalls == "1"


def test_a_policy_issues_a_landing_only_while_the_test_holds_for_it(project, draft):
    policy = project.write("../rules.pl", 'issue(S) :- step(S, edit), passed_on(S, "grep -q good f").')
    project.write("f", "old")
    draft.run("edit(f, good).")
    workspace = project.workspace(draft="t", policy=policy)
    held = workspace.land()
    assert held.status == "held"
    draft.run("run([grep, '-q', good, f]).")
    project.write("untested")
    assert workspace.resume(held.run).status == "held"
    (project.root / "untested").unlink()
    assert workspace.resume(held.run).passed


def test_only_takes_paths_as_people_type_them(project, draft):
    draft.run("create('src/a', x). create('src2/b', x). create(c, x).")
    for spelling in ("src", "./src/", project.root / "src", "src/a"):
        assert draft.workspace.check_landing(only=[spelling]).needed == [("create", "src/a")]
    assert kinds(draft.workspace.land(only=["../x"])) == ["invalid_args"]
    draft.land(only=["c"])
    draft.run("delete(c). create('c/d', x).")
    assert draft.workspace.land(only=["c/d"]).errors[0].hint == "Land all of c."
    nothing = draft.workspace.land(only=["scr"])
    assert (nothing.status, nothing.warnings[0].kind) == ("completed", "not_found")


def test_the_steps_that_follow_keep_their_ids_and_their_places(project, draft):
    draft.run("create(f, x).")
    done = draft.land("land1 = read(f).\ncreate(g, expr(input(land1))).")
    assert ([step.id for step in done.steps], project.read("g")) == (["land_1", "land1", "s2"], "x")
    draft.run("create(h, x).")
    assert draft.workspace.land("\n\ndelete('.git').").errors[0].line == 3


def test_a_key_gives_the_same_landing(project, draft):
    draft.run("create(f, x).")
    done = draft.land(key="job")
    draft.run("create(g, x).")
    assert draft.workspace.land(key="job").run == done.run
    assert not project.exists("g")


def test_a_part_of_a_held_landing_keeps_what_follows(project, draft):
    draft.run("create(a, x). create(b, x).")
    part = project.operator().land_part(draft.workspace.land("create(c, x).").run, ["b"])
    assert (part.status, part.needed) == ("held", [("create", "b"), ("create", "c")])


def test_evidence_is_current_only_for_the_very_files_that_the_workspace_will_have(project, draft, each_database):
    def evidence(report):
        return [(each.target.split()[2], each.exit_code, each.current) for each in report.landing.evidence]

    git(init(project.root), "commit", "--allow-empty", "-m", "One")
    project.write(".gitignore", "*.log\n")
    draft.sh("true")
    draft.sh("date>f;date>g")
    draft.sh("date>x.log")
    assert not draft.workspace.run(sh("false")).passed
    held = draft.workspace.land()
    changing, logging, failing = "'date>f;date>g'", "'date>x.log'", "false"
    assert evidence(held) == [("true", 0, False), (changing, 0, False), (logging, 0, True), (failing, 1, True)]
    assert not any(current for *_, current in evidence(draft.workspace.check_landing(only=["f"])))
    project.write("later", "the person's")
    for report in (project.operator().review(run=held.run), project.operator().status(held.run)):
        assert not any(current for *_, current in evidence(report))
    assert not any(current for *_, current in evidence(draft.workspace.check_landing()))
