import json

import pytest
from support.terminal import Terminal

from planlog._frontends.cli.app import run


@pytest.fixture
def ask(project, capsys, monkeypatch):
    """The exit code and the JSON of a command line."""
    monkeypatch.chdir(project.root)

    def answer(line, *words):
        code = run([*line.split(), "--json", *words])
        return code, json.loads(capsys.readouterr().out)

    return answer


def test_every_command_that_takes_a_draft_works_in_it_and_makes_none(project, ask):
    plan = project.save("create(f, x).")
    lines = [f"{name} {plan}" for name in ("plan", "check", "why", "release --yes", "run")]
    lines += ["resume", "status", "runs", "releases", "receipts", "undo"]
    for line in (
        *(f"{line} --draft t" for line in lines),
        "land t",
        *(f"draft {x} t" for x in ("diff", "plan", "update", "drop")),
    ):
        code, answer = ask(line)
        assert (line, code, answer["errors"][0]["kind"]) == (line, 2, "not_found")
    assert ask("draft open t") == ask("draft open t") == (0, {"draft": "t"})
    assert [ask(f"{line} --draft t")[0] for line in lines] == [0] * len(lines)
    assert (ask("runs"), ask("draft list"), project.snapshot()) == ((0, []), (0, [{"draft": "t", "changed": []}]), {})


def test_a_named_run_needs_no_draft(project, draft, ask):
    held = draft.workspace.run("create(f, x). run(command([true], [network])).").run
    lines = ("status", "why", "release --yes --run", "resume", "receipts")
    assert [ask(f"{line} {held}")[0] for line in lines] == [3, 0, 0, 0, 0]
    assert draft.pending() == {"f": "created"}
    assert (ask("undo", held)[0], draft.pending(), ask("draft drop t")[0]) == (0, {}, 0)
    assert ask("status", held)[1]["status"] == "aborted"
    assert "dropped" in ask("resume", held)[1]["errors"][0]["hint"]


def test_the_draft_of_a_try_goes_however_it_ends(project, ask):
    code, failed = ask("try", "--", "sh", "-c", "touch f; exit 7")
    assert (code, failed["steps"][0]["result"]["exit_code"]) == (1, 7)
    assert "resume" not in failed["errors"][0]["hint"]
    assert ask("try", "--", "true")[1]["status"] == "completed"
    assert ask("try", "--policy", project.save("deny(S, no) :- step(S, create)."), "--", "touch", "f")[0] == 4
    code, held = ask("try", "--", "touch", "f")
    assert (code, held["evidence"][0]["target"], len(ask("draft list")[1])) == (3, "touch f", 1)
    assert ask("decline --reason no")[0] == 0
    assert (list(project.home.glob("drafts/*/*/")), project.snapshot()) == ([], {})


def test_what_a_part_of_a_try_leaves_stays_in_its_draft(project):
    whole, operator = project.workspace().try_command(["touch", "a", "b"]), project.operator()
    part = operator.land_part(whole.run, ["a"])
    operator.decline(whole.run, "Only a part.")
    operator.release(run=part.run)
    assert project.workspace().resume(part.run).passed
    assert [line.changed.to_json() for line in operator.drafts()] == [[{"path": "b", "change": "created"}]]


@pytest.mark.parametrize(("answer", "lands"), [("y", True), ("n", False)])
def test_at_a_terminal_try_asks_once(project, answer, lands):
    terminal = Terminal(project, "try", "--", "sh", "-c", "echo made > f").expect("+made").expect("[y/N]")
    terminal.type(f"{answer}\n").finish()
    assert (project.exists("f"), project.operator().drafts()) == (lands, [])
