"""A change to files, as one value: each path with its state before and after."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self

ABSENT = "absent"
"""The digest of a path where there is nothing."""


class FileState(NamedTuple):
    kind: Literal["file", "link", "folder"]
    digest: str
    """Of a file's bytes, a link's target, or all the names and contents in a folder."""
    mode: int | None = None
    """The permission bits, where they are known."""
    size: int = 0


class Change(NamedTuple):
    path: str
    before: FileState | None
    after: FileState | None

    @property
    def digests(self) -> tuple[str, str]:
        return self.before.digest if self.before else ABSENT, self.after.digest if self.after else ABSENT


class ChangeSet(tuple[Change, ...]):
    """In the order of the paths."""

    @classmethod
    def of_evidence(cls, evidence: Mapping[str, Any]) -> Self:
        """What a file op's stored evidence says. It does not tell a link from a folder."""
        if not evidence.keys() >= {"path", "before", "after"}:
            return cls()
        return cls([Change(evidence["path"], _state(evidence["before"]), _state(evidence["after"]))])

    def inverse(self) -> Self:
        return type(self)(change._replace(before=change.after, after=change.before) for change in self)

    def evidence(self) -> dict[str, Any]:
        [change] = self
        return dict(zip(("path", "before", "after"), (change.path, *change.digests), strict=True))


def _state(digest: str) -> FileState | None:
    return None if digest == ABSENT else FileState("folder" if digest.startswith("tree:") else "file", digest)
