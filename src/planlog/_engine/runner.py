"""Take a run that has passed its check through its steps, one at a time, until it ends or has to stop."""

import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from planlog._core.attempts import INTERRUPTED, Attempt
from planlog._core.effects import Json, Outcome
from planlog._core.options import RunOptions
from planlog._core.plan import Plan
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Check, Status, StepReport, StepStatus
from planlog._core.requests import Request, Watcher
from planlog._core.runs import Note, Run
from planlog._engine.boundary import Boundary
from planlog._engine.case import Decision, Finding, judge
from planlog._engine.check import PlanCheck, check_plan
from planlog._engine.departures import followed_pins, waiting
from planlog._engine.explain import Explainer
from planlog._engine.meter import Meter
from planlog._engine.ports import Ports
from planlog._engine.preview import Previewer, known_values
from planlog._engine.reporting import step_report
from planlog._engine.steps import PlannedEffect, StepPreview


class Stop(Exception):
    """The run cannot go on now. `check` is the pair that holds it, if one does."""

    def __init__(self, status: Status, errors: Sequence[Problem] = (), check: Check | None = None) -> None:
        self.status, self.errors, self.check = status, tuple(errors), check


class Runner:
    def __init__(self, ports: Ports, checked: PlanCheck, watcher: Watcher, *, retry: bool) -> None:
        self._ports, self._here, self._watcher, self._retry = ports, ports.here, watcher, retry
        self._root = checked.run
        self._meter = Meter(self._root, watcher, ports.here.clock)
        self._boundary = Boundary(ports, self._meter)
        self._is_as_checked = True
        """Whether no step so far has done more than look, so that what the check observed need not be sought again."""
        self._adopt(checked)

    def run(self) -> Stop | None:
        """Go as far as the run can, and say what stopped it if something did."""
        try:
            self._advance(self._root)
        except Stop as stop:
            return stop
        finally:
            self._boundary.flush()
        return None

    def _adopt(self, checked: PlanCheck) -> None:
        self.checked = checked
        self._issuers = dict(checked.issuers)
        followed = followed_pins(checked.decision.stored.values()).values()
        self._followed = {name for names in followed for name in names if name.startswith("file:")}
        self._seen = {previewed.name: previewed for previewed in checked.previews}

    def _advance(self, run: Run) -> None:
        steps, values = run.plan.steps, known_values(run)
        consumers: dict[int, list[int]] = {}
        for index, step in enumerate(steps):
            for source in step.sources:
                consumers.setdefault(source, []).append(index)
        for index in run.plan.order:
            step = steps[index]
            ready = all(run.status_of(steps[needed].id) == "completed" for needed in step.requires)
            if not ready or run.status_of(step.id) not in (("pending", "failed") if self._retry else ("pending",)):
                continue
            self._stop_if_asked()
            self._take_step(run, index, values)
            if run.status_of(step.id) == "completed":
                values[step.bind] = run.progress[step.id].result or {}
                self._check_consumers(run, consumers.get(index, ()), values)

    def _stop_if_asked(self) -> None:
        if overrun := self._meter.overrun():
            raise Stop("aborted", [overrun])
        if self._watcher.cancelled():
            raise Stop("interrupted")

    def _take_step(self, run: Run, index: int, values: Mapping[str, Any]) -> None:
        step = run.plan.steps[index]
        name = self._meter.step = run.prefix + step.id
        expected = self._seen[name]
        if not _is_quick(expected):
            self._boundary.flush()
        self._watcher.step_started(self._told(expected, "running"))
        try:
            self._carry_out(run, index, values)
        except PlanError as error:
            self._fail(self._seen[name], error.errors)
        finally:
            self._meter.add()
            self._watcher.step_ended(self._told(self._seen[name], run.status_of(step.id)))

    def _told(self, previewed: StepPreview, status: StepStatus) -> StepReport:
        report = step_report(self._ports, previewed.run, previewed.step)
        return report._replace(id=previewed.name, status=status, subject=previewed.footprint.target or report.subject)

    def _carry_out(self, run: Run, index: int, values: Mapping[str, Any]) -> None:
        route = self._ports.knowledge.route(run.plan.steps[index].op)
        previewed = self._seen[run.prefix + run.plan.steps[index].id]
        self._is_as_checked &= route.effect_class == "observation"
        if not self._is_as_checked or previewed.result is None or previewed.step.sources:
            previewed = self._preview(run, index, values)
        if route.expert == "write" and previewed.effects[0].content is None and not previewed.problem:
            self._have_written(previewed)
            previewed = self._preview(run, index, values)
            if previewed.effects[0].content is None and not previewed.problem:
                message = (
                    f"{previewed.footprint.target} changed just after its edit was written, and was left as it is."
                )
                raise refusal("invalid_edit_action", message, "Resume the run to have it written anew.")
        if route.effect_class == "external_effect":
            self._perform(previewed, previewed.effects[0])
        elif route.expert == "verify":
            self._validate(previewed, values)
        elif route.expert == "agent":
            self._delegate(previewed)
        else:
            self._observe(previewed)

    def _preview(self, run: Run, index: int, values: Mapping[str, Any]) -> StepPreview:
        """The step as it is now. If that is not what was checked, it is checked again."""
        step = run.plan.steps[index]
        observes = self._ports.knowledge.route(step.op).effect_class == "observation"
        previewed = Previewer(self._ports).at(run, index, values, observe=observes)
        before = self._seen[previewed.name]
        self._check_again([previewed], force=bool(step.sources), in_turn=True)
        if not step.sources and previewed.footprint.target not in (None, before.footprint.target):
            previewed.effects[0].checked_as = before.footprint.target
        if previewed.problem and not (previewed.effects and previewed.effects[0].preview):
            raise PlanError([previewed.problem])
        return previewed

    def _check_consumers(self, run: Run, consumers: Sequence[int], values: Mapping[str, Any]) -> None:
        """A late value has become known, so a denial need not wait for the step that uses it."""
        waiting = [index for index in consumers if self._seen[run.prefix + run.plan.steps[index].id].late]
        if waiting:
            previewer = Previewer(self._ports, blind=True)
            self._check_again([previewer.at(run, index, values) for index in waiting])

    def _check_again(self, previews: Sequence[StepPreview], *, force: bool = False, in_turn: bool = False) -> None:
        changed = any(not previewed.touches_the_same(self._seen[previewed.name]) for previewed in previews)
        self._seen.update({previewed.name: previewed for previewed in previews})
        findings: Sequence[Finding] = ()
        if rulings := self.checked.rules.revised(previews, in_turn=in_turn):
            findings = rulings.findings
            for previewed in previews:
                self._issuers.pop(previewed.name, None)
            self._issuers |= rulings.issuers
        if changed or force or findings:
            self._stop_if_refused(judge(self._ports, self._root, previews, "plan", findings, starting=True))

    def _stop_if_refused(self, decision: Decision) -> None:
        for status in ("invalid", "denied"):
            if decision.outcome == status:
                raise Stop(status, decision.of_class(status))

    def _perform(self, previewed: StepPreview, planned: PlannedEffect) -> None:
        if previewed.step.sources:
            self._here.workspace.adapter(planned.op).ready(
                {**previewed.footprint.args, "unconfined": previewed.run.options.unconfined}
            )
        changes_files = previewed.footprint.writes or (planned.preview and planned.preview.opaque)
        with nullcontext() if changes_files else self._waiting():
            answer = self._boundary.perform(previewed, planned, self._issuers)
        if not isinstance(answer, Attempt):
            self._stop_unadmitted(previewed, planned, answer)
        elif answer.state == "indeterminate":
            raise Stop("indeterminate")
        elif answer.receipt and answer.receipt.leaves_work:
            self._stop_if_asked()
            raise Stop("interrupted")
        elif answer.is_watched:
            self._check_again([previewed])

    def _stop_unadmitted(self, previewed: StepPreview, planned: PlannedEffect, decision: Decision) -> None:
        self._stop_if_refused(decision)
        if decision.outcome == "misfit":
            raise PlanError(decision.of_class("misfit"))
        [cover] = decision.verdict.covers
        raise Stop("held", check=Explainer(self._ports, decision, self._issuers).check(previewed, planned, cover))

    def _have_written(self, previewed: StepPreview) -> None:
        """Ask the write expert, and store its action before anything is admitted."""
        run, planned = previewed.run, previewed.effects[0]
        decision = self._boundary.judge(previewed, planned, self._issuers)
        if decision.outcome != "covered":
            self._stop_unadmitted(previewed, planned, decision)
        self._reopen(previewed)
        with self._waiting():
            view = self._here.workspace.view()
            action = self._here.experts.write(self._request(previewed), view, self._meter.spend_model_call)
        action = action._replace(satisfies=run.satisfied_by(previewed.step.id))
        self._note(previewed, Note(previewed.step.id, "proposed", action=action))
        self._stop_if_asked()

    def _observe(self, previewed: StepPreview) -> None:
        result = self._here.experts.observe(self._request(previewed)) if previewed.result is None else previewed.result
        if self._root.options.budget.output_bytes is not None:
            self._meter.add(output_bytes=len(json.dumps(result)))
        self._complete(previewed, result)

    def _validate(self, previewed: StepPreview, values: Mapping[str, Any]) -> None:
        run, step = previewed.run, previewed.step.id
        while previewed.effects:
            self._perform(previewed, previewed.effects[0])
            previewed = self._preview(run, previewed.index, values)
        assert previewed.spec is not None
        attempts = run.progress[step].attempts if step in run.progress else {}
        commands = {key.removeprefix(f"{step}#"): _outcome(attempt) for key, attempt in attempts.items()}
        outcome = self._here.experts.verify(
            self._request(previewed), previewed.spec, commands, self._here.workspace.view()
        )
        if outcome.problem:
            self._fail(previewed, [outcome.problem], outcome.result)
        else:
            self._complete(previewed, outcome.result or {})

    def _delegate(self, previewed: StepPreview) -> None:
        self._reopen(previewed)
        child = previewed.run.children.get(previewed.step.id) or self._adopt_child(previewed)
        self._advance(child)
        if all(child.status_of(step.id) == "completed" for step in child.plan.steps):
            self._complete(previewed, {"run": child.id})
        else:
            # The child's own problems say why.
            self._fail(previewed, [], {"run": child.id})

    def _adopt_child(self, previewed: StepPreview) -> Run:
        """Have the child's plan written, and keep it only if it could run."""
        with self._waiting():
            checked = self._here.experts.plan(
                self._request(previewed), self._meter.spend_model_call, lambda plan: self._with_child(previewed, plan)
            )
        child = previewed.run.children[previewed.step.id]
        with self._here.ledger.transaction():
            self._here.ledger.add_run(child)
        self._adopt(checked)
        if checked.status == "held":
            raise Stop("held")
        return child

    def _with_child(self, previewed: StepPreview, plan: Plan) -> PlanCheck:
        """The whole run with this child in it. What is raised as a PlanError goes back to the planner."""
        run, step = previewed.run, previewed.step.id
        options = RunOptions(grants=(tuple(previewed.footprint.args["caps"]),), unconfined=run.options.unconfined)
        child = run.children[step] = Run(plan, options, self._here.new_id("run"), run.workspace, run, step)
        try:
            checked = check_plan(self._ports, self._root, "execute", starting=True, retry=False)
            if checked.status == "denied":
                raise Stop("denied", checked.errors)
            if overruns := [problem for problem in checked.errors if problem.kind == "budget_exceeded"]:
                raise Stop("aborted", overruns)
            if faults := checked.errors or _dead_ends(checked, child):
                raise PlanError(faults)
        except BaseException:
            del run.children[step]
            raise
        return checked

    def _waiting(self) -> AbstractContextManager[None]:
        return waiting(self._ports, self._root, self._followed)

    def _request(self, previewed: StepPreview) -> Request:
        args = json.loads(json.dumps(previewed.footprint.args))
        return Request(
            previewed.step.op, previewed.name, args, previewed.footprint.target, cancelled=self._meter.cancelled
        )

    def _reopen(self, previewed: StepPreview) -> None:
        """A failed step that is tried again is pending, so that its old fault is not given for what stops it now."""
        if previewed.run.status_of(previewed.step.id) == "failed":
            self._note(previewed, Note(previewed.step.id, "proposed"))

    def _complete(self, previewed: StepPreview, result: Json) -> None:
        self._note(previewed, Note(previewed.step.id, "completed", result, reads=previewed.footprint.reads))

    def _fail(self, previewed: StepPreview, problems: Sequence[Problem], result: Json | None = None) -> None:
        self._is_as_checked, kinds = False, {problem.kind for problem in problems}
        if "budget_exceeded" in kinds:
            raise Stop("aborted", [problem for problem in problems if problem.kind == "budget_exceeded"])
        if INTERRUPTED in kinds:
            self._stop_if_asked()
        if "setup" in kinds:
            raise PlanError(problems)
        placed = tuple(problem if problem.step else previewed.placed(problem) for problem in problems)
        self._note(previewed, Note(previewed.step.id, "failed", result, placed))

    def _note(self, previewed: StepPreview, note: Note) -> None:
        with self._boundary.transaction():
            self._here.ledger.add_note(previewed.run, note)
        previewed.run.apply_note(note)


def _is_quick(expected: StepPreview) -> bool:
    """Whether the step will reach its admission at once: it writes a file, and states what."""
    return "content" in expected.step.args and any(planned.content for planned in expected.effects)


def _dead_ends(checked: PlanCheck, child: Run) -> list[Problem]:
    """What would hold a child for good, since its plan is kept: no release can cure it."""
    if checked.status != "held":
        return []
    if misfits := [
        problem for problem in checked.decision.of_class("misfit") if (problem.step or "").startswith(child.prefix)
    ]:
        return misfits
    unknown = Problem("invalid_args", "This step's target is not known before the plan runs.", "Write the target out.")
    own = [] if child.root.options.staged else [seen for seen in checked.previews if seen.run is child]
    return [seen.placed(unknown) for seen in own if any(planned.target is None for planned in seen.effects)]


def _outcome(attempt: Attempt) -> Outcome:
    assert attempt.receipt is not None
    observed = attempt.receipt.status == "observed"
    return Outcome("observed" if observed else "failed", attempt.receipt.result, attempt.receipt.problem)
