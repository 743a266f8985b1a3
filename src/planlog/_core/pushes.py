"""What a push would send: the commits that a review lists, and the facts on those that it did not."""

from collections.abc import Sequence
from typing import NamedTuple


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
