"""What the MCP server offers and answers."""

import json
import os
import shlex

import jsonschema
import pytest
from support.mcp_clients import awaited, call, in_process
from support.project import Project

import planlog
from planlog._frontends.cli.app import run
from planlog._frontends.mcp.tools import Offer, catalogue

FOR_PLANS = {"route", "plan_check", "typed_plan_execute", "run_status", "run_resume", "run_output"}
JSON_PLAN = {"steps": [{"id": "a", "op": "delete", "args": {"path": "f"}}]}


def kinds(report):
    return [error["kind"] for error in report["errors"]]


@pytest.mark.parametrize("granted", [None, *([row.name, "release"] for row in planlog.routes()), ["tool(read)"]])
def test_the_tools_are_the_granted_direct_ops_and_never_a_plan_native_one(granted):
    offered = catalogue(Offer(granted)).keys() - FOR_PLANS
    direct = [row for row in planlog.routes() if row.direct_tool]
    assert offered == {row.name for row in direct if granted is None or {row.name, row.capability} & {*granted}}
    assert all(planlog.route(name).route == "expert_owned" for name in offered)


def test_only_what_cannot_change_anything_is_marked_read_only():
    def read_only(granted):
        tools = catalogue(Offer(granted, ["publish"])).values()
        assert all(tool.annotations.destructive_hint != tool.annotations.read_only_hint for tool in tools)
        return {tool.name for tool in tools if tool.annotations.read_only_hint}

    assert read_only(None) == {"route", "plan_check", "run_status", "run_output", "read", "search", "locate", "diff"}
    assert read_only(["read"]) == {*FOR_PLANS, "read"}
    assert "typed_plan_execute" not in read_only(["read", "publish"])


def listed(offer):
    return json.dumps([[tool.name, tool.description, tool.input_schema] for tool in catalogue(offer).values()])


@pytest.mark.parametrize("in_draft", [False, True])
@pytest.mark.parametrize("names", [["publish"], [f"t{n}" for n in range(900)], [f"公開{n}" for n in range(90)]])
def test_the_list_is_short_and_plain_enough_for_every_client(names, in_draft):
    widest = Offer(None, names, has_model=True, in_draft=in_draft)
    assert len(listed(widest)) < 16_000 and "$ref" not in listed(widest)
    for tool in catalogue(widest).values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert len(tool.description) < 4096 and len(json.dumps(tool.input_schema)) < 5000
    for plan in (JSON_PLAN, "read(f)."):
        jsonschema.validate({"plan": plan}, catalogue(widest)["typed_plan_execute"].input_schema)


@pytest.mark.parametrize(
    ("word", "able", "unable"),
    [
        ("delete(", Offer(), Offer(["read"])),
        ("localhost", Offer(["run"]), Offer(["read", "edit"])),
        ("delegate", Offer(has_model=True), Offer()),
        ("instruction", Offer(has_model=True), Offer()),
        ("publish", Offer(None, ["publish"]), Offer(["read"], ["publish"])),
        ("draft_update", Offer(in_draft=True), Offer()),
        ("You work in a draft", Offer(in_draft=True), Offer()),
        ("tool(", Offer(None, ["publish"]), Offer()),
    ],
)
def test_only_what_the_server_can_do_is_taught(word, able, unable):
    assert word in listed(able) and word not in listed(unable)


def test_each_direct_tool_has_an_example_that_fits_its_schema():
    for name, tool in catalogue(Offer()).items():
        if name not in FOR_PLANS:
            jsonschema.validate(json.loads(tool.description.partition("For example: ")[2]), tool.input_schema)


@awaited
async def test_a_direct_tool_is_a_plan_of_one_step(project):
    project.write("f", "old\n")
    async with in_process(project, authority={"releases": [("create", "g")]}) as client:
        result = await client.call_tool("read", {"source": {"path": "f"}})
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.structured_content["steps"][0]["result"]["text"] == "old\n"
        held = await client.call_tool("edit", {"target": {"path": "f"}, "content": "new"})
        assert (held.is_error, held.structured_content["status"], project.read("f")) == (False, "held", "old\n")
        assert (await call(client, "create", path="g", content="made"))["pass"] and project.read("g") == "made"
        assert (await call(client, "route", op="edit/2")) == planlog.route("edit").to_json()
        assert len((await call(client, "route"))["routes"]) == len(planlog.routes())


