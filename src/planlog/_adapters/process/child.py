"""Starting a command, hearing it out, and leaving none of its processes behind."""

import contextlib
import json
import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import IO, Any, Literal

import psutil

from planlog._adapters.process import family
from planlog._adapters.process.capture import Capture
from planlog._adapters.process.command import Command
from planlog._adapters.process.ending import EXEC_FAILURE, Cutoff, Ending
from planlog._adapters.process.records import Record
from planlog._core.ports import Watch

_POLL_SECONDS = 0.05
_CHUNK_BYTES = 1 << 16
_MOST_CHUNKS_LEFT = 32


class _Unstarted(Exception):
    pass


class Child(contextlib.ExitStack):
    """One thread must start it and wait for it: the sandbox dies with the thread that made it."""

    def __init__(self, command: Command, record: Record, watch: Watch) -> None:
        super().__init__()
        self._command, self._record, self._watch = command, record, watch
        self._captures: dict[Literal["stdout", "stderr"], Capture] = {"stdout": Capture(), "stderr": Capture()}
        self._pipes = self.enter_context(selectors.DefaultSelector())
        self._process: subprocess.Popen[bytes] | None = None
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
    ) -> subprocess.Popen[bytes]:
        try:
            self._process = process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**environment, family.MARK: self._record.mark},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except OSError as error:
            raise _Unstarted(f"{self._command.argv[0]}: {error.strerror}") from error
        for stream in self._captures:
            self._pipes.register(self.enter_context(getattr(process, stream)), selectors.EVENT_READ, stream)
        with contextlib.suppress(OSError):  # A full disk must not end it: the mark alone finds it in most cases.
            self._record.started(process.pid)
        return process

    def _wait(self, process: subprocess.Popen[bytes]) -> Cutoff | None:
        """Until the command itself exits. A background child may hold the pipes for ever."""
        started = time.monotonic()
        while process.poll() is None:
            if self._watch.cancelled():
                return "interrupted"
            if time.monotonic() - started >= self._command.seconds:
                return "timeout"
            if self._pipes.get_map():
                self._hear(_POLL_SECONDS)
            else:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        return None

    def _hear(self, seconds: float) -> bool:
        ready = self._pipes.select(seconds)
        for key, _ in ready:
            if data := os.read(key.fd, _CHUNK_BYTES):
                self._captures[key.data].add(data)
                self._watch.output(key.data, data)
            else:
                self._pipes.unregister(key.fileobj)
        return bool(ready)

    def _end(self) -> None:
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
        for _ in range(_MOST_CHUNKS_LEFT):
            if not self._hear(0):
                break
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
