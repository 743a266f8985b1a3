"""Kill `draft open`, `update`, `drop` and `land`, then see that the workspace and the draft's work have survived.

`python -m support.draft_crashes`, in the folder tests, kills each after every one of its changes to the disk.
"""

import os
import random
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

from support.crashes import killed
from support.drafts import LINES, Drafting, files_in
from support.project import Project
from support.repositories import commit, git, head, init

DISK_CALLS = {
    "fsync",
    "rename",
    "replace",
    "link",
    "symlink",
    "unlink",
    "mkdir",
    "rmdir",
    "utime",
    "commit",
    "__exit__",
}
WORK = 'edit(lines(f, 2, 2), "draft"). create(\'new/g\', x). delete(tree). edit(clash, "draft\\n").'
WORK += " delete(swapped). create(swapped, link(f))."


def prepared(base):
    project = Project(Path(tempfile.mkdtemp(dir=base)))
    for name, text in {
        ".gitignore": "deps/\n",
        "deps/lib": "lib",
        "tree/leaf": "leaf",
        "clash": "base\n",
        "swapped": "",
    }.items():
        project.write(name, text)
    commit(init(project.root), "f", LINES)
    return project, Drafting(project)


def opening(project, draft):
    yield lambda: draft.workspace
    assert files_in(draft.tree) == files_in(project.root)
    assert (head(draft.tree), draft.pending()) == (head(project.root), {})
    assert len(os.listdir(draft.tree.parents[len(project.root.parts)])) == 2, "a half-made draft was left"


def updating(project, draft):
    draft.run(WORK)
    project.write("clash", "person\n")
    project.write("theirs/h", "h")
    commit(project.root, "f", LINES.replace("line 19", "person"))
    yield draft.workspace.update_draft
    assert draft.pending().keys() == {"f", "new/g", "tree/leaf", "clash", "swapped"}
    assert draft.workspace.update_draft().conflicts == ("clash",)
    assert sorted(files_in(draft.tree)) == [".gitignore", "clash", "deps/lib", "f", "new/g", "swapped", "theirs/h"]
    assert (draft.tree / "f").read_text() == LINES.replace("line 19", "person").replace("line 2\n", "draft\n")
    assert (draft.tree / "clash").read_text() == "<<<<<<< draft\ndraft\n=======\nperson\n>>>>>>> workspace\n"
    assert git(draft.tree, "log", "--format=%H") == git(project.root, "log", "--format=%H")


def dropping(project, draft):
    draft.run(WORK)
    work = files_in(draft.tree)
    yield lambda: project.operator().drop_draft("t", force=True)
    expected = work if project.operator().drafts() else files_in(project.root)
    assert files_in(draft.tree) == expected


def landing(project, draft):
    draft.run(WORK)
    project.write("f", LINES.replace("line 19", "person"))
    work, vouched = files_in(draft.tree), draft.workspace.check_landing().needed
    yield project.workspace(draft="t", releases=vouched).land
    assert files_in(draft.tree) == work
    assert project.workspace(draft="t", releases=vouched).land().passed
    merged = LINES.replace("line 19", "person").replace("line 2\n", "draft\n").encode()
    assert (files_in(project.root), draft.pending()) == (work | {"f": (merged, False)}, {})


CALLS = {"open": opening, "update": updating, "drop": dropping, "land": landing}


def survives(base, name, point):
    """False if the call ended before its nth change to the disk."""
    project, draft = prepared(base)
    drill = CALLS[name](project, draft)
    work, before = next(drill), project.snapshot()
    died = killed(lambda: (sys.setprofile(_killer(point)), work()))
    assert name == "land" or project.snapshot() == before
    next(drill, None)
    return died


def _killer(point):
    passed = 0

    def profile(_frame, event, callee):
        nonlocal passed
        if event == "c_return" and callee.__name__ in DISK_CALLS:
            passed += 1
            if passed == point:
                os.kill(os.getpid(), signal.SIGKILL)

    return profile


def at_random(base, name, kills, most):
    """How many of the kills came before the call's end."""
    return sum(survives(base, name, point) for point in random.Random(0).sample(range(1, most), kills))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or CALLS:
            os.environ.update(HOME=scratch, PLANLOG_HOME=f"{scratch}/home")
            last = next(point for point in count(1) if not survives(scratch, name, point))
            print(f"{name}: killed at each of {last - 1} points, and nothing was lost", flush=True)
