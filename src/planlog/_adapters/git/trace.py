"""The file that an attempt leaves in the home if planlog dies: git keeps it locked for as long as git goes on."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from planlog._core.problems import refusal


class Trace:
    def __init__(self, path: str) -> None:
        self._path = path

    @contextmanager
    def held(self) -> Iterator[int]:
        """A descriptor that holds the lock, here and in any process that inherits it."""
        try:
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            lock = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            message = f"planlog's home cannot be written: {error.strerror}."
            raise refusal("setup", message, "Check its permissions and free space.") from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock
        finally:
            os.close(lock)
            with suppress(OSError):
                os.unlink(self._path)

    def is_held(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def note_before(self, commit: str | None) -> None:
        """Keep where the remote's branch stood, which nobody can ask once it has moved. Losing it is harmless."""
        with suppress(OSError), open(self._path, "w", encoding="ascii") as file:
            file.write(commit or "")

    def before(self) -> str | None:
        with suppress(OSError, ValueError), open(self._path, encoding="ascii") as file:
            return file.read() or None
        return None
