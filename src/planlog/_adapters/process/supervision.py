"""A plan's command as a child process: its output kept within bounds, and none of its processes left behind."""

import contextlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, Any

import psutil

from planlog._adapters.process import family
from planlog._adapters.process.child import Child, Cutoff, Stream
from planlog._adapters.process.command import Command
from planlog._adapters.process.ending import EXEC_FAILURE, Ending
from planlog._adapters.process.records import Record
from planlog._core.ports import Watch

_END_BYTES = 400_000
_MOST_JSON = 950_000


class _Unstarted(Exception):
    pass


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
                return text, left_out > 0
            end //= 2


class Supervised(contextlib.ExitStack):
    """One thread must start it and wait for it: the sandbox dies with the thread that made it."""

    def __init__(self, command: Command, record: Record, watch: Watch) -> None:
        super().__init__()
        self._command, self._record, self._watch = command, record, watch
        self._captures: dict[Stream, _Capture] = {"stdout": _Capture(), "stderr": _Capture()}
        self._process: Child | None = None
        self._init: list[psutil.Process] = []
        """The sandbox's first process. When it has ended, the kernel has ended all the others."""

    def run_unconfined(self, environment: Mapping[str, str]) -> Ending:
        try:
            process = self._start(self._command.argv, self._command.cwd, environment)
            stop = self._wait(process)
        except _Unstarted as error:
            return Ending(None, stderr=f"{error}\n")
        finally:
            self._end()
        code = process.returncode
        return self._ending(128 - code if code and code < 0 else code, stop)

    def run_confined(self, bwrap: str, options: Sequence[str]) -> Ending:
        status_fd, report_fd = os.pipe()
        status = self.enter_context(os.fdopen(status_fd, "rb"))
        try:
            # The command's variables are among the options, since LD_PRELOAD would otherwise load into bwrap itself.
            with os.fdopen(report_fd, "wb"), _arguments_file(options) as file:
                argv = [bwrap, "--json-status-fd", str(report_fd), "--args", str(file.fileno()), "--"]
                process = self._start([*argv, *self._command.argv], "/", {}, (report_fd, file.fileno()))
            if pid := _facts([status.readline()]).get("child-pid"):
                self._init = family.identify(pid)
            stop = self._wait(process)
        except _Unstarted as error:
            return Ending(None, stderr=f"{EXEC_FAILURE}{error}\n")
        finally:
            self._end()
        # Only a command that really started has an exit code here. A bwrap that was killed reports nothing.
        os.set_blocking(status_fd, False)
        killed = 128 - process.returncode if process.returncode < 0 else None
        return self._ending(_facts((status.read() or b"").splitlines()).get("exit-code", killed), stop)

    def _start(
        self, argv: Sequence[str], cwd: str, environment: Mapping[str, str], descriptors: Sequence[int] = ()
    ) -> Child:
        marked = {**environment, family.MARK: self._record.mark}
        try:
            self._process = process = Child(argv, cwd, marked, self._hear, descriptors=descriptors)
        except OSError as error:
            raise _Unstarted(f"{self._command.argv[0]}: {error.strerror}") from error
        with contextlib.suppress(OSError):  # A full disk must not end it: the mark alone finds it in most cases.
            self._record.started(process.pid)
        return process

    def _wait(self, process: Child) -> Cutoff | None:
        return process.attend(self._command.seconds, lambda: "interrupted" if self._watch.cancelled() else None)

    def _hear(self, stream: Stream, data: bytes) -> None:
        self._captures[stream].add(data)
        self._watch.output(stream, data)

    def _end(self) -> None:
        try:
            self._end_family()
        finally:
            if self._process:
                self._process.hear_out()

    def _end_family(self) -> None:
        process, mark = self._process, self._record.mark
        session = process.pid if process else None
        if process and self._init and process.poll() is not None:
            family.kill(lambda: family.living(self._init))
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

    def _ending(self, code: int | None, stop: Cutoff | None) -> Ending:
        (stdout, cut_out), (stderr, cut_err) = (capture.text() for capture in self._captures.values())
        return Ending(code, stdout, stderr, cut_out or cut_err, stop)


def _arguments_file(options: Sequence[str]) -> IO[bytes]:
    """A command line would show the environment to every user of the machine."""
    in_memory = hasattr(os, "memfd_create")
    file = os.fdopen(os.memfd_create("options"), "w+b") if in_memory else tempfile.TemporaryFile()  # noqa: SIM115
    file.write(b"".join(os.fsencode(option) + b"\0" for option in options))
    file.seek(0)
    return file


def _facts(lines: Sequence[bytes]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for line in lines:
        with contextlib.suppress(ValueError):
            facts |= json.loads(line)
    return facts
