"""The inbox: runs that wait for a person, other runs, and releases."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from planlog._api.inspection import Inspector
from planlog._core.drafts import DraftLine
from planlog._core.problems import PlanError, Problem
from planlog._core.releases import Release
from planlog._core.runs import RunLine
from planlog._frontends.outline import shortened
from planlog._frontends.run_rows import Row, rows_of
from planlog._frontends.web.markup import plain
from planlog._frontends.web.page_model import digest

_MOST_WAITING = 200
_MOST_PAST = 50
_MOST_ACTIVE = 300


class Inbox(NamedTuple):
    waiting: Sequence[Row]
    running: Sequence[Row]
    past: Sequence[Row]
    active: Sequence[Release]
    active_count: int
    ended: Sequence[Release]
    is_cut: bool
    drafts: Sequence[DraftLine]
    draft_faults: Sequence[Problem]


class Pulse(NamedTuple):
    """What every open page asks for, every other second."""

    seal: str = ""
    waiting: Sequence[str] = ()
    newest: str = ""


class PulseTaker:
    """While nothing is written to the ledger and no run dies, the last answer stands."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector, self._lock = inspector, threading.Lock()
        self._pulse, self._running = Pulse(), list[str]()
        self._state: object = None

    def pulse(self) -> Pulse:
        with self._lock:
            state = self._inspector.state(self._running)
            if state != self._state:
                lines = self._inspector.open_runs(_MOST_WAITING, everywhere=True)
                waiting = [line for line in lines if line.status != "running"]
                self._running = [line.id for line in lines if line.status == "running"]
                # Each of these has just been seen alive, and one that dies from now on changes the state.
                self._state = state._replace(dead=()) if set(state.dead).isdisjoint(self._running) else state
                seal = digest([state.entries, [(line.id, line.status) for line in lines]])
                self._pulse = Pulse(seal, [line.id for line in waiting], self._said(waiting[:1]))
            return self._pulse

    def _said(self, lines: Sequence[RunLine]) -> str:
        if not lines or lines[0].id in self._pulse.waiting[:1]:
            return self._pulse.newest
        [row] = rows_of(self._inspector, lines)
        return plain(shortened(row.title or row.targets, 120))


def inbox_of(inspector: Inspector, *, everywhere: bool) -> Inbox:
    """Newest first. What waits or still covers can be listed for the whole ledger. The past is this workspace's."""
    operator, lines = inspector.operator, inspector.open_runs(_MOST_WAITING, everywhere=everywhere)
    rows, listed = rows_of(inspector, lines), {line.id for line in lines}
    past = [line for line in operator.runs(limit=_MOST_PAST + len(lines)) if line.id not in listed]
    active = inspector.active_releases(everywhere=everywhere)
    ended = [each for each in operator.releases(limit=_MOST_ACTIVE)[::-1] if each.state != "active"]
    drafts: Sequence[DraftLine] = ()
    faults: Sequence[Problem] = ()
    try:
        drafts = operator.drafts()
    except PlanError as error:
        faults = error.errors
    return Inbox(
        [row for row in rows if row.status != "running"],
        [row for row in rows if row.status == "running"],
        rows_of(inspector, past[:_MOST_PAST]),
        sorted(active, key=lambda each: (each.scope is not None, -each.created, each.seq))[:_MOST_ACTIVE],
        len(active),
        ended[:_MOST_PAST],
        len(lines) == _MOST_WAITING,
        drafts,
        faults,
    )


def next_waiting(inspector: Inspector, after: str) -> str | None:
    """The one below it in the inbox, and from the end the first. A run that only waits to be resumed is passed over."""
    lines = inspector.open_runs(_MOST_WAITING, everywhere=True)
    at = next((at for at, line in enumerate(lines) if line.id == after), None)
    others = lines if at is None else lines[at + 1 :] + lines[:at]
    rows = (row for line in others if line.status != "running" for row in rows_of(inspector, [line]))
    return next((row.line.id for row in rows if row.status != "released"), None)
