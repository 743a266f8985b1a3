"""Check a whole plan, or what is left of a run: look, apply the rules, and have the knowledge base judge."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from planlog._core.cases import Mode
from planlog._core.problems import PlanError, Problem
from planlog._core.reports import status_of
from planlog._core.runs import Run
from planlog._engine.case import Finding, Judgement, judge, open_parts
from planlog._engine.ports import Ports
from planlog._engine.preview import Previewer, missing_inputs
from planlog._engine.rules import apply_rules
from planlog._engine.steps import StepPreview

_MOST_PROBLEMS = 100


class PlanCheck(NamedTuple):
    run: Run
    sightings: Sequence[StepPreview]
    judgement: Judgement
    issuers: Mapping[str, str]

    @property
    def status(self) -> str:
        return "invalid" if self.judgement.outcome == "misfit" else self.judgement.outcome

    @property
    def refused(self) -> bool:
        """Whether the plan is invalid or denied whatever the workspace holds, so that nothing of it is shown."""
        return self.judgement.outcome in ("invalid", "denied")

    @property
    def errors(self) -> list[Problem]:
        return self.judgement.of_class(self.judgement.outcome)[:_MOST_PROBLEMS]

    @property
    def warnings(self) -> list[Problem]:
        if self.refused:
            return []
        misfits = [] if self.judgement.outcome == "misfit" else self.judgement.of_class("misfit")
        doubts = [_as_warning(seen, seen.problem) for seen in self.sightings if seen.problem and not _class_of(seen)]
        return (misfits + doubts)[:_MOST_PROBLEMS]


def check_plan(ports: Ports, run: Run, mode: Mode, *, starting: bool = False, retry: bool = True) -> PlanCheck:
    """`starting` also asks whether the experts, tools and sandbox that the plan needs are there."""
    if faults := [fault for member in run.family() for fault in member.plan.faults]:
        raise PlanError(faults)
    if ports.workplace:
        ports.here.place.protect(run.options.policy_files)
    checked = _assess(ports, run, mode, list(Previewer(ports).over(run, retry=retry)), starting)
    if checked.refused and ports.workplace and any(seen.step.sources for seen in checked.sightings):
        # A target or a message could hold text from a read that the plan is denied.
        blind = _assess(ports, run, mode, list(Previewer(ports, blind=True).over(run, retry=retry)), starting)
        return blind if blind.refused else checked
    return checked


def _assess(ports: Ports, run: Run, mode: Mode, sightings: list[StepPreview], starting: bool) -> PlanCheck:
    rulings = apply_rules(ports, run, sightings)
    problems = [problem for member in run.family() for problem in missing_inputs(member)]
    problems += [*rulings.problems, *(_not_ready(ports, sightings) if starting else ())]
    findings: list[Finding] = [(status_of(problem), problem) for problem in problems]
    findings += [(category, seen.problem) for seen in sightings if seen.problem and (category := _class_of(seen))]
    judgement = judge(ports, run, sightings, mode, findings, rulings.issuers, starting=starting)
    return PlanCheck(run, sightings, judgement, rulings.issuers)


def _class_of(sighting: StepPreview) -> str | None:
    """None for what is only a warning, such as what an earlier step that cannot be previewed may yet cure."""
    assert sighting.problem is not None
    as_written = not sighting.step.sources
    if as_written and sighting.problem.kind in ("invalid_args", "limit_exceeded", "foreign_spec_reference"):
        return "invalid"
    return "misfit" if sighting.certain and not _fails_in_its_turn(sighting) else None


def _fails_in_its_turn(sighting: StepPreview) -> bool:
    """In a run that has started, a misfit in a step that waits for no other fails that step, and the rest go on."""
    run, steps = sighting.run, sighting.run.plan.steps
    return bool(run.progress) and all(run.status_of(steps[at].id) == "completed" for at in sighting.step.requires)


def _not_ready(ports: Ports, sightings: Sequence[StepPreview]) -> list[Problem]:
    problems, asked = [], set()
    for sighting, part in open_parts(sightings):
        if (part.op, part.effect) in asked or "name" in sighting.late:
            continue
        asked.add((part.op, part.effect))
        try:
            args = {**sighting.footprint.args, "unconfined": sighting.run.options.unconfined}
            ports.here.place.adapter(part.op).ready(args)
        except PlanError as error:
            problems.append(sighting.placed(error.errors[0]))
    return problems


def _as_warning(sighting: StepPreview, problem: Problem) -> Problem:
    outlook = "As things are, the step will fail." if sighting.certain else "An earlier step may change that."
    return problem._replace(message=f"{problem.message} {outlook}")
