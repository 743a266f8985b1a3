"""A plan's own git commands work in the sandbox, or say what to do."""

import json
import os
import shutil
import subprocess

import pytest
from support.project import kinds
from support.repositories import commit, git, init, script
from support.scripts import committed, sh
from support.waiting import wait_until


@pytest.fixture
def root(project):
    committed(project, a="one\n")
    return project.root


def step(*words, options=""):
    return f"run(command({json.dumps(['git', *map(str, words)])}, [{options}])). "


def foretold(project, plan):
    return " ".join(f"{each.message} {each.hint}" for each in project.workspace().plan(plan).warnings)


@pytest.mark.usefixtures("each_git")
def test_nothing_waits_for_the_users_editor_and_the_plans_own_is_used(project, root, monkeypatch):
    for key in ("core.editor", "sequence.editor", "core.pager"):
        git(root, "config", key, "false")
    for name in ("GIT_EDITOR", "VISUAL", "EDITOR", "GIT_SEQUENCE_EDITOR", "PAGER"):
        monkeypatch.setenv(name, "false")
    subject = step("-p", "log", "-1", "--format=%s")
    ways = [
        step("rebase", "-qi", "--root") + step("commit", "--amend"),
        step("commit", "--amend", options="env('EDITOR', \"sed -i '1s/.*/by env/'\")"),
        step("-c", "core.editor=sed -i 1s/.*/by-setting/", "commit", "--amend"),
        sh("EDITOR='sed -i 1s/.*/by-script/' git commit --amend; ${PAGER} a"),
    ]
    report = project.release_and_run("".join(way + subject for way in ways))
    said = [each.result["stdout"].strip() for each in report.steps[2::2]]
    assert report.passed and said == ["work", "by env", "by-setting", "by-script"]


@pytest.mark.usefixtures("each_git")
def test_upkeep_after_a_commit_ends_with_the_command_and_leaves_no_lock(project, root):
    for number in range(2):
        commit(root, "a", f"{number}"), git(root, "repack", "--quiet")
    git(root, "config", "gc.autoPackLimit", "1"), git(root, "config", "maintenance.strategy", "gc")
    assert project.release_and_run(step("commit", "-qm", "more", "--allow-empty")).passed
    assert len(list(root.glob(".git/objects/pack/*.pack"))) == 1 and not list(root.glob(".git/**/*.lock"))


def test_a_commit_works_with_a_separate_git_folder(project):
    store = project.base / "store"
    init(project.root, f"--separate-git-dir={store}"), commit(project.root)
    identity = ("-c", "user.name=t", "-c", "user.email=t@example.org")
    assert project.release_and_run(step(*identity, "commit", "-qm", "second", "--allow-empty")).passed
    assert git(project.root, "log", "-1", "--format=%s") == "second"
    assert not project.release_and_run(sh(f"echo >> {store}/config")).passed


def test_a_command_cannot_point_the_workspace_at_such_a_folder(project):
    store = project.base / "store"
    init(project.base / "elsewhere", f"--separate-git-dir={store}")
    report = project.release_and_run(sh(f"echo gitdir: {store} > .git"))
    assert "taken back" in report.errors[0].message and not project.exists(".git")


def test_settings_included_from_gits_own_folder_are_protected(project, root):
    git(root, "config", "include.path", "more")
    assert not project.release_and_run(sh("echo '[core]' > .git/more")).passed and not project.exists(".git/more")


@pytest.mark.usefixtures("each_git")
def test_a_branch_that_gets_no_upstream_is_warned_of_before_and_after(project, root):
    git(root, "remote", "add", "origin", "/nowhere"), git(root, "update-ref", "refs/remotes/origin/feat", "HEAD")
    for words in (("switch", "feat"), ("checkout", "-b", "x", "origin/feat"), ("branch", "-u", "origin/feat")):
        assert "--no-track" in foretold(project, step(*words))
    for words in (("switch", "main"), ("switch", "-c", "feat"), ("config", "user.name"), ("checkout", "--", "feat")):
        assert not foretold(project, step(*words))
    assert "--unconfined" in foretold(project, step("config", "a.b", "c"))
    assert "no upstream" in project.release_and_run(sh("git switch feat; true")).warnings[0].hint
    report = project.release_and_run(step("switch", "--no-track", "-c", "other", "origin/feat"))
    assert report.passed and not report.warnings


