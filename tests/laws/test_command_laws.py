"""Whatever commands and file ops do is reported, a dry run foretells the undo, and undo restores it."""

import stat

from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import Project
from support.scripts import changes, sh

PATHS = st.sampled_from(["f", "g", "d", "d/f", "d/e", "d/e/f", "n", "n/f", "link", "link/f", "empty", "x.log"])
FORMS = [
    "echo {n} > {a}", "echo {n} >> {a}", "rm -rf {a}", "mv {a} {b}", "cp -a {a} {b}", "mkdir -p {a}", "chmod 700 {a}",
    "ln -sfn {a} {b}", "rm -rf {a}; mkdir -p {a}; echo {n} > {a}/f", "rm -rf {a}; echo {n} > {a}", "touch {a}",
    "echo '*' > .gitignore", "rm -f .gitignore", "ln {a} {b}",
]  # fmt: skip
LINES = st.builds(
    lambda form, a, b, n: form.format(a=a, b=b, n=n), st.sampled_from(FORMS), PATHS, PATHS, st.integers(0, 2)
)
COMMANDS = st.lists(LINES, min_size=1, max_size=5).map(lambda lines: sh("; ".join([*lines, "true"])))
FILE_OPS = st.builds(str.format, st.sampled_from(["edit('{}', e). ", "create('{}', c). ", "delete('{}'). "]), PATHS)


def furnished(base):
    project = Project(base)
    for name in ("f", "g", "d/f", "d/e/f", "x.log"):
        project.write(name, name)
    project.write(".gitignore", "*.log\n"), (project.root / "empty").mkdir(), (project.root / "link").symlink_to("d")
    return project


def differences(before, after):
    old, new = ({path: each for path, each in tree.items() if not stat.S_ISDIR(each[0])} for tree in (before, after))
    differing = (path for path in sorted(old.keys() | new.keys()) if old.get(path) != new.get(path))
    return {path: "created" if path not in old else "edited" if path in new else "deleted" for path in differing}


@settings(max_examples=12)
@given(COMMANDS)
def test_changed_is_exactly_what_differs(tmp_path_factory, command):
    project = furnished(tmp_path_factory.mktemp("law"))
    before = project.snapshot()
    result = project.release_and_run(command).steps[0].result
    assert changes(result) == differences(before, project.snapshot())


@settings(max_examples=15)
@given(st.lists(st.one_of(COMMANDS, FILE_OPS), max_size=3), COMMANDS)
def test_run_then_undo_restores_the_tree(tmp_path_factory, steps, first):
    project = furnished(tmp_path_factory.mktemp("law"))
    # Undo does not reach into a folder that an earlier command has had ignored.
    plan = "".join(step.replace("echo '*' > .gitignore", "echo f > .gitignore") for step in [first, *steps])
    before, pairs = project.snapshot(), project.workspace().check(plan).needed
    run = project.workspace(releases=pairs).run(plan).run
    if run is None:
        return
    foretold = project.operator().undo(run, dry_run=True)
    assert project.operator().undo(run) == foretold
    assert (foretold.conflicts, foretold.not_undoable, project.snapshot()) == ((), (), before)
