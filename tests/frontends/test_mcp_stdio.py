"""`planlog mcp` as a client starts it."""

import asyncio
import json
import shlex
import signal
import subprocess

import psutil
import pytest
from support.mcp_clients import KEEP, Person, awaited, call, over_stdio, until
from support.project import PLANLOG
from support.waiting import wait_until

from planlog._frontends.cli.app import run

SLOW = "run([sh, '-c', 'touch started; test -e go || sleep 120'])."
SLOW_PAIR = {"effect": "run", "target": "sh -c 'touch started; test -e go || sleep 120'"}


@awaited
async def test_a_held_plan_goes_on_after_the_command_that_it_names(project, capsys):
    project.write("a.txt", "old\n")
    (project.base / "noisy.py").write_text(
        "import os\nprint('imported')\n"
        "def shout(target, value):\n    print('buffered')\n    os.write(1, b'raw\\n')\n    return target\n"
        "TOOLS = {'shout': shout}\n"
    )
    strays = []

    async def note(message):
        strays.append(message)

    flags = ("--tools", "noisy:TOOLS", "--caps", "edit,read,shout")
    async with over_stdio(project, *flags, message_handler=note) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} >= {"edit", "read"}
        assert (await call(client, "typed_plan_execute", plan="delete('a.txt')."))["status"] == "denied"
        held = await call(client, "typed_plan_execute", plan="edit('a.txt', \"new\"). tool(shout, roof, []).")
        assert (held["status"], project.read("a.txt")) == ("held", "old\n")
        [typed] = held["next"]["commands"]
        program, *words = shlex.split(typed)
        assert (program, run([*words, "--yes"])) == ("planlog", 0)
        assert (await call(client, "run_resume", run=held["run"]))["status"] == "completed"
    assert (project.read("a.txt"), strays) == ("new", [])
    assert (project.base / "server.log").read_text().split() == ["imported", "buffered", "raw"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@awaited
async def test_a_yes_releases_and_a_long_run_reports_progress_and_is_cancelled(project, mode):
    project.write("a.txt", "old\n")
    person, heard = Person(), []

    async def listen(done, total, message):
        heard.append((done, total, message))

    async with over_stdio(project, "--ask", mode=mode, elicitation_callback=person) as client:
        plan = {"plan": f'edit(match(\'a.txt\', "old"), "new"). {SLOW}'}
        running = asyncio.create_task(client.call_tool("typed_plan_execute", plan, progress_callback=listen))
        await until(lambda: project.exists("started") and heard and "s2: run sh" in heard[-1][2])
        run_id = heard[-1][2].split()[0]
        assert (await call(client, "run_status", run=run_id))["status"] == "running"
        running.cancel()
        await until(lambda: project.workspace().status().status != "running")
        stopped = await call(client, "run_status")
        assert [stopped["status"], *(step["status"] for step in stopped["steps"])] == [
            "interrupted",
            "completed",
            "failed",
        ]
        project.write("go")
        assert (await call(client, "run_resume", run=run_id))["status"] == "completed"
    figures = [done for done, _, _ in heard]
    assert figures == sorted(set(figures)) and 1 < figures[-1] < 2 == heard[-1][1]
    # The broken-off command had spent its release, so the person was asked again, about that step alone.
    assert ["+new" in shown for shown in person.shown] == [True, False]
    assert {release.kind for release in project.operator().releases()} == {"reviewed"}


@pytest.mark.parametrize("ending", ["stdin", signal.SIGTERM])
def test_a_server_that_is_ended_leaves_a_run_that_resumes(project, ending):
    command = [*PLANLOG, "mcp", "--releases", project.save([SLOW_PAIR])]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "typed_plan_execute", "arguments": {"plan": SLOW}}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=project.root, text=True, **pipes) as server:
        try:
            server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
            server.stdin.flush()
            wait_until(lambda: project.exists("started") or server.poll() is not None)
            assert server.poll() is None, server.stderr.read()
            server.stdin.close() if ending == "stdin" else server.send_signal(ending)
            assert server.wait(60) == (0 if ending == "stdin" else -ending)
        finally:
            server.kill()
        assert {json.loads(line)["jsonrpc"] for line in server.stdout} == {"2.0"}
        assert server.stderr.read() == ""
    assert project.workspace().status().status == "interrupted"


@pytest.mark.parametrize("ending", ["stdin", signal.SIGTERM])
@awaited
async def test_commands_that_are_kept_released_are_revoked_when_the_server_ends(project, ending):
    person = Person(KEEP)
    async with over_stdio(project, "--ask", elicitation_callback=person) as client:
        for plan in ("create(a, x). run([true]).", "run([true]). read(a)."):
            assert (await call(client, "typed_plan_execute", plan=plan))["status"] == "completed"
        assert len(person.shown) == 1
        assert (await call(client, "plan_check", plan="run([true, x])."))["status"] == "held"
        if ending != "stdin":
            [server] = [each for each in psutil.Process().children() if str(project.root) in each.cmdline()]
            server.send_signal(ending)
            await until(lambda: project.operator().releases()[-1].revoked)
    listed = [(release.kind, release.effect, release.state) for release in project.operator().releases()]
    assert listed == [("reviewed", "create", "spent"), ("standing", "run", "revoked")]


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        (["--ask", "--reviewers-only"], "invalid_args"),
        (["--releases", "-"], "invalid_args"),
        (["--reply-limit", "10"], "invalid_args"),
        (["--caps", ","], "invalid_args"),
        (["--policy", "absent.pl"], "not_found"),
        (["--draft", "../up"], "invalid_args"),
    ],
)
def test_flags_that_cannot_work_are_refused_at_launch(project, capsys, flags, kind):
    assert run(["mcp", "--workspace", str(project.root), *flags]) == 2
    printed = capsys.readouterr()
    assert printed.out == "" and f"error[{kind}]" in printed.err


@pytest.mark.parametrize(
    ("words", "extra"),
    [(["mcp"], "mcp"), (["review"], "review"), (["worker"], "temporal"), (["submit", "f"], "temporal")],
)
def test_a_missing_extra_is_named(capsys, monkeypatch, words, extra):
    monkeypatch.setattr("planlog._api.health.find_spec", lambda module: None)
    assert run([*words, "--json"]) == 6
    assert f"[{extra}]" in json.loads(capsys.readouterr().out)["errors"][0]["hint"]
