"""Many processes on one ledger: python bench/fleet.py [RELEASES]

First, admissions per second. Each process has a workspace of its own and runs a plan of host tools that do nothing,
so one admission stands for the look, Prolog's verdict, the admission's commit and the receipt's.

Then 10,000 single-use releases, half on each database. Two processes try to spend each at the same moment. They call
the boundary without the workspace's lock, so that only the ledger keeps them apart, and here commits do not wait for
the disk. It exits 1 unless each release led to exactly one dispatch.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from server import postgres, server_seconds

import planlog
from planlog._api.wiring import located, session
from planlog._core.options import RunOptions
from planlog._core.requests import Watcher
from planlog._core.runs import Run
from planlog._engine import granting
from planlog._engine.boundary import Boundary
from planlog._engine.check import check_plan
from planlog._engine.meter import Meter

ADMISSIONS, PROCESSES = 1200, 8
COUNTS = (1, 2, PROCESSES)
SPAWN = multiprocessing.get_context("spawn")
barriers = {}
"""In each process, by how many wait at one, or by the number of a pair."""


def admit(root: Path, where: dict, steps: int, processes: int) -> tuple[float, float]:
    root.mkdir()
    workspace = planlog.Workspace(root, tools={"tick": lambda *_: None}, **where)
    planlog.Operator(root, **where).release_pair("tick", "it")
    plan = planlog.parse("tool(tick, it, 0). " * steps)
    assert workspace.run("tool(tick, it, 0).").passed
    barriers[processes].wait()
    start = time.time()
    assert workspace.run(plan).passed
    return start, time.time()


def contend(root: Path, where: dict, pair: int, targets: list[str]) -> list[str]:
    """The targets that were really dispatched here."""
    dispatched: list[str] = []
    tools = {"tick": lambda target, _: dispatched.append(target)}
    with session(located(root, **where)._replace(tools=tools)) as now:
        now.ledger.database.execute("SET synchronous_commit = off" if where["ledger"] else "PRAGMA synchronous = OFF")
        plan = planlog.parse(" ".join(f"tool(tick, {target}, 0)." for target in targets))
        run = Run(plan, RunOptions(), now.ports.here.new_id("run"), now.workspace.id)
        with now.ledger.transaction():
            now.ledger.add_run(run)
        boundary = Boundary(now.ports, Meter(run, Watcher(), time.monotonic))
        for previewed in check_plan(now.ports, run, "plan").previews:
            barriers["pair", pair].wait()
            boundary.perform(previewed, previewed.effects[0], {})
    return dispatched


def throughput(pool: ProcessPoolExecutor, name: str, folder: Path, where: dict) -> None:
    rates = {}
    for count in COUNTS:
        jobs = [pool.submit(admit, folder / f"{count}-{n}", where, ADMISSIONS // count, count) for n in range(count)]
        starts, ends = zip(*(job.result() for job in jobs), strict=True)
        rates[count] = ADMISSIONS / (max(ends) - min(starts))
        print(f"{name}, {count} at once: {rates[count]:,.0f} admissions/s ({rates[count] / rates[1]:.2f}x)", flush=True)


def contest(pool: ProcessPoolExecutor, name: str, root: Path, where: dict, releases: int) -> bool:
    pairs, jobs = PROCESSES // 2, []
    shares = [(root / f"pair-{pair}", [f"t{n}" for n in range(pair, releases, pairs)]) for pair in range(pairs)]
    for folder, targets in shares:
        folder.mkdir()
        with session(located(folder, **where)) as now, now.ledger.transaction():
            for target in targets:
                granting.grant_standing(now.ports, "tick", target, 1, 3600, "bench")
    for pair, (folder, targets) in enumerate(shares):
        jobs += [pool.submit(contend, folder, where, pair, targets) for _ in range(2)]
    won = [job.result() for job in jobs]
    spent = Counter(target for each in won for target in each)
    twice, never = sum(count > 1 for count in spent.values()), releases - len(spent)
    sound = planlog.Operator(root, **where).verify().passed
    wins = f"each process won {min(map(len, won)):,} to {max(map(len, won)):,}"
    verdict = f"{twice} spent twice, {never} never; {wins}; the ledger {'verifies' if sound else 'DOES NOT verify'}"
    print(f"{name}, {releases:,} contested releases: {verdict}", flush=True)
    return sound and not twice and not never


def share(given: dict) -> None:
    barriers.update(given)


def main(releases: int) -> int:
    given = {count: SPAWN.Barrier(count, timeout=120) for count in COUNTS}
    given |= {("pair", pair): SPAWN.Barrier(2, timeout=120) for pair in range(PROCESSES // 2)}
    print(f"{os.cpu_count()} cores, shared by the processes and the server.")
    passed = True
    with postgres() as server, ProcessPoolExecutor(PROCESSES, SPAWN, share, (given,)) as pool:
        for name, address in (("SQLite", ""), ("PostgreSQL", server.new_ledger())):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, "workspaces")
                folder.mkdir()
                where = {"home": Path(scratch, "home"), "ledger": address}
                before = server_seconds(server)
                throughput(pool, name, folder, where)
                if address:
                    cost = (server_seconds(server) - before) * 1000 / (len(COUNTS) * ADMISSIONS)
                    print(f"{name} itself used {cost:.2f} ms of processor time for each admission.", flush=True)
                passed &= contest(pool, name, folder, where, releases // 2)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
