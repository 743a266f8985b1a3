"""What planlog asks of a sandbox, on any system."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple, Protocol

from planlog._adapters.paths import within

TEMP_FOLDER = "/run/tmp"
"""Not /tmp itself, where a tool would meet its own folder from an earlier use, read-only."""
PROXY_ADDRESS = ("127.0.0.1", 61128)
"""On the command's own loopback, above the ports that the system hands out."""
OR_UNCONFINED = "or pass --unconfined to run commands with all your rights."

StandIn = Callable[[Mapping[str, str]], None]
"""Makes an empty `file` or `folder` at each path, which goes when the command has ended."""


class Cache(NamedTuple):
    """A folder of the user's that a command may write, though only in a view of its own."""

    path: str
    kept_in: str
    """The folder for what commands write there."""
    starts_empty: Callable[[str], bool]
    """Without overlays: whether a large entry of this name had better be empty than read-only."""
    environments: str = ""
    """The folder in it whose entries are installed programs, which must not go missing when its own starts empty."""


class Lending(Protocol):
    """The ignored folders that a draft sees in the workspace, in place of copies."""

    upper: str
    lower: str
    work: str

    def reaches(self, path: str) -> bool:
        """Whether any of them still shows at, above or under this relative path."""

    def mask(self) -> str:
        """A layer that covers all else in the workspace."""

    def copy_all(self) -> None: ...


class Bounds(NamedTuple):
    """What a command may reach. Paths are absolute, as the command sees them, with no link among their folders."""

    writable: tuple[str, ...]
    hidden: tuple[str, ...]
    """They look empty."""
    unreadable: tuple[str, ...]
    replaced: Mapping[str, bytes]
    """Files that are shown with this content."""
    protected: Mapping[str, str | None]
    """Paths under writable ones that must stay as they are, each with its stand-in: `file`, `folder` or None."""
    copies: Mapping[str, str]
    """Writable folders in whose place a draft's copy is shown."""
    borrowed: Mapping[str, str]
    """Paths at which another folder is shown, read-only."""
    lent: Lending | None
    caches: tuple[Cache, ...]
    temp: str
    """The folder that keeps the command's temporary files."""
    scratch: str
    """A folder for the sandbox's own files."""
    network: bool
    """Whether it has all of the machine's."""
    proxy: int | None = None
    """A socket on which the proxy waits to be sent another, which listens inside at `PROXY_ADDRESS`."""

    def on_disk(self, path: str) -> str:
        """Where a path that the command sees is found outside the sandbox."""
        top = next((top for top in self.copies if within(path, top)), None)
        return path if top is None else self.copies[top] + path.removeprefix(top)

    def is_lent(self, path: str) -> bool:
        lent = self.lent
        return lent is not None and within(path, lent.lower) and lent.reaches(os.path.relpath(path, lent.lower))

    def found(self, path: str) -> str | None:
        """As `on_disk`, if anything is there. What a draft is lent lies in the workspace itself."""
        return next(filter(os.path.lexists, [self.on_disk(path), *[path] * self.is_lent(path)]), None)


class Traffic(NamedTuple):
    """What a command asked of the proxy."""

    allowed: Mapping[str, bool]
    """By host and port."""
    missing: Mapping[str, str]
    """What its list of hosts lacks, each with the reason."""
    faults: tuple[str, ...]
    """Why hosts that were allowed could not be reached."""


class Launch(ExitStack):
    """How to start a process, here with nothing around it. A sandbox wraps one in another of its own."""

    def __init__(self, argv: Sequence[str], cwd: str, environment: Mapping[str, str]) -> None:
        super().__init__()
        self.argv, self.cwd, self.environment = argv, cwd, environment
        self.descriptors: list[int] = []

    def started(self) -> int | None:
        """Called once the process exists. Gives the id of a process whose end is the end of all the others."""
        return None

    def processes(self) -> int:
        """How many it has now."""
        return 0

    def memory(self, *, exact: bool) -> int:
        """The bytes that they use. Unless it is `exact`, what they share may count more than once."""
        return 0

    def unnamed_files(self) -> int:
        """Their bytes on disk that no folder lists: files that are deleted, and still open."""
        return 0

    def exit_code(self, status: int) -> int | None:
        """The command's, as a shell gives it, from the status of the process. None if it never started."""
        return 128 - status if status < 0 else status

    def broke(self, stderr: str) -> bool:
        """Whether a command that never started was kept from it by the sandbox, not by a fault of its own."""
        return False


class Sandbox(Protocol):
    name: str

    def overlays(self, folder: str | None = None) -> bool:
        """Whether a command can be given a writable view of a folder, or of this one, without a copy."""

    def launches(self, plain: Launch, bounds: Bounds, stand_in: StandIn) -> Iterator[Launch]:
        """Ways to start it confined. The next is asked for only if the one before broke."""
