"""One git process, with no terminal, bounded in time and output, and with nothing left behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Literal, NamedTuple

Cutoff = Literal["timeout", "cancelled", "overflow"]

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
_KEPT_ERROR_BYTES = 64 << 10


class Bounds(NamedTuple):
    seconds: float = 60
    output_bytes: int = 64 << 20
    cancelled: Callable[[], bool] = lambda: False


class Ended(NamedTuple):
    code: int
    output: bytes
    errors: str
    """The tail of stderr. It may hold a password."""
    stop: Cutoff | None
    """Why the process was ended, unless it ended by itself."""
    errors_cut: bool

    @property
    def ok(self) -> bool:
        return self.code == 0 and self.stop is None


def run(argv: Sequence[str], cwd: str, environment: Mapping[str, str], bounds: Bounds, stdin: int | None) -> Ended:
    # A session of its own has no controlling terminal, which is where git and ssh ask their questions.
    with subprocess.Popen(
        argv,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL if stdin is None else stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            output, errors, stop = _collect(process, bounds)
        finally:
            _end_group(process)
    return Ended(process.returncode, output, errors.decode(errors="replace"), stop, len(errors) >= _KEPT_ERROR_BYTES)


def _collect(process: subprocess.Popen[bytes], bounds: Bounds) -> tuple[bytes, bytes, Cutoff | None]:
    deadline = time.monotonic() + bounds.seconds
    output, errors = bytearray(), bytearray()
    stop: Cutoff | None = None
    with selectors.DefaultSelector() as pipes:
        pipes.register(_descriptor(process.stdout), selectors.EVENT_READ, output)
        pipes.register(_descriptor(process.stderr), selectors.EVENT_READ, errors)
        while stop is None:
            exited = process.poll() is not None
            if exited:
                # A background child may hold the pipes for ever, so an empty pipe counts as a closed one.
                _signal_group(process, signal.SIGKILL)
            heard = _read(pipes, 0 if exited else _POLL_SECONDS)
            del errors[:-_KEPT_ERROR_BYTES]
            if exited and not heard:
                break
            if not pipes.get_map():
                _wait(process, _POLL_SECONDS)
            if len(output) > bounds.output_bytes:
                stop = "overflow"
            elif time.monotonic() > deadline:
                stop = "timeout"
            elif process.poll() is None and bounds.cancelled():
                stop = "cancelled"
    return bytes(output), bytes(errors), stop


def _read(pipes: selectors.BaseSelector, seconds: float) -> bool:
    ready = pipes.select(seconds) if pipes.get_map() else []
    for pipe, _ in ready:
        if data := os.read(pipe.fd, 1 << 16):
            pipe.data.extend(data)
        else:
            pipes.unregister(pipe.fd)
    return bool(ready)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        _signal_group(process, signal.SIGTERM)  # On this signal git removes its lock files.
        _wait(process, _GRACE_SECONDS)
    _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def _wait(process: subprocess.Popen[bytes], seconds: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)


def _descriptor(pipe: IO[bytes] | None) -> int:
    assert pipe is not None
    return pipe.fileno()
