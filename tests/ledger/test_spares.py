"""A server's kept connection changes nothing that anyone can see."""

import shutil

from support.waiting import wait_until

from planlog._ledger import spares
from planlog._ledger.spares import SPARES


def test_a_kept_connection_sees_what_others_commit_and_follows_a_home_that_is_made_anew(project):
    workspace = project.workspace()
    with SPARES.kept():
        held = workspace.run("create(a, x).")
        assert (project.home / "ledger.sqlite-wal").exists()
        assert project.answer("release", "--run", held.run, "--yes")[0] == 0
        assert workspace.resume(held.run).passed
        shutil.rmtree(project.home)
        again = workspace.run("read(a).")
    assert [line.id for line in project.operator().runs()] == [again.run] and project.operator().verify().passed


def test_a_ledger_at_rest_is_one_file(project, monkeypatch):
    monkeypatch.setattr(spares, "IDLE_SECONDS", 0.05)
    with SPARES.kept():
        assert project.workspace().run("create(a, x).").run
        wait_until(lambda: [path.name for path in project.home.glob("ledger*")] == ["ledger.sqlite"])
