"""What watching costs a command, in a repository of 10,000 tracked and 20,000 ignored files.

`python bench/commands.py N` takes N tracked files instead.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import Side, compare

import planlog

FILES_IN_A_FOLDER = 20
WORDS = [f"{word}_{number}" for word in ("value", "result", "item", "count", "name") for number in range(400)]


def git(folder, *words):
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0")
    subprocess.run(["git", *identity, *map(str, words)], cwd=folder, check=True, capture_output=True)


def fill(folder, count):
    """Files of about 6 kB that compress as source code does."""
    chance = random.Random(count)
    lines = [f"    {a} = {b}({c})\n" for a, b, c in (chance.sample(WORDS, 3) for _ in range(5000))]
    for number in range(count):
        group = number // FILES_IN_A_FOLDER
        path = folder / f"package{group // 25}" / f"module{group}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(chance.choices(lines, k=165)))


def repository(base, tracked, ignored):
    root = base / "project"
    fill(root / "src", tracked)
    fill(root / "node_modules", ignored)
    (root / ".gitignore").write_text("node_modules/\n__pycache__/\n*.log\n")
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    # Both sides read a file again while it is as new as their cache.
    time.sleep(1.1)
    git(root, "status")
    return root


def main(tracked=10_000):
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(scratch)
        root, home, worktree = repository(base, tracked, 2 * tracked), base / "home", base / "worktree"

        def run():
            report = planlog.Workspace(root, releases=[("run", "true")], home=home, ledger="").run("run([true]).")
            assert report.passed and report.steps[0].result["watched"]

        def forget_worktree():
            shutil.rmtree(worktree, ignore_errors=True)
            git(root, "worktree", "prune")

        run()
        sizes = f"{tracked:,} tracked and {2 * tracked:,} ignored files"
        first = Side("planlog", run, lambda: shutil.rmtree(home))
        added = Side("git", lambda: git(root, "worktree", "add", "--detach", worktree), forget_worktree)
        compare(f"The first run([true]) on {sizes}, time against git worktree add", first, added)
        status = Side("git", lambda: git(root, "status"))
        compare(f"A warm run([true]) on {sizes}, time against git status", Side("planlog", run), status, rounds=15)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
