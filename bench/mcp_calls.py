"""`read` and `edit` of a small file over MCP, against the reference filesystem server from npm.

    python bench/mcp_calls.py [FILES]

The workspace is a repository of 10,000 files. Both servers are warm, and each turn is 50 calls, one after another.
planlog syncs every run and every change to disk, and the reference server syncs nothing. After a pause of some
seconds a call of planlog's also opens the ledger, which is not measured here.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp_client import PLANLOG, Client, connected
from measure import Side, compare

REFERENCE = Path(__file__).parents[1] / ".tools/npm-bench/node_modules/.bin/mcp-server-filesystem"
CALLS = 50
TEXT = "".join(f"def function_{number}(value):\n    return value + {number}\n\n\n" for number in range(40))
OURS, THEIRS = "src/package0/file0.py", "src/package0/file1.py"


def make_repository(root: Path, files: int) -> None:
    for number in range(files):
        path = root / "src" / f"package{number // 50}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{TEXT}VERSION = 0\n")
    for words in (["init"], ["add", "."]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)


def turn(name: str, call) -> Side:
    numbers = itertools.count()
    call(next(numbers))
    return Side(name, lambda: [call(next(numbers)) for _ in range(CALLS)])


def our_turns(client: Client) -> tuple[Side, Side]:
    def read(_: int) -> None:
        assert client.call("read", source={"path": OURS})["steps"][0]["result"]["text"].startswith(TEXT)

    def edit(number: int) -> None:
        place = {"path": OURS, "match": f"VERSION = {number}"}
        assert client.call("edit", target=place, content=f"VERSION = {number + 1}")["pass"]

    return turn("planlog", read), turn("planlog", edit)


def their_turns(client: Client, path: str) -> tuple[Side, Side]:
    def read(_: int) -> None:
        assert client.call("read_text_file", path=path)["content"].startswith(TEXT)

    def edit(number: int) -> None:
        edits = [{"oldText": f"VERSION = {number}", "newText": f"VERSION = {number + 1}"}]
        assert "+VERSION" in client.call("edit_file", path=path, edits=edits)["content"]

    return turn("reference", read), turn("reference", edit)


def main(files: int = 10_000) -> None:
    with tempfile.TemporaryDirectory(prefix="planlog-bench-") as scratch:
        os.environ.update(HOME=scratch, PLANLOG_HOME=f"{scratch}/home")
        root, vouched = Path(scratch, "project"), Path(scratch, "releases")
        make_repository(root, files)
        vouched.write_text(f"release(edit, '{OURS}').")
        with connected([REFERENCE, root]) as reference:
            theirs = their_turns(reference, str(root / THEIRS))
            for where, flags in (("in a draft", ["--draft", "bench"]), ("in the workspace", ["--releases", vouched])):
                with connected([*PLANLOG, "--workspace", root, *flags]) as client:
                    os.sync()
                    for op, mine, other in zip(("read", "edit"), our_turns(client), theirs, strict=True):
                        compare(f"{CALLS} times {op} over MCP, {where}", mine, other, rounds=9)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
