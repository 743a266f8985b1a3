"""Full disks, mounts and an ordinary user's permissions. Each scene runs in a mount namespace of its own."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.files import Folder, create, delete, edit, refused, restore
from support.scripts import changes, sh

import planlog

SMALL = ("--size", "262144", "--tmpfs")


def fill(folder):
    with suppress(OSError), open(folder / "filler", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def full_workspace(work):
    work.put("f"), work.put("gone/x")
    edited, deleted = work.do(edit("f", "new")), work.do(delete("gone"))
    fill(work.root)
    before = work.tree()
    for step in (edit("f", "newer"), edit("f", "new"), create("n/e/w"), restore(edited), restore(deleted)):
        assert "No space left" in refused(work.do, step).message
        assert work.tree() == before
    work.do(delete("filler")), work.undo(edited), work.undo(deleted)
    assert work.get("f") == work.get("gone/x") == b"old\n"


def full_home(work):
    work.put("f"), work.put("out/x"), fill(work.home)
    before = work.tree()
    for step in (edit("f", "new"), delete("f"), delete("out")):
        assert "No space left" in refused(work.do, step).message
        assert work.tree() == before


def permissions(work):
    work.put("locked/f"), work.put("secret", mode=0), (work.root / "locked").chmod(0o555)
    for step in (edit("locked/f", "new"), create("locked/n/w"), delete("locked/f"), delete("secret")):
        assert work.preview(step).misfit.kind == "unsupported"
    (work.root / "secret").chmod(0o400)
    before, view = work.tree(), work.view()
    assert [work.preview(step, view).misfit for step in (delete("locked"), create("locked/n"))] == [None, None]
    done = [work.do(delete("locked")), work.do(edit("secret", "new"))]
    assert list(work.tree()) == ["secret"]
    for admitted in done:
        work.undo(admitted)
    assert work.tree() == before
    assert work.prune(lambda attempt: True) == 2


def ran(work, script):
    pair = ("run", f"[unconfined] {shlex.join(['sh', '-c', script])}")
    report = planlog.Workspace(work.root, home=work.home, releases=[pair], unconfined=True).run(sh(script))
    assert report.passed, report.to_json()
    return report.steps[0].result, planlog.Operator(work.root, home=work.home)


def a_command_and_permissions(work):
    for name in ("closed", "shut/f", "fixed/f", "gone/f"):
        work.put(name)
    (work.root / "gone").chmod(0o555)
    before = work.tree()
    script = """echo new | tee closed shut/f fixed/f fixed/g; chmod 0 closed; chmod 555 fixed; chmod 0 shut
        chmod +w gone; rm -r gone; mkdir -p cache/deep; : > cache/deep/f; chmod -R a-w cache"""
    result, operator = ran(work, script)
    assert {"closed", "shut/f", "fixed/f", "fixed/g", "gone/f", "cache/deep/f"} == set(changes(result))
    assert result["unsaved"] == ["closed", "shut", "shut/f"]
    assert (operator.undo().passed, work.tree()) == (True, before)


def a_command_and_a_small_home(work):
    work.put("small")
    assert ran(work, "head -c 3000000 /dev/urandom > large")[0]["changed"][0]["path"] == "large"
    result, operator = ran(work, "rm small")
    assert ("no room" in result["not_watched"], (work.root / "small").exists()) == (True, False)
    assert ([each.target for each in operator.undo().conflicts], (work.root / "large").exists()) == (["large"], True)


def a_delete_needs_no_room(work):
    (
        (work.root / "out").mkdir(),
        work.home.mkdir(),
        fill(work.root / "out"),
        os.truncate(work.root / "out/filler", 200_000),
    )
    before = work.tree()
    work.undo(work.do(delete("out")))
    assert work.tree() == before


def mount_point(work):
    assert "mount point" in work.preview(delete("out")).misfit.message


def image_layer(work):
    before = work.tree()
    done = work.do(delete("out"))
    assert work.tree() == {}
    work.undo(done)
    assert work.tree() == before


@pytest.mark.parametrize(
    ("scene", "mounts"),
    [
        (full_workspace, (*SMALL, "{}/work")),
        (full_home, (*SMALL, "{}/home")),
        (permissions, ()),
        (a_command_and_permissions, ()),
        (a_command_and_a_small_home, ("--size", "2097152", "--tmpfs", "{}/home")),
        (a_delete_needs_no_room, (*SMALL, "{}")),
        (mount_point, (*SMALL, "{}/work/out/mounted")),
        (image_layer, ("--overlay-src", "{}/layer", "--tmp-overlay", "{}/work")),
    ],
)
def test_on_a_real_file_system(tmp_path, scene, mounts):
    (tmp_path / "layer/out").mkdir(parents=True), (tmp_path / "layer/out/x").write_text("from the image")
    sandbox = ["bwrap", "--unshare-user", "--uid", "1000", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]
    sandbox += ["--bind", tmp_path, tmp_path, *(word.format(tmp_path) for word in mounts)]
    if not shutil.which("bwrap") or subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap cannot make these mounts here")
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [*sandbox, sys.executable, __file__, scene.__name__, tmp_path]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    globals()[sys.argv[1]](Folder(Path(sys.argv[2])))
