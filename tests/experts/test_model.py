"""The model client: what it sends, how it fails, and where the key does not go."""

import json
import socket
import subprocess
import sys

import jsonschema
import pytest
from support.endpoint import SILENCE, Raw, action, completion
from support.project import kinds
from support.repositories import git, init

import planlog

EDIT = 'edit(f, instruction("Make it new.")).'
GOOD = action("f", "old", "new")
BAD_ENDINGS = ("length", "error", "abort", "model_length", "content_filter", "tool_calls", "not_heard_of_yet")
KEY = "tr0ub4dor/and-3"


@pytest.fixture
def edit(project):
    project.write("f", "an old line\n")
    return lambda model, plan=EDIT: project.workspace(releases=[("edit", "f")], model=model).run(plan)


def test_it_sends_the_text_the_instruction_and_a_schema_that_holds_the_path(project, endpoint, edit):
    assert edit(endpoint.model(GOOD, options={"temperature": 0})).passed
    assert project.read("f") == "an new line\n"
    [body] = endpoint.bodies
    assert (body["model"], body["temperature"], endpoint.paths) == ("scripted", 0, ["/v1/chat/completions"])
    assert "an old line" in endpoint.said()[1] and "Make it new." in endpoint.said()[1]
    schema = jsonschema.Draft202012Validator(body["response_format"]["json_schema"]["schema"])
    assert schema.is_valid(json.loads(GOOD))
    assert not schema.is_valid(json.loads(action("g", "old", "new")))


def test_an_instruction_for_a_place_shows_that_place(endpoint, edit):
    assert edit(endpoint.model(GOOD), 'edit(match(f, "old line"), instruction(x)).').passed
    assert "this part of it:\n```\nold line\n```" in endpoint.said()[1]


@pytest.mark.parametrize(
    "reply",
    [
        f"Here it is:\n```json\n{GOOD}\n```\nDone.",
        f"<think>Perhaps\n```json\n{{}}\n```</think>\n{GOOD}",
        completion([{"type": "text", "text": GOOD}]),
        f"Let's see. Perhaps\n```json\n{{}}\n```\n</think>\n\n{GOOD}",
        f'It says "old", so that\'s it.</think>{GOOD}',
        completion(GOOD, "eos"),
    ],
)
def test_an_answer_is_unwrapped(project, endpoint, edit, reply):
    assert edit(endpoint.model(reply)).passed
    assert (project.read("f"), endpoint.calls) == ("an new line\n", 1)


@pytest.mark.parametrize("refusal", [Raw(400, "{}"), Raw(500, '{"error": "response_format is not supported"}')])
def test_an_endpoint_that_refuses_schemas_is_asked_without_one_from_then_on(project, endpoint, edit, refusal):
    model = endpoint.model(lambda body: refusal if "response_format" in body else action("f", None, "whole"))
    assert edit(model).passed and edit(model).passed
    assert ["response_format" in body for body in endpoint.bodies] == [True, False, False]


