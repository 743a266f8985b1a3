"""A run as the sum of its entries in the ledger. The same code follows a live run and replays a stored one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from planlog._core.attempts import UNDO, Attempt, Receipt
from planlog._core.edits import EditAction
from planlog._core.effects import NOTHING, Json
from planlog._core.fingerprints import fingerprint
from planlog._core.options import RunOptions, Spent
from planlog._core.plan import Plan
from planlog._core.problems import Problem
from planlog._core.reports import Check, Status, StepStatus

Resolution = Literal["applied", "retry", "abandon"]
DECLINED = "declined"


class State(NamedTuple):
    """Where a run and its children stood when a call started or left it."""

    status: Status
    summary: str = ""
    checks: tuple[Check, ...] = ()
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    home: str = ""
    """The id of the home whose process was running it."""
    left: Mapping[str, Mapping[str, str]] = NOTHING
    """For each effect still to do, the pins that only the run's own steps may change, as it left them."""


class Note(NamedTuple):
    """What happened to a step without passing the boundary."""

    step: str
    status: Literal["completed", "failed", "proposed"]
    result: Json | None = None
    problems: tuple[Problem, ...] = ()
    reads: tuple[str, ...] = ()
    action: EditAction | None = None


class Origin(NamedTuple):
    """What a person knows a run by. It decides nothing."""

    comment: str = ""
    """The plan's leading comment."""
    file: str = ""
    key: str | None = None


class RunLine(NamedTuple):
    """A run in a list of runs."""

    id: str
    workspace: str
    status: Status
    started: int
    steps: int
    title: str


@dataclass
class Progress:
    """How far one step has come."""

    status: StepStatus = "pending"
    result: Json | None = None
    problems: tuple[Problem, ...] = ()
    reads: tuple[str, ...] = ()
    attempts: dict[str, Attempt] = field(default_factory=dict)
    """The attempt that counts for each part."""
    action: EditAction | None = None
    """What an expert proposed, kept so that it need not be asked again."""
    half_run: Receipt | None = None
    """The receipt of a command that was ended on its way. The step is still to do, but is not untouched."""


@dataclass(eq=False)
class Run:
    """A plan with its terms and progress. One that is only being checked has no id."""

    plan: Plan
    options: RunOptions
    id: str = ""
    workspace: str = ""
    parent: "Run | None" = None
    parent_step: str = ""
    state: State | None = None
    spent: Spent = field(default_factory=Spent)
    progress: dict[str, Progress] = field(default_factory=dict)
    children: "dict[str, Run]" = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)
    origin: Origin = field(default_factory=Origin)
    driven: bool = False
    """Whether this process is taking it through its steps."""
    disturbed: set[str] = field(default_factory=set)
    """The pins that somebody else has changed meanwhile, of those that only its own steps may change."""

    @cached_property
    def binding(self) -> str:
        return fingerprint("binding", {"plan": self.plan.fingerprint, "inputs": dict(self.options.inputs)})

    @cached_property
    def prefix(self) -> str:
        """What stands before its steps' ids in its root's report."""
        return f"{self.parent.prefix}{self.parent_step}/" if self.parent else ""

    @property
    def root(self) -> "Run":
        return self.parent.root if self.parent else self

    @property
    def lineage(self) -> "list[Run]":
        return [*self.parent.lineage, self] if self.parent else [self]

    def family(self) -> "Iterator[Run]":
        yield self
        for child in self.children.values():
            yield from child.family()

    def family_attempts(self) -> "list[tuple[Run, Attempt]]":
        pairs = [(run, attempt) for run in self.family() for attempt in run.attempts]
        return sorted(pairs, key=lambda pair: pair[1].seq)

    def index_of(self, step: str) -> int:
        return self._indices[step]

    def satisfied_by(self, step: str) -> tuple[str, ...]:
        """The requirements of a spec that the plan says this step establishes."""
        return tuple(self._obligations.get(step, ()))

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {step.id: index for index, step in enumerate(self.plan.steps)}

    @cached_property
    def _obligations(self) -> dict[str, list[str]]:
        by_step: dict[str, list[str]] = {}
        for step, requirement in self.plan.obligations:
            by_step.setdefault(step, []).append(requirement)
        return by_step

    def status_of(self, step: str) -> StepStatus:
        return self.progress[step].status if step in self.progress else "pending"

    def half_run(self) -> dict[str, Receipt]:
        """By step. Once the run is aborted, such a step is abandoned like the rest."""
        if self.root.state and self.root.state.status == "aborted":
            return {}
        return {step: progress.half_run for step, progress in self.progress.items() if progress.half_run}

    def apply_attempt(self, attempt: Attempt) -> None:
        self.attempts.append(attempt)
        if attempt.effect.op != UNDO:
            progress = self.progress.setdefault(attempt.step, Progress())
            progress.status, progress.result, progress.problems = "running", None, ()
            progress.reads, progress.half_run = attempt.reads, None
            progress.attempts[attempt.part] = attempt

    def apply_receipt(self, attempt: Attempt, receipt: Receipt) -> None:
        attempt.require_transition(receipt)
        attempt.receipt, attempt.seen = receipt, attempt.sees(receipt) or attempt.seen
        if attempt.effect.op == UNDO:
            return
        progress = self.progress[attempt.step]
        problems = (receipt.problem,) if receipt.problem else ()
        if receipt.leaves_work:
            progress.status, progress.problems = "pending", ()
            progress.half_run = receipt if receipt.problem and receipt.result is not None else None
            del progress.attempts[attempt.part]
        elif receipt.status in ("indeterminate", "abandoned"):
            progress.status, progress.result, progress.problems = receipt.status, receipt.result, problems
        elif attempt.part != attempt.step:
            # One of a spec's commands. The verify expert says what it means for the step.
            progress.status, progress.problems = "pending", ()
        else:
            progress.status = "completed" if receipt.status == "observed" else "failed"
            progress.result, progress.problems, progress.action = receipt.result, problems, None

    def apply_note(self, note: Note) -> None:
        progress = self.progress.setdefault(note.step, Progress())
        progress.status = "pending" if note.status == "proposed" else note.status
        progress.result, progress.problems, progress.action = note.result, note.problems, note.action
        progress.reads, progress.half_run = note.reads, None
        if note.status != "completed":
            progress.attempts = {}
