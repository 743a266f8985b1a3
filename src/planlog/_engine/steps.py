"""A step as it is seen at one moment: what it would touch, and what it would do."""

from collections.abc import Sequence
from dataclasses import dataclass

from planlog._core.effects import NOTHING, Json, Preview
from planlog._core.footprints import Footprint
from planlog._core.plan import Args, Step
from planlog._core.problems import PlanError, Problem
from planlog._core.releases import Scope
from planlog._core.runs import Run
from planlog._core.specs import Spec


@dataclass(slots=True)
class PlannedEffect:
    """One effect pair of a step. Most steps have one; an observation has none, and a spec has one for each command."""

    key: str
    op: str
    effect: str
    target: str | None
    preview: Preview | None = None
    content: str | None = None
    """A digest of all that it would do, once that is known."""
    checked_as: str | None = None
    """Its target when the run was checked, if that was known and was another."""
    shown_by: dict[str, bool] | None = None
    """For the commits that a review listed: whether a push would send nothing beyond that review."""


@dataclass(slots=True)
class StepPreview:
    run: Run
    index: int
    step: Step
    footprint: Footprint
    late: frozenset[str]
    """The arguments that are not known yet."""
    effects: Sequence[PlannedEffect] = ()
    """Those that are still to do."""
    certain: bool = True
    """False past a step whose changes cannot be previewed, where a misfit is only a warning."""
    problem: Problem | None = None
    breakage: Problem | None = None
    """A warning that its file would be left with a new syntax error."""
    result: Json | None = None
    spec: Spec | None = None
    settled: bool = False
    """Whether this call will leave it alone: it has completed, or it is not to be tried again."""
    stated: Args | None = None
    """Its arguments with the late values filled in, and its paths still as they were written."""

    @staticmethod
    def of(run: Run, index: int, step: Step, seen: Footprint, late: frozenset[str]) -> "StepPreview":
        effects = () if seen.effect is None else (PlannedEffect(step.id, step.op, seen.effect, seen.target),)
        return StepPreview(run, index, step, seen, late, effects)

    @property
    def name(self) -> str:
        return self.run.prefix + self.step.id

    def placed(self, problem: Problem) -> Problem:
        """The problem as this step's. A child's plan is in no file, so it has no position."""
        position = problem.position or (None if self.run.parent else self.run.plan.position_of(self.index))
        return problem._replace(step=self.name, position=position)

    def fail(self, error: PlanError) -> None:
        """A fault of the machine is not the step's, and stops the whole preview."""
        if error.errors[0].kind == "setup":
            raise error
        self.problem = self.placed(error.errors[0])

    def scope(self, planned: PlannedEffect) -> Scope:
        pins = planned.preview.pins if planned.preview else NOTHING
        # A link can lead to a name that is not UTF-8, which could be neither signed nor judged.
        pins = {name.encode(errors="backslashreplace").decode(): pin for name, pin in pins.items()}
        listed = planned.preview.outgoing.listed if planned.preview and planned.preview.outgoing else ""
        return Scope(self.run.binding, planned.key, planned.content, pins, self.run.id or None, listed)

    def touches_the_same(self, other: "StepPreview") -> bool:
        same_pairs = [(planned.effect, planned.target) for planned in self.effects] == [
            (o.effect, o.target) for o in other.effects
        ]
        return same_pairs and self.footprint == other.footprint
