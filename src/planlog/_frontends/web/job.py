"""A run that the page started: its thread, and what its steps have said so far."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

from planlog._core.problems import Problem
from planlog._core.reports import Report, StepReport
from planlog._core.requests import Watcher
from planlog._frontends.live_output import OutputFilter

_KEPT_CHARACTERS = 200_000


class Piece(NamedTuple):
    number: int
    step: str
    text: str


class Job(Watcher):
    def __init__(self, perform: Callable[[Watcher], Report]) -> None:
        self.run: str | None = None
        self.report: Report | None = None
        self.stopping = False
        self._lock, self._begun = threading.Lock(), threading.Event()
        self._statuses: dict[str, str] = {}
        self._filters: dict[str, OutputFilter] = {}
        self._pieces: deque[Piece] = deque()
        self._count = self._size = 0
        self._thread = threading.Thread(target=self._work, args=(perform,), name="planlog-run")
        self._thread.start()
        # Until the run has passed its check, or has been turned away.
        self._begun.wait()

    @property
    def going(self) -> bool:
        return self.report is None

    def stop_and_wait(self) -> None:
        self.stopping = True
        self._thread.join()

    def news(self, after: int) -> tuple[dict[str, str], list[Piece]]:
        """The status of each step that has started, and the output that follows the piece numbered `after`."""
        with self._lock:
            return self._statuses.copy(), [piece for piece in self._pieces if piece.number > after]

    def run_started(self, run: str, steps: int) -> None:
        self.run = run
        self._begun.set()

    def step_started(self, step: StepReport) -> None:
        self._filters = {stream: OutputFilter(colour=False) for stream in ("stdout", "stderr")}
        self._statuses[step.id] = step.status

    def output(self, step: str, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        if text := self._filters[stream].feed(data)[-_KEPT_CHARACTERS:]:
            with self._lock:
                self._count, self._size = self._count + 1, self._size + len(text)
                self._pieces.append(Piece(self._count, step, text))
                while self._size > _KEPT_CHARACTERS:
                    self._size -= len(self._pieces.popleft().text)

    def step_ended(self, step: StepReport) -> None:
        self._statuses[step.id] = step.status

    def cancelled(self) -> bool:
        return self.stopping

    def _work(self, perform: Callable[[Watcher], Report]) -> None:
        try:
            self.report = perform(self)
        except BaseException as error:
            message = f"planlog could not go on: {type(error).__name__}: {error}"
            self.report = Report("unavailable", errors=[Problem("setup", message, "Nothing further was performed.")])
        finally:
            self._begun.set()
