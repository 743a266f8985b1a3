"""locate, search and index in a repository of 10,000 source files, and the memory of one edit of a 60 MB file.

    python bench/sources.py [index] [locate] [search] [edit]

The files are the modules of Python's standard library that are under 20 kB, copied until there are enough. planlog is
timed through `Workspace.run` in this process, with its check and its ledger. git and Universal Ctags are timed as
commands. The exit code is 1 if a target is missed or an answer differs.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache, partial
from itertools import cycle
from pathlib import Path

from commands import git
from measure import Side, compare

import planlog

FILES = 10_000
LARGEST_FILE = 20_000
BIG_FILE = 60 * 10**6
PATTERNS = ("sought_here", r"def \w+_here\(")
IGNORED = "__pycache__/\n*.py[cod]\n*.egg-info/\n/build/\n/dist/\n.venv/\n.env\n*.log\n"


@cache
def repository(base: Path) -> Path:
    root, library = base / "project", Path(sysconfig.get_path("stdlib"))
    modules = [path for path in sorted(library.rglob("*.py")) if not any("-packages" in name for name in path.parts)]
    modules = [path for path in modules if path.stat().st_size < LARGEST_FILE]
    for number, module in zip(range(FILES - 1), cycle(modules)):
        copy = root / f"copy{number // len(modules)}" / module.relative_to(library)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, copy)
    (root / "copy0/rare.py").write_text("def sought_here():\n    pass\n")
    (root / ".gitignore").write_text(IGNORED)
    (root / "build.log").write_text("sought_here\n")
    git(root, "init")
    git(root, "add", "--all")
    print(f"{FILES:,} files, {sum(path.stat().st_size for path in root.rglob('*.py')) / 10**6:.0f} MB")
    return root


def run(base: Path, plan: str):
    report = planlog.Workspace(repository(base), releases=[("index", ".")], home=base / "home", ledger="").run(plan)
    assert report.passed, report.errors
    return report.steps[0].result


def command(base: Path, *words: str) -> str:
    return subprocess.run(words, cwd=repository(base), capture_output=True, check=True, text=True).stdout


def bench_index(base: Path) -> bool:
    run(base, "read('.gitignore').")
    forget = partial(shutil.rmtree, base / "home/indexes", ignore_errors=True)
    first = Side("planlog", partial(run, base, "index(all)."), forget)
    ctags = Side("ctags", partial(command, base, "ctags", "-R", "--languages=Python", "-f", str(base / "tags")))
    return compare("first index against Universal Ctags", first, ctags, rounds=3) <= 8


def bench_locate(base: Path) -> bool:
    ours = partial(run, base, "locate(sought_here).")
    theirs = partial(command, base, "git", "grep", "-lw", "sought_here")
    run(base, "index(all).")
    same = [ours()["span"]["file"]] == theirs().split()
    ratio = compare("locate after index against git grep -lw", Side("planlog", ours), Side("git", theirs), rounds=15)
    return same and ratio <= 1.5


def bench_search(base: Path) -> bool:
    passed = True
    for pattern in PATTERNS:
        ours = partial(run, base, f"search({pattern!r}, all).")
        theirs = partial(command, base, "git", "grep", "-nE", pattern)
        same = ["{path}:{line}:{text}".format_map(match) for match in ours()["matches"]] == theirs().splitlines()
        ratio = compare(f"search {pattern} against git grep -nE", Side("planlog", ours), Side("git", theirs), rounds=15)
        passed &= same and ratio <= 1.5
    return passed


def bench_edit(base: Path) -> bool:
    """The whole command counts, with Python and SWI-Prolog."""
    (root := base / "big").mkdir()
    with (root / "big.txt").open("w") as file:
        file.writelines(f"row {number:015}\n" for number in range(BIG_FILE // 20))
    (base / "edit.plan").write_text(f"""edit(match('big.txt', "row {BIG_FILE // 40:015}"), "voilà").""")
    (base / "releases").write_text("release(edit, 'big.txt').")
    words = [sys.executable, "-m", "planlog", "run", base / "edit.plan", "--releases", base / "releases"]
    environment = {**os.environ, "PLANLOG_HOME": str(base / "home"), "PLANLOG_LEDGER": ""}
    # A child starts with its parent's peak, so a small process has to stand between.
    probe = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL)"
    probe += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    said = subprocess.check_output([sys.executable, "-c", probe, *words], cwd=root, env=environment)
    peak = int(said) * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory of one edit against the file's size: {peak / BIG_FILE:.3g}x ({peak / 10**6:.0f} MB)")
    return peak < 4 * BIG_FILE


def main(chosen: list[str]) -> int:
    benches = {"index": bench_index, "locate": bench_locate, "search": bench_search, "edit": bench_edit}
    if set(chosen) - set(benches):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        passed = [bench(Path(scratch).resolve()) for name, bench in benches.items() if name in chosen or not chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
