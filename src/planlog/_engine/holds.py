"""A run that waits for a person: how its checks stand by now, and how it is declined."""

from collections.abc import Sequence

from planlog._core.effects import Preview
from planlog._core.footprints import Footprint
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.releases import HOST
from planlog._core.reports import Check, Report
from planlog._core.runs import DECLINED, Run, State
from planlog._engine.case import judge
from planlog._engine.check import check_plan
from planlog._engine.explain import Explainer
from planlog._engine.ports import Ports
from planlog._engine.recovery import as_it_stands, found_run, set_state
from planlog._engine.reporting import checks_of, report_run, standing, warnings_of
from planlog._engine.steps import PlannedEffect, StepPreview

RELEASED = "Every effect has an exact release by now. The run waits to be resumed."


def refresh(ports: Ports, root: Run, *, preview: bool = True) -> None:
    """Bring a held run's checks up to date, in memory. Without a preview, its steps are taken as they were shown."""
    stored = root.state
    if stored is None or standing(root) != "held":
        return
    warnings = stored.warnings
    if preview and root.workspace == ports.here.workspace.id:
        vouched = [(check.effect, check.target) for check in stored.checks if check.shown and check.release == HOST]
        try:
            checked = check_plan(ports._replace(vouched=[*ports.vouched, *vouched]), root, "execute")
            warnings = (*checked.errors, *warnings_of(ports, checked))
            if not checked.refused:
                summary = RELEASED if checked.status == "covered" else checked.decision.verdict.summary
                checks = checks_of(ports, checked)
                root.state = stored._replace(summary=summary or stored.summary, checks=checks, warnings=warnings)
                return
        except PlanError as error:
            warnings = error.errors
    checks = _judged_again(ports, root, stored.checks)
    released = warnings == stored.warnings and all(check.passed for check in checks)
    root.state = stored._replace(summary=RELEASED if released else stored.summary, checks=checks, warnings=warnings)


def decline(ports: Ports, run_id: str, reason: str) -> Report:
    """It needs nothing of the run's workspace, which may be busy, elsewhere or gone."""
    found = found_run(ports, run_id, anywhere=True).root
    ledger = ports.here.ledger
    with ledger.transaction(found.workspace):
        # A resume says that it is running in a transaction too, so one of the two comes first.
        root, running = as_it_stands(ports, found.id, anywhere=True)
        if running:
            raise refusal("busy", f"The run {root.id} is going on.", "Stop it where it was started, then decline it.")
        if standing(root) in ("completed", "aborted"):
            hint = "`planlog undo` takes back what it changed." if root.family_attempts() else ""
            raise refusal("invalid_args", f"The run {root.id} is {standing(root)}, so it waits for nobody.", hint)
        problem = Problem(DECLINED, f"The run was declined: {reason}", "Change the plan before you send it again.")
        checks = root.state.checks if root.state else ()
        set_state(ports, root, State("aborted", "The run was declined.", checks, (problem,)))
        left = ledger.of(root.workspace).reviewed_releases({root.binding})
    if left:
        assert root.state is not None
        message = "A review of the plan's file still releases some of it, so it could be run anew."
        hint = f"Withdraw that with `planlog revoke {' '.join(release.id for release in left[:20])}`."
        root.state = root.state._replace(warnings=(Problem("still_released", message, hint),))
    return report_run(ports, root)


def _judged_again(ports: Ports, root: Run, checks: Sequence[Check]) -> tuple[Check, ...]:
    """Against the releases as they are now. What the host or a rule covered stays covered."""
    there = ports._replace(vouched=(), local=ports.here._replace(ledger=ports.here.ledger.of(root.workspace)))
    members = {run.prefix + step.id: (run, at) for run in root.family() for at, step in enumerate(run.plan.steps)}
    previews = {
        number: _as_shown(*members[check.step], check)
        for number, check in enumerate(checks)
        if check.shown and check.known_target is not None and not (check.passed and check.release in (HOST, None))
    }
    decision = judge(there, root, list(previews.values()), "execute")
    explainer = Explainer(there, decision, {})
    fresh = {
        number: explainer.check(previewed, previewed.effects[0], cover)._replace(shown=checks[number].shown)
        for (number, previewed), cover in zip(previews.items(), decision.verdict.covers, strict=True)
    }
    return tuple(fresh.get(number, check) for number, check in enumerate(checks))


def _as_shown(run: Run, index: int, check: Check) -> StepPreview:
    assert check.shown is not None
    step, scope = run.plan.steps[index], check.shown.scope
    preview = Preview({}, pins={name.removeprefix("start:"): pin for name, pin in scope.pins.items()})
    effect = PlannedEffect(scope.part, step.op, check.effect, check.target, preview, scope.content)
    return StepPreview(run, index, step, Footprint(step.args), frozenset(), (effect,), settled=True)
