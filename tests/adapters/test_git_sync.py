"""Fetch, pull and push do what their target says, or nothing."""

import pytest
from support.repositories import clone, commit, git, head, init, publish, script, with_remote
from support.syncing import effect, failure, perform, preview, sync


@pytest.fixture
def repos(tmp_path):
    return with_remote(tmp_path)


def branches(remote):
    return git(remote, "for-each-ref", "--format=%(refname)").split()


def test_fetch_pull_and_push_report_what_moved(repos):
    first, theirs = head(repos.work), publish(repos.other)
    moved = {"remote": "origin", "branch": "main", "before": first, "after": theirs}
    assert sync(repos.work, "fetch").result == {"op": "fetch", **moved, "updated": 1}
    assert head(repos.work) == first
    assert sync(repos.work, "pull").result == {"op": "pull", **moved}
    assert (repos.work / "b.txt").read_text() == "theirs\n"
    mine = commit(repos.work)
    assert sync(repos.work, "pull").result == {"op": "pull", **moved, "before": mine, "after": mine}
    assert sync(repos.work, "push").result == {"op": "push", **moved, "before": theirs, "after": mine}
    assert head(repos.remote) == head(repos.work, "origin/main") == mine
    assert sync(repos.work, "push").result["before"] == mine
    assert not list((repos.work.parent / "home/syncs").iterdir())


def test_diverged_branches_stay_as_they_are(repos):
    theirs, mine = publish(repos.other), commit(repos.work, "mine.txt")
    git(repos.work, "config", "pull.rebase", "true")
    assert "never forced" in failure(sync(repos.work, "push"))
    assert "diverged (1 ahead, 1 behind)" in failure(sync(repos.work, "pull"))
    assert "never forced" in failure(sync(repos.work, "push"))
    assert (head(repos.work), head(repos.remote)) == (mine, theirs)


@pytest.mark.parametrize(
    ("theirs", "mine"), [("a.txt", "a.txt"), ("new", "new"), (".env", ".env"), ("out", "out/x"), (".env/x", ".env")]
)
def test_pull_overwrites_no_dirty_untracked_or_ignored_file(repos, theirs, mine):
    before = publish(repos.work, ".gitignore", ".env\nout\n")
    git(repos.other, "pull", "--quiet")
    publish(repos.other, theirs)
    git(repos.work, "config", "merge.autoStash", "true")
    (repos.work / mine).parent.mkdir(exist_ok=True)
    (repos.work / mine).write_text("mine")
    assert "would overwrite" in failure(sync(repos.work, "pull"))
    assert ((repos.work / mine).read_text(), head(repos.work)) == ("mine", before)


def test_pull_keeps_unrelated_work_and_ignores_merge_options(repos):
    theirs = publish(repos.other)
    (repos.work / "a.txt").write_text("dirty")
    git(repos.work, "config", "branch.main.mergeOptions", "--squash")
    assert sync(repos.work, "pull").result["after"] == head(repos.work) == theirs
    assert git(repos.work, "status", "--porcelain") == "M a.txt"


def test_first_pull_into_an_empty_repository_spares_ignored_files(repos, tmp_path):
    work = init(tmp_path / "fresh")
    git(work, "remote", "add", "origin", repos.remote)
    (work / ".gitignore").write_text("a.txt\n")
    (work / "a.txt").write_text("mine")
    assert "would overwrite" in failure(sync(work, "pull", remote="origin", branch="main"))
    assert (work / "a.txt").read_text() == "mine"
    (work / "a.txt").unlink()
    assert sync(work, "pull", remote="origin", branch="main").result["before"] is None
    assert (work / "a.txt").read_text() == "one\n"


def test_pull_of_a_missing_branch(repos):
    assert "no such branch" in failure(sync(repos.work, "pull", remote="origin", branch="gone"))


def test_pull_moves_only_the_branch_that_was_previewed(repos):
    publish(repos.other)
    pull = effect(repos.work, "pull")
    git(repos.work, "switch", "--quiet", "--create", "topic")
    assert "no longer checked out" in failure(perform(repos.work, pull))


