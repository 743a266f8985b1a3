import io
import json
import os
import shlex
import subprocess
import sys

import pytest

import planlog
from planlog._frontends.cli import app


@pytest.fixture
def cli(project, capsys, monkeypatch):
    """The command line in this process. Gives the exit code, stdout and stderr."""
    monkeypatch.chdir(project.root)

    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return (app.run(list(arguments)), *capsys.readouterr())

    return call


def answer(reply):
    return reply[0], json.loads(reply[1])


def follow(shown, label):
    [typed] = [line.removeprefix(label) for line in shown.splitlines() if line.startswith(label)]
    return shlex.split(typed)[1:]


def test_the_commands_that_it_suggests_take_a_held_plan_to_its_end(cli, project):
    project.write("sub dir/f", "a\n")
    plan = project.save("edit(match(f, a), expr(input(new))).")
    code, held, _ = cli("run", plan, "--workspace", "sub dir", "--input", "new=b=c")
    assert (code, "edit@f" in held, "+b=c" in held) == (3, True, True)
    assert cli(*follow(held, "next: "))[0] == 2
    assert cli(*follow(held, "next: "), "--yes")[0] == 0
    code, done, _ = cli(*follow(held, "then: "))
    assert (code, project.read("sub dir/f")) == (0, "b=c\n")
    assert "observed" in cli(*follow(done, "next: "))[1]


def test_every_command_has_help_with_an_example(cli):
    listing = cli("--help")[1]
    for name in app._MODULES:
        code, text, _ = cli(name, "--help")
        assert (code, f"  {name} " in listing, f"planlog {name}" in text.partition("\n")[2]) == (0, True, True), name
    assert cli("--version")[1] == f"planlog {planlog.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["plann"], "invalid_args"),
        (["run"], "invalid_args"),
        (["run", "absent.plan"], "not_found"),
        (["run", "."], "invalid_args"),
        (["run", "/dev/zero"], "limit_exceeded"),
        (["run", "-", "--workspace", "absent"], "not_found"),
        (["run", "-", "--input", "novalue"], "invalid_args"),
        (["run", "-", "--policy", "absent.pl"], "not_found"),
        (["run", "-", "--tools", "absent:tools"], "invalid_args"),
        (["run", "-", "--max-steps", "-1"], "invalid_args"),
        (["run", "-", "--model", "m"], "invalid_args"),
        (["release", "--effect", "run"], "invalid_args"),
        (["release", "--effect", "run", "--target", "true", "--ttl", "soon"], "invalid_args"),
        (["release", "--run", "run-0", "--yes"], "not_found"),
        (["revoke", "rel-0"], "not_found"),
        (["status"], "not_found"),
        (["undo"], "not_found"),
        (["resolve", "run-0", "s1"], "invalid_args"),
        (["route", "edit/3"], "unknown_op"),
        (["why", "-", "s9"], "invalid_args"),
    ],
)
def test_a_bad_call_gets_one_error_in_either_form(cli, project, arguments, kind):
    code, report = answer(cli(*arguments, "--json", stdin="create(f, x)."))
    assert (code, [error["kind"] for error in report["errors"]]) == (2, [kind])
    code, _, said = cli(*arguments, stdin="create(f, x).")
    assert (code, said.startswith(f"error[{kind}]"), "hint" in said, project.snapshot()) == (2, True, True, {})


def test_an_error_shows_its_line_with_an_underline(cli):
    assert cli("plan", "-", stdin="read(a).\n\tread('\u65e5\u672c'). delte(a).")[2].splitlines() == [
        "error[unknown_op]: There is no op delte.",
        " --> <stdin>:2:14  (step s3)",
        "2 |  read('\u65e5\u672c'). delte(a).",
        "  |                ^^^^^",
        "  = hint: Did you mean delete?",
    ]


def test_observations_and_failures_show_their_results(cli, project):
    project.write("app.py", "def main():\n    return 1\n")
    assert cli("release", "--effect", "run", "--target", "sh -c 'echo oops >&2; exit 3'")[0] == 0
    code, shown, said = cli(
        "run", "-", stdin="search(return, all). locate(main). run([sh, '-c', 'echo oops >&2; exit 3'])."
    )
    assert (code, "command_failed" in said) == (1, True)
    assert {"app.py:2:     return 1", "app.py:1: function main", "oops"} <= {
        line.strip() for line in shown.splitlines()
    }


def test_a_hosts_tool_cannot_spoil_the_json(cli, project):
    project.write("chatty_tools.py", "print('loading')\nTOOLS = {'say': lambda target, value: print(target)}\n")
    vouched = project.save("release(say, hello).")
    code, report = answer(
        cli("run", "-", "--tools", "chatty_tools:TOOLS", "--releases", vouched, "--json", stdin="tool(say, hello, []).")
    )
    assert (code, report["status"], project.exists("__pycache__")) == (0, "completed", False)


