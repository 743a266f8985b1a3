"""An effect on its way through the boundary: previewed, admitted, and observed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

from planlog._core.changes import ABSENT as ABSENT
from planlog._core.changes import ChangeSet
from planlog._core.fingerprints import fingerprint
from planlog._core.problems import Problem
from planlog._core.pushes import Commit, Sending

Json = Mapping[str, Any]
NOTHING: Mapping[str, Any] = MappingProxyType({})


def with_warnings(result: Json, warnings: Sequence[Problem]) -> Json:
    """A run's report lists the warnings in its steps' results."""
    return {**result, "warnings": [each.to_json() for each in warnings]} if warnings else result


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


class Preview(NamedTuple):
    """What an adapter sees of an effect without performing it."""

    payload: Json
    """All that says what the effect does. It is fingerprinted, so it holds no time, id or absolute path of ours."""
    evidence: Json = NOTHING
    """What `perform` and `settle` need besides. It is stored with the attempt, so it holds no secret."""
    pins: Mapping[str, str] = NOTHING
    """Digests of what a review relies on: `file:PATH`, `remote:NAME`, `commit:BRANCH` or `branch:HEAD`."""
    unpinned: tuple[str, ...] = ()
    """The pins that a review must leave out, because an earlier command or pull has yet to make the thing."""
    note: str = ""
    """A few words for the reviewer, such as `3 files, 12 kB`."""
    diff: str = ""
    result: Json | None = None
    """The result, where it can be predicted."""
    misfit: Problem | None = None
    """Why the effect does not fit the workspace as it is."""
    reaches: tuple[str, ...] = ()
    """Paths that it would change besides its target, where the rules on paths must hear of them."""
    opaque: bool = False
    """Whether it may change the workspace's files in ways that cannot be previewed."""
    followed: tuple[str, ...] = ()
    """The pins that an earlier step of the run may change, and nobody else."""
    outgoing: Outgoing | None = None
    """The commits that it would send."""
    warnings: tuple[Problem, ...] = ()
    watched: bool = False
    """Whether those changes are found out afterwards."""
    undoable: bool = False
    """Whether undo can take back all that it does, though it names no path."""

    @property
    def changes(self) -> ChangeSet:
        return ChangeSet.of_evidence(self.evidence)


class Effect(NamedTuple):
    op: str
    """The op whose adapter performs it."""
    name: str
    """What a release calls it: the op, or the name of a host's tool."""
    target: str
    payload: Json
    evidence: Json = NOTHING

    @property
    def fingerprint(self) -> str:
        return fingerprint("effect", {"op": self.name, "target": self.target, "payload": dict(self.payload)})


class Admitted(NamedTuple):
    """An effect whose admission is on disk. Only the boundary builds one, and adapters perform nothing else."""

    attempt: str
    """An id that is safe as a file name."""
    effect: Effect
    run: str = ""
    """The id of the outermost run."""


class Outcome(NamedTuple):
    """What was observed of one attempt."""

    status: Literal["observed", "failed", "indeterminate"]
    result: Json | None = None
    problem: Problem | None = None
