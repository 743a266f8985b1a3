"""What a policy or a spec is told about each step."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from planlog._core.expressions import fill
from planlog._core.footprints import UNKNOWN, footprint
from planlog._core.policies import StepFacts
from planlog._core.problems import PlanError
from planlog._core.runs import Progress, Run
from planlog._engine.ports import Ports
from planlog._engine.preview import known_values
from planlog._engine.steps import StepPreview


class Facts:
    """A child's steps stand in the place of the step that delegated, so a rule sees through delegation."""

    def __init__(self, ports: Ports, root: Run, previews: Sequence[StepPreview]) -> None:
        self._ports, self._root = ports, root
        self._numbers = {(previewed.run, previewed.index): number for number, previewed in enumerate(previews)}

    def number_of(self, previewed: StepPreview) -> int:
        return self._numbers[previewed.run, previewed.index]

    def of(self, previewed: StepPreview) -> StepFacts:
        run, step, seen = previewed.run, previewed.step, previewed.footprint
        child = run.children.get(step.id)
        requires = self._linked(run, step.requires) or self._inherited(run, "requires")
        requires += self._linked(child, child.plan.order) if child else ()
        sources = self._linked(run, step.sources) + self._inherited(run, "sources")
        facts = StepFacts(previewed.name, step.op, _effects(previewed), seen.reads, seen.writes, requires, sources)
        return self._as_written(facts, previewed) if self._ports.local and self._root.options.policies else facts

    def _linked(self, run: Run, indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(self._numbers[run, index] for index in indices)

    def _inherited(self, run: Run, field: str) -> tuple[int, ...]:
        if run.parent is None:
            return ()
        step = run.parent.plan.steps[run.parent.index_of(run.parent_step)]
        return self._linked(run.parent, getattr(step, field)) + self._inherited(run.parent, field)

    def _as_written(self, facts: StepFacts, previewed: StepPreview) -> StepFacts:
        """With the names that the plan has for its paths, where links lead elsewhere."""
        if not facts.reads and not facts.writes:
            return facts
        step, knowledge = previewed.step, self._ports.knowledge
        args, late = previewed.stated or step.args, previewed.late
        if previewed.stated is None and step.has_expressions:
            filled, late = fill(args, self._values[previewed.run])
            with suppress(PlanError):
                args = knowledge.ground_arguments(step.op, filled)
        written = footprint(knowledge.meaning(step.op), args, late, self._spelled)
        reads = (*written.reads, *self._read_by_spec(previewed))
        return facts._replace(read_as=_others(reads, facts.reads), written_as=_others(written.writes, facts.writes))

    def _read_by_spec(self, previewed: StepPreview) -> list[str]:
        requirements = previewed.spec.requirements if previewed.spec else ()
        return [self._spelled(each.args["path"], True) for each in requirements if "path" in each.args]

    @cached_property
    def _values(self) -> dict[Run, dict[str, Any]]:
        return {run: known_values(run) for run in self._root.family()}

    def _spelled(self, path: str, _follow: bool) -> str:
        """Links are followed only on the way to the workspace."""
        if path.startswith("/"):
            view, names = self._ports.here.workspace.view(), path.split("/")
            for count in range(1, len(names) + 1):
                if view.resolve("/".join(names[:count]) or "/", follow=True) == ".":
                    return posixpath.normpath("/".join([".", *names[count:]]))
        return posixpath.normpath(path)


def _others(written: Sequence[str], real: Sequence[str]) -> tuple[str, ...]:
    return tuple(path for path in written if path not in real and not f"{path}/".startswith(("/", "../")))


def _effects(previewed: StepPreview) -> tuple[tuple[str, str], ...]:
    progress = previewed.run.progress.get(previewed.step.id, Progress())
    pairs = {key: (tried.effect.name, tried.effect.target) for key, tried in progress.attempts.items()}
    for planned in previewed.effects:
        pairs[planned.key] = (planned.effect, UNKNOWN if planned.target is None else planned.target)
    return tuple(pairs.values())
