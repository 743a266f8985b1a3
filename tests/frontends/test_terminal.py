import re

import pytest
from support.terminal import Terminal

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
HOSTILE = r"""
    create('a\x1b\[2Jb', "one\x1b\]0;title\a\rtwo \x202e\evil\n").
    run(command([true], [network])).
    run([sh, '-c', 'printf "\\033[2J\\033[31mred\\033[0m\\n"; touch made']).
    edit(made, "late").
"""


def test_the_review_shows_everything_and_obeys_nothing(project):
    terminal = Terminal(project, "release", project.save(HOSTILE)).expect("[y/N]")
    plain = COLOUR.sub("", terminal.shown)
    assert "\x1b[32m+one" in terminal.shown
    assert not re.search("[\x1b\a\u202e]|\r(?!\n)", plain)
    for part in (r"a\x1b[2Jb", r"\u202eevil", "plan native", "write expert", "Cannot be undone", "Unpinned", "+late"):
        assert part in plain
    assert plain.count("[y/N]") == 1
    assert terminal.type("y\n").finish() == 0
    assert len(project.operator().releases()) == 4


@pytest.mark.parametrize("keys", ["\n", "yep\n", "\x04", "\x03"])
def test_anything_but_a_yes_releases_nothing(project, keys):
    terminal = Terminal(project, "release", project.save("create(f, x)."), NO_COLOR="1").expect("[y/N]").type(keys)
    assert terminal.finish() != 0
    assert (project.operator().releases(), "\x1b" in terminal.shown, "Traceback" in terminal.shown) == (
        [],
        False,
        False,
    )


def test_run_asks_once_and_streams_output_with_only_its_colours(project):
    terminal = Terminal(project, "run", project.save(HOSTILE)).expect("and run?").type("y\n")
    assert terminal.finish() == 0
    assert "\x1b[31mred" in terminal.shown
    assert "[2/3]" in terminal.shown
    assert "\x1b" not in COLOUR.sub("", terminal.shown)
    assert project.read("made") == "late"


def test_a_change_while_the_question_waits_is_not_released(project):
    project.write("f", "a\n")
    terminal = Terminal(project, "run", project.save("edit(match(f, a), b).")).expect("[y/N]")
    project.write("f", "a\nunseen\n")
    assert terminal.type("y\n").finish() == 3
    assert ("release-stale" in terminal.shown, project.read("f")) == (True, "a\nunseen\n")


def test_ctrl_c_ends_the_command_and_says_how_to_go_on(project):
    plan = "run([sh, '-c', 'echo wait$((1+1)); sleep 100'])."
    project.operator().release(plan)
    terminal = Terminal(project, "run", project.save(plan)).expect("wait2").type("\x03")
    assert terminal.finish() == 5
    assert "planlog resume run-" in terminal.shown
