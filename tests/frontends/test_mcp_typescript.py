"""`planlog mcp` through both lines of the official TypeScript client, which most agents are built on."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.project import PLANLOG

TESTS = Path(__file__).parents[1]
PACKAGES = TESTS.parent / ".tools/npm-test"

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (PACKAGES / "installed").exists()), reason="scripts/setup installs the client"
)


def session(project, line, flags, calls, answers=(), **options):
    command = [*PLANLOG, "mcp", "--workspace", str(project.root), *flags]
    job = {"packages": str(PACKAGES), "line": line, "command": command, "calls": calls, "answers": answers}
    program = ["node", TESTS / "support/mcp_client.mjs", json.dumps(job | {"options": options})]
    done = subprocess.run(program, capture_output=True, text=True, timeout=180, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("line", "options"), [("sdk", {}), ("client", {"versionNegotiation": {"mode": "auto"}})], ids=["1.x", "2.x"]
)
def test_the_dialogs_three_answers_and_progress(project, line, options):
    project.write("old")
    plans = ["create(a, x).", "run([true]).", "run([true]).", "delete(old)."]
    answers = [{"release": True}, {"release": True, "keep_commands": True}, {"release": False, "reason": "Keep it."}]
    calls = [["typed_plan_execute", {"plan": plan}] for plan in plans]
    heard = session(project, line, ["--ask", "--reply-limit", "60000"], calls, answers, **options)
    assert [result["status"] for result in heard["results"]] == ["completed"] * 3 + ["aborted"]
    assert "Keep it." in heard["results"][3]["errors"][0]["message"] and project.exists("old")
    offered = [list(question["requestedSchema"]["properties"]) for question in heard["questions"]]
    assert offered == [["release", "reason"], ["release", "keep_commands", "reason"], ["release", "reason"]]
    # In the later protocol an answer comes with a new request, and the client adds figures of its own between the two.
    assert any(heard["progress"]) and (options or all(each == sorted(set(each)) for each in heard["progress"]))
    assert {tool["_meta"]["anthropic/maxResultSizeChars"] for tool in heard["tools"]} == {60000}
    assert [release.state for release in project.operator().releases()] == ["spent", "revoked"]
    assert not options or heard["version"] > "2026"


def test_a_draft_lands_after_one_dialog(project):
    calls = [["create", {"path": "a", "content": "x"}], ["typed_plan_execute", {"land": True}]]
    heard = session(project, "sdk", ["--draft", "d", "--ask"], calls, [{"release": True}])
    assert (len(heard["questions"]), project.read("a")) == (1, "x")


def test_large_reads_do_not_close_the_connection_and_a_broken_dialog_is_no_refusal(project):
    text = '"quoted" \\ line\n' * 60_000
    project.write("f", text)
    calls = [["typed_plan_execute", {"plan": "read(f). " * 4}], ["create", {"path": "a", "content": "x"}]]
    read, held = session(project, "sdk", ["--ask"], calls)["results"]
    assert (read["status"], read["rest"]) == ("completed", text)
    assert held["status"] == "held" and "nobody has said yes or no" in held["next"]["advice"]
