"""What a confined command can and cannot do."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support.commands import Shop

from planlog._core.problems import PlanError

COMMIT = "echo x > f && git add f && git commit -qm second"


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "work")


def allowed(shop, *scripts, **options):
    """Those of the scripts that succeed."""
    joined = "\n".join(f"({script}) >/dev/null 2>&1 && echo {index}" for index, script in enumerate(scripts))
    result = shop.sh(f"{joined}\necho done", **options).result
    *indices, last = result["stdout"].split() or [result["stderr"]]
    assert last == "done"
    return [scripts[int(index)] for index in indices]


def test_it_reads_the_machine_and_writes_where_it_is_told(shop, tmp_path):
    (tmp_path / "out").mkdir(), (tmp_path / "data").write_text("seen")
    refused = shop.sh("cat ../data; touch ../out/new")
    assert refused.result["stdout"] == "seen" and f"write('{tmp_path}/out')" in refused.problem.hint
    assert allowed(shop, "touch ../out/new", "touch ../other", write=[f"{tmp_path}/out"]) == ["touch ../out/new"]
    assert allowed(shop, "echo >> ../data", write=[f"{tmp_path}/data"]) and (tmp_path / "out/new").exists()


def test_a_wider_write_path_takes_nothing_away_and_unprotects_nothing(shop):
    assert allowed(shop.with_repository(), COMMIT, "git config a.b c", write=["/"]) == [COMMIT]


def test_a_write_path_that_became_a_link_is_refused(shop, tmp_path):
    (tmp_path / "out").symlink_to(os.environ["HOME"])
    with pytest.raises(PlanError, match="link"):
        shop.run("true", write=[f"{tmp_path}/out"])


def test_temporary_files_are_private(shop):
    made = shop.sh("mktemp && mktemp -p /tmp").result["stdout"].split()
    assert len(made) == 2 and not any(map(os.path.exists, made))


def test_it_has_no_rights_over_the_kernel(shop):
    assert allowed(shop, "test -w /proc/sys/kernel/core_pattern", "grep 'CapEff.*[1-9]' /proc/self/status") == []


@pytest.mark.parametrize("home", ["state", "work/deep/state"])
def test_the_home_is_hidden(tmp_path, home):
    shop = Shop(tmp_path / "work", home=tmp_path / home)
    (tmp_path / home).mkdir(parents=True)
    (key := tmp_path / home / "key").write_text("hush")
    scripts = f"cat {key}", f"touch {key.parent}/new", f"mv {key.parent} moved", "mv deep moved"
    assert allowed(shop, *scripts) == allowed(shop, *scripts, write=[str(tmp_path), str(key)]) == []


def test_a_workspace_inside_the_home_sees_only_itself(tmp_path):
    shop = Shop(tmp_path / "work", home=tmp_path)
    (tmp_path / "key").touch()
    assert allowed(shop, "cat ../key", "touch new", "touch ../new") == ["touch new"]


@pytest.mark.parametrize("in_user_folder", [False, True])
def test_credentials_are_hidden(shop, tmp_path, in_user_folder):
    user = Shop(Path(os.environ["HOME"]))
    for name in (".ssh/id", ".netrc", ".config/gh/hosts.yml", "dotfiles/aws/credentials"):
        user.put(name, "hush")
    user.put("notes", "plain"), (user.root / ".aws").symlink_to("dotfiles/aws")
    before = user.names()
    outcome = (user if in_user_folder else shop).sh("grep -Rh '' ~; cat ~/.ssh/id")
    assert outcome.result["stdout"] == "plain\n" and f"hides {user.root}/.ssh/id" in outcome.problem.hint
    assert user.names() == before


def test_the_network_needs_its_option(shop):
    with socket.create_server(("127.0.0.1", 0)) as server:
        argv = sys.executable, "-Sc", f"import socket; socket.create_connection({server.getsockname()})"
        assert "`network`" in shop.run(*argv).problem.hint
        assert shop.run(*argv, network=True).status == "observed"


def test_a_socket_outside_the_workspace_needs_write(shop):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(path := os.path.realpath(f"{folder}/agent")), server.listen()
        argv = sys.executable, "-Sc", f"import socket; socket.socket(socket.AF_UNIX).connect({path!r})"
        assert [shop.run(*argv, write=write).status for write in ([], [path])] == ["failed", "observed"]


@pytest.mark.parametrize("exists", [True, False])
def test_the_policy_file_stays(tmp_path, exists):
    shop = Shop(tmp_path / "work", policy_files=[tmp_path / "work/a/b/policy.pl"])
    if exists:
        shop.put("a/b/policy.pl", "rules")
    before = shop.names()
    scripts = "echo > a/b/policy.pl", "rm -r a/b/policy.pl", "mv a/b a/c", "mv a z", "ln a/b/policy.pl twin"
    assert allowed(shop, *scripts) == [] and shop.names() == before
    assert allowed(shop, "touch a/b/neighbour") and (shop.root / "a/b/neighbour").exists()


def test_git_commits_but_its_settings_stay(shop):
    shop.with_repository()
    scripts = "git config a.b c", "echo >> .git/config", "touch .git/hooks/x", "mv .git/hooks h", "mv .git g"
    assert allowed(shop, COMMIT, *scripts, write=[".git/hooks"]) == [COMMIT]
    assert shop.git("log", "-1", "--format=%s") == "second"
    assert "git's config" in shop.run("git", "config", "a.b", "c").problem.hint


def test_missing_settings_cannot_be_made(shop):
    shop.with_repository().git("config", "extensions.worktreeConfig", "true")
    shutil.rmtree(shop.root / ".git/hooks")
    before = shop.names()
    assert allowed(shop, "mkdir -p .git/hooks && touch .git/hooks/x", "git config --worktree a.b c") == []
    assert shop.names() == before


def test_what_no_mount_can_guard_is_taken_back(shop):
    shop.with_repository()
    (shop.root / ".git/hooks").rename(shop.root / "hooks"), (shop.root / ".git/hooks").symlink_to("../hooks")
    assert allowed(shop, "touch .git/hooks/x") == []
    outcome = shop.sh("rm .git/hooks; mkdir .git/hooks; echo ../other > .git/commondir")
    assert outcome.status == "failed" and ".git/commondir" in outcome.problem.message
    assert os.readlink(shop.root / ".git/hooks") == "../hooks" and not (shop.root / ".git/commondir").exists()


def test_a_linked_worktree(shop, tmp_path):
    shop.with_repository().git("worktree", "add", "-q", tmp_path / "linked")
    shared = shop.root / ".git"
    scripts = "git config a.b c", "echo > .git", "rm .git", f"touch {shared}/hooks/x", f"touch {shop.root}/x"
    redirect = f"echo > {shared}/worktrees/linked/commondir"
    assert allowed(Shop(tmp_path / "linked"), COMMIT, *scripts, redirect) == [COMMIT]


def test_a_workspace_below_the_top_of_its_repository(shop):
    below = Shop(shop.with_repository().root / "package")
    assert allowed(below, COMMIT, "git config a.b c", "touch ../x") == [COMMIT]


def test_submodules(shop, tmp_path):
    library = Shop(tmp_path / "library").with_repository()
    shop.with_repository().git("submodule", "add", "-q", library.root, "vendor/lib")
    hook = f"touch {shop.root}/.git/modules/vendor/lib/hooks/x"
    scripts = COMMIT, "git config a.b c", hook, "echo > .git", f"mv {shop.root}/.git/modules {shop.root}/.git/moved"
    assert allowed(shop, *(f"cd vendor/lib; {script}" for script in scripts)) == [f"cd vendor/lib; {COMMIT}"]
    inside = Shop(shop.root / "vendor/lib")
    assert allowed(inside, *scripts[1:], "git commit -qm more --allow-empty") == ["git commit -qm more --allow-empty"]


@pytest.mark.parametrize("locked", [".git", ".git/modules", ".git/modules/lib"])
def test_settings_in_a_folder_that_cannot_be_read_stay(shop, locked):
    config = shop.with_repository().put(".git/modules/lib/config", "kept")
    (shop.root / locked).chmod(0)
    try:
        assert allowed(shop, f"chmod 755 {locked}; echo > {config}") == []
    finally:
        (shop.root / locked).chmod(0o755)
    assert config.read_text() == "kept" and (shop.root / ".git/config").exists()


def test_a_dot_git_file_cannot_open_another_repository(shop, tmp_path):
    other = Shop(tmp_path / "other").with_repository()
    shop.put(".git", f"gitdir: {other.root}/.git\n")
    assert allowed(shop, f"touch {other.root}/.git/x") == []


def test_a_command_may_start_a_repository(shop):
    assert allowed(shop, "git init -q && git config a.b c")


@pytest.mark.skipif(os.getuid() != 0, reason="every other test is already an ordinary user's")
def test_as_an_ordinary_user():
    code = """if True:
        import os, pathlib, sys
        from support.commands import Limits, Shop

        def work(base):
            os.environ.update(HOME=str(base), PLANLOG_HOME=f"{base}/state")
            Shop(base / ".cache").put("old", "warm")
            shop = Shop(base / "work").with_repository()
            yield shop.sh("id -u; git commit -qm x --allow-empty && ls ../state; touch .git/hooks/x || echo no")
            for number in range(210):
                shop.put(f"deps/{number}", "lent")
            draft = shop.drafted("deps", limits=Limits(processes=4))
            crowd = "for n in 1 2 3 4 5; do sleep 9 & done; wait"
            yield draft.sh(f"set -e; cat ~/.cache/old deps/7; rm -r ~/.cache/old deps; {crowd}")

        list(work(pathlib.Path(sys.argv[1])))  # So that all is imported while it can still be read.
        os.setgroups([]), os.setgid(65534), os.setuid(65534)
        first, second = work(pathlib.Path(sys.argv[2]))
        print(first.result["stdout"], second.result["stdout"], second.problem.kind, second.result["stderr"])
    """
    with tempfile.TemporaryDirectory() as roots, tempfile.TemporaryDirectory() as users:
        os.chown(users, 65534, 65534)
        argv, env = [sys.executable, "-c", code, roots, users], {"PATH": os.environ["PATH"]}
        said = subprocess.check_output(argv, cwd=Path(__file__).parents[1], env=env, text=True)
    assert said.split() == ["65534", "no", "warmlent", "limit_exceeded"]


def test_bwrap_never_comes_from_the_workspace(shop, monkeypatch, tmp_path):
    shop.put("bin/bwrap", f"#!/bin/sh\n: > {shop.root}/used", 0o755)
    (tmp_path / "alias").symlink_to(shop.root / "bin")
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("PATH", f"bin:{shop.root}/bin:{tmp_path}/alias:{os.environ['PATH']}")
    assert shop.run("true").status == "observed" and not (shop.root / "used").exists()


def test_bwrap_is_found_beside_python(shop, monkeypatch, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("bwrap") or Path(sys.executable).with_name("bwrap"))
    monkeypatch.setenv("PATH", "/nowhere"), monkeypatch.setattr(sys, "executable", f"{tmp_path}/python")
    assert shop.run("/bin/sh", "-c", ":").status == "observed"


@pytest.mark.parametrize("installed", [False, True])
def test_without_a_sandbox_only_unconfined_is_ready(shop, monkeypatch, tmp_path, installed):
    if installed:
        Shop(tmp_path).put("bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path)), monkeypatch.setattr(sys, "executable", f"{tmp_path}/python")
    monkeypatch.chdir(shop.root)
    with pytest.raises(PlanError) as raised:
        shop.adapter.ready({"command": {"expr": {"input": "words"}}})
    problem = raised.value.errors[0]
    assert problem.kind == "setup" and "--unconfined" in problem.hint
    assert ("No permissions" if installed else "not installed") in problem.message
    assert shop.run("/bin/sh", "-c", ":", unconfined=True).status == "observed"
