"""Kills, power cuts, a full disk and an ordinary user's permissions. The last two get their own mount namespace."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from support.draft_crashes import at_random
from support.drafts import LINES, Drafting, files_in
from support.project import PLANLOG, Project, kinds
from support.repositories import commit, git, init

import planlog
from planlog._adapters.drafts import opening, updating
from planlog._adapters.drafts.shelf import Shelf


@pytest.mark.parametrize(("call", "points"), [("open", 40), ("update", 40), ("drop", 20), ("land", 40)])
def test_a_kill_loses_nothing(tmp_path, call, points):
    assert at_random(tmp_path, call, 3, points) == 3


@pytest.mark.parametrize("module", [opening, updating])
def test_the_whole_copies_are_synced_before_the_draft_can_be_used(project, draft, module, monkeypatch):
    commit(init(project.root), "f")
    if module is updating:
        project.operator().open_draft(draft.name)
    last, synced, sync = commit(project.root, "g"), [], module.sync_copies

    def noting(folder):
        sync(folder)
        tree = Path(f"{folder}/fs{project.root}")
        usable = [one for one in Shelf(str(project.home), str(project.root)).drafts() if not one.updating]
        synced.append((files_in(tree), git(tree, "rev-parse", "HEAD"), usable))

    monkeypatch.setattr(module, "sync_copies", noting)
    draft.workspace.update_draft() if module is updating else project.operator().open_draft(draft.name)
    assert synced == [(files_in(project.root), last, [])]


@pytest.mark.parametrize("upkeep", [["prune", "--older-than", "30d"], ["draft", "drop", "t", "--yes"]])
def test_upkeep_removes_the_files_of_a_killed_merge(project, draft, upkeep, monkeypatch):
    project.write("f", LINES)
    draft.run("edit(lines(f, 2, 2), draft).")
    project.write("f", LINES.replace("line 19", "person"))
    programs = project.base / "programs"
    programs.mkdir()
    script = f'#!/bin/sh\ncase "$*" in *merge-file*) pwd > {programs}/place; kill -9 $PPID; exit;; esac\n'
    (programs / "git").write_text(f'{script}exec {shutil.which("git")} "$@"\n')
    (programs / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    assert subprocess.run([*PLANLOG, "land", "t"], cwd=project.root, check=False).returncode == -signal.SIGKILL
    place = Path((programs / "place").read_text().strip())
    assert "person" in (place / "workspace").read_text()
    subprocess.run([*PLANLOG, *upkeep], cwd=project.root, check=True)
    assert not place.exists()


def full_home(project):
    project.write("f", os.urandom(200_000))
    draft = Drafting(project)
    draft.run("create(g, work).")
    project.write("later", os.urandom(200_000))
    before = project.snapshot()
    with suppress(OSError), open(project.home / "filler", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    for call in (lambda: project.workspace(draft="other"), draft.workspace.update_draft):
        with pytest.raises(planlog.PlanError, match=r"(?is)setup.*(space|room|full)"):
            call()
    assert kinds(draft.workspace.land()) == ["setup"]
    assert project.snapshot() == before
    (project.home / "filler").unlink()
    assert [line.draft for line in project.operator().drafts()] == ["t"]
    assert draft.workspace.update_draft().passed
    draft.land()
    assert files_in(project.root) == files_in(draft.tree)


def permissions(project):
    for name in ("closed/f", "read_only/f", "secret", "plain"):
        project.write(name, name)
    (project.root / "read_only").chmod(0o555)
    (project.root / "secret").chmod(0)
    draft = Drafting(project)
    # The sandbox cannot start inside this namespace, so the draft's files are changed directly.
    shell = partial(subprocess.run, shell=True, check=True, cwd=draft.tree)
    shell("chmod 0 closed plain; mkdir made; echo x > made/f; chmod 444 made/f; chmod 555 made")
    assert draft.workspace.update_draft().passed
    assert (draft.pending(), draft.workspace.draft_diff().left_out) == ({"made/f": "created"}, ("closed", "plain"))
    draft.land()
    shell("chmod u+w read_only; echo x > read_only/f")
    assert kinds(project.workspace(draft="t", releases=[("edit", "read_only/f")]).land()) == ["unsupported"]
    shell("chmod 0 .")
    project.operator().drop_draft("t", force=True)
    assert [path.name for path in project.home.glob("drafts/*/*")] == ["lock"]


@pytest.mark.parametrize("scene", [full_home, permissions])
def test_on_a_real_file_system(tmp_path, scene):
    sandbox = ["bwrap", "--unshare-user", "--uid", "1000", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]
    sandbox += ["--bind", tmp_path, tmp_path, "--size", str(4 << 20), "--tmpfs", tmp_path / "home"]
    if not shutil.which("bwrap") or subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap cannot make these mounts here")
    folders = f"{Path(__file__).parents[1]}:{Path(planlog.__file__).parents[1]}"
    ours = {"PYTHONPATH": folders, "PLANLOG_HOME": tmp_path / "home", "TMPDIR": tmp_path}
    command = [*sandbox, sys.executable, __file__, scene.__name__, tmp_path]
    done = subprocess.run(command, env={**os.environ, **ours}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]](Project(Path(sys.argv[2])))
