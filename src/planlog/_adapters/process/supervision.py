"""A plan's command as a child process: its output kept within bounds, and none of its processes left behind."""

import contextlib
import json

import psutil

from planlog._adapters.process import family
from planlog._adapters.process.child import Child, Cutoff, Stream
from planlog._adapters.process.command import Command
from planlog._adapters.process.ending import Ending
from planlog._adapters.process.records import Record
from planlog._adapters.sandbox.limits import Gauge
from planlog._adapters.sandbox.port import Launch
from planlog._core.expressions import PartialText
from planlog._core.ports import Watch
from planlog._core.problems import Problem
from planlog._core.text import is_utf8

_END_BYTES = 400_000
_MOST_JSON = 950_000
_FLUSH_SECONDS = 300
"""A sandbox flushes the disk as it unmounts an overlay, and the next must not mount that before it is done."""


class _Capture:
    """The head and tail of a stream of any length."""

    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._size = 0

    def add(self, data: bytes) -> None:
        room = _END_BYTES - len(self._head)
        self._size += len(data)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-_END_BYTES]

    def text(self) -> tuple[str, bool]:
        """The text, and whether some is left out. Binary output grows sixfold in a report, so less of it is kept."""
        kept, end = self._head + self._tail, _END_BYTES
        while True:
            left_out = max(self._size - 2 * end, 0)
            gap = f"\n[... {left_out:,} bytes left out ...]\n".encode()
            text = (kept[:end] + gap + kept[-end:] if left_out else kept).decode(errors="replace")
            if len(json.dumps(text)) <= _MOST_JSON:
                return PartialText(text) if left_out or not is_utf8(bytes(kept)) else text, left_out > 0
            end //= 2


class Supervised:
    """One thread must start it and wait for it: the sandbox dies with the thread that made it."""

    def __init__(self, command: Command, record: Record, watch: Watch, gauge: Gauge | None = None) -> None:
        self._command, self._record, self._watch, self._gauge = command, record, watch, gauge
        self._excess: Problem | None = None
        self._captures: dict[Stream, _Capture] = {"stdout": _Capture(), "stderr": _Capture()}
        self._process: Child | None = None
        self._init: list[psutil.Process] = []
        """The sandbox's first process. When it has ended, the kernel has ended all the others."""

    def run(self, launch: Launch) -> Ending:
        marked = {**launch.environment, family.MARK: self._record.mark}
        if self._command.confined:
            self._record.confined_by(launch.argv[0])
        try:
            try:
                self._process = process = Child(launch.argv, launch.cwd, marked, self._hear, None, launch.descriptors)
            except OSError as error:
                return Ending(None, stderr=f"{self._command.argv[0]}: {error.strerror}\n")
            with contextlib.suppress(OSError):  # A full disk must not end it: the mark alone finds it in most cases.
                self._record.started(process.pid)
            if pid := launch.started():
                self._init = family.identify(pid)
            stop = process.attend(self._command.seconds, lambda: self._cutoff(launch))
        finally:
            self._end_family()
            if self._process:
                self._process.hear_out()
        (stdout, cut_out), (stderr, cut_err) = (capture.text() for capture in self._captures.values())
        code = launch.exit_code(process.returncode or 0)
        broke = code is None and stop is None and launch.broke(stderr)
        if self._gauge and code is not None and stop is None:
            self._excess = self._gauge.exceeded(launch, last=True)
        return Ending(code, stdout, stderr, cut_out or cut_err, stop, sandbox_failed=broke, excess=self._excess)

    def _cutoff(self, launch: Launch) -> Cutoff | None:
        if self._gauge and (excess := self._gauge.exceeded(launch)):
            self._excess = excess
            # With no time to tidy up, in which it could take the machine with it.
            family.kill(lambda: family.living(self._init))
            return "overflow"
        return "interrupted" if self._watch.cancelled() else None

    def _hear(self, stream: Stream, data: bytes) -> None:
        self._captures[stream].add(data)
        self._watch.output(stream, data)

    def _end_family(self) -> None:
        process, mark = self._process, self._record.mark
        session = process.pid if process else None
        if process and self._init and process.poll() is not None:
            family.kill(lambda: family.living(self._init), _FLUSH_SECONDS)
            return
        known = self._init
        try:
            known = family.members(mark, session, known)
            sandbox = {session, *(init.pid for init in self._init)} if self._command.confined else set()
            family.ask_to_end([member for member in known if member.pid not in sandbox])
        finally:
            # Also after a second Ctrl-C.
            if known or process is None:
                family.kill(lambda: family.members(mark, session, known))
            if process:
                with contextlib.suppress(PermissionError):  # It has become another user's, as under sudo.
                    process.kill()
                    process.wait()
