"""The programs in examples/."""

import io
import json
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIX = "edit(match('app.py', \"= {old}\"), \"= {new}\").\nrun([grep, '-q', '= 3', 'app.py'])."


@pytest.fixture
def loop(project, endpoint, monkeypatch):
    project.write("app.py", "RETRIES = 1\n")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(replies, typed):
        endpoint.replies += replies
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        main = runpy.run_path(str(ROOT / "examples/agent_loop.py"))["main"]
        return main(["Raise the retries to 3.", "--model", "m", "--model-url", endpoint.url])

    return run


def test_the_loop_mends_its_plans_until_the_task_is_done(project, endpoint, loop, capsys):
    fixes = [FIX.format(old=old, new=new) for old, new in ((0, 3), (1, 2), (2, 3))]
    assert loop(["open(app).", "delete('app.py').", "read('app.py').", *fixes, "DONE"], "y\ny\n") == 0
    told = [json.loads(message) for message in endpoint.said()[3::2]]
    assert [(each["status"], [error["kind"] for error in each["errors"]]) for each in told] == [
        ("invalid", ["unknown_op"]),
        ("denied", ["capability_denied"]),
        ("completed", []),
        ("invalid", ["no_match"]),
        ("failed", ["command_failed"]),
        ("completed", []),
    ]
    assert project.read("app.py") == "RETRIES = 3\n" and "+RETRIES = 3" in capsys.readouterr().out


def test_the_loop_stops_at_a_no(project, loop):
    assert (loop([FIX.format(old=1, new=3)], "n\n"), project.read("app.py")) == (1, "RETRIES = 1\n")


def test_only_the_released_draft_is_published_and_only_once(capsys):
    runpy.run_path(str(ROOT / "examples/publish_draft.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "publish@draft-7: release-missing, held",
        "Released publish@draft-7 for one use.",
        "publish@draft-8: release-missing, held",
        "publish@draft-7: exact-release, completed",
        "publish@draft-7: release-spent, held",
        "Published: draft-7.md",
    ]
