"""The end of a running command's output, in the home, so that it can still be read if planlog is killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Literal

from planlog._core.ports import Watch

_KEPT_BYTES = 200_000


@contextmanager
def spooling(home: str, attempt: str, watch: Watch) -> Iterator[Watch]:
    """A command that ends in good order has its output in its receipt, so its spool goes."""
    spool = _Spool(_path(home, attempt), watch)
    try:
        yield spool
    finally:
        spool.close()


def spooled(home: str, attempt: str) -> bytes:
    with suppress(OSError), open(_path(home, attempt), "rb") as file:
        return file.read()[-_KEPT_BYTES:]
    return b""


def spool_folder(home: str) -> str:
    return os.path.join(home, "output")


class _Spool:
    def __init__(self, path: str, watch: Watch) -> None:
        self._path, self._watch = path, watch
        self._file: BinaryIO | None = None

    def output(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        # A full disk is no reason to fail the command.
        with suppress(OSError):
            self._write(data[-_KEPT_BYTES:])
        self._watch.output(stream, data)

    def progress(self, done: int, total: int) -> None:
        self._watch.progress(done, total)

    def cancelled(self) -> bool:
        return self._watch.cancelled()

    def close(self) -> None:
        if self._file:
            self._file.close()
            with suppress(OSError):
                os.unlink(self._path)

    def _write(self, data: bytes) -> None:
        if self._file is None:
            os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
            self._file = open(self._path, "w+b", buffering=0)  # noqa: SIM115
        if self._file.tell() > 4 * _KEPT_BYTES:
            self._file.seek(-_KEPT_BYTES, os.SEEK_END)
            data = self._file.read() + data
            self._file.seek(0)
            self._file.truncate()
        self._file.write(data)


def _path(home: str, attempt: str) -> str:
    return os.path.join(spool_folder(home), os.path.basename(attempt))
