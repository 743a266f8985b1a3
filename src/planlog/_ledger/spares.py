"""Connections to SQLite that a server keeps between calls.

Closing the last connection copies the log into the file, and the next makes a new log. That takes four syncs, which
add nothing to what the commits have made durable.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

IDLE_SECONDS = 2.0
"""After this a spare is closed, so that a ledger at rest is one whole file, to be copied or moved."""


class Opened(NamedTuple):
    connection: sqlite3.Connection
    file: os.stat_result


class Spares:
    """At most one for each file. Outside `kept` there is none."""

    def __init__(self) -> None:
        self._idle: dict[str, tuple[Opened, float]] = {}
        self._lock, self._keeping = threading.Lock(), False

    def take(self, path: str) -> Opened | None:
        """A connection that nobody else has, if it is still to the file at that path."""
        with self._lock:
            spare, _ = self._idle.pop(path, (None, 0))
        if spare:
            with suppress(OSError):
                if os.path.samestat(spare.file, os.stat(path)):
                    return spare
            spare.connection.close()
        return None

    def keep_or_close(self, path: str, opened: Opened) -> None:
        with self._lock:
            if self._keeping and path not in self._idle and not opened.connection.in_transaction:
                self._idle[path] = opened, time.monotonic()
                return
        opened.connection.close()

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Only for a process that is planlog's own: a host may fork, and a connection must not cross that."""
        ended = threading.Event()

        def sweep() -> None:
            while not ended.wait(IDLE_SECONDS):
                self._close_idle_for(IDLE_SECONDS)

        threading.Thread(target=sweep, name="planlog-spares", daemon=True).start()
        self._keeping = True
        try:
            yield
        finally:
            self._keeping = False
            ended.set()
            self._close_idle_for(0)

    def _close_idle_for(self, seconds: float) -> None:
        with self._lock:
            for path in [path for path, (_, since) in self._idle.items() if time.monotonic() - since >= seconds]:
                self._idle.pop(path)[0].connection.close()


SPARES = Spares()
