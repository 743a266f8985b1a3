"""Check a whole plan, or what is left of a run: preview it, apply the rules, and have the knowledge base judge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from planlog._core.cases import FaultClass, Mode
from planlog._core.problems import Misfit, PlanError, Problem
from planlog._core.reports import Status
from planlog._core.runs import Run
from planlog._engine.case import Decision, Finding, class_of_error, judge, open_effects, outlines
from planlog._engine.cautions import of_plan
from planlog._engine.landings import refresh_landing
from planlog._engine.ports import Ports
from planlog._engine.preview import Previewer, missing_inputs
from planlog._engine.rulings import Rules
from planlog._engine.steps import StepPreview

_MOST_PROBLEMS = 100


class PlanCheck(NamedTuple):
    run: Run
    previews: Sequence[StepPreview]
    decision: Decision
    issuers: Mapping[str, str]
    rules: Rules
    cautions: Callable[[], Sequence[Problem]]

    @property
    def status(self) -> Status:
        return "invalid" if self.decision.outcome == "misfit" else self.decision.outcome

    @property
    def refused(self) -> bool:
        """Whether the plan is invalid or denied whatever the workspace holds, so that nothing of it is shown."""
        return self.decision.outcome in ("invalid", "denied")

    @property
    def errors(self) -> list[Problem]:
        return self.decision.of_class(self.decision.outcome)[:_MOST_PROBLEMS]

    @property
    def warnings(self) -> list[Problem]:
        if self.refused:
            return []
        misfits = [] if self.decision.outcome == "misfit" else self.decision.of_class("misfit")
        doubts = [_as_warning(seen, seen.problem) for seen in self.previews if seen.problem and not _class_of(seen)]
        misfits = [Misfit(*problem) for problem in misfits]
        return [*misfits, *self.lasting_warnings, *doubts, *self.cautions()][:_MOST_PROBLEMS]

    @property
    def lasting_warnings(self) -> list[Problem]:
        """Those that still hold when the plan has run."""
        return [*self.rules.warnings, *(seen.breakage for seen in self.previews if seen.breakage)][:_MOST_PROBLEMS]


def check_plan(ports: Ports, run: Run, mode: Mode, *, starting: bool = False, retry: bool = True) -> PlanCheck:
    """`starting` also asks whether the experts, tools and sandbox that the plan needs are there."""
    if faults := [fault for member in run.family() for fault in member.plan.faults]:
        raise PlanError(faults)
    if ports.local:
        ports.here.workspace.protect(run.options.policy_files, outlines(ports, run))
        refresh_landing(ports, run)
    checked = _decide(ports, run, mode, Previewer(ports).whole(run, retry=retry), starting)
    if checked.refused and ports.local and any(seen.step.sources for seen in checked.previews):
        # A target or a message could hold text from a read that the plan is denied.
        blind = _decide(ports, run, mode, Previewer(ports, blind=True).whole(run, retry=retry), starting)
        return blind if blind.refused else checked
    return checked


def _decide(ports: Ports, run: Run, mode: Mode, previews: list[StepPreview], starting: bool) -> PlanCheck:
    rules = Rules(ports, run, previews)
    rulings = rules.applied()
    findings: list[Finding] = [("invalid", problem) for member in run.family() for problem in missing_inputs(member)]
    findings += [*rulings.findings, *(_not_ready(ports, previews) if starting else ())]
    findings += [(category, seen.problem) for seen in previews if seen.problem and (category := _class_of(seen))]
    decision = judge(ports, run, previews, mode, findings, rulings.issuers, starting=starting)
    return PlanCheck(
        run, previews, decision, rulings.issuers, rules, cache(lambda: list(of_plan(ports, run, previews)))
    )


def _class_of(previewed: StepPreview) -> FaultClass | None:
    """None for what is only a warning, such as what an earlier step that cannot be previewed may yet cure."""
    assert previewed.problem is not None
    as_written = not previewed.step.sources
    if as_written and previewed.problem.kind in ("invalid_args", "limit_exceeded", "foreign_spec_reference"):
        return "invalid"
    return "misfit" if previewed.certain and not _fails_in_its_turn(previewed) else None


def _fails_in_its_turn(previewed: StepPreview) -> bool:
    """In a run that has started, a misfit in a step that waits for no other fails that step, and the rest go on."""
    run, steps = previewed.run, previewed.run.plan.steps
    return bool(run.progress) and all(run.status_of(steps[at].id) == "completed" for at in previewed.step.requires)


def _not_ready(ports: Ports, previews: Sequence[StepPreview]) -> Iterator[Finding]:
    asked = set()
    for previewed, planned in open_effects(previews):
        if (planned.op, planned.effect) in asked or "name" in previewed.late:
            continue
        asked.add((planned.op, planned.effect))
        try:
            args = {**previewed.footprint.args, "unconfined": previewed.run.options.unconfined}
            ports.here.workspace.adapter(planned.op).ready(args)
        except PlanError as error:
            yield class_of_error(error), previewed.placed(error.errors[0])


def _as_warning(previewed: StepPreview, problem: Problem) -> Problem:
    outlook = "As things are, the step will fail." if previewed.certain else "An earlier step may change that."
    return problem._replace(message=f"{problem.message} {outlook}")
