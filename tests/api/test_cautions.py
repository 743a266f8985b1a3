"""Warnings of what is allowed, but seldom meant."""

import pytest

import planlog

TEST = {"op": "run", "args": {"command": ["false"]}}
PUSH = {"op": "sync_remote", "args": {"op": "push", "remote": "origin", "branch": "main"}}
FETCH = {"op": "sync_remote", "args": {"op": "fetch", "remote": "origin"}}
PUBLISH = {"op": "tool", "args": {"name": "publish", "target": "draft-7"}}
READ = {"op": "read", "args": {"source": {"path": "f"}}}


@pytest.mark.parametrize(
    ("steps", "needs", "warned"),
    [
        ({"t": TEST, "p": PUSH}, {}, {"p": "t"}),
        ({"t": TEST, "p": PUBLISH}, {}, {"p": "t"}),
        ({"t": TEST, "u": TEST, "p": PUSH}, {"p": ["u"]}, {"p": "t"}),
        ({"t": TEST, "p": PUSH, "r": READ}, {"t": ["r"]}, {"p": "t"}),
        ({"t": TEST, "r": READ, "p": PUSH, "x": READ}, {"r": ["t"], "p": ["r"]}, {}),
        ({"t": TEST, "p": PUSH}, {"t": ["p"]}, {}),
        ({"p": PUSH, "t": TEST}, {}, {}),
        ({"t": TEST, "p": FETCH}, {}, {}),
        ({"r": READ, "p": PUSH}, {}, {}),
    ],
)
def test_what_goes_out_should_wait_for_the_commands_written_before_it(steps, needs, warned):
    plan = {
        "steps": [{"id": name, **step} for name, step in steps.items()],
        "depends_on": [{"step": name, "requires": requires} for name, requires in needs.items()],
    }
    warnings = planlog.check(planlog.parse(plan), mode="plan").warnings
    assert [warning.step for warning in warnings] == list(warned)
    assert all(f"the command {warned[warning.step]}," in warning.message for warning in warnings)


@pytest.mark.parametrize(
    ("effect", "target", "says"),
    [
        ("edit", "src/*.py", "never a pattern"),
        ("delete", "log?.txt", "never a pattern"),
        ("run", "pytest *", "never a pattern"),
        ("sync_remote", "push origin *", "never a pattern"),
        ("publish", "draft-*", "never a pattern"),
        ("edit", "src", "folder"),
        ("create", "new/", "folder"),
        ("delete", "./src/", "is src."),
        ("delete", "src", None),
        ("edit", "src/a*b", None),
        ("create", "pages/[id].tsx", None),
        ("run", "find . -name '*.py'", None),
    ],
)
def test_a_standing_release_that_covers_nothing_is_pointed_out_while_it_lasts(project, effect, target, says):
    project.write("src/a*b")
    operator = project.operator()
    release = operator.release_pair(effect, target)
    for warnings in (operator.warnings_of(release), project.workspace().plan("create(f, x).").warnings):
        assert [says in warning.message for warning in warnings] == ([True] if says else [])
    operator.revoke(release)
    assert not operator.review("create(f, x).").warnings


def test_the_command_says_so_in_both_forms(project, each_database):
    words = ("release", "--effect", "edit", "--target", "src/*")
    assert "warning[idle_release]" in project.command(*words).stderr
    assert project.answer(*words)[1][0]["warnings"][0]["kind"] == "idle_release"
    assert len(project.workspace().plan("create(f, x).").warnings) == 1