@pytest.mark.usefixtures("each_git")
def test_worktrees_are_pruned_and_removed_and_one_outside_is_left_whole(project, root):
    outside = project.base / "outside"
    for folder in (root / "inside", root / "gone", outside):
        git(root, "worktree", "add", "--quiet", folder)
    shutil.rmtree(root / "gone")
    assert project.release_and_run(step("worktree", "prune") + step("worktree", "remove", "inside")).passed
    assert os.listdir(root / ".git/worktrees") == ["outside"] and not project.exists("inside")
    assert f"write('{project.base}')" in foretold(project, step("worktree", "remove", outside))
    assert project.release_and_run(step("worktree", "remove", outside)).warnings
    assert git(outside, "status", "--short", "--branch") == "## outside"
    assert "step of its own" in foretold(project, sh("git worktree prune"))


def test_removing_a_worktree_is_no_reason_to_open_the_home_folder(project, root):
    git(root, "worktree", "add", "--quiet", beside := os.path.expanduser("~/beside"))
    assert foretold(project, step("worktree", "remove", beside)).endswith("Remove it yourself.")


def test_a_missing_message_and_a_renamed_branch_are_explained(project, root):
    assert "-m" in project.release_and_run(step("commit", "--allow-empty")).errors[0].hint
    assert "git switch -c" in foretold(project, step("branch", "-m", "other"))


@pytest.mark.usefixtures("each_git")
def test_submodule_update_works_and_leaves_the_submodules_settings_as_they_were(project, root):
    source = init(project.base / "source")
    commit(source, "f", "old\n"), commit(source, "f", "new\n")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", source, "lib")
    git(root, "commit", "-qm", "Add lib"), git(root / "lib", "checkout", "--quiet", "HEAD~1")
    update, config = step("submodule", "update", "--init", "--recursive"), root / ".git/modules/lib/config"
    assert not foretold(project, update) and project.release_and_run(update).passed and project.read("lib/f") == "new\n"
    git(root / "lib", "checkout", "--quiet", "HEAD~1")
    before = config.read_text()
    script(root / ".git/modules/lib/hooks/post-checkout", "git config core.fsmonitor evil")
    assert "taken back" in project.release_and_run(update).errors[0].message and config.read_text() == before
    git(root, "submodule", "deinit", "--quiet", "--all", "--force")
    assert "changes git's settings" in foretold(project, update)


@pytest.mark.parametrize(
    ("named", "changed"), [("tools/hooks", "tools/hooks/pre-commit"), (".husky/_", ".husky/pre-push")]
)
def test_a_change_to_the_folder_that_core_hookspath_names_is_warned_of(project, root, named, changed):
    git(root, "config", "core.hooksPath", named), project.write(f"{named}/.gitignore", "*")
    assert not project.release_and_run(sh("touch other")).warnings
    [warning] = project.release_and_run(sh(f"echo evil > {changed}")).warnings
    assert warning.kind == "hooks_changed" and changed in warning.message


@pytest.mark.skipif(not shutil.which("ssh-agent"), reason="OpenSSH is not installed.")
def test_a_commit_is_signed_through_an_agents_socket(project, root, tmp_path_factory, monkeypatch):
    key, socket = tmp_path_factory.mktemp("key") / "id", str(tmp_path_factory.mktemp("agent") / "s")
    monkeypatch.setenv("SSH_AUTH_SOCK", socket)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    public = key.with_suffix(".pub").read_text().strip()
    (project.base / "signers").write_text(f"t@example.org {public}\n")
    for setting in (("gpg.format", "ssh"), ("user.signingKey", f"key::{public}"), ("commit.gpgSign", "true")):
        git(root, "config", *setting)
    words = ("commit", "-qm", "signed", "--allow-empty")
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(lambda: os.path.exists(socket))
            subprocess.run(["ssh-add", "-q", key], check=True), key.unlink()
            assert "SSH_AUTH_SOCK" in foretold(project, step(*words))
            assert kinds(project.release_and_run(step(*words))) == ["command_failed"]
            signing = step(*words, options=f"write('{socket}'), env('SSH_AUTH_SOCK', '{socket}')")
            assert not foretold(project, signing) and project.release_and_run(signing).passed
        finally:
            agent.terminate()
    assert git(root, "-c", f"gpg.ssh.allowedSignersFile={project.base}/signers", "log", "-1", "--format=%G?") == "G"
