"""The facts that the knowledge base is asked to judge, and its verdict."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from planlog._core.releases import Release, Scope

Mode = Literal["plan", "execute", "review"]
FaultClass = Literal["invalid", "denied", "unavailable", "misfit"]
Conclusion = Literal["planned", "covered", "held"] | FaultClass
Detail = Literal[
    "planned-only", "exact-release", "release-missing", "target-unknown", "content-unreviewed",
    "release-stale", "release-expired", "release-revoked", "release-spent", "release-invalid",
]  # fmt: skip
Row = Sequence[Any]


class Guard(NamedTuple):
    """Canonical paths that are protected in this workspace, besides `.git` and the workspace itself."""

    home: str | None = None
    policies: tuple[str, ...] = ()
    git_folders: tuple[str, ...] = ()
    drafted: str | None = None
    """In a draft, the absolute path of the workspace that it was made from."""
    hide: Sequence[str] = ()
    """The patterns of the policies' `hide` facts."""
    hidden: Sequence[str] = ()
    """The paths that they hide through links, or in a folder that the case names."""


class Case(NamedTuple):
    """A step is named by its index in the caller's list."""

    mode: Mode
    staged: bool
    plans: Sequence[Row]
    """For the plan and each child: [grants, depth, uses], where a use is [step, form, detail]."""
    experts: Row | None
    """[the ops that the host has an expert for, whether there is a model], or None if the run is not starting."""
    size: Row
    """[steps, the most that are allowed]"""
    guard: Guard
    paths: Row
    """Four lists of step, path, step, path…: those that are written, read, entered and opened to a command."""
    findings: Sequence[FaultClass]
    """The classes of the problems that were found before."""
    pairs: Sequence[Row]
    """[effect, target], and where stored releases or a rule could cover it, what is seen of it now."""
    vouched: Sequence[Row]
    stored: Sequence[Release]
    now: int
    unconfined: bool


class Fault(NamedTuple):
    category: FaultClass
    kind: str
    message: str
    hint: str
    step: int | None


class Cover(NamedTuple):
    """What covers one pair, or why nothing does."""

    detail: Detail
    passed: bool
    release: str | None
    """The stored release that covers the pair, or is the cause that it is not covered."""
    pin: str | None
    """The pin of that release that no longer holds."""
    issuer: str | None
    """The kind of rule that issues a release for it."""


class Verdict(NamedTuple):
    outcome: Conclusion
    summary: str
    faults: Sequence[Fault]
    covers: Sequence[Cover]


def scope_row(scope: Scope, *, pins_known: bool = True) -> Row:
    return (scope.binding, scope.part, scope.content, list(scope.pins.items()) if pins_known else None, scope.run)