def test_another_bad_request_does_not_turn_schemas_off(endpoint, edit):
    too_long = Raw(400, '{"error": {"message": "The context is too long."}}')
    model = endpoint.model(too_long, too_long, GOOD)
    assert "The context is too long." in edit(model).errors[0].message
    assert edit(model).passed and "response_format" in endpoint.bodies[-1]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(429, '{"error": {"message": "Slow down."}}'), "429: Slow down."),
        (Raw(500, "<html>\nOops</html>"), "500: <html> Oops"),
        (Raw(307, "", (("Location", "/elsewhere"),)), "307"),
        (Raw(200, ""), "not answer with a chat completion"),
        (Raw(200, '{"choices": []}'), "not answer with a chat completion"),
        (Raw(200, "[" * 100_000), "not answer with a chat completion"),
        (Raw(200, '{"choices": [', (("Content-Length", "99"),)), "could not be asked"),
        (Raw(200, " " * (17 << 20)), "over 16 MiB"),
        (completion(7), "not answer with a chat completion"),
        (completion(None), "empty"),
        (completion(" \n"), "empty"),
        *((completion(GOOD, why), f"cut off before the end of its answer ({why})") for why in BAD_ENDINGS),
        (completion(GOOD, None), "no finish reason"),
        (completion(f"<think>Perhaps {GOOD}"), "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_fails_the_step_once_and_resume_asks_again(project, endpoint, edit, reply, words):
    model = endpoint.model(reply, GOOD)
    report = edit(model)
    assert (report.status, kinds(report), endpoint.calls) == ("failed", ["tool_failed"], 1)
    assert words in report.errors[0].message
    assert (project.read("f"), project.workspace().receipts()) == ("an old line\n", [])
    assert project.workspace(releases=[("edit", "f")], model=model).resume().passed


def test_a_closing_tag_in_the_answers_own_text_stays(project, endpoint, edit):
    assert edit(endpoint.model(action("f", "old", 'a "b </think> c'))).passed
    assert project.read("f") == 'an a "b </think> c line\n'


@pytest.mark.parametrize(
    ("line", "tokens", "passes"),
    [
        *((line, 2048, False) for line in ("x = compute(y)", "import os", "文字" * 8)),
        *(("x = compute(y)", tokens, True) for tokens in (5000, 0, None)),
    ],
)
def test_a_prompt_that_the_endpoint_cut_fails_the_step(project, endpoint, edit, line, tokens, passes):
    project.write("f", "an old line\n" + f"{line}\n" * 800)
    reply = json.loads(completion(GOOD).body) | {"usage": {"prompt_tokens": tokens}}
    report = edit(endpoint.model(Raw(200, json.dumps(reply))))
    assert (report.passed, "new" in project.read("f")) == (passes, passes)
    assert passes or "read 2,048 tokens" in report.errors[0].message


@pytest.mark.parametrize(("status", "wait"), [(429, "17"), (503, "Wed, 21 Oct 2026 07:28:00 GMT")])
def test_retry_after_is_shown(endpoint, edit, status, wait):
    assert wait in edit(endpoint.model(Raw(status, "{}", (("Retry-After", wait),)))).errors[0].hint


def test_a_plan_that_was_cut_off_is_not_run_although_it_parses(project, endpoint):
    model = endpoint.model(completion("create(a, x).", "length"))
    report = project.workspace(releases=[("create", "a")], model=model).run("delegate(t, [create]).")
    assert (kinds(report), project.exists("a")) == (["tool_failed"], False)


def test_a_timeout_fails_the_step_and_hangs_up(project, endpoint, edit):
    assert edit(endpoint.model(action("f", "old", "old"))).passed  # Everything is imported now.
    report = edit(endpoint.model(SILENCE, timeout=0.7))
    assert (report.status, kinds(report), project.read("f")) == ("failed", ["timeout"], "an old line\n")
    assert endpoint.calls == 1 or endpoint.hung_up.wait(30)


def test_an_endpoint_that_is_down_is_named(edit):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        report = edit(planlog.Model("m", url))
    assert kinds(report) == ["tool_failed"] and url in report.errors[0].message


def test_a_file_that_no_model_could_take_is_not_sent(project, endpoint, edit):
    project.write("f", "x" * 4_000_001)
    assert (kinds(edit(endpoint.model(GOOD))), endpoint.calls) == (["limit_exceeded"], 0)


@pytest.mark.parametrize(
    "url", ["", "localhost:80/v1", "ftp://h", "http://", "http://h:x", "http://[", "http://a b", 7]
)
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(planlog.PlanError, match="not an http or https address"):
        planlog.Model("m", url)


@pytest.mark.parametrize(
    "given",
    [{"url": f"http://me:{KEY}@h/v1"}, {"key": f"{KEY}\nx"}, {"name": ""}, {"timeout": 0}, {"options": {"stream": 1}}],
)
def test_bad_settings_are_refused_without_being_repeated(given):
    with pytest.raises(planlog.PlanError) as caught:
        planlog.Model(**{"name": "m", "url": "http://h/v1", **given})
    assert caught.value.errors[0].kind == "invalid_args" and KEY not in str(caught.value)


def test_a_whole_url_with_a_query_is_understood(endpoint, edit):
    endpoint.replies.append(GOOD)
    model = planlog.Model("m", f"{endpoint.url}/chat/completions?version=7")
    assert edit(model).passed
    assert (endpoint.paths, repr(model)) == (["/v1/chat/completions?version=7"], f"<Model m at {endpoint.url}>")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(planlog.PlanError, match=r"setup.*planlog\[models\]"):
        planlog.Model("m", "http://h/v1")


def test_naming_a_model_does_not_import_the_package():
    code = "import planlog, sys; planlog.Model('m', 'http://h/v1'); sys.exit('httpx2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("key", [KEY, None])
def test_only_our_key_is_sent(endpoint, edit, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nX-Gateway: theirs\nHost: theirs")
    if key:
        monkeypatch.setenv("PLANLOG_MODEL_KEY", f"{key}\n")
    assert edit(endpoint.model(GOOD)).passed
    [headers] = endpoint.headers
    assert headers.get("authorization") == (key and f"Bearer {key}")
    assert "theirs" not in str(headers)


@pytest.mark.parametrize(
    "echo",
    [
        Raw(401, json.dumps({"error": {"message": f"{KEY} is wrong."}}).replace("/", "\\/")),
        Raw(500, "x" * 290 + KEY),
        Raw(200, f"Bearer {KEY}"),
        action("f", "old", KEY),
        action("f", "old", KEY).replace("tr0", "\\u0074r0"),
        action("f", KEY, "new"),
    ],
)
def test_an_echoed_key_is_kept_nowhere(project, endpoint, edit, echo):
    model = endpoint.model(echo, key=KEY)
    report = edit(model)
    assert report.status == "failed"
    kept = b"".join(path.read_bytes() for path in project.home.rglob("*") if path.is_file()).decode("latin-1")
    assert KEY[:8] not in f"{report.to_json()} {model!r} {vars(model)} {project.read('f')} {kept}"


def test_a_placeholder_key_does_not_refuse_answers(endpoint, edit):
    assert edit(endpoint.model(GOOD, key="new")).passed


def test_neither_a_command_nor_a_git_hook_sees_the_key(project, monkeypatch):
    monkeypatch.setenv("PLANLOG_MODEL_KEY", KEY)
    git(init(project.root), "commit", "--allow-empty", "-m", "One")
    git(project.root, "remote", "add", "origin", str(init(project.base / "remote", "--bare")))
    project.write(".git/hooks/pre-push", "#!/bin/sh\nenv > seen\n").chmod(0o755)
    plan = "run([env]). sync_remote(op(push(origin, main), [hooks]))."
    project.operator(unconfined=True).release(plan)
    report = project.workspace(unconfined=True).run(plan)
    for seen in (report.steps[0].result["stdout"], project.read("seen")):
        assert "PATH=" in seen and KEY not in seen
