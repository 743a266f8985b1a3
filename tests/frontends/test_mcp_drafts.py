"""`planlog mcp --draft`: no question while the agent works, then one review."""

import asyncio
import json
import runpy
from concurrent.futures import Future
from pathlib import Path

import pytest
from support.mcp_clients import KEEP, Person, awaited, call, in_process, over_stdio, until

BENCH = Path(__file__).parents[2] / "bench"
EXECUTE = "typed_plan_execute"


def test_three_rounds_a_commit_and_a_push_take_one_question_as_the_manual_says(project, monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    cost = runpy.run_path(str(BENCH / "mcp_loop.py"))["play"](project.base, in_draft=True)
    assert cost.questions == 1
    assert f"| with `--draft` | 1 | {cost.calls} |" in (BENCH.parent / "docs/mcp.md").read_text()


@awaited
async def test_the_server_opens_its_draft_bounds_replies_and_outlives_the_draft(project):
    project.write("f", "a line of text\n" * 5000)
    async with over_stdio(project, "--draft", "d", "--ask", elicitation_callback=Person(KEEP)) as client:
        reply = await call(client, "read", source={"path": "f"})
        assert 35_000 < len(json.dumps(reply)) <= 40_000 and reply["more"] and "draft" in client.instructions
        assert (await call(client, EXECUTE, plan="run(command([true], [network]))."))["pass"]
        project.operator().drop_draft("d")
        assert "draft open d" in (await call(client, "read", source={"path": "f"}))["errors"][0]["hint"]
    assert (project.base / "server.log").read_text() == ""


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@awaited
async def test_every_tool_works_in_the_draft_and_the_landing_is_the_one_question(project, mode):
    project.write("a.py", "old = 1\n"), project.write(".gitignore", "cache/\n")
    before, person = project.snapshot(), Person()
    async with in_process(project, draft="d", ask=True, mode=mode, elicitation_callback=person) as client:

        async def result(tool, **arguments):
            return (await call(client, tool, **arguments))["steps"][0]["result"]

        await result("edit", target={"path": "a.py", "match": "1"}, content="2")
        await result("create", path="b.py", content="def new(): pass\n")
        assert (await result("read", source={"path": "a.py"}))["text"] == "old = 2\n"
        assert (await result("search", pattern="new", scope="all"))["matches"][0]["path"] == "b.py"
        assert (await result("locate", symbol={"name": "new"}))["span"]["file"] == "b.py"
        assert "Test first" in (await call(client, "plan_check", land=True))["next"]["advice"]
        await result(EXECUTE, plan="run([sh, '-c', 'mkdir cache; grep 2 a.py > cache/log']).")
        checked = await call(client, "plan_check", land=True)
        assert checked["evidence"][0]["current"] and "Test first" not in checked["next"]["advice"]
        assert (project.snapshot(), person.shown) == (before, [])
        landed = await call(client, EXECUTE, land=True, plan="run([grep, new, 'b.py']).")
        assert (await call(client, "run_status"))["run"] == landed["run"]
    assert (landed["status"], landed["left_out"], project.read("a.py")) == ("completed", ["cache"], "old = 2\n")
    [shown] = person.shown
    places = [shown.index(part) for part in ("2 files", "b.py", "Evidence", "Left out", "+old = 2")]
    assert places == sorted(places) and person.fields == [["release", "reason"]]


@awaited
async def test_a_big_landing_is_left_to_the_terminal_or_the_page(project):
    person = Person()
    async with in_process(project, draft="d", ask=True, limit=5000, elicitation_callback=person) as client:
        await call(client, EXECUTE, plan="run([sh, '-c', 'for n in $(seq 30); do seq 500 > f$n; done']).")
        held = await call(client, EXECUTE, land=True)
        assert [command.split()[1] for command in held["next"]["commands"]] == ["release", "review"]
        assert len(json.dumps(held)) <= 5000 and held["evidence"] and person.shown == []
        project.operator().release(run=held["run"])
        assert (await call(client, "run_resume", run=held["run"]))["pass"] and project.exists("f30")


@awaited
async def test_a_clash_leads_to_an_update_and_a_part_can_land(project):
    project.write("f", "base\n")
    async with in_process(project, draft="d", authority={"releases": [("edit", "f")]}) as client:
        await call(client, EXECUTE, plan='edit(f, "agent\\n"). create(scratch, x).')
        project.write("f", "person\n")
        assert "draft_update" in (await call(client, EXECUTE, land=True))["next"]["advice"]
        updated = await client.call_tool("draft_update", {})
        assert updated.is_error and updated.structured_content["conflicts"] == ["f"]
        await call(client, "edit", target={"path": "f"}, content="both\n")
        assert (await call(client, EXECUTE, land=True, plan="", only=["f"]))["pass"]
    assert (project.read("f"), project.exists("scratch")) == ("both\n", False)


@awaited
async def test_an_edit_while_the_dialog_is_open_is_kept_and_the_agent_is_told_to_land_again(project):
    project.write("f", "base\n")
    person = Person(meanwhile=lambda: project.write("f", "person\n"))
    async with in_process(project, draft="d", ask=True, elicitation_callback=person) as client:
        await call(client, "edit", target={"path": "f"}, content="agent\n")
        report = await call(client, EXECUTE, land=True)
    assert "land again" in report["next"]["advice"] and (project.read("f"), len(person.shown)) == ("person\n", 1)


@awaited
async def test_what_reaches_past_the_draft_is_asked_about_or_sent_to_the_landing(project):
    project.write("f")
    foreign = project.workspace().run("delete(f).").run
    project.operator().release(run=foreign)
    person, plan = Person(KEEP), "run(command([true], [network]))."
    async with in_process(project, draft="d", ask=True, elicitation_callback=person) as client:
        assert [(await call(client, EXECUTE, plan=plan))["pass"] for _ in range(2)] == [True, True]
        assert "land true" in (await call(client, EXECUTE, plan="sync_remote(push(origin, main))."))["next"]["advice"]
        assert (await call(client, "run_resume", run=foreign))["errors"][0]["kind"] == "not_found"
        for arguments in ({}, {"land": False}, {"plan": "read(f).", "only": ["f"]}, {"land": True, "only": [3]}):
            assert (await call(client, EXECUTE, **arguments))["errors"][0]["kind"] == "invalid_args"
    assert (len(person.shown), project.exists("f"), project.workspace().check(plan).status) == (1, True, "held")


@awaited
async def test_the_tools_are_listed_while_the_draft_is_opening_and_a_call_waits_with_progress(project):
    opening, heard = Future(), []

    async def listen(done, total, message):
        heard.append(message)

    async with in_process(project, draft="d", opening=opening) as client:
        assert (await client.list_tools()).tools
        waiting = asyncio.create_task(client.call_tool("draft_update", {}, progress_callback=listen))
        await until(lambda: "opening the draft" in heard)
        opening.set_result(project.workspace(draft="d"))
        assert not (await waiting).is_error
