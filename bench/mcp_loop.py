"""What a three-round loop of edit, test and mend costs over MCP, with a draft and without one.

The agent is a script. It reads two files, plays the rounds in examples/draft/, of which the first two fail their test,
and commits and pushes. The person says yes to every question.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from mcp_client import PLANLOG, connected

EXAMPLE = Path(__file__).parents[1] / "examples/draft"


class Cost(NamedTuple):
    questions: int
    calls: int
    characters: int
    """Of the text of all replies."""
    tool_list: int
    """Characters of the tools' names, descriptions and input schemas."""


def git(root: Path, *words: str) -> str:
    return subprocess.run(["git", *words], cwd=root, check=True, capture_output=True, text=True).stdout


def make_clone(base: Path) -> Path:
    root = base / "app"
    git(base, "init", "--bare", "--initial-branch=main", "remote.git")
    git(base, "init", "--initial-branch=main", "app")
    for source in EXAMPLE.glob("*.py"):
        shutil.copy(source, root)
    (root / ".gitignore").write_text("__pycache__/\n")
    for words in (
        "config user.name bench",
        "config user.email bench@example.invalid",
        "remote add origin ../remote.git",
        "add .",
        "commit -m Start",
        "push -u origin main",
    ):
        git(root, *words.split())
    return root


def play(base: Path, *, in_draft: bool) -> Cost:
    root = make_clone(base)
    with connected([*PLANLOG, "--workspace", root, "--ask", *["--draft", "agent"] * in_draft]) as client:

        def execute(name: str, **more: bool) -> str:
            return client.call("typed_plan_execute", plan=(EXAMPLE / f"{name}.plan").read_text(), **more)["status"]

        tools = client.request("tools/list", {})["tools"]
        assert not in_draft or client.call("draft_update")["pass"]
        assert all(client.call("read", source={"path": name})["pass"] for name in ("app.py", "test_app.py"))
        assert [execute(f"round{number}") for number in (1, 2, 3)] == ["failed", "failed", "completed"]
        assert execute("ship", **({"land": True} if in_draft else {})) == "completed"
    assert "attempt, 30)" in git(base / "remote.git", "show", "main:app.py")
    listed = json.dumps([[tool["name"], tool["description"], tool["inputSchema"]] for tool in tools])
    return Cost(len(client.questions), len(client.replies), sum(map(len, client.replies)), len(listed))


def main() -> None:
    for title, in_draft in (("in a draft", True), ("in the workspace", False)):
        with tempfile.TemporaryDirectory(prefix="planlog-bench-") as scratch:
            os.environ.update(HOME=scratch, PLANLOG_HOME=f"{scratch}/home")
            cost = play(Path(scratch), in_draft=in_draft)
        figures = ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in cost._asdict().items())
        print(f"Three rounds over MCP, {title}: {figures}", flush=True)


if __name__ == "__main__":
    main()
