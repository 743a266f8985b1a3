"""What watching costs a command, in a repository of 10,000 tracked and 20,000 ignored files.

`python bench/commands.py N` takes N tracked files instead.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from measure import Side, compare

import planlog

FILES_IN_A_FOLDER = 20
WORDS = [f"{word}_{number}" for word in ("value", "result", "item", "count", "name") for number in range(400)]
CHANGE_AND_UNDO = """
import planlog, resource, sys
workspace = planlog.Workspace(".", releases=[("run", "sed -i 1d data")], home=sys.argv[1], ledger="")
assert workspace.run("run([sed, '-i', '1d', data]).").passed
assert planlog.Operator(".", home=sys.argv[1], ledger="").undo().restored
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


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


def peak_memory(base, megabytes):
    """Of a new process, in kB."""
    root = base / f"{megabytes} MB"
    root.mkdir()
    with open(root / "data", "w") as file:
        file.writelines(f"{random.randbytes(500).hex()}\n" for _ in range(megabytes * 1000))
    done = subprocess.run(
        [sys.executable, "-c", CHANGE_AND_UNDO, base / "home"], cwd=root, check=True, capture_output=True
    )
    return int(done.stdout)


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

        def ignored_files(present):
            inside, outside = root / "node_modules", base / "node_modules"
            if inside.exists() != present:
                outside.rename(inside) if present else inside.rename(outside)
            run()

        many, none = (Side(name, run, partial(ignored_files, name == "with")) for name in ("with", "without"))
        compare(f"A warm run([true]) on {sizes}, time against the same without the ignored ones", many, none)
        large, small = peak_memory(base, 60), peak_memory(base, 1)
        sides = f"{large / 2**10:.0f} MB, {small / 2**10:.0f} MB"
        print(f"A command and its undo on a 60 MB file, peak memory against 1 MB: {large / small:.3g}x ({sides})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
