"""Turn Ctrl-C, and the cancellation of a task, into an orderly stop that leaves a run that resumes."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from planlog._core.reports import Report, StepReport
from planlog._core.requests import Watcher


class Stoppable(Watcher):
    def __init__(self, watcher: Watcher | None) -> None:
        self._watcher = watcher or Watcher()
        self.stopped = False

    def run_started(self, run: str, steps: int) -> None:
        self._watcher.run_started(run, steps)

    def step_started(self, step: StepReport) -> None:
        self._watcher.step_started(step)

    def output(self, step: str, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        self._watcher.output(step, stream, data)

    def progress(self, step: str, done: int, total: int) -> None:
        self._watcher.progress(step, done, total)

    def step_ended(self, step: StepReport) -> None:
        self._watcher.step_ended(step)

    def cancelled(self) -> bool:
        return self.stopped or self._watcher.cancelled()


@contextmanager
def stopping_on(watcher: Stoppable, *signals: signal.Signals) -> Iterator[None]:
    """The first signal asks the run to stop. A second one has its usual effect, which is as safe as a crash."""
    usual = {number: signal.getsignal(number) for number in signals}

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        watcher.stopped = True
        restore()

    for number in signals:
        if usual[number] is not signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        yield
    finally:
        restore()


@contextmanager
def deferring_ctrl_c(watcher: Watcher | None) -> Iterator[Watcher]:
    """KeyboardInterrupt is raised once the run has stopped. A host that handles the signal itself is left to it."""
    stoppable = Stoppable(watcher)
    is_main = threading.current_thread() is threading.main_thread()
    ours = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    with stopping_on(stoppable, *([signal.SIGINT] if ours else [])):
        yield stoppable
    if stoppable.stopped:
        raise KeyboardInterrupt


async def in_thread(call: Callable[[Watcher], Report], watcher: Watcher | None) -> Report:
    """When the task is cancelled, the run is stopped and waited for, so nothing of it goes on unseen."""
    import asyncio

    stoppable = Stoppable(watcher)
    work = asyncio.ensure_future(asyncio.to_thread(call, stoppable))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        stoppable.stopped = True
        await asyncio.wait([work])
        raise
