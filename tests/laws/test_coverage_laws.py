import shlex
import tempfile
from pathlib import Path

from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.project import Project

import planlog
from planlog._core.footprints import footprint, lexically
from planlog._kb.routing import meaning

TEXT = st.text(st.sampled_from("ab@/*_X' \\\n\0\u00e9\U0001f600\ud83d"), max_size=3)
PAIRS = st.lists(st.fixed_dictionaries({"effect": TEXT, "target": TEXT}), max_size=5)


def evaluate(steps, releases):
    return planlog.evaluate({"mode": "execute", "steps": steps, "releases": releases})


@given(PAIRS, PAIRS, st.randoms())
def test_only_an_equal_pair_covers_in_any_order_and_number(steps, others, chance):
    releases = others + steps[::2]
    answer = evaluate(steps, releases)
    assert [check["pass"] for check in answer["checks"]] == [step in releases for step in steps]
    assert [check["name"] for check in answer["checks"]] == [f"{step['effect']}@{step['target']}" for step in steps]
    assert answer["pass"] == all(step in releases for step in steps)
    assert evaluate(steps, chance.sample(releases * 2, len(releases) * 2)) == answer


@given(PAIRS, PAIRS)
def test_no_release_holds_and_more_releases_never_do(steps, more):
    assert evaluate(steps, [])["pass"] == (not steps)
    assert evaluate(steps, steps + more)["pass"]


WORD = st.text(st.sampled_from("a =[]'network"), min_size=1, max_size=4) | st.sampled_from(["[network]", "cwd=a"])
COMMANDS = st.fixed_dictionaries(
    {"command": st.lists(WORD, min_size=1, max_size=2)},
    optional={
        "cwd": WORD,
        "env": st.dictionaries(st.sampled_from("AB"), WORD, min_size=1),
        "write": st.lists(WORD, min_size=1, max_size=2, unique=True).map(sorted),
        "network": st.just(True),
    },
)


@given(COMMANDS, COMMANDS)
def test_different_commands_never_share_a_target(one, other):
    assume(one != other)
    targets = [footprint(meaning("run"), args, frozenset(), lexically).target for args in (one, other)]
    assert targets[0] != targets[1]
    assert targets[0].endswith(shlex.join(one["command"]))


NAMES = st.sampled_from(["a", "b", "d/a", "d/e/b", "d"])
CHANGES = st.one_of(
    st.builds(lambda path: ("delete", {"path": path}), NAMES),
    st.builds(lambda path, text: ("create", {"path": path, "content": text}), NAMES, st.sampled_from(["", "x\n"])),
    st.builds(lambda path: ("edit", {"target": {"path": path, "match": "x"}, "content": "yx"}), NAMES),
)


@settings(max_examples=25)
@given(st.lists(CHANGES, min_size=1, max_size=4))
def test_the_preview_is_the_result_and_undo_restores_the_tree(changes):
    with tempfile.TemporaryDirectory() as base:
        project, home = Project(Path(base)), Path(base, "home")
        project.write("a", b"x\r\n").chmod(0o750)
        project.write("d/a", "x")
        workspace, operator, before = project.workspace(home=home), project.operator(home=home), project.snapshot()
        steps = []
        for op, args in changes:
            if not workspace.plan(chained([*steps, (op, args)])).warnings:
                steps.append((op, args))
        assume(steps)
        preview = workspace.plan(chained(steps))
        operator.release(chained(steps))
        report = workspace.run(chained(steps))
        assert report.status == "completed"
        for result, check in zip((step.result for step in report.steps), preview.checks, strict=True):
            assert result.get("diff", check.shown.diff) == check.shown.diff
        assert operator.undo(report.run).passed
        assert project.snapshot() == before


def chained(steps):
    return {
        "steps": [{"id": f"s{at}", "op": op, "args": args} for at, (op, args) in enumerate(steps)],
        "depends_on": [{"step": f"s{at}", "requires": [f"s{at - 1}"]} for at in range(1, len(steps))],
    }
