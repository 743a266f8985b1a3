"""index, locate and search on a copy of Python's standard library.

    python bench/stdlib.py [index] [search] [agreement]

planlog is timed inside this process, without its start. ripgrep and Universal Ctags are timed as commands, and left
out where they are not installed. The exit code is 1 if a target is missed or an answer differs.
"""

import ast
import random
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from measure import Side, compare

from planlog._adapters.observe.search import SearchObserver
from planlog._adapters.observe.symbols.index import IndexAdapter
from planlog._adapters.observe.symbols.languages import symbols_in
from planlog._adapters.observe.symbols.locate import LocateObserver
from planlog._adapters.view import Overlay
from planlog._core.effects import Admitted, Effect, Json
from planlog._core.ports import Roots
from planlog._core.problems import PlanError
from planlog._kb.symbols import prolog_symbols

PATTERNS = ("getaddrinfo", r"def \w+_cache\(", "(?i)deadlock", r"\b[A-Z]{4,}_TIMEOUT\b")
SAMPLE = 40

Definition = tuple[str, str | None, int | None, int, int]
"""Name, owner, arity, first byte and end."""


class Unwatched:
    def output(self, stream: str, data: bytes) -> None: ...

    def progress(self, done: int, total: int) -> None: ...

    def cancelled(self) -> bool:
        return False


def index(roots: Roots) -> Json | None:
    admitted = Admitted("bench", Effect("index", "index", ".", {"scope": "all"}))
    return IndexAdapter(roots, prolog_symbols).perform(admitted, Unwatched()).result


def search(roots: Roots, pattern: str) -> set[tuple[str, int]]:
    result = SearchObserver(roots).observe({"pattern": pattern, "scope": "all"}, Overlay(roots.root))
    return {(match["path"], match["line"]) for match in result["matches"]}


def ripgrep(roots: Roots, pattern: str) -> set[tuple[str, int]]:
    lines = command(roots, "rg", "--no-config", "--hidden", "--line-number", "-e", pattern, ".").splitlines()
    places = (line.split(b":", 2) for line in lines)
    return {(path.decode().removeprefix("./"), int(line)) for path, line, _ in places}


def command(roots: Roots, *words: str) -> bytes:
    return subprocess.run(words, cwd=roots.root, capture_output=True, check=True).stdout


def bench_index(roots: Roots) -> bool:
    first = Side("first", partial(index, roots), partial(shutil.rmtree, roots.home, ignore_errors=True))
    if shutil.which("ctags"):
        ctags = partial(command, roots, "ctags", "-R", "--languages=Python,C", "-f", f"{roots.root}.tags")
        compare("index against ctags", first, Side("ctags", ctags), rounds=1)
    else:
        index(roots)
    ratio = compare("second index against first", Side("second", partial(index, roots)), first, rounds=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{index(roots)}, peak memory {peak:.0f} MB")
    return ratio < 1 / 20 and peak < 500


def bench_search(roots: Roots) -> bool:
    passed = True
    for pattern in PATTERNS if shutil.which("rg") else ():
        ours, theirs = partial(search, roots, pattern), partial(ripgrep, roots, pattern)
        if differing := ours() ^ theirs():
            print(f"ripgrep differs on {pattern}: {sorted(differing)[:5]}")
        ratio = compare(f"search {pattern} against ripgrep", Side("planlog", ours), Side("ripgrep", theirs), rounds=15)
        passed &= not differing and ratio <= 2.5
    return passed


def bench_agreement(roots: Roots) -> bool:
    """Every class and function as the parser gives it, then a sample through locate itself."""
    agreed: list[tuple[str, Definition]] = []
    refused, missed, wrong = [], [], []
    for file in sorted(Path(roots.root).rglob("*.py")):
        data, path = file.read_bytes(), str(file.relative_to(roots.root))
        if (expected := ast_definitions(data)) is None:
            continue
        found = [symbol for symbol in symbols_in(path, data, prolog_symbols) if symbol.kind not in ("field", "type")]
        sound = {(one.name, one.owner, one.arity, one.start, one.end) for one in found if one.sound}
        doubted = {one.start for one in found if not one.sound}
        agreed += [(path, one) for one in sorted(expected & sound, key=lambda one: one[3])]
        wrong += [(path, one) for one in sound - expected]
        refused += [(path, one) for one in expected - sound if one[3] in doubted]
        missed += [(path, one) for one in expected - sound if one[3] not in doubted]
    print(f"against ast: {len(agreed):,} agree, {len(refused)} refused, {len(missed)} missed, {len(wrong)} wrong")
    for label, cases in (("refused", refused), ("missed", missed), ("wrong", wrong)):
        for case in cases[:8]:
            print(" ", label, *case)
    answers = [locates(roots, *case) for case in random.Random(0).sample(agreed, SAMPLE)]
    print(f"locate, {SAMPLE} at random: {answers.count(True)} right, {answers.count(None)} ambiguous")
    return not wrong and not missed and False not in answers


def locates(roots: Roots, path: str, definition: Definition) -> bool | None:
    name, owner, _, start, end = definition
    symbol = {"name": name, "owner": owner or path}
    try:
        found = LocateObserver(roots, prolog_symbols).observe({"symbol": symbol}, Overlay(roots.root))
    except PlanError as error:
        return None if error.errors[0].kind == "ambiguous" else False
    return bool(found["span"] == {"file": path, "start_byte": start, "end_byte": end})


def ast_definitions(data: bytes) -> set[Definition] | None:
    """None where `ast` cannot say: it counts columns in UTF-8, whatever the file's encoding."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data.decode("utf-8-sig"))
    except (SyntaxError, ValueError):
        return None
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    starts[0] = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    return set(_definitions(tree, None, starts))


def _definitions(parent: ast.AST, owner: str | None, starts: list[int]) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            arity = None
            if not isinstance(node, ast.ClassDef):
                arity = sum(isinstance(child, ast.arg) for child in ast.iter_child_nodes(node.args))
            end = starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
            yield node.name, owner, arity, starts[node.lineno - 1] + node.col_offset, end
            yield from _definitions(node, node.name, starts)
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, owner, starts)


def main(chosen: list[str]) -> int:
    benches = {"index": bench_index, "search": bench_search, "agreement": bench_agreement}
    if set(chosen) - set(benches):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        roots = Roots(str(Path(scratch, "stdlib").resolve()), str(Path(scratch, "home").resolve()))
        left_out = shutil.ignore_patterns("site-packages", "dist-packages", "__pycache__")
        shutil.copytree(sysconfig.get_path("stdlib"), roots.root, ignore=left_out, symlinks=True)
        passed = [bench(roots) for name, bench in benches.items() if name in chosen or not chosen]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
