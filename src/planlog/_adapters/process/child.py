"""The one way in which planlog starts a process: with no terminal, heard as it speaks, and bounded in time."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

Stream = Literal["stdout", "stderr"]
Cutoff = Literal["timeout", "interrupted", "overflow"]

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
_CHUNK_BYTES = 1 << 16
_MOST_CHUNKS_LEFT = 32
_KEPT_ERROR_BYTES = 64 << 10


class Child(subprocess.Popen[bytes]):
    """A session of its own has no controlling terminal, which is where git and ssh ask their questions."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        hear: Callable[[Stream, bytes], None],
        stdin: int | None = None,
        descriptors: Sequence[int] = (),
    ) -> None:
        super().__init__(
            argv,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=descriptors,
            start_new_session=True,
        )
        self._hear, self._pipes = hear, selectors.PollSelector()
        for stream in ("stdout", "stderr"):
            self._pipes.register(getattr(self, stream), selectors.EVENT_READ, stream)

    def attend(self, seconds: float, cutoff: Callable[[], Cutoff | None]) -> Cutoff | None:
        """Listen until the process itself exits, or must be ended. A background child may hold the pipes for ever."""
        deadline = time.monotonic() + seconds
        while self.poll() is None:
            if stop := cutoff() or ("timeout" if time.monotonic() >= deadline else None):
                return stop
            if self._pipes.get_map():
                self._listen(_POLL_SECONDS)
            else:
                self._linger(_POLL_SECONDS)
        return None

    def end_group(self) -> None:
        """End it with its process group, which spares the daemons that it has detached."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self.poll() is None:
                os.killpg(self.pid, signal.SIGTERM)  # On this signal git removes its lock files.
                self._linger(_GRACE_SECONDS)
            os.killpg(self.pid, signal.SIGKILL)

    def hear_out(self) -> None:
        """Take what the pipes still hold, and close them."""
        for _ in range(_MOST_CHUNKS_LEFT):
            if not self._listen(0):
                break
        for pipe in filter(None, (self.stdout, self.stderr)):
            pipe.close()

    def _listen(self, seconds: float) -> bool:
        ready = self._pipes.select(seconds)
        for key, _ in ready:
            if data := os.read(key.fd, _CHUNK_BYTES):
                self._hear(key.data, data)
            else:
                self._pipes.unregister(key.fileobj)
        return bool(ready)

    def _linger(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(seconds)


class Limits(NamedTuple):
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


def run(
    argv: Sequence[str],
    cwd: str,
    environment: Mapping[str, str],
    limits: Limits,
    stdin: int | None = None,
    take: Callable[[bytes], None] | None = None,
) -> Ended:
    """Run a program of our own choosing, such as git, for its whole answer, or to `take` that piece by piece."""
    output, errors = bytearray(), bytearray()

    def hear(stream: Stream, data: bytes) -> None:
        ((take or output.extend) if stream == "stdout" else errors.extend)(data)
        del errors[:-_KEPT_ERROR_BYTES]

    def cutoff() -> Cutoff | None:
        return "overflow" if len(output) > limits.output_bytes else "interrupted" if limits.cancelled() else None

    with Child(argv, cwd, environment, hear, stdin) as child:
        try:
            stop = child.attend(limits.seconds, cutoff)
        finally:
            child.end_group()
        child.hear_out()
    return Ended(
        child.returncode, bytes(output), errors.decode(errors="replace"), stop, len(errors) >= _KEPT_ERROR_BYTES
    )
