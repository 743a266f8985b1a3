"""Perform a run while its progress goes to the client."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import anyio
from mcp.server.session import ServerSession

from planlog._core.reports import Report, StepReport
from planlog._core.requests import Watcher

Perform = Callable[[Watcher], Coroutine[Any, Any, Report]]

_QUIET_SECONDS = 2.0
_GAP_SECONDS = 0.05


async def with_progress(session: ServerSession, perform: Perform) -> Report:
    """If the call is cancelled, the run is interrupted, and this returns only once it has stopped."""
    progress = _Progress(session)
    work, telling = asyncio.create_task(perform(progress)), asyncio.create_task(progress.keep_telling())
    try:
        report = await asyncio.shield(work)
    finally:
        telling.cancel()
        work.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.wait([work, telling])
    await progress.tell()
    return report


class _Progress(Watcher):
    def __init__(self, session: ServerSession) -> None:
        self._session, self._loop, self._changed = session, asyncio.get_running_loop(), asyncio.Event()
        self._run = self._doing = self._within = ""
        self._total = self._started = self._ended = 0
        self._told = 0.0

    def run_started(self, run: str, steps: int) -> None:
        self._run, self._total = run, steps

    def step_started(self, step: StepReport) -> None:
        self._started += 1
        self._doing, self._within = f"{step.id}: {step.op.partition('/')[0]} {step.subject[:100]}", ""
        self._loop.call_soon_threadsafe(self._changed.set)

    def progress(self, step: str, done: int, total: int) -> None:
        self._within = f" ({done:,} of {total:,})"

    def step_ended(self, step: StepReport) -> None:
        self._ended += 1

    async def keep_telling(self) -> None:
        """A quiet step is told again, since a client may give up on a call that it hears nothing of."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_QUIET_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            await self.tell()
            await asyncio.sleep(_GAP_SECONDS)

    async def tell(self) -> None:
        # The protocol wants every figure above the last, so within a step it creeps towards the step's end.
        ended, within = self._ended, self._started > self._ended
        figure = max(self._told, ended)
        figure += (ended + 1 - figure) / 100 if within else 0
        if figure > self._told:
            self._told = figure
            message = f"{self._run} {self._doing}{self._within}"
            printable = "".join(mark if mark.isprintable() else "?" for mark in message)
            await self._session.report_progress(figure, max(self._total, self._started), printable)
