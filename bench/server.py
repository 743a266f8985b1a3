"""The tests' PostgreSQL server on loopback, here with its syncs on."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.postgres import Server


@contextmanager
def postgres() -> Iterator[Server]:
    server = Server(durable=True)
    try:
        server.start()
        yield server
    finally:
        server.remove()


def server_seconds(server: Server) -> float:
    """The processor time of the server's processes, living and ended."""
    main = psutil.Process(int((server.folder / "data/postmaster.pid").read_text().split()[0]))
    # A backend's time moves to its parent when it ends, which those of closed connections are about to.
    time.sleep(0.5)
    return sum(sum(process.cpu_times()[:4]) for process in (main, *main.children()))
