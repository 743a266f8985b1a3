"""What is known of a sync before it runs, and where git's folders are."""

import os
import subprocess
import sys

import pytest
from support.repositories import clone, commit, git, init, snapshot, with_remote
from support.syncing import adapter, effect, preview

from planlog._adapters.git.folders import git_folders
from planlog._core.effects import ABSENT
from planlog._core.problems import PlanError


@pytest.fixture
def work(tmp_path):
    return with_remote(tmp_path).work


def incomplete(work, op, **args):
    with pytest.raises(PlanError) as caught:
        adapter(work).complete({"op": op, **args})
    return caught.value.errors[0]


def test_the_upstream_completes_the_arguments(work):
    assert adapter(work).complete({"op": "fetch"}) == {"op": "fetch", "remote": "origin"}
    for op in ("pull", "push"):
        expected = {"op": op, "remote": "origin", "branch": "main", "hooks": False}
        assert adapter(work).complete({"op": op, "hooks": False}) == expected


def test_without_an_upstream_the_hint_shows_the_explicit_form(work):
    git(work, "switch", "--quiet", "--create", "topic")
    problem = incomplete(work, "push")
    assert problem.kind == "unresolved" and "push('origin', 'topic')" in problem.hint
    git(work, "switch", "--quiet", "--detach")
    assert "detached" in incomplete(work, "pull").message
    assert "detached" in preview(work, "pull", remote="origin", branch="main").misfit.message
    assert preview(work, "fetch").misfit is preview(work, "push", remote="origin", branch="main").misfit is None


def test_a_sync_works_only_at_a_repositorys_root(work):
    (work / "sub").mkdir()
    assert incomplete(work / "sub", "fetch").kind == "unsupported"
    (work / "sub/.git").mkdir()
    assert preview(work / "sub", "fetch", remote="origin").misfit.kind == "unsupported"


@pytest.mark.parametrize(
    "name", ["--force", "-f", "+main", "main:prod", ":main", "a b", "../x", "*", "@{u}", "", "a\n", "http://u:s3cret@h"]
)
def test_names_that_git_would_read_as_something_else(tmp_path, name):
    for args in ({"remote": name, "branch": "main"}, {"remote": "origin", "branch": name}):
        problem = incomplete(tmp_path, "push", **args)
        assert problem.kind == "invalid_args" and "s3cret" not in problem.message


def test_pins_follow_the_commit_and_the_effective_url(work):
    mine = commit(work)
    pins = dict(preview(work, "push").pins)
    assert pins.pop("branch:HEAD") == preview(work, "pull").pins["branch:HEAD"]
    assert pins == {"remote:origin": preview(work, "fetch").pins["remote:origin"], "commit:main": mine}
    git(work, "config", f"url.{work.parent}/moved/.pushInsteadOf", f"{work.parent}/")
    assert preview(work, "push").pins["remote:origin"] != pins["remote:origin"]
    assert preview(work, "pull").pins["remote:origin"] == pins["remote:origin"]


def test_what_an_earlier_command_has_yet_to_make_is_unpinned(work):
    now, later = (preview(work, "push", certain, remote="origin", branch="new") for certain in (True, False))
    assert (now.misfit.kind, now.pins["commit:new"], now.unpinned) == ("not_found", ABSENT, ())
    assert later.unpinned == ("commit:new",) and later.pins["remote:origin"] != ABSENT
    assert preview(work, "fetch", False, remote="fork").unpinned == ("remote:fork",)


def test_looking_writes_nothing_and_the_fingerprint_is_the_same_elsewhere(work, tmp_path):
    elsewhere = clone(work, tmp_path / "elsewhere")
    before = snapshot(tmp_path)
    for op in ("fetch", "pull", "push"):
        assert effect(work, op).fingerprint == effect(elsewhere, op).fingerprint
    assert snapshot(tmp_path) == before and not (tmp_path / "home").exists()


def test_git_folders_agree_with_git(work, tmp_path):
    git(work, "worktree", "add", "--quiet", tmp_path / "linked")
    separate = init(tmp_path / "separate", f"--separate-git-dir={tmp_path}/separate/store")
    linking = init(tmp_path / "linking")
    (linking / ".git").rename(linking / "real")
    (linking / ".git").symlink_to("real")
    (work / "deep/er").mkdir(parents=True)
    for folder in (work, work / "deep/er", tmp_path / "linked", separate, linking, tmp_path / "remote.git"):
        said = git(folder, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir").split("\n")
        assert git_folders(str(folder)) == tuple(dict.fromkeys(map(os.path.realpath, said)))


def test_a_broken_dot_git_hides_no_repository(work):
    (work / "empty/.git").mkdir(parents=True)
    (work / "pipe").mkdir()
    os.mkfifo(work / "pipe/.git")
    assert str(work / ".git") in git_folders(str(work / "empty"))
    assert git_folders(str(work / "pipe")) == (str(work / ".git"),)


def test_git_folders_loads_nothing_that_starts_a_process():
    code = "import sys; from planlog._adapters.git.folders import git_folders; sys.exit('subprocess' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
