import io
import re

import pytest
from support.drafts import Drafting
from support.terminal import Terminal

from planlog._frontends.cli.console import Console, Stream
from planlog._frontends.cli.review_view import show_review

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
    assert "[2/4]" in terminal.shown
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


def reviewed(project, run=None, plan=None):
    review, text, console = project.operator().review(plan, run=run), io.StringIO(), Console(as_json=False)
    console.out = console.err = Stream(text)
    show_review(console, console.out, review, review.releasable, None)
    return [" ".join(line.split()) for line in text.getvalue().splitlines() if line]


def test_a_long_review_is_summed_up_by_file_with_what_deserves_a_look_first(project):
    project.write("z/old", "a\nb\n")
    plan = "".join(f'create(f{number:02}, "x\\n").\n' for number in range(21))
    lines = reviewed(project, plan=plan + "delete('z/old'). create('tests/t', \"y\\n\").")
    assert lines[:4] == ["23 files, +22 -2", "deleted -2 s22 z/old", "created +1 s23 test tests/t", "created +1 s1 f00"]
    assert [line for line in lines if line.startswith(("-a", "+y", "+x"))][:3] == ["-a", "+y", "+x"]


def test_a_landing_leads_with_its_files_then_the_evidence_and_what_is_left_out(project):
    project.write(".gitignore", "*.log\n")
    project.write("old/a", "a\n")
    draft = Drafting(project, "fix")
    draft.sh("mv old new; echo b > b; date > x.log")
    draft.sh("true")
    held = draft.workspace.land("test = run([true]).")
    summary = [
        "Landing fix: 2 files, +1 -0",
        "moved old/a -> new/a",
        "created +1 b",
        "Folders that are left empty go too: old",
        "Evidence",
        "passed changed 3 files sh -c 'mv old new; echo b > b; date > x.log'",
        "passed on exactly these files sh -c true",
        "Left out (changed in the draft, and will not land)",
        "x.log",
        "step route state effect@target",
        "test plan native release-missing run@true (confined)",
    ]
    assert reviewed(project, held.run)[1:12] == summary
    status = project.command("status", held.run).stdout
    assert [" ".join(line.split()) for line in status.splitlines() if line][:11] == summary


def test_a_long_review_is_paged_and_its_summary_stands_above_the_question(project):
    plan = project.save('create(f, "' + "line\\n" * 60 + '").')
    terminal = Terminal(project, "release", plan, rows=20, PAGER="sed s/^/paged:/", NO_COLOR="1").expect("[y/N]")
    paged, _, after = terminal.shown.rpartition("paged:")
    assert (paged.count("paged:+line"), "1 file, +60 -0" in after, after.count("+line")) == (60, True, 0)
    assert terminal.type("n\n").finish() == 3
