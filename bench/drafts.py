"""Drafts of a repository with 10,000 tracked and 20,000 ignored files, against git's own commands.

    python bench/drafts.py [TRACKED]

planlog is timed inside this process, without its start. The exit code is 1 if a target is missed.
"""

import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Side, compare

import planlog

FILE_BYTES = 6300


def git(root: Path, *words: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def make_repository(root: Path, tracked: int) -> None:
    chance = random.Random(0)
    for top, count in (("src", tracked), ("node_modules", 2 * tracked)):
        for number in range(count):
            path = root / top / f"package{number // 50}" / f"file{number}.js"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(chance.randbytes(FILE_BYTES // 2).hex("\n", 32))
    (root / ".gitignore").write_text("node_modules/\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "All"], ["gc"]):
        git(root, *words)
    # Neither git nor planlog trusts the time of a file that is as new as its own record of it.
    time.sleep(2)
    git(root, "status")


def main(tracked: int = 10_000) -> int:
    with tempfile.TemporaryDirectory(prefix="planlog-bench-") as scratch:
        os.environ.update(HOME=scratch, PLANLOG_HOME=f"{scratch}/home")
        root, names = Path(scratch, "project"), (f"d{number}" for number in itertools.count())
        make_repository(root, tracked)

        def open_and_run() -> planlog.Workspace:
            draft = planlog.Workspace(root, draft=next(names))
            assert draft.run("run([test, '-f', 'node_modules/package0/file0.js']).").passed
            return draft

        draft = open_and_run()
        worktree = Side("git worktree add", lambda: git(root, "worktree", "add", f"../{next(names)}"), os.sync)
        opening = Side("planlog", open_and_run, os.sync)
        results = [compare("Open a further draft and run a command", opening, worktree) <= 2.5]

        assert draft.run("edit(lines('src/package0/file1.js', 2, 2), x). create('src/new.js', x).").passed
        status = Side("git status", lambda: git(root, "status"))
        results.append(compare("draft diff", Side("planlog", draft.draft_diff), status, rounds=11) <= 8)
        results.append(compare("Compute a small landing", Side("planlog", draft.check_landing), status, rounds=11) <= 8)
        assert len(draft.check_landing().needed) == 2

        os.environ["PLANLOG_OVERLAYS"] = "0"
        compare("Open a further draft and run a command, without overlays", opening, worktree, rounds=3)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
