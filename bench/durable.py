"""200 durable `create` steps, against DBOS doing the same synced writes."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from dbos import DBOS
from measure import Side, compare

import planlog

STEPS = 200
NAMES = [f"file_{number}.txt" for number in range(STEPS)]
CONTENT = "x = 1\n"


@DBOS.step()
def create(folder, name):
    """As planlog does: the file appears whole, never overwrites, and is on disk with its folder's entry."""
    draft = os.path.join(folder, f".{name}")
    with open(draft, "x") as file:
        file.write(CONTENT)
        file.flush()
        os.fsync(file.fileno())
    os.link(draft, os.path.join(folder, name))
    os.unlink(draft)
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


@DBOS.workflow()
def create_all(folder):
    for name in NAMES:
        create(folder, name)


def side(name, base, work):
    folders = []

    def written():
        work(folders[-1])
        assert sorted(os.listdir(folders[-1])) == sorted(NAMES)

    return Side(name, written, lambda: folders.append(tempfile.mkdtemp(dir=base)))


def main():
    plan = planlog.parse("\n".join(f"create('{name}', \"x = 1\\n\")." for name in NAMES))
    for journal in ("as shipped", "on WAL"):
        with tempfile.TemporaryDirectory() as base:
            database = Path(base, "dbos.sqlite")
            if journal == "on WAL":
                with closing(sqlite3.connect(database)) as connection:
                    connection.execute("PRAGMA journal_mode = WAL")
            DBOS(config={"name": "bench", "system_database_url": f"sqlite:///{database}", "log_level": "ERROR"})
            DBOS.launch()

            def run(folder, home=Path(base, "home")):
                assert planlog.Workspace(
                    folder, releases=[("create", name) for name in NAMES], home=home, ledger=""
                ).run(plan)

            ours, theirs = side("planlog", base, run), side("DBOS", base, create_all)
            compare(f"{STEPS} durable creates, time against DBOS on SQLite {journal}", ours, theirs, rounds=15)
            DBOS.destroy()


if __name__ == "__main__":
    main()
