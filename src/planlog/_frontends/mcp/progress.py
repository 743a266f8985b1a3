"""Tell the client how one call is getting on, through all its runs and dialogs."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
from mcp.server.session import ServerSession

from planlog._api.stopping import in_thread
from planlog._core.reports import Report, StepReport
from planlog._core.requests import Watcher

QUIET_SECONDS = 2.0
_GAP_SECONDS = 0.05


@asynccontextmanager
async def progress_of(session: ServerSession) -> AsyncIterator["Progress"]:
    progress = Progress(session)
    telling = asyncio.create_task(progress.keep_telling())
    try:
        yield progress
    finally:
        telling.cancel()
    await progress.tell()


class Progress(Watcher):
    def __init__(self, session: ServerSession) -> None:
        self._session, self._loop, self._changed = session, asyncio.get_running_loop(), asyncio.Event()
        self._run, self._doing, self._within = "", "checking", ""
        self._total = self._started = self._ended = self._beats = 0
        self._told = 0.0

    async def follow(self, perform: Callable[[Watcher], Report]) -> Report:
        """If the call is cancelled, the run is interrupted, and this returns only once it has stopped."""
        work = asyncio.create_task(in_thread(perform, self))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            work.cancel()
            with anyio.CancelScope(shield=True):
                await asyncio.wait([work])
            raise

    def doing(self, what: str, run: str | None = None) -> None:
        self._run, self._doing, self._within = run or "", what, ""
        self._changed.set()

    def run_started(self, run: str, steps: int) -> None:
        self._run, self._total = run, self._ended + steps

    def step_started(self, step: StepReport) -> None:
        self._started += 1
        self._doing, self._within = f"{step.id}: {step.op.partition('/')[0]} {step.subject[:100]}", ""
        self._loop.call_soon_threadsafe(self._changed.set)

    def progress(self, step: str, done: int, total: int) -> None:
        self._within = f" ({done:,} of {total:,})"

    def step_ended(self, step: StepReport) -> None:
        self._ended += 1

    async def keep_telling(self) -> None:
        """A quiet call is told again, since a client may give up on one that it hears nothing of."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(QUIET_SECONDS):
                    await self._changed.wait()
            self._changed.clear()
            await self.tell(going_on=True)
            await asyncio.sleep(_GAP_SECONDS)

    async def tell(self, *, going_on: bool = False) -> None:
        # The protocol wants every figure above the last, so between two steps' ends it creeps towards the next.
        ended = self._ended
        self._beats = self._beats + 1 if self._told >= ended else 1
        figure = ended + (self._beats / (self._beats + 100) if going_on else 0)
        if figure > self._told:
            self._told = figure
            message = f"{self._run} {self._doing}{self._within}".strip()
            printable = "".join(mark if mark.isprintable() else "?" for mark in message)
            total = max(self._total, self._started, ended + going_on)
            await self._session.report_progress(figure, total, printable)
