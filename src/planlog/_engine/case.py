"""State what was seen as a case for the knowledge base, and read its verdict back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planlog._core.cases import Case, Guard, Mode, Row, Verdict, scope_row
from planlog._core.effects import NOTHING
from planlog._core.problems import Problem
from planlog._core.releases import Release, slot
from planlog._core.runs import Run
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview

Finding = tuple[str, Problem]
"""A problem with its class: invalid, denied, unavailable or misfit."""


class Judgement(NamedTuple):
    verdict: Verdict
    findings: Sequence[Finding]
    stored: Mapping[str, Release]

    @property
    def outcome(self) -> str:
        return self.verdict.outcome

    def as_outcome(self, outcome: str) -> "Judgement":
        return self._replace(verdict=self.verdict._replace(outcome=outcome, summary=""))

    def of_class(self, wanted: str) -> list[Problem]:
        return [problem for category, problem in self.findings if category == wanted]


def judge(
    ports: Ports,
    root: Run,
    sightings: Sequence[StepPreview],
    mode: Mode,
    findings: Sequence[Finding] = (),
    issuers: Mapping[str, str] = NOTHING,
    *,
    starting: bool = False,
) -> Judgement:
    """The verdict has a detail for each part of each sighting, in order."""
    here = ports.workplace
    pairs, stored, now = _pairs(ports, sightings, mode, issuers)
    case = Case(
        mode,
        root.options.staged,
        [(_grants(run), len(run.lineage) - 1, uses) for run, uses in _uses(sightings).items()],
        (here.experts.hosted, here.experts.has_model) if here and starting else None,
        (sum(len(run.plan.steps) for run in root.family()), root.options.budget.steps),
        here.place.guard() if here else Guard(),
        _paths(sightings),
        list({category for category, _ in findings}),
        pairs,
        ports.vouched if mode == "execute" else (),
        stored,
        now,
    )
    verdict = ports.knowledge.judge(case)
    found = []
    for fault in verdict.faults:
        problem = Problem(fault.kind, fault.message, fault.hint)
        found.append((fault.category, problem if fault.step is None else sightings[fault.step].placed(problem)))
    return Judgement(verdict, [*found, *findings], {release.id: release for release in stored})


def open_parts(sightings: Sequence[StepPreview]) -> Iterator[tuple[StepPreview, PlannedEffect]]:
    return ((sighting, part) for sighting in sightings for part in sighting.parts)


def _grants(run: Run) -> list[tuple[str, ...]]:
    return [grant for ancestor in run.lineage for grant in ancestor.options.grants]


def _uses(sightings: Sequence[StepPreview]) -> dict[Run, list[Row]]:
    """Each distinct use with the first step that makes it, so that a fault is named once."""
    first: dict[tuple[Run, str, object], int] = {}
    for place, sighting in enumerate(sightings):
        if sighting.settled:
            continue
        run, op, args = sighting.run, sighting.step.op, sighting.footprint.args
        first.setdefault((run, "op", op), place)
        if op == "tool" and "name" not in sighting.late:
            first.setdefault((run, "tool", args["name"]), place)
        elif op == "delegate":
            first.setdefault((run, "caps", () if "caps" in sighting.late else tuple(args["caps"])), place)
        elif op == "validate" and sighting.spec and sighting.parts:
            first.setdefault((run, "op", "run"), place)
        elif "content" in args and not isinstance(args["content"], str) and _awaits_a_model(sighting):
            first.setdefault((run, "instruction", op), place)
    uses: dict[Run, list[Row]] = {}
    for (run, form, detail), place in first.items():
        planned = detail == "delegate" and form == "op" and _all_planned(run, sightings)
        uses.setdefault(run, []).append((place, "planned" if planned else form, detail))
    return uses


def _awaits_a_model(sighting: StepPreview) -> bool:
    return "instruction" in sighting.footprint.args["content"] and sighting.parts[0].content is None


def _all_planned(run: Run, sightings: Sequence[StepPreview]) -> bool:
    """Whether every step that delegates has its child plan, so that going on takes no model."""
    steps = (seen.step for seen in sightings if seen.run is run and not seen.settled)
    return all(step.id in run.children for step in steps if step.op == "delegate")


def _paths(sightings: Sequence[StepPreview]) -> Row:
    written: list[int | str] = []
    read: list[int | str] = []
    entered: list[int | str] = []
    opened: list[int | str] = []
    for place, sighting in enumerate(sightings):
        seen = sighting.footprint
        if sighting.settled:
            continue
        for path in seen.writes:
            written += (place, path)
        if seen.reads is not seen.writes:
            for path in seen.reads:
                read += (place, path)
        if seen.enters or seen.opens:
            entered += [each for path in seen.enters for each in (place, path)]
            opened += [each for path in seen.opens for each in (place, path)]
    return (written, read, entered, opened)


def _pairs(
    ports: Ports, sightings: Sequence[StepPreview], mode: Mode, issuers: Mapping[str, str]
) -> tuple[list[Row], list[Release], int]:
    stored: list[Release] = []
    if ports.workplace and mode == "execute":
        known = [(seen, part, part.target) for seen, part in open_parts(sightings) if part.target is not None]
        wanted = [(part.effect, target, scope) for seen, part, target in known for scope in (None, seen.scope(part))]
        stored = ports.here.ledger.candidates({slot(*each): each for each in wanted})
    if not stored and not issuers:
        return [(part.effect, part.target) for seen in sightings for part in seen.parts], [], 0
    rows: list[Row] = []
    for seen, part in open_parts(sightings):
        last_effect = max((run.attempts[-1].seq for run in seen.run.root.family() if run.attempts), default=0)
        scope = scope_row(seen.scope(part), pins_known=part.preview is not None)
        rows.append((part.effect, part.target, (scope, seen.name in issuers, last_effect)))
    return rows, stored, ports.here.ledger.now() if stored else 0
