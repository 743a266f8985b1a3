"""What a policy or a spec is told about each step."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from planlog._core.attempts import Attempt
from planlog._core.effects import Json
from planlog._core.expressions import fill
from planlog._core.footprints import UNKNOWN, footprint
from planlog._core.policies import StepFacts
from planlog._core.problems import PlanError
from planlog._core.runs import Progress, Run
from planlog._engine.case import outlines
from planlog._engine.evidence import changed_by, evidence_for
from planlog._engine.landings import passed_on_result
from planlog._engine.ports import Ports
from planlog._engine.preview import known_values
from planlog._engine.steps import StepPreview


class Facts:
    """A child's steps stand in the place of the step that delegated, so a rule sees through delegation."""

    def __init__(self, ports: Ports, root: Run, previews: Sequence[StepPreview]) -> None:
        self._ports, self._root, self._previews = ports, root, previews
        self._numbers = {(previewed.run, previewed.index): number for number, previewed in enumerate(previews)}
        self._policies = outlines(ports, root) if ports.local else []
        self._asked = {goal for policy in self._policies for goal in policy.asks}
        self._commands: dict[tuple[Run, str], list[Attempt]] = {}
        self._filed: dict[Run, int] = {}
        self.remarks: dict[int, str] = {}
        """For a push, why a command that the policy names has not passed on what it sends."""

    def number_of(self, previewed: StepPreview) -> int:
        return self._numbers[previewed.run, previewed.index]

    def of(self, previews: Sequence[StepPreview], *, in_turn: bool = False) -> list[StepFacts]:
        """`in_turn` says that nothing else will happen before these steps."""
        facts = [self._plain(previewed) for previewed in previews]
        if self._policies:
            facts = list(map(self._as_written, facts, previews))
        if "changes" in self._asked:
            facts = list(map(self._with_changes, facts, previews))
        if "passed_on" in self._asked:
            facts = [self._with_evidence(*each, in_turn) for each in zip(facts, previews, strict=True)]
        return self._with_ignored(facts) if "ignored" in self._asked else facts

    def _plain(self, previewed: StepPreview) -> StepFacts:
        run, step, seen = previewed.run, previewed.step, previewed.footprint
        child = run.children.get(step.id)
        requires = self._linked(run, step.requires) or self._inherited(run, "requires")
        requires += self._linked(child, child.plan.order) if child else ()
        sources = self._linked(run, step.sources) + self._inherited(run, "sources")
        facts = StepFacts(previewed.name, step.op, _effects(previewed), seen.reads, seen.writes, requires, sources)
        return facts._replace(copies=seen.copies) if seen.copies else facts

    def _with_changes(self, facts: StepFacts, previewed: StepPreview) -> StepFacts:
        """A step answers for its earlier tries too."""
        run = previewed.run
        for attempt in run.attempts[self._filed.get(run, 0) :]:
            if attempt.is_watched:
                self._commands.setdefault((run, attempt.step), []).append(attempt)
        self._filed[run] = len(run.attempts)
        tries = self._commands.get((run, previewed.step.id), ())
        changed = {path for attempt in tries for path in changed_by(attempt)}
        ignored = {path for attempt in tries for path in (attempt.seen or {}).get("ignored", ())}
        return facts._replace(changed=tuple(sorted(changed)), ignored=tuple(sorted(ignored)))

    def _with_ignored(self, steps: list[StepFacts]) -> list[StepFacts]:
        """What a command changed is judged by the ignore rules that held for it, and any other path by today's."""
        named = [path for policy in self._policies for path in policy.paths]
        asked = [{*facts.reads, *facts.writes, *facts.read_as, *facts.written_as} for facts in steps]
        for facts, paths in zip(steps, asked, strict=True):
            paths.update(named if facts.id == self._previews[0].name else ())
            paths.difference_update(facts.changed, ["."])
        inside = {path for paths in asked for path in paths if not path.startswith("/")}
        ignored = self._ports.here.workspace.changes.ignored_among(inside) if inside else set()
        return [
            facts._replace(ignored=(*facts.ignored, *sorted(paths & ignored)))
            for facts, paths in zip(steps, asked, strict=True)
        ]

    def _with_evidence(self, facts: StepFacts, previewed: StepPreview, in_turn: bool) -> StepFacts:
        if previewed.name in self._landing_steps:
            return facts._replace(passed=self._passed_on_landing, due=True)
        if (sent := _sent_by(previewed)) is None:
            syncs = self._ports.knowledge.meaning(previewed.step.op).asks_git
            return facts._replace(due=in_turn and syncs and not previewed.problem)
        number = self.number_of(previewed)
        before = [] if in_turn or previewed.settled else [seen for seen in self._previews[:number] if seen.effects]
        if any(seen.footprint.writes for seen in before):
            return facts
        named = {target for policy in self._policies for target in policy.targets}
        found = evidence_for(self._ports, previewed.step.op, sent, named, may_commit=bool(before))
        self.remarks[number] = found.remark
        return facts._replace(passed=found.passed, due=not before)

    @cached_property
    def _landing_steps(self) -> set[str]:
        return set(self._root.options.landing.steps if self._root.options.landing else ())

    @cached_property
    def _passed_on_landing(self) -> tuple[str, ...]:
        assert self._root.options.landing is not None
        return passed_on_result(self._ports, self._root.options.landing)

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
        reads = [*written.reads, *self._read_by_spec(previewed)]
        if written.copies and facts.copies and written.copies[0] != facts.copies[0]:
            reads += [written.copies[0] + path.removeprefix(facts.copies[0]) for path in facts.copies]
        # A rule about some files must also catch the copy of a folder that makes them.
        source, *files = facts.copies or ("",)
        made = [top + path.removeprefix(source) for top in facts.writes[:1] for path in files]
        written_as = _others([*written.writes, *made], facts.writes)
        return facts._replace(read_as=_others(reads, facts.reads), written_as=written_as)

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


def _sent_by(previewed: StepPreview) -> Json | None:
    """The evidence of a push, which names its commit."""
    progress = previewed.run.progress.get(previewed.step.id, Progress())
    done = [attempt.effect.evidence for attempt in progress.attempts.values()] if previewed.settled else []
    ahead = [planned.preview.evidence for planned in previewed.effects if planned.preview]
    return next((evidence for evidence in (*done, *ahead) if evidence.get("commit")), None)


def _others(written: Sequence[str], real: Sequence[str]) -> tuple[str, ...]:
    return tuple(path for path in written if path not in real and not f"{path}/".startswith(("/", "../")))


def _effects(previewed: StepPreview) -> tuple[tuple[str, str], ...]:
    progress = previewed.run.progress.get(previewed.step.id, Progress())
    pairs = {key: (tried.effect.name, tried.effect.target) for key, tried in progress.attempts.items()}
    for planned in previewed.effects:
        pairs[planned.key] = (planned.effect, UNKNOWN if planned.target is None else planned.target)
    return tuple(pairs.values())
