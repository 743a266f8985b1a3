"""`diff` takes every mix of sides, writes nothing and runs nothing."""

import hashlib
import os

import pytest
from support.repositories import clone, commit, git, head, init, publish, script, snapshot, with_remote

from planlog._adapters.git.revisions import MAX_COMPARED_BYTES
from planlog._adapters.observe.diff import DiffObserver
from planlog._adapters.view import Overlay
from planlog._core.expressions import PartialText
from planlog._core.patches import MAX_DIFF_BYTES
from planlog._core.ports import Roots
from planlog._core.problems import PlanError

HEAD, WORKING = {"revision": "head"}, {"revision": "working"}
NUMBERS = "".join(f"line {number}\n" for number in range(1, 41))


@pytest.fixture
def work(tmp_path):
    folder = init(tmp_path.resolve() / "work")
    commit(folder, "a.txt", "one\n")
    return folder


def observe(work, left=HEAD, right=WORKING, view=None):
    args, view = {"left": left, "right": right}, view or Overlay(str(work))
    DiffObserver().fit(args, view)
    return DiffObserver().observe(args, view)


def diff(*args, **more):
    return observe(*args, **more)["unified"]


def changed(text):
    return [line for line in text.splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


def refused(*args):
    with pytest.raises(PlanError) as caught:
        observe(*args)
    return caught.value.errors[0].kind


def test_two_places_need_no_repository(tmp_path):
    (tmp_path / "x").write_text("a\nb\n")
    (tmp_path / "y").write_text("c\na\n")
    (tmp_path / "z").write_bytes(b"\0")
    assert diff(tmp_path, {"path": "x", "lines": [2, 2]}, {"path": "y", "match": "c\n"}) == (
        "--- a/x\n+++ b/y\n@@ -1 +1 @@\n-b\n+c\n"
    )
    assert diff(tmp_path, {"span": {"file": "x", "start_byte": 0, "end_byte": 2}}, {"path": "y", "lines": [2, 2]}) == ""
    assert diff(tmp_path, {"path": "x"}, {"path": "z"}) == "Binary files a/x and b/z differ\n"
    assert refused(tmp_path, {"path": "x"}, {"path": "gone"}) == "not_found"
    assert refused(tmp_path) == "unsupported"


def test_every_pair_of_sides(tmp_path):
    _, work, other = with_remote(tmp_path)
    first = head(work)
    git(work, "branch", "old")
    publish(other, "a.txt", "theirs\n")
    git(work, "fetch", "--quiet")
    commit(work, "a.txt", "mine\n")
    (work / "a.txt").write_text("dirty\n")
    sides = [
        ({"revision": {"committed": first[:8]}}, "one"),
        ({"revision": {"branch": "old"}}, "one"),
        ({"revision": {"remote": ["origin", "main"]}}, "theirs"),
        (HEAD, "mine"),
        (WORKING, "dirty"),
        ({"path": "a.txt"}, "dirty"),
    ]
    for left, old in sides:
        for right, new in sides:
            assert changed(diff(work, left, right)) == ([] if old == new else [f"-{old}", f"+{new}"])


def test_git_can_apply_the_diff_of_a_working_tree(work, tmp_path):
    for name in ("gone", "mode", "dir/deep file", "same", "uncached", "to-link"):
        commit(work, name, NUMBERS)
    commit(work, ".gitignore", "*.log\n")
    copy = clone(work, tmp_path / "copy")
    (work / "gone").unlink()
    (work / "mode").chmod(0o755)
    (work / "dir/deep file").write_text(NUMBERS.replace("line 7\n", "") + "no end")
    (work / "link").symlink_to("../outside")
    (work / "to-link").unlink(), (work / "to-link").symlink_to("same")
    (work / 'tab\tand "é"').touch()
    os.utime(work / "same", (1, 1))
    git(work, "rm", "--quiet", "--cached", "uncached")
    for name, text in {"café": "new\n", "empty": "", "-x": "@@ -1 +1 @@\n", "debug.log": "ignored\n"}.items():
        (work / name).write_text(text)
    patch = diff(work)
    (tmp_path / "patch").write_text(patch)
    git(copy, "apply", tmp_path / "patch")
    for folder in (work, copy):
        git(folder, "add", "--all")
    assert git(copy, "write-tree") == git(work, "write-tree")
    git(work, "commit", "--quiet", "--message", "All")
    assert diff(work, {"revision": {"committed": head(copy)}}, HEAD) == patch


def test_a_place_beside_a_revision_narrows_the_comparison(work):
    commit(work, "src/n.txt", NUMBERS)
    commit(work, "*", "star\n")
    (work / "src/n.txt").write_text("top\n" + NUMBERS.replace("line 30\n", "thirty\n"))
    (work / "a.txt").unlink()
    assert changed(diff(work, HEAD, {"path": "src"})) == ["+top", "-line 30", "+thirty"]
    assert changed(diff(work, HEAD, {"path": "src/n.txt", "match": "thirty"})) == ["-line 30", "+thirty"]
    assert changed(diff(work, {"path": "src/n.txt", "lines": [1, 2]}, HEAD)) == ["-top"]
    assert diff(work, HEAD, {"path": "src/n.txt", "lines": [15, 16]}) == diff(work, HEAD, {"path": "*"}) == ""
    assert changed(diff(work, HEAD, {"path": "a.txt"})) == ["-one"]
    assert refused(work, HEAD, {"path": "never"}) == "not_found"


def test_the_diff_over_a_plans_edits_is_the_one_after_them(work):
    commit(work, ".gitignore", "*.log\n")
    commit(work, "old/x", "x\n")
    view, files = Overlay(str(work)), {"a.txt": b"two\n", "new.txt": b"new\n", "x.log": b"ignored\n"}
    view.remove("old")
    for name, data in files.items():
        view.write(name, data)
    previewed = diff(work, view=view)
    git(work, "rm", "--quiet", "-r", "old")
    for name, data in files.items():
        (work / name).write_bytes(data)
    assert previewed == diff(work)
    assert changed(previewed) == ["-one", "+two", "+new", "-x"]


def test_it_writes_nothing_and_runs_nothing_that_the_repository_configures(work, tmp_path):
    commit(work, ".gitattributes", "* diff=mine filter=mine\n")
    commit(work, "racy.txt", "same\n")
    program = script(tmp_path / "program", f"touch {tmp_path}/ran; cat")
    for key in ("diff.external", "diff.mine.textconv", "diff.mine.command", "filter.mine.clean", "core.fsmonitor"):
        git(work, "config", key, program)
    git(work, "config", "filter.mine.required", "true")
    (work / "a.txt").write_text("two\n")
    os.utime(work / ".git/index", (1, 1))
    before = snapshot(tmp_path)
    assert changed(diff(work)) == ["-one", "+two"]
    assert snapshot(tmp_path) == before


def test_it_shows_nothing_from_outside_the_workspace_or_from_the_home(work, tmp_path):
    commit(work, "sub/dir/f", "inside\n")
    (work / "a.txt").write_text("secret\n")
    (work / "sub/dir").rename(tmp_path / "outside")
    (tmp_path / "outside/f").write_text("secret\n")
    (work / "sub/dir").symlink_to(tmp_path / "outside")
    (work / "sub/home").mkdir()
    (work / "sub/home/key").write_text("secret\n")
    observer = DiffObserver(Roots(str(work / "sub"), str(work / "sub/home")))
    text = observer.observe({"left": HEAD, "right": WORKING}, Overlay(str(work / "sub")))["unified"]
    assert changed(text) == [f"+{tmp_path}/outside", "-inside"] and "--- a/dir/f\n" in text


def test_a_repository_without_commits_and_with_its_git_folder_in_plain_sight(tmp_path):
    work = init(tmp_path / "work", f"--separate-git-dir={tmp_path}/work/store")
    (work / "a.txt").write_text("one\n")
    assert changed(diff(work)) == ["+one"]


@pytest.mark.parametrize("by_attribute", [True, False])
def test_line_endings_that_git_converts_are_no_change(work, by_attribute):
    (work / "a.txt").write_bytes(b"one\r\ntwo\r\n")
    assert changed(diff(work)) == ["-one", "+one", "+two"]
    if by_attribute:
        commit(work, ".gitattributes", "*.txt eol=crlf\n")
    else:
        git(work, "config", "core.autocrlf", "yes")
    assert changed(diff(work)) == ["+two"]


def test_odd_names_and_bytes_stay_text(work):
    (work / "x\n+forged").write_bytes(b"caf\xe9\n")
    (work / os.fsdecode(b"\xff")).write_bytes(b"\0")
    os.mkfifo(work / "pipe")
    text = diff(work)
    assert changed(text) == ["+caf\\xe9"] and "Binary files" in text


def test_large_input_gives_bounded_output(work):
    commit(work, "big", b"x" * (MAX_COMPARED_BYTES + 1))
    os.utime(work / "big", (1, 1))
    assert diff(work) == ""
    (work / "big").write_bytes(b"y" * (MAX_COMPARED_BYTES + 1))
    assert "too large" in diff(work)
    for number in range(120):
        (work / f"n{number}").write_text(("x" * 999 + "\n") * 10)
    result = observe(work)
    assert result["truncated"] and result["unified"].endswith("(The diff is cut before further changed files.)\n")
    assert MAX_DIFF_BYTES - 11000 < len(result["unified"].encode()) <= MAX_DIFF_BYTES


def test_one_file_that_is_cut_says_where(work):
    (work / "long").write_text(("x" * 99 + "\n") * 11_000)
    result = observe(work)
    assert result["truncated"] and isinstance(result["unified"], PartialText)
    assert "of long. Not shown: +" in result["unified"].splitlines()[-1]


@pytest.mark.parametrize("place", [WORKING, {"path": ".env", "lines": [1, 2]}])
def test_a_masked_diff_cannot_pass_for_a_whole_one(work, place):
    commit(work, ".env", text := "TOKEN=madeup\nDEBUG=0\n" + "\n" * 20 + "LAST=0\n")
    (work / ".env").write_text(text.replace("=0", "=1"))
    shown = diff(work, HEAD, place)
    assert "madeup" not in shown and shown.endswith("are masked.)\n") and isinstance(shown, PartialText)


def test_distant_changes_in_a_long_file_stay_small(work):
    text = "".join(f"line {number}\n" for number in range(20_000))
    commit(work, "long", text)
    (work / "long").write_text("first\n" + text.replace("line 9000\n", "") + "last\n")
    assert changed(diff(work)) == ["+first", "-line 9000", "+last"]


def test_a_partial_clone_fetches_nothing(work, tmp_path):
    first = head(work)
    commit(work)
    git(work, "config", "uploadpack.allowFilter", "true")
    partial = clone(work.as_uri(), tmp_path / "partial", "--filter=blob:none")
    before = snapshot(partial)
    assert refused(partial, {"revision": {"committed": first}}, HEAD) == "unsupported"
    assert snapshot(partial) == before


@pytest.mark.parametrize(
    ("revision", "kind"),
    [
        ({"committed": "--output=x"}, "invalid_args"),
        ({"branch": "main~1"}, "invalid_args"),
        ({"remote": ["-x", "main"]}, "invalid_args"),
        ({"committed": "deadbeef"}, "not_found"),
        ({"branch": "v1"}, "not_found"),
        ({"remote": ["origin", "main"]}, "not_found"),
    ],
)
def test_revisions_that_are_not_there(work, revision, kind):
    git(work, "tag", "v1")
    assert refused(work, {"revision": revision}) == kind


@pytest.fixture
def lib(work, tmp_path):
    source = init(tmp_path / "source")
    commit(source, "deep/b.txt", "old\n")
    git(work, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", source, "vendor/lib")
    git(work, "commit", "--quiet", "--message", "Add a submodule")
    return work / "vendor/lib"


@pytest.mark.parametrize("side", [WORKING, *({"path": p} for p in ("vendor", "vendor/lib", "vendor/lib/deep/b.txt"))])
def test_a_file_in_a_submodule_is_compared_with_the_recorded_commit(work, lib, side):
    assert diff(work, HEAD, side) == ""
    view = Overlay(str(work))
    view.write("vendor/lib/deep/b.txt", b"new\n")
    played = diff(work, HEAD, side, view=view)
    (lib / "deep/b.txt").write_text("new\n")
    assert played == diff(work, HEAD, side) and changed(played) == ["-old", "+new"]
    assert "--- a/vendor/lib/deep/b.txt" in played


def test_a_submodule_that_moved_shows_its_commits(work, lib):
    old = git(lib, "rev-parse", "HEAD")
    new = commit(lib, "c.txt", "more\n")
    assert changed(diff(work)) == [f"-Subproject commit {old}", f"+Subproject commit {new}", "+more"]
    git(work, "submodule", "deinit", "--force", "--quiet", "vendor/lib")
    assert diff(work) == ""


def test_an_lfs_file_is_compared_by_its_digest(work):
    def pointer(data):
        oid = hashlib.sha256(data).hexdigest()
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"

    commit(work, "model.bin", pointer(b"\0weights"))
    (work / "model.bin").write_bytes(b"\0weights")
    assert diff(work) == ""
    (work / "model.bin").write_bytes(b"\0other")
    assert changed(diff(work))[2:] == [f"+{line}" for line in pointer(b"\0other").splitlines()[1:]]