def test_a_shallow_clone_pulls_and_pushes_but_cannot_fill_an_empty_remote(repos, tmp_path):
    publish(repos.other)
    work = clone(repos.remote.as_uri(), tmp_path / "shallow", "--depth=1")
    theirs = publish(repos.other, "c.txt")
    assert sync(work, "pull").result["after"] == theirs
    mine = commit(work)
    assert sync(work, "push").result["after"] == head(repos.remote) == mine
    git(work, "remote", "add", "empty", init(tmp_path / "empty.git", "--bare"))
    assert "shallow" in failure(sync(work, "push", remote="empty", branch="main"))


@pytest.mark.parametrize(
    "setting",
    [
        ("remote.origin.push", "+refs/heads/main:refs/heads/prod"),
        ("remote.origin.mirror", "true"),
        ("push.followTags", "true"),
        ("push.default", "matching"),
    ],
)
def test_push_sends_one_commit_to_one_branch_whatever_is_configured(repos, setting):
    mine = commit(repos.work)
    git(repos.work, "tag", "--message", "v1", "v1")
    git(repos.work, "branch", "private")
    git(repos.work, "config", *setting)
    push = effect(repos.work, "push")
    commit(repos.work, "later.txt")
    assert perform(repos.work, push).status == "observed"
    assert (branches(repos.remote), head(repos.remote)) == (["refs/heads/main"], mine)


def test_push_makes_a_new_branch_and_takes_no_tag_for_it(repos):
    git(repos.work, "tag", "topic")
    git(repos.work, "switch", "--quiet", "--create", "topic")
    mine = commit(repos.work)
    result = sync(repos.work, "push", remote="origin", branch="topic").result
    assert (result["before"], result["after"], head(repos.remote, "topic")) == (None, mine, mine)


def test_push_sends_the_current_branch_to_an_upstream_of_another_name(repos):
    git(repos.work, "switch", "--quiet", "--create", "topic", "origin/main")
    mine = commit(repos.work)
    assert "sends topic" in preview(repos.work, "push").note
    assert sync(repos.work, "push").result["after"] == head(repos.remote, "main") == mine


def test_push_follows_the_push_url_that_was_previewed_and_no_other(repos, tmp_path):
    elsewhere = init(tmp_path / "elsewhere.git", "--bare")
    mine, stale = commit(repos.work), effect(repos.work, "push")
    git(repos.work, "config", "remote.origin.pushurl", elsewhere)
    assert "has changed" in failure(perform(repos.work, stale))
    assert branches(elsewhere) == []
    assert sync(repos.work, "push").status == "observed"
    assert head(elsewhere) == mine != head(repos.remote)


def test_a_remotes_refusal_is_a_plain_failure_in_its_words(repos):
    script(repos.remote / "hooks/pre-receive", r"printf 'main is \033[31mfrozen\n'; exit 1")
    commit(repos.work)
    message = failure(sync(repos.work, "push"))
    assert "refused the push" in message and "frozen" in message and "\033" not in message


def test_fetch_moves_no_local_branch_whatever_is_configured(repos):
    git(repos.work, "switch", "--quiet", "--create", "keep")
    mine = commit(repos.work)
    git(repos.work, "switch", "--quiet", "main")
    git(repos.work, "config", "--add", "remote.origin.fetch", "+refs/heads/main:refs/heads/keep")
    theirs = publish(repos.other)
    assert sync(repos.work, "fetch").result["after"] == theirs
    assert head(repos.work, "keep") == mine


def test_a_linked_worktree_syncs_even_when_variables_name_another_repository(repos, tmp_path, monkeypatch):
    git(repos.work, "worktree", "add", "--quiet", "-b", "topic", tmp_path / "linked")
    mine = commit(tmp_path / "linked")
    monkeypatch.setenv("GIT_DIR", str(repos.other / ".git"))
    assert sync(tmp_path / "linked", "push", remote="origin", branch="topic").result["after"] == mine
