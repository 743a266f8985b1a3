"""The rules that need the whole plan at once: policies, specs, and the order between writes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from planlog._core.effects import NOTHING
from planlog._core.footprints import UNKNOWN
from planlog._core.plan import Obligation
from planlog._core.policies import WHOLE_PLAN, Denial, Policy, StepFacts
from planlog._core.problems import PlanError, Problem
from planlog._core.reports import status_of
from planlog._core.runs import Progress, Run
from planlog._engine.case import Finding, as_finding
from planlog._engine.ports import Ports
from planlog._engine.steps import StepPreview


class Rulings(NamedTuple):
    findings: Sequence[Finding] = ()
    issuers: Mapping[str, str] = NOTHING
    """For each step that a policy issues a release for, by name: where the rule stands."""


def apply_rules(ports: Ports, root: Run, previews: Sequence[StepPreview]) -> Rulings:
    findings: list[Finding] = [
        ("invalid", problem) for run in root.family() for problem in _unordered_writes(ports, run, previews)
    ]
    specs = [(number, previewed.spec) for number, previewed in enumerate(previews) if previewed.spec]
    if not specs and not root.options.policies:
        return Rulings(findings)
    facts, issuers = step_facts(previews), {}
    for number, spec in specs:
        run = previews[number].run
        obligations = [Obligation(run.prefix + step, satisfies) for step, satisfies in run.plan.obligations]
        faults = ports.knowledge.spec_faults(spec, number, facts, obligations)
        findings += [as_finding(fault, previews) for fault in faults]
    findings = list(dict.fromkeys(findings))  # Several steps may validate against one spec.
    for policy in root.options.policies:
        try:
            ruling = ports.knowledge.rule(policy, facts)
        except PlanError as error:
            findings += [(status_of(error), problem) for problem in error.errors]
            continue
        findings += [("denied", _denial(policy, denial, previews)) for denial in ruling.denials]
        if policy is root.options.policy:
            issuers = {previews[step].name: f"{policy.name}:{line}" for step, line in ruling.issued.items()}
    return Rulings(findings, issuers)


def step_facts(previews: Sequence[StepPreview]) -> list[StepFacts]:
    """A child's steps stand in the place of the step that delegated, so a rule sees through delegation."""
    numbers = {(id(previewed.run), previewed.index): number for number, previewed in enumerate(previews)}

    def linked(run: Run, indices: Sequence[int]) -> list[int]:
        return [numbers[id(run), index] for index in indices]

    def inherited(run: Run, field: str) -> list[int]:
        if run.parent is None:
            return []
        step = run.parent.plan.steps[run.parent.index_of(run.parent_step)]
        return linked(run.parent, getattr(step, field)) + inherited(run.parent, field)

    runs = previews[0].run.root.family() if previews else ()
    handed = {id(run): (inherited(run, "requires"), inherited(run, "sources")) for run in runs}
    facts = []
    for previewed in previews:
        run, step, seen = previewed.run, previewed.step, previewed.footprint
        child = run.children.get(step.id)
        requires = linked(run, step.requires) if step.requires else list(handed[id(run)][0])
        requires += linked(child, child.plan.order) if child else []
        sources = linked(run, step.sources) + handed[id(run)][1]
        facts.append(
            StepFacts(previewed.name, step.op, _effects(previewed), seen.reads, seen.writes, (*requires,), (*sources,))
        )
    return facts


def _effects(previewed: StepPreview) -> tuple[tuple[str, str], ...]:
    progress = previewed.run.progress.get(previewed.step.id, Progress())
    pairs = {key: (tried.effect.name, tried.effect.target) for key, tried in progress.attempts.items()}
    for planned in previewed.effects:
        pairs[planned.key] = (planned.effect, UNKNOWN if planned.target is None else planned.target)
    return tuple(pairs.values())


def _unordered_writes(ports: Ports, run: Run, previews: Sequence[StepPreview]) -> list[Problem]:
    """Parsing compared the paths as they are spelt. Links and late values can bring others together."""
    if run.plan.is_chain:
        return []
    writes = [(seen.index, seen.footprint.writes[0]) for seen in previews if seen.run is run and seen.footprint.writes]
    return ports.knowledge.unordered_writes(run.plan, writes) if len(writes) > 1 else []


def _denial(policy: Policy, denial: Denial, previews: Sequence[StepPreview]) -> Problem:
    hint = f"The rule is at {policy.name}:{denial.line}, and no release overrides it. `planlog why` shows its proof."
    if denial.step == WHOLE_PLAN:
        return Problem("policy_denied", f"The policy denies this plan: {denial.reason}", hint)
    return previews[denial.step].placed(Problem("policy_denied", f"The policy denies this step: {denial.reason}", hint))