@awaited
async def test_a_check_takes_every_spelling_and_stores_nothing(project):
    project.write("f")
    async with in_process(project) as client:
        spellings = ["delete(f).", JSON_PLAN, json.dumps(JSON_PLAN), "Here:\n```prolog\ndelete(f).\n```"]
        reports = [await call(client, "plan_check", plan=plan, staged=None) for plan in spellings]
    assert {(report["status"], report["run"], report["checks"][0]["name"]) for report in reports} == {
        ("held", None, "delete@f")
    }
    assert not project.home.exists()


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("delete", {"path": "f"}, "invalid_args"),
        ("release", {}, "invalid_args"),
        ("edit", {"target": {"path": "f"}, "content": "x"}, "capability_denied"),
        ("read", {"source": {"path": "../outside"}}, "outside_workspace"),
        ("read", {}, "invalid_args"),
        ("route", {"op": "rename"}, "unknown_op"),
        ("run_resume", {"run": ""}, "invalid_args"),
        ("run_status", {"run": "run-0"}, "not_found"),
        ("typed_plan_execute", {}, "invalid_args"),
        ("typed_plan_execute", {"plan": "delete(f).", "land": True}, "invalid_args"),
        ("typed_plan_execute", {"plan": 7}, "invalid_args"),
        ("typed_plan_execute", {"plan": "delete(f"}, "syntax_error"),
        ("typed_plan_execute", {"plan": "delete(f).", "staged": "no"}, "invalid_args"),
        ("typed_plan_execute", {"plan": "delete(f).", "releases": [["delete", "f"]]}, "invalid_args"),
    ],
)
@awaited
async def test_a_bad_call_gets_a_report_with_a_hint(project, tool, arguments, kind):
    project.write("f")
    async with in_process(project, authority={"capabilities": ["read", "delete"]}) as client:
        result = await client.call_tool(tool, arguments)
    assert (result.is_error, kinds(result.structured_content), project.exists("f")) == (True, [kind], True)
    assert result.structured_content["errors"][0]["hint"]


@awaited
async def test_a_key_repeats_no_effect_and_inputs_reach_the_plan(project):
    calls = []
    authority = {"releases": [("note", "x")], "tools": {"note": lambda target, value: calls.append(value)}}
    arguments = {"plan": "tool(note, x, expr(input(n))).", "inputs": {"n": 3}, "key": "once"}
    async with in_process(project, authority=authority) as client:
        first, second = [await call(client, "typed_plan_execute", **arguments) for _ in range(2)]
        assert (await call(client, "route"))["host_tools"] == ["note"]
    assert (first["status"], first["run"], calls) == ("completed", second["run"], [3])


@awaited
async def test_an_indeterminate_step_comes_with_the_commands_that_settle_it(project, capsys):
    plan = "run(command([sleep, 60], [network, timeout(0.2)]))."
    async with in_process(project, authority={"releases": [("run", "[network] sleep 60")]}) as client:
        doubtful = await call(client, "typed_plan_execute", plan=plan)
        applied, *others = doubtful["next"]["commands"]
        assert (doubtful["status"], len(others), run(shlex.split(applied)[1:])) == ("indeterminate", 2, 0)
        assert (await call(client, "run_status", run=doubtful["run"]))["status"] == "completed"


@awaited
async def test_a_name_that_is_not_unicode_does_not_end_the_server(tmp_path):
    project = Project(tmp_path / os.fsdecode(b"caf\xe9"))
    project.write("f")
    async with in_process(project) as client:
        result = await client.call_tool("typed_plan_execute", {"plan": "delete(f)."})
    assert json.loads(result.model_dump_json())["structured_content"]["status"] == "held"
