"""What planlog asks of a sandbox, on any system."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple, Protocol

TEMP_FOLDER = "/run/tmp"
"""Not /tmp itself, where a tool would meet its own folder from an earlier use, read-only."""
OR_UNCONFINED = "or pass --unconfined to run commands with all your rights."


class Bounds(NamedTuple):
    """What a command may reach. All paths are absolute, with no link among their folders."""

    writable: tuple[str, ...]
    hidden: tuple[str, ...]
    protected: dict[str, str | None]
    """Paths under writable ones that must stay as they are, each with its stand-in: `file`, `folder` or None."""
    network: bool
    scratch: str
    """A folder for the sandbox's own files."""


class Launch(ExitStack):
    """How to start a process, here with nothing around it. A sandbox wraps one in another of its own."""

    def __init__(self, argv: Sequence[str], cwd: str, environment: Mapping[str, str]) -> None:
        super().__init__()
        self.argv, self.cwd, self.environment = argv, cwd, environment
        self.descriptors: list[int] = []

    def started(self) -> int | None:
        """Called once the process exists. Gives the id of a process whose end is the end of all the others."""
        return None

    def exit_code(self, status: int) -> int | None:
        """The command's, as a shell gives it, from the status of the process. None if it never started."""
        return 128 - status if status < 0 else status

    def broke(self, stderr: str) -> bool:
        """Whether a command that never started was kept from it by the sandbox, not by a fault of its own."""
        return False


class Sandbox(Protocol):
    name: str

    def launches(self, plain: Launch, bounds: Bounds) -> Iterator[Launch]:
        """Ways to start it confined. The next is asked for only if the one before broke."""
