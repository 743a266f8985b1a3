"""What a push would send: the commits that a review lists, and the facts on those that it did not."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from planlog._core.problems import Problem

if TYPE_CHECKING:
    from planlog._core.effects import Effect


class Commit(NamedTuple):
    id: str
    subject: str
    author: str
    diff: str = ""

    def to_json(self) -> dict[str, str]:
        return {"id": self.id, "subject": self.subject, "author": self.author}


class Move(NamedTuple):
    """A file goes from one content or mode to another. Equal ones have equal names, and `ABSENT` is no file."""

    path: str
    old: str
    new: str


class Sending(NamedTuple):
    """What commits that no review listed do, beside what reviews have shown of the same paths."""

    sent: Sequence[Move]
    shown: Sequence[Move]
    deleted: Sequence[str]


class Outgoing(Protocol):
    """The commits that a remote lacks."""

    @property
    def listed(self) -> str:
        """Names them all in a few words, for a release to keep."""

    @property
    def commits(self) -> tuple[Commit, ...]:
        """Oldest first."""

    def confirm(self, cancelled: Callable[[], bool]) -> Problem | None:
        """Count them again from what the remote itself reports, or say why it could not be asked."""

    def beyond(self, listed: str, reviewed: Callable[[], Sequence["Effect"]]) -> Iterator[Sending]:
        """Those that are not among `listed`, a few at a time. `reviewed` gives the run's file ops that were shown."""
