"""A reply keeps to its limit, keeps what a model needs, and can be read on."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mcp_clients import awaited, call, in_process

from planlog._frontends.mcp import pages
from planlog._frontends.mcp.pages import Pages

LIMIT = 4000
ROWS = "".join(f'row {number} says "é"\n' for number in range(3000))


def within(result, limit=LIMIT):
    assert len(result.content[0].text) <= limit and len(json.dumps(result.structured_content)) <= limit
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def read_on(client, reply, ending):
    [more] = [each for each in reply["more"] if each["arguments"]["path"].endswith(ending)]
    parts = []
    while more:
        page = within(await client.call_tool(more["tool"], more["arguments"]))
        parts.append(page["text"])
        [more] = page.get("more", [None])
    return parts


async def executed(client, plan, tool="typed_plan_execute"):
    return within(await client.call_tool(tool, {"plan": plan}))


@awaited
async def test_a_long_read_is_cut_at_a_line_and_its_pages_are_the_whole_file(project):
    project.write("f", ROWS)
    async with in_process(project, limit=LIMIT) as client:
        reply = await executed(client, "read(f).")
        parts = await read_on(client, reply, "/text")
        declared = {tool.meta["anthropic/maxResultSizeChars"] for tool in (await client.list_tools()).tools}
    result = reply["steps"][0]["result"]
    kept, mark = result["text"].split("[…")
    assert result["truncated"] and ROWS.startswith(kept) and kept.endswith("\n") and len(kept) > LIMIT // 3
    assert f"{len(ROWS) - len(kept):,} characters left out" in mark and declared == {LIMIT}
    assert "".join(parts) == ROWS and all(part.endswith("\n") for part in parts)


@awaited
async def test_output_keeps_its_head_and_tail_and_a_failed_step_is_kept_among_many(project):
    project.write("f", "x")
    plan = "read(f). " * 60 + "run([sh, '-c', 'seq 20000; seq 20000 >&2; echo the cause >&2; exit 1'])."
    async with in_process(project, limit=12_000, authority={"releases": project.workspace().check(plan).needed}) as it:
        reply = within(await it.call_tool("typed_plan_execute", {"plan": plan}), 12_000)
    failed = reply["steps"][-1]
    stdout, stderr = failed["result"]["stdout"], failed["result"]["stderr"]
    assert (failed["id"], reply["errors"][0]["kind"], reply["truncated"]) == ("s61", "command_failed", True)
    assert stdout.startswith("1\n2\n") and stdout.endswith("19999\n20000\n") and stderr.endswith("20000\nthe cause\n")
    assert all(line.isdigit() or "left out" in line for line in stdout.splitlines())
    assert {each["arguments"]["path"] for each in reply["more"]} >= {"/steps", "/steps/60/result/stderr"}


@awaited
async def test_the_last_step_is_kept_among_many_that_passed(project):
    project.write("f", "x"), project.write("g", "the verdict")
    async with in_process(project, limit=LIMIT) as client:
        steps = (await executed(client, "read(f). " * 60 + "read(g)."))["steps"]
    assert (len(steps) < 30, steps[0]["id"], steps[-1]["result"]["text"]) == (True, "s1", "the verdict")


@awaited
async def test_a_list_keeps_whole_items_and_a_check_is_paged_though_it_has_no_run(project):
    project.write("f", ROWS)
    async with in_process(project, limit=LIMIT) as client:
        reply = await executed(client, "search('row 1', f).")
        matches = json.loads("".join(await read_on(client, reply, "/matches")))
        checked = await executed(client, "delete(f).", "plan_check")
        diff = "".join(await read_on(client, checked, "/diff"))
    shown = reply["steps"][0]["result"]["matches"]
    assert len(shown) > 10 and shown == matches[: len(shown)] and len(matches) == 1000
    assert diff == project.workspace().check("delete(f).").diff


@pytest.mark.parametrize(("limit", "times"), [(LIMIT, 1), (None, 2)])
@awaited
async def test_under_a_limit_a_diff_is_given_once(project, limit, times):
    async with in_process(project, limit=limit, authority={"releases": [("create", "a"), ("create", "b")]}) as client:
        reply = await executed(client, "create(a, first). create(b, second).")
    assert [json.dumps(reply).count(line) for line in ("+first", "+second")] == [times, times] and "more" not in reply


@awaited
async def test_a_reply_that_is_no_longer_held_says_how_to_get_it_again(project, monkeypatch):
    monkeypatch.setattr(pages, "KEPT_CHARACTERS", 100_000)
    project.write("f", ROWS)
    async with in_process(project, limit=LIMIT) as client:
        old, new = [(await executed(client, "read(f)."))["more"][0]["arguments"] for _ in range(2)]
        asked = (old, new | {"path": "/steps/9"}, new | {"offset": -1}, new | {"offset": True})
        errors = [(await call(client, "run_output", **arguments))["errors"][0] for arguments in asked]
    assert [error["kind"] for error in errors] == ["not_found", *["invalid_args"] * 3]
    assert "run_status" in errors[0]["hint"]


@pytest.mark.parametrize("mark", ['"', "x", "\x01", "😀"])
def test_without_a_limit_only_what_would_pass_the_wire_is_cut(monkeypatch, mark):
    monkeypatch.setattr(pages, "WIRE_BYTES", 50_000)
    for length in (3000, 6000, 12_000, 24_000, 48_000):
        value = {"text": mark * length}
        result, text = Pages(None).result(value), json.dumps(value, ensure_ascii=False)
        whole = len(text.encode()) + len(json.dumps(text, ensure_ascii=False).encode())
        assert len(result.model_dump_json().encode()) <= 50_000
        assert (result.structured_content == value) == (whole < 49_000)


LONG = st.builds(lambda text, times: text * times, st.text('a\n"é😀/~', max_size=9), st.sampled_from([1, 40, 400]))
VALUES = st.recursive(
    LONG | st.integers() | st.none(),
    lambda inner: (
        st.builds(lambda items, times: items * times, st.lists(inner, max_size=3), st.sampled_from([1, 5]))
        | st.dictionaries(st.sampled_from(["stdout", "a/b", "~", "", "k" * 500]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(VALUES, st.integers(1000, 4000))
def test_any_value_is_held_to_any_limit_and_each_cut_leads_to_its_value(value, limit):
    book = Pages(limit)
    reply = within(book.result({"status": "completed", "value": value}), limit)
    assert reply["status"] == "completed" and (reply.get("value", ...) == value) != bool(reply.get("more"))
    for more in reply.get("more", ()):
        assert within(book.page(**more["arguments"], offset=0), limit)["text"]
