"""One try at one effect, and the states that it can pass through."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from planlog._core.changes import ChangeSet
from planlog._core.effects import Effect, Json, Preview
from planlog._core.problems import Problem, refusal
from planlog._core.text import timestamp

AttemptState = Literal["dispatching", "observed", "failed", "indeterminate", "abandoned"]

TRANSITIONS: dict[AttemptState, tuple[AttemptState, ...]] = {
    "dispatching": ("observed", "failed", "indeterminate"),
    "indeterminate": ("observed", "failed", "abandoned"),
    "observed": (),
    "failed": (),
    "abandoned": (),
}
"""Nothing leads back to `dispatching`: trying again is a new attempt, with an admission of its own."""

UNDO = "undo"
INTERRUPTED = "interrupted"


class Receipt(NamedTuple):
    status: AttemptState
    result: Json | None = None
    problem: Problem | None = None
    source: Literal["adapter", "recovery", "operator"] = "adapter"
    """Who says so: the adapter that performed it, a look at the world after a crash, or a person."""

    @property
    def stages(self) -> tuple[str, ...]:
        """What it adds to its attempt's. A person's word is no observation."""
        return () if self.source == "operator" or self.status == "indeterminate" else ("observe",)

    @property
    def leaves_work(self) -> bool:
        """Whether the effect is simply still to be done, with no fault of its own."""
        return self.status == "failed" and (self.problem is None or self.problem.kind == INTERRUPTED)


@dataclass
class Attempt:
    id: str
    run: str
    step: str
    part: str
    effect: Effect
    fingerprint: str
    release: str
    stages: tuple[str, ...]
    """Those that it had passed when it was stored, which is the moment that it was handed to its adapter."""
    use: int | None = None
    """Which use of a stored release it spent, from 1."""
    issuer: str | None = None
    reads: tuple[str, ...] = ()
    satisfies: tuple[str, ...] = ()
    seq: int = 0
    at: int = 0
    receipt: Receipt | None = None
    seen: Json | None = None
    """A command's result, which says what it changed. It outlasts a later receipt by which a person resolves it."""

    @property
    def state(self) -> AttemptState:
        return self.receipt.status if self.receipt else "dispatching"

    @property
    def changes(self) -> ChangeSet:
        """What it was admitted to do to files."""
        return ChangeSet.of_evidence(self.effect.evidence)

    @cached_property
    def changes_file(self) -> bool:
        return self.effect.op != UNDO and bool(self.changes)

    @property
    def is_watched(self) -> bool:
        """Whether what it changes is found out afterwards. `reach` lists what it may do beyond the workspace."""
        return "reach" in self.effect.evidence

    @property
    def diff(self) -> str:
        if self.changes_file and self.state == "observed":
            told = {**self.effect.evidence["result"], **self.effect.evidence}
        else:
            told = dict(self.seen or {})
        diff: str = told.get("diff", "")
        return diff

    def sees(self, receipt: Receipt) -> Json | None:
        return receipt.result if self.is_watched and receipt.result and "changed" in receipt.result else None

    def require_transition(self, receipt: Receipt) -> None:
        if receipt.status not in TRANSITIONS[self.state]:
            message = f"The attempt at step {self.part} is {self.state}, and cannot become {receipt.status}."
            raise refusal("invalid_args", message, "Only an indeterminate step can be resolved. See `planlog status`.")

    def to_json(self) -> dict[str, Any]:
        """The receipt, as the contract has it."""
        receipt = self.receipt
        return {
            "run": self.run,
            "step": self.step,
            "effect": self.effect.name,
            "target": self.effect.target,
            "fingerprint": self.fingerprint,
            "status": receipt.status if receipt else "indeterminate",
            "release": self.release,
            "stages": [*self.stages, *(receipt.stages if receipt else ())],
            "issuer": self.issuer,
            "attempt": self.id,
            "at": timestamp(self.at),
            "source": receipt.source if receipt else None,
            "satisfies": list(self.satisfies),
            "error": receipt.problem.to_json() if receipt and receipt.problem else None,
            **({key: self.seen[key] for key in ("changed", "unsaved", "diff", "watched")} if self.seen else {}),
        }


class Restoration(NamedTuple):
    """What undo can do about one attempt."""

    attempt: Attempt
    preview: Preview | None
    """The effect that takes `paths` back, if there is anything to do."""
    paths: tuple[str, ...]
    conflicts: tuple[tuple[str, Problem], ...]
