"""The two activities, for one workspace. Each is `Workspace.run` with a key, and so is safe to repeat."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from planlog._api.workspace import Workspace
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, StepReport, report_of_error
from planlog._core.requests import Watcher
from planlog._frontends.temporal.messages import ADVANCE, STORE, Standing, Stored, Submission

BEAT_SECONDS = 0.5
_FOR_A_PERSON = ("held", "indeterminate")
_PASSING_TROUBLE = ("busy", "unavailable")


class Pace(NamedTuple):
    poll: float
    """Seconds between two looks at a run that waits for a person."""
    lost_after: float


class _Brake(Watcher):
    """A step that is broken off would be started again by the retry, so only a cancellation may do that."""

    def __init__(self, *, between_steps: bool = False) -> None:
        self.between_steps, self.at_once, self._in_step = between_steps, False, False

    def step_started(self, step: StepReport) -> None:
        self._in_step = True

    def step_ended(self, step: StepReport) -> None:
        self._in_step = False

    def cancelled(self) -> bool:
        return self.at_once or (self.between_steps and not self._in_step)


class Activities:
    def __init__(self, workspace: Workspace, queue: str, pace: Pace, tell: Callable[[Report], None]) -> None:
        self._workspace, self._queue, self._pace, self._tell = workspace, queue, pace, tell
        self._thread = ThreadPoolExecutor(1)

    @activity.defn(name=STORE)
    async def store(self, submission: Any) -> Stored:
        """Record the run and take no step, so that its id is known before its first effect."""
        report = await self._beating(lambda brake: self._run(submission, brake), _Brake(between_steps=True))
        if report.status in _PASSING_TROUBLE:
            raise self._again(report)
        if report.run is None:
            self._tell(report)
        return Stored(Standing.of(report), self._pace.lost_after)

    @activity.defn(name=ADVANCE)
    async def advance(self, submission: Any, run: str) -> Standing:
        report = await self._beating(lambda brake: self._go_on(submission, run, brake), _Brake())
        if report.status in (*_FOR_A_PERSON, *_PASSING_TROUBLE, "interrupted"):
            raise self._again(report, run)
        self._tell(report)
        return Standing.of(report)

    def _go_on(self, submission: Any, run: str, brake: _Brake) -> Report:
        known = self._workspace.status(run)
        if known.run is not None:
            return self._run(submission, brake)
        if known.status in _PASSING_TROUBLE:
            return known
        # In another ledger the key is new, and every effect would be performed again.
        hint = "Give all workers of a workspace the same PLANLOG_HOME, or the same PLANLOG_LEDGER."
        return report_of_error(refusal("setup", f"This worker's ledger has no run {run}.", hint))

    def _run(self, value: Any, brake: _Brake) -> Report:
        try:
            submission = Submission.of(value)
        except PlanError as error:
            return report_of_error(error)
        # A run keeps the terms that it started with, so a submission must not reach one that was started elsewhere.
        key = f"temporal:{self._queue}/{submission.key}"
        return self._workspace.run(
            submission.plan, key=key, inputs=submission.inputs, staged=submission.staged, watcher=brake
        )

    async def _beating(self, perform: Callable[[_Brake], Report], brake: _Brake) -> Report:
        """Whatever Temporal says meanwhile, the activity ends only when its run has stopped."""
        work = asyncio.get_running_loop().run_in_executor(self._thread, perform, brake)
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work], timeout=BEAT_SECONDS)
            if why := activity.cancellation_details():
                brake.between_steps, brake.at_once = True, why.cancel_requested
            activity.heartbeat()
        if brake.at_once:
            self._tell(work.result())
            raise asyncio.CancelledError
        return work.result()

    def _again(self, report: Report, run: str | None = None) -> ApplicationError:
        """The failure that has Temporal try again. It keeps the last one for `submit` to read, if that is small."""
        brief = Report(report.status, report.summary, run=report.run or run, errors=report.errors)
        self._tell(brief)
        waits = report.status in _FOR_A_PERSON
        return ApplicationError(
            report.summary,
            Standing.of(brief, most_errors=1),
            type=report.status,
            next_retry_delay=timedelta(seconds=self._pace.poll) if waits else None,
            category=ApplicationErrorCategory.BENIGN,
        )
