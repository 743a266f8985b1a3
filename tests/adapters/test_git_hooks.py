"""Without the option `hooks`, no file that a plan can write runs outside the sandbox."""

import os

import pytest
from support.repositories import commit, git, head, init, publish, script, with_remote
from support.syncing import failure, preview, sync

from planlog._adapters.git.program import Git


@pytest.fixture
def repos(tmp_path):
    return with_remote(tmp_path)


@pytest.fixture
def ran(tmp_path):
    return tmp_path / "ran"


def test_hooks_and_fsmonitor_run_only_when_asked_for(repos, ran):
    work = repos.work
    for name in ("reference-transaction", "post-merge", "post-index-change", "monitor"):
        script(work / ".husky" / name, f"echo {name} >> {ran}")
    git(work, "config", "core.hooksPath", ".husky")
    git(work, "config", "core.fsmonitor", ".husky/monitor")
    publish(repos.other)
    assert [sync(work, op).status for op in ("fetch", "pull", "push")] == ["observed"] * 3
    assert not ran.exists()
    publish(repos.other, "c.txt")
    assert sync(work, "pull", hooks=True).status == "observed"
    assert {"reference-transaction", "post-merge", "monitor"} <= set(ran.read_text().split())


def test_a_pull_whose_hook_commits_reports_where_it_ended(repos):
    script(repos.work / ".git/hooks/post-merge", "git commit --quiet --allow-empty --message Regenerate")
    theirs = publish(repos.other)
    assert sync(repos.work, "pull", hooks=True).result["after"] == head(repos.work) != theirs


def test_a_pre_push_hook_is_never_skipped_in_silence(repos, ran):
    mine = commit(repos.work)
    script(repos.work / ".git/hooks/pre-push", f"echo once >> {ran}; echo lint failed >&2; exit 1")
    misfit = preview(repos.work, "push").misfit
    assert misfit.kind == "unsupported" and "no_hooks" in misfit.hint
    assert "lint failed" in failure(sync(repos.work, "push", hooks=True))
    assert head(repos.remote) != mine
    assert sync(repos.work, "push", hooks=False).result["after"] == head(repos.remote) == mine
    assert ran.read_text() == "once\n"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("credential.helper", "!./tool"),
        ("core.sshCommand", "sh tool"),
        ("remote.origin.uploadpack", "./tool"),
        ("include.path", "../settings"),
        ("remote.origin.url", "inner.git"),
    ],
)
def test_settings_that_lead_into_the_workspace_need_the_option(repos, key, value):
    script(repos.work / "tool", "true")
    (repos.work / "settings").write_text("[user]\nname = x\n")
    git(repos.work, "config", key, value)
    assert preview(repos.work, "fetch").misfit.kind == "unsupported"
    assert preview(repos.work, "fetch", hooks=True).misfit is None


def test_a_git_folder_of_another_name_is_not_a_plans_to_write(repos, tmp_path):
    work = init(tmp_path / "separate", f"--separate-git-dir={tmp_path}/separate/store")
    git(work, "remote", "add", "origin", repos.remote)
    assert sync(work, "fetch").result["updated"] == 1


def test_a_pull_through_a_filter_needs_the_option(repos, ran):
    git(repos.work, "config", "filter.mine.smudge", script(repos.work / "tool", f"touch {ran}; cat"))
    publish(repos.other, ".gitattributes", "*.enc filter=mine\n")
    assert sync(repos.work, "pull").status == "observed"
    publish(repos.other, "x.enc")
    assert "x.enc through the filter mine" in failure(sync(repos.work, "pull"))
    assert not ran.exists()
    assert sync(repos.work, "pull", hooks=True).status == "observed" and ran.exists()


def test_a_git_in_the_workspace_is_not_the_one_that_runs(repos, ran, monkeypatch):
    script(repos.work / "bin/git", f"touch {ran}")
    monkeypatch.setenv("PATH", f"{repos.work}/bin:bin:{os.environ['PATH']}")
    assert sync(repos.work, "fetch").status == "observed" and not ran.exists()


def test_nor_for_a_nested_repository_or_a_draft(project, ran, monkeypatch):
    script(project.root / "bin/git", f"touch {ran}"), init(project.root / "inner")
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=":")
    assert project.release_and_run("run([true]).").passed and project.workspace(draft="t").run("run([true]).").passed
    assert not ran.exists()


@pytest.mark.usefixtures("each_git")
def test_hooks_that_the_settings_define_are_off_too(repos, ran):
    git(repos.work, "config", "hook.my.build.command", f"touch {ran};:")
    for event in ("post-merge", "reference-transaction", "post-index-change"):
        git(repos.work, "config", "--add", "hook.my.build.event", event)
    publish(repos.other)
    assert sync(repos.work, "pull").status == "observed" and not ran.exists()
    publish(repos.other, "c.txt")
    assert sync(repos.work, "pull", hooks=True).status == "observed"
    assert ran.exists() == (Git(str(repos.work)).version() >= (2, 54))


@pytest.mark.usefixtures("each_git")
@pytest.mark.parametrize("words", [("status",), ("diff-files", "-p"), ("diff-index", "-p", "HEAD"), ("ls-files", "-m")])
def test_no_question_starts_what_a_repository_or_its_submodule_names(tmp_path, ran, words):
    outer = init(tmp_path / "outer")
    inner = init(outer / "inner")
    for repository in (inner, outer):
        commit(repository, ".gitattributes", f"* filter={repository.name} diff=mine\n")
        commit(repository, "f", "old\n")
    git(outer, "add", "inner")
    for repository in (inner, outer):
        (repository / "f").write_text("new\n")
        for key in (f"filter.{repository.name}.clean", "diff.mine.textconv", "diff.external", "core.fsmonitor"):
            git(repository, "config", key, f"touch {ran};:")
    answer = Git(str(outer)).ask(*words)
    assert "f" in answer and not ran.exists()


@pytest.mark.usefixtures("each_git")
def test_a_pre_push_hook_that_the_settings_define_is_not_skipped_in_silence(repos):
    git(repos.work, "config", "hook.lint.command", "false"), git(repos.work, "config", "hook.lint.event", "pre-push")
    misfit = preview(repos.work, "push").misfit
    assert (misfit is not None and "hook lint" in misfit.message) == (Git(str(repos.work)).version() >= (2, 54))
    git(repos.work, "config", "hook.lint.enabled", "false")
    assert preview(repos.work, "push").misfit is None
