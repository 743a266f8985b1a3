"""`run` and `status` on a ledger with 100,000 receipts, against an empty one: python bench/ledger.py [RECEIPTS]

The whole history is in the measured workspace, in runs of ten effects. Half of them were reviewed, and half used the
standing release that is measured. Calls are made in this process, so that start-up time hides nothing.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
from measure import Side, compare
from server import postgres

import planlog
from planlog._api.wiring import located, session
from planlog._core.runs import Run
from planlog._ledger.database import TABLES

STEPS, CALLS, ROUNDS = 10, 5, 15
STANDING = "tool(tick, standing, 0)."
REVIEWED = "tool(tick, reviewed, 0)."
HELD = "tool(tick, held, 0)."


class Bench:
    def __init__(self, root: Path, home: Path, address: str = "") -> None:
        self.wiring = located(root, home, address)
        self.workspace = planlog.Workspace(root, tools={"tick": lambda *_: None}, home=home, ledger=address)
        self.operator = planlog.Operator(root, home=home, ledger=address)

    def sides(self, name: str) -> dict[str, Side]:
        def run(plan: str, status: str) -> None:
            assert self.workspace.run(plan).status == status

        def review_and_run() -> None:
            self.operator.release(REVIEWED)
            run(REVIEWED, "completed")

        calls = {
            "run under a standing release": lambda: run(STANDING, "completed"),
            "release and run": review_and_run,
            "run that is held": lambda: run(HELD, "held"),
            "status": lambda: self.workspace.status().to_json(),
        }
        return {title: Side(name, lambda call=call: [call() for _ in range(CALLS)]) for title, call in calls.items()}


def fill(bench: Bench, receipts: int) -> None:
    """One real run, written again and again under new ids."""
    plan = " ".join(f"tool(tick, t{step}, 0)." for step in range(STEPS))
    reviews = bench.operator.release(plan)
    done = bench.workspace.run(plan).run
    standing = bench.operator.release_pair("tick", "standing")
    with session(bench.wiring) as now, now.ledger.transaction():
        ledger, model, uses = now.ledger, now.ledger.run(done), 0
        for number in range(1, receipts // STEPS):
            run = Run(model.plan, model.options, f"run-{os.urandom(8).hex()}", model.workspace)
            ledger.add_run(run)
            ledger.add_state(run, model.state._replace(status="running"))
            for review, attempt in zip(reviews, model.attempts, strict=True):
                attempt = replace(attempt, id=f"attempt-{os.urandom(12).hex()}", run=run.id)
                if number % 2:
                    attempt.release, attempt.use = standing.id, (uses := uses + 1)
                else:
                    attempt.release, scope = f"rel-{os.urandom(8).hex()}", review.scope._replace(binding=run.id)
                    ledger.add_release(review._replace(id=attempt.release, scope=scope))
                ledger.add_attempt(run, attempt)
                ledger.add_receipt(run, attempt, attempt.receipt)
            ledger.add_state(run, model.state)


def load(file: Path, bench: Bench) -> None:
    """The same rows on the server, by its bulk loader."""
    with session(bench.wiring) as now:
        now.ledger.database.begin()
    with closing(sqlite3.connect(file)) as source, psycopg.connect(bench.wiring.ledger, autocommit=True) as target:
        for table in TABLES:
            with target.cursor().copy(f"COPY {table} FROM STDIN") as rows:
                for row in source.execute(f"SELECT * FROM {table}"):
                    rows.write_row(row)
        target.execute("VACUUM ANALYZE")
        target.execute("CHECKPOINT")


def measure(database: str, full: Bench, empty: Bench) -> None:
    empty.operator.release_pair("tick", "standing")
    for (title, ours), theirs in zip(full.sides("full").items(), empty.sides("empty").values(), strict=True):
        compare(f"{database}, {CALLS} times {title}", ours, theirs, ROUNDS)


def main(receipts: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, postgres() as server:
        root, home, other = (Path(scratch, name) for name in ("project", "full", "empty"))
        root.mkdir()
        local, shared = Bench(root, home), Bench(root, home, server.new_ledger())
        fill(local, receipts)
        file = home / "ledger.sqlite"
        print(f"{receipts:,} receipts take {file.stat().st_size / 1e6:,.0f} MB in SQLite.", flush=True)
        load(file, shared)
        measure("SQLite", local, Bench(root, other))
        measure("PostgreSQL", shared, Bench(root, other, server.new_ledger()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
