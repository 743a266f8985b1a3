"""Permission for one exact pair in one workspace."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from planlog._core.text import timestamp

ReleaseState = Literal["active", "spent", "expired", "revoked", "superseded", "invalid"]

HOST = "host"
"""What a receipt names as its release when the host vouched for the pair."""
OPERATOR = "operator"
"""The same for an undo, which a person asks for."""
START = "start:"
"""Stands before the name of a pin that the run's own steps may change."""


class Scope(NamedTuple):
    """What a reviewed release is bound to, and what its review showed."""

    binding: str
    """The fingerprint of the plan together with its inputs."""
    part: str
    """The step's id; for a spec's command, `STEP#REQUIREMENT`."""
    content: str | None
    """A digest of what the effect would do, or None if the review could not show that."""
    pins: Mapping[str, str]
    run: str | None = None
    """The run that was under review, if it was one."""
    listed: str = ""
    """The commits that the review of a push listed, in the words of its adapter."""


class Release(NamedTuple):
    id: str
    workspace: str
    effect: str
    target: str
    issuer: str
    created: int
    expires: int
    """Both in milliseconds since 1970, by the ledger's clock."""
    uses: int | None = 1
    scope: Scope | None = None
    """None for a standing release."""
    by_rule: bool = False

    # The rest is what the ledger knows of it.
    used: int = 0
    revoked: bool = False
    trusted: bool = True
    seq: int = 0
    state: ReleaseState = "active"
    """Set in listings."""

    @property
    def kind(self) -> str:
        return "issued" if self.by_rule else "reviewed" if self.scope else "standing"

    @property
    def slot(self) -> str:
        return slot(self.effect, self.target, self.scope)

    def to_json(self) -> dict[str, Any]:
        scope = self.scope
        return {
            **{field: getattr(self, field) for field in ("id", "effect", "target", "kind", "state", "uses", "used")},
            "step": scope.part if scope else None,
            "run": scope.run if scope else None,
            "pins": dict(scope.pins) if scope else {},
            "issuer": self.issuer,
            "workspace": self.workspace,
            "created": timestamp(self.created),
            "expires": timestamp(self.expires),
        }


def slot(effect: str, target: str, scope: Scope | None = None) -> str:
    """The key under which the ledger files the releases that could cover a pair. It decides nothing."""
    fields = [effect, target, scope.binding, scope.part] if scope else [effect, target]
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:32]
