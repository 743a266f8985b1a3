"""Checking a plan: against Cedar, against a dict, and against itself at ten times the size."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cedarpy
import psutil
from measure import Side, compare

import planlog

ROUNDS = 41
POLICY = 'permit(principal, action, resource) when { resource in Grant::"released" };'
SCALING = """
import re, sys, time
sys.path.insert(0, sys.argv[1])
import planlog, checks
def peak(): return int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
checks.expect(planlog.check(checks.term_text(2), releases=checks.pairs(2)), "covered")
steps = int(sys.argv[2])
text, releases, before, start = checks.term_text(steps), checks.pairs(steps), peak(), time.perf_counter()
checks.expect(planlog.check(text, releases=releases), "covered")
print(time.perf_counter() - start, peak() - before)
"""


def step(number):
    """A step as a term, its JSON arguments and its pair. The four kinds come in turn."""
    path = f"src/module_{number}.py"
    return [
        (f"create('{path}', \"x = 1\").", {"path": path, "content": "x = 1"}, ("create", path)),
        (
            f'edit(match(\'{path}\', "1"), "2").',
            {"target": {"path": path, "match": "1"}, "content": "2"},
            ("edit", path),
        ),
        (f"run([pytest, '{path}']).", {"command": ["pytest", path]}, ("run", f"pytest {path}")),
        (f"delete('{path}').", {"path": path}, ("delete", path)),
    ][number % 4]


def pairs(count):
    return [step(number)[2] for number in range(count)]


def term_text(count):
    return "\n".join(step(number)[0] for number in range(count))


def json_text(count, requires=lambda number: [number - 1]):
    steps = [{"id": f"s{n + 1}", "op": step(n)[2][0], "args": step(n)[1]} for n in range(count)]
    edges = [{"step": f"s{n + 1}", "requires": [f"s{other + 1}" for other in requires(n)]} for n in range(1, count)]
    return json.dumps({"steps": steps, "depends_on": edges})


def expect(report, status):
    assert report.status == status, report.errors


class Cedar:
    """Everything that can be parsed ahead is: the policy set, and the releases as entities with a parent."""

    def __init__(self, wanted, released):
        def uid(pair):
            return {"type": "Pair", "id": json.dumps(pair)}

        grant, agent, action = (
            {"type": "Grant", "id": "released"},
            {"type": "Agent", "id": "a"},
            {"type": "Action", "id": "do"},
        )
        entities = [{"uid": uid(pair), "attrs": {}, "parents": [grant]} for pair in released]
        self.policies = cedarpy.PolicySet.from_str(POLICY)
        self.entities = cedarpy.Entities.from_json_str(json.dumps(entities))
        self.requests = [{"principal": agent, "action": action, "resource": uid(pair)} for pair in wanted]

    def allowed(self):
        return [result.allowed for result in cedarpy.is_authorized_batch(self.requests, self.policies, self.entities)]

    def allow_all(self):
        assert all(self.allowed())


def against_cedar():
    released, plan = pairs(1000), planlog.parse(term_text(1000))
    assert plan == planlog.parse(json_text(1000))
    ours = [check.passed for check in planlog.check(plan, releases=released[::2]).checks]
    assert ours == Cedar(released, released[::2]).allowed() == [True, False] * 500

    def side(name, source):
        return Side(name, lambda: expect(planlog.check(source, releases=released), "covered"))

    cedar = Side("Cedar", Cedar(released, released).allow_all)
    for name, source in (("parsed plan", plan), ("JSON text", json_text(1000)), ("term text", term_text(1000))):
        compare(f"1,000 steps, {name} to verdict, time against Cedar's", side("planlog", source), cedar, ROUNDS)
    every_check = Side("planlog", lambda: planlog.check(plan, releases=released).checks)
    compare("1,000 steps, parsed plan, with every check read, time against Cedar's", every_check, cedar, ROUNDS)
    branching = json_text(1000, lambda number: sorted({(number - 1) // 2, (number - 1) // 3}))
    compare(
        "1,000 steps, JSON text, a branching graph against the chain",
        side("graph", branching),
        side("chain", json_text(1000)),
        ROUNDS,
    )


def one_small_check():
    released, plan = pairs(1), planlog.parse(term_text(1))
    cedar = Cedar(released, released)

    def ask_cedar():
        assert cedarpy.is_authorized(cedar.requests[0], cedar.policies, cedar.entities).allowed

    sides = {"planlog": lambda: expect(planlog.check(plan, releases=released), "covered"), "Cedar": ask_cedar}
    times = {name: [] for name in sides}
    for _ in range(5000):
        for name, work in sides.items():
            start = time.perf_counter()
            work()
            times[name].append((time.perf_counter() - start) * 1e6)
    for name, taken in times.items():
        median, slow = statistics.median(taken), statistics.quantiles(taken, n=100)[98]
        print(f"one step, {name}: median {median:.0f} µs, 99th percentile {slow:.0f} µs")


def routing():
    route, table = planlog.route, {row.op: row for row in planlog.routes()}
    assert route("edit/2") == table["edit/2"]

    def routed():
        for _ in range(200_000):
            route("edit/2")

    def looked_up():
        for _ in range(200_000):
            table["edit/2"]

    compare("planlog.route against a dict lookup", Side("route", routed), Side("dict", looked_up), ROUNDS)


def cold_start():
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, "work")
        (work / "src").mkdir(parents=True)
        for number in range(1, 20, 2):
            (work / f"src/module_{number}.py").write_text("x = 1\n")
        Path(folder, "20.plan").write_text(term_text(20))
        environment = {**os.environ, "PLANLOG_HOME": f"{folder}/home"}

        def side(name, *words):
            return Side(name, lambda: subprocess.run(words, cwd=work, env=environment, check=True, capture_output=True))

        ours = side("planlog", Path(sys.executable).with_name("planlog"), "plan", "../20.plan")
        assert b"warning" not in ours.work().stderr
        compare(
            "cold `planlog plan`, 20 steps, against importing pyswip and lark",
            ours,
            side("import", sys.executable, "-c", "import pyswip, lark"),
            ROUNDS,
        )


def scaling():
    def measured(steps):
        words = [sys.executable, "-c", SCALING, str(Path(__file__).parent), str(steps)]
        return [float(number) for number in subprocess.run(words, check=True, capture_output=True).stdout.split()]

    turns = [(measured(20_000), measured(2000)) for _ in range(5)]
    for at, (what, unit, scale) in enumerate((("time", "s", 1), ("added peak memory", "MB", 1 / 1024))):
        large, small = (statistics.median(turn[side][at] for turn in turns) * scale for side in (0, 1))
        sides = f"{large:.3g} {unit}, {small:.3g} {unit}"
        print(f"parse and check, 20,000 steps against 2,000, {what}: {large / small:.3g}x ({sides})")


def memory_growth():
    """Every plan and pair is new, so nothing can be answered from a cache, or hide in one."""
    sizes = []
    for number in range(220_001):
        plan = {"steps": [{"id": "a", "op": "delete", "args": {"path": f"file{number}"}}]}
        expect(planlog.check(plan, releases=[("delete", f"file{number}")]), "covered")
        if number % 100_000 == 20_000:
            sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(
        "memory after 0, 100,000 and 200,000 checks, past a warm-up: " + ", ".join(f"{size:.1f} MB" for size in sizes)
    )


PARTS = {part.__name__: part for part in (against_cedar, one_small_check, routing, cold_start, scaling, memory_growth)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
