"""Count what a run spends against its budget, and pass on what its steps have to tell."""

from collections.abc import Callable
from typing import Literal

from planlog._core.options import Spent
from planlog._core.problems import PlanError, Problem
from planlog._core.requests import Watcher
from planlog._core.runs import Run

_HINT = "What was left is abandoned. Start a new run with a larger budget."


class Meter:
    """A `Watch`. The root run holds the totals, which are stored with each of its entries."""

    def __init__(self, root: Run, watcher: Watcher, clock: Callable[[], float]) -> None:
        self._root, self._watcher, self._clock = root, watcher, clock
        self._last = clock()
        self.step = ""

    def output(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        self.add(output_bytes=len(data))
        self._watcher.output(self.step, stream, data)

    def progress(self, done: int, total: int) -> None:
        self._watcher.progress(self.step, done, total)

    def cancelled(self) -> bool:
        return self.overrun() is not None or self._watcher.cancelled()

    def spend_model_call(self) -> None:
        limit = self._root.options.budget.model_calls
        if limit is not None and self._root.spent.model_calls >= limit:
            raise PlanError([_exceeded(f"{limit:,} model calls")])
        self.add(model_calls=1)

    def add(self, model_calls: int = 0, output_bytes: int = 0) -> None:
        spent, now = self._root.spent, self._clock()
        seconds, self._last = spent.seconds + now - self._last, now
        self._root.spent = Spent(spent.model_calls + model_calls, spent.output_bytes + output_bytes, seconds)

    def overrun(self) -> Problem | None:
        self.add()
        budget, spent = self._root.options.budget, self._root.spent
        if budget.seconds is not None and spent.seconds > budget.seconds:
            return _exceeded(f"{budget.seconds:g} seconds")
        if budget.output_bytes is not None and spent.output_bytes > budget.output_bytes:
            return _exceeded(f"{budget.output_bytes:,} bytes of output")
        return None


def _exceeded(what: str) -> Problem:
    return Problem("budget_exceeded", f"The run has used up its budget of {what}.", _HINT)
