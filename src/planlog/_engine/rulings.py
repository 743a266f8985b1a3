"""The rules that need the whole plan at once: policies, specs, and the order between writes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from planlog._core.effects import NOTHING
from planlog._core.plan import Obligation
from planlog._core.policies import WHOLE_PLAN, Denial, Policy, StepFacts
from planlog._core.problems import PlanError, Problem
from planlog._core.runs import Run
from planlog._engine.case import Finding, as_finding, class_of_error, open_effects, outlines
from planlog._engine.doubts import doubts
from planlog._engine.facts import Facts
from planlog._engine.ports import Ports, StatedPlan
from planlog._engine.steps import StepPreview

_MOST_EXPLAINED = 3


class Rulings(NamedTuple):
    findings: Sequence[Finding] = ()
    issuers: Mapping[str, str] = NOTHING
    """For each step that a policy issues a release for, by name: where the rule stands."""


class Rules:
    """They are applied to the whole plan once, and then follow a run as its steps become known."""

    def __init__(self, ports: Ports, root: Run, previews: Sequence[StepPreview]) -> None:
        self._ports, self._root, self._previews = ports, root, list(previews)
        self._specs = {number: previewed.spec for number, previewed in enumerate(previews) if previewed.spec}
        self._revised = False

    @cached_property
    def steps(self) -> list[StepFacts]:
        return self._facts.of(self._previews)

    @cached_property
    def warnings(self) -> list[Problem]:
        return list(doubts(self._ports, self._root, self._previews))

    def applied(self) -> Rulings:
        findings = [finding for run in self._root.family() for finding in self._unordered_writes(run)]
        return self._with_policies(findings + self._against_specs() + self._unwatched(), None, ())

    def revised(self, previews: Sequence[StepPreview], *, in_turn: bool) -> Rulings | None:
        """What follows now that these steps are seen anew, with the issuers for them alone. None if nothing can."""
        asked = [self._facts.number_of(previewed) for previewed in previews]
        moved: set[Run] = set()
        for number, previewed in zip(asked, previews, strict=True):
            if previewed.footprint.writes != self._previews[number].footprint.writes:
                moved.add(previewed.run)
            self._previews[number] = previewed
            self._specs |= {number: previewed.spec} if previewed.spec else {}
        findings = [finding for run in moved for finding in self._unordered_writes(run)]
        if not self._specs and not self._root.options.policies:
            return Rulings(findings) if findings else None
        now = dict(zip(asked, self._facts.of(previews, in_turn=in_turn), strict=True))
        changed = [number for number, facts in now.items() if facts != self.steps[number]]
        for number in changed:
            self.steps[number] = now[number]
        if changed or any(previewed.spec for previewed in previews):
            findings += self._against_specs()
        # What one step turns out to do can change what is issued for another.
        self._revised |= bool(changed)
        return self._with_policies(findings, changed, asked) if findings or self._revised else None

    @cached_property
    def _facts(self) -> Facts:
        return Facts(self._ports, self._root, self._previews)

    @cached_property
    def _stated(self) -> StatedPlan:
        return self._ports.knowledge.stated(self.steps)

    def _with_policies(self, findings: list[Finding], changed: Sequence[int] | None, asked: Sequence[int]) -> Rulings:
        issuers = {}
        for policy in self._root.options.policies:
            try:
                ruling = self._stated.rule(policy) if changed is None else self._stated.revise(policy, changed, asked)
            except PlanError as error:
                findings += [(class_of_error(error), problem) for problem in error.errors]
                continue
            for count, denial in enumerate(ruling.denials):
                findings.append(("denied", self._denial(policy, denial, explained=count < _MOST_EXPLAINED)))
            if policy is self._root.options.policy:
                issuers = {self._previews[step].name: f"{policy.name}:{line}" for step, line in ruling.issued.items()}
        return Rulings(findings, issuers)

    def _against_specs(self) -> list[Finding]:
        findings = []
        for number, spec in self._specs.items():
            run = self._previews[number].run
            obligations = [Obligation(run.prefix + step, satisfies) for step, satisfies in run.plan.obligations]
            faults = self._ports.knowledge.spec_faults(spec, number, self.steps, obligations)
            findings += [as_finding(fault, self._previews) for fault in faults]
        return list(dict.fromkeys(findings))  # Several steps may validate against one spec.

    def _unordered_writes(self, run: Run) -> list[Finding]:
        """Parsing compared the paths as they are spelt. Links and late values can bring others together."""
        if run.plan.is_chain:
            return []
        own = (seen for seen in self._previews if seen.run is run)
        writes = [(seen.index, seen.footprint.writes[0]) for seen in own if seen.footprint.writes]
        problems = self._ports.knowledge.unordered_writes(run.plan, writes) if len(writes) > 1 else []
        return [("invalid", problem) for problem in problems]

    def _unwatched(self) -> list[Finding]:
        if not self._ports.local or not any(policy.judges_commands for policy in outlines(self._ports, self._root)):
            return []
        commands = (
            seen for seen, planned in open_effects(self._previews) if planned.preview and planned.preview.watched
        )
        if (first := next(commands, None)) and (obstacle := self._ports.here.workspace.changes.unwatched):
            message = f"The policy has to see what commands change, and here it cannot. {obstacle.message}"
            return [("denied", first.placed(Problem("policy_denied", message, obstacle.hint)))]
        return []

    def _denial(self, policy: Policy, denial: Denial, *, explained: bool) -> Problem:
        root, what = self._root, "plan" if denial.step == WHOLE_PLAN else "step"
        why = f"planlog why {root.id}" if root.state else "planlog why"
        hint = f"The rule is at {policy.name}:{denial.line}, and no release overrides it. `{why}` shows its proof."
        lines = [self._facts.remarks.get(denial.step, ""), hint]
        if explained and any(facts.changed for facts in self.steps):
            grounds = self._stated.grounds(policy, denial.step)
            lines[:0] = [f"It rests on {goal}." for goal in grounds if goal.startswith("changes(")][:1]
            if not self._ports.here.workspace.guard().drafted:
                lines.append(f"What the run changed is still there. `planlog undo {root.id}` takes it back.")
        problem = Problem(
            "policy_denied", f"The policy denies this {what}: {denial.reason}", "\n".join(filter(None, lines))
        )
        return problem if denial.step == WHOLE_PLAN else self._previews[denial.step].placed(problem)
