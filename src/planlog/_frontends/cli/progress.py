"""Follow a run on a terminal: each step as it starts and ends, and its command's output as it comes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from planlog._core.reports import StepReport
from planlog._core.requests import Watcher
from planlog._frontends.cli.console import Stream, Styled
from planlog._frontends.cli.report_view import toned
from planlog._frontends.live_output import OutputFilter


class Progress(Watcher):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._filters: dict[str, OutputFilter] = {}
        self._total = self._count = 0
        self._started = self._drawn = 0.0
        self._mid_line, self._doing = False, "files for the draft: "

    def run_started(self, run: str, steps: int) -> None:
        self._total, self._count = steps, 0

    def step_started(self, step: StepReport) -> None:
        self._count += 1
        self._doing = "saving files for undo: " if step.op in ("run/1", "validate/1") else ""
        self._started = time.monotonic()
        self._filters = {name: OutputFilter(self._stream.colour) for name in ("stdout", "stderr")}
        count = f"[{self._count}/{max(self._total, self._count)}] "
        with self._writing():
            self._stream.line(
                Styled(count, "dim"), Styled(step.id, "bold"), f"  {step.op.partition('/')[0]} {step.subject}"
            )

    def output(self, step: str, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        self._write(self._filters[stream].feed(data))

    def progress(self, step: str, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._drawn > 0.1:
            self._drawn = time.monotonic()
            self._write(f"\r      {self._doing}{done:,} of {total:,}" + "\n" * (done == total))

    def step_ended(self, step: StepReport) -> None:
        self._write("".join(each.close() for each in self._filters.values()))
        self._write("\n" if self._mid_line else "")
        seconds = time.monotonic() - self._started
        if step.status != "completed" or seconds >= 1:
            with self._writing():
                self._stream.line(
                    "      ", toned("stopped" if step.status == "pending" else step.status), f" after {seconds:.1f} s"
                )
        self._mid_line = False

    def _write(self, text: str) -> None:
        if text:
            self._mid_line = not text.removesuffix("\x1b[0m").endswith("\n") if text != "\x1b[0m" else self._mid_line
            with self._writing():
                self._stream.file.write(text)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
            self._stream.file.flush()
        except OSError:
            # A terminal that has gone away is no reason to break off an effect.
            pass