def test_receipts_export_as_json_lines_and_as_prolog_facts(cli, project):
    name = "it's \\ \n\u00e9\U0001f600\U000d8000"
    project.release_and_run({"steps": [{"id": "a", "op": "create", "args": {"path": name, "content": ""}}]})
    assert [
        json.loads(line) for line in cli("receipts", "--format", "jsonl")[1].splitlines()
    ] == project.operator().receipts()
    facts = project.save(cli("receipts", "--format", "prolog")[1], ".pl")
    goal = "receipt(_, a, create, T, _, observed, _, [schema|_]), atom_codes(T, C), print(C)"
    loaded = subprocess.run(["swipl", "-g", goal, "-t", "halt", facts], capture_output=True, text=True, check=True)
    assert json.loads(loaded.stdout) == [ord(mark) for mark in name]


@pytest.mark.parametrize(("mode", "code"), [("plan", 0), ("execute", 3), ("other", 2)])
def test_evaluate_exits_by_its_answer(cli, mode, code):
    value = {"mode": mode, "steps": [{"effect": "a", "target": "b"}], "releases": []}
    assert answer(cli("evaluate", "-", "--json", stdin=json.dumps(value))) == (code, planlog.evaluate(value))
    assert answer(cli("evaluate", "-", "--json", stdin="{")) == (2, planlog.evaluate(None))


def test_fmt_prints_and_checks(cli):
    code, printed, _ = cli("fmt", "-", stdin="% why\ndelete( a )")
    assert (code, printed) == (0, "% why\ndelete(a).\n")
    assert [cli("fmt", "-", "--check", stdin=text)[0] for text in (printed, "delete( a )")] == [0, 1]
    assert planlog.parse(answer(cli("fmt", "-", "--json", stdin=printed))[1]) == planlog.parse(printed)


def test_why_gives_the_rule_and_the_facts_that_made_it_fire(cli, project):
    policy = project.save('deny(S, "keep it") :- writes(S, P), under(P, kept).', ".pl")
    arguments = (
        "why",
        project.save("read(a). gone = delete('kept/f')."),
        "gone",
        "--policy",
        policy,
        "--caps",
        "delete",
    )
    code, proof = answer(cli(*arguments, "--json"))
    step, others = proof["because"]
    assert (code, proof["status"], step["step"], "s1" in others["claim"]) == (0, "denied", "gone", True)
    shown = cli(*arguments)[1]
    for part in (
        "plan_native",
        "tool(delete) is granted",
        f"{policy}:1 denies it: keep it",
        "writes(",
        "release-missing",
    ):
        assert part in shown
    assert "plan_native(run/1)" in cli("why", "run")[1]


def test_without_swi_prolog_it_says_how_to_install_it(project):
    environment = {**os.environ, "PLANLOG_SWIPL": str(project.base / "absent")}
    for arguments in (["run", "-"], ["doctor"]):
        done = project.command(*arguments, "--json", input="read(a).", env=environment)
        assert (done.returncode, "apt-get install" in json.loads(done.stdout)["errors"][0]["hint"]) == (6, True)


def test_an_unusable_home_is_unavailable_and_nothing_runs(cli, project, monkeypatch):
    monkeypatch.setenv("PLANLOG_HOME", project.save("") + "/home")
    code, report = answer(
        cli("run", "-", "--releases", project.save("release(create, f)."), "--json", stdin="create(f, x).")
    )
    assert (code, report["status"], project.snapshot(), cli("doctor")[0]) == (6, "unavailable", {}, 6)


def test_doctor_passes_here_and_makes_nothing(cli, project):
    assert (cli("doctor")[0], project.home.exists()) == (0, False)


def test_a_plan_with_a_late_target_is_sent_to_a_staged_run_with_its_budget(cli, project):
    plan = project.save("r = run([printf, f]). create(expr(field(input(r), stdout)), x).")
    held = cli("run", plan, "--key", "job", "--max-steps", "5")[1]
    assert "next:" not in cli("status")[1]
    assert cli(*follow(held, "next: "), "--yes")[0] == 0
    assert follow(held, "then: ")[-2:] == ["--max-steps", "5"]
    assert answer(cli(*follow(held, "then: "), "--json"))[1]["needed"] == [{"effect": "create", "target": "f"}]


def test_an_argument_need_not_be_utf8(project):
    name = project.write(os.fsdecode(b"caf\xe9.plan"), "create(f, x).")
    assert project.answer("plan", str(name))[0] == 0


def test_a_current_folder_that_is_not_utf8_is_named_as_the_cause(project):
    project.root = project.write(os.fsdecode(b"caf\xe9/f")).parent
    code, report = project.answer("route")
    assert (code, "not UTF-8" in report["errors"][0]["message"]) == (6, True)


def test_an_ascii_locale_does_not_keep_a_plan_from_its_files(project):
    project.write("caf\u00e9.txt", "found")
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    plan = r"read('caf\xe9\.txt')."
    assert "found" in project.command("run", "-", input=plan, env=environment).stdout
    code = f"import planlog; print(planlog.Workspace('.').run({plan!r}).errors[0].hint)"
    host = subprocess.run([sys.executable, "-c", code], cwd=project.root, env=environment, capture_output=True)
    assert b"PYTHONUTF8" in host.stdout
