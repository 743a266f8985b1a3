"""Start a run, go on with one, and say how one stands."""

from contextlib import ExitStack
from typing import Any

from planlog._core.attempts import UNDO
from planlog._core.options import RunOptions
from planlog._core.plan import Plan
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Check, Report, report_of_error
from planlog._core.requests import Watcher
from planlog._core.runs import Origin, Run, State
from planlog._engine.check import PlanCheck, check_plan
from planlog._engine.holds import refresh
from planlog._engine.ports import Ports
from planlog._engine.recovery import as_it_stands, exclusively, found_run, set_state
from planlog._engine.reporting import checks_of, report_check, report_run, standing, warnings_of
from planlog._engine.runner import Runner, Stop
from planlog._engine.undo import take_back


def start(ports: Ports, plan: Plan, options: RunOptions, key: str | None, watcher: Watcher, file: str = "") -> Report:
    here = ports.here
    run = Run(plan, options, here.new_id("run"), here.workspace.id, origin=Origin(plan.comment, file, key))
    earlier = _with_key(ports, run, key)
    if earlier and earlier.state and earlier.state.status in ("completed", "failed", "aborted", "indeterminate"):
        return report_run(ports, earlier)
    with ExitStack() as locks:
        if key is not None or _has_effects(ports, plan):
            locks.enter_context(exclusively(ports))
        if earlier := _with_key(ports, run, key):
            return _go_on(ports, earlier.id, options, watcher, retry=False)
        if key is None and (doubtful := here.ledger.indeterminate_run(run.binding)):
            return report_run(ports, found_run(ports, doubtful))
        checked = check_plan(ports, run, "execute", starting=True)
        if checked.status not in ("covered", "held"):
            return report_check(ports, checked)
        locks.enter_context(here.home.run_lock(run.id))
        state = _opening_state(ports, checked)
        with here.ledger.transaction():
            here.ledger.add_run(run, key)
            set_state(ports, run, state)
        return _drive(ports, checked, watcher, retry=True)


def resume(ports: Ports, run_id: str, options: RunOptions, watcher: Watcher) -> Report:
    run = found_run(ports, run_id).root
    if run.state and run.state.status in ("completed", "aborted"):
        return report_run(ports, run)
    if any(run.options.inputs.get(name) != value for name, value in options.inputs.items()):
        raise refusal("key_conflict", "The run keeps the inputs that it started with.", "Start a new run for others.")
    with ExitStack() as locks:
        if _has_effects(ports, run.plan):
            locks.enter_context(exclusively(ports))
        return _go_on(ports, run.id, options, watcher, retry=True)


def status(ports: Ports, run_id: str, *, anywhere: bool = False) -> Report:
    run, running = as_it_stands(ports, run_id, anywhere=anywhere)
    refresh(ports, run.root)
    return report_run(ports, run, running=running)


def receipts(ports: Ports, run_id: str, *, anywhere: bool = False) -> list[dict[str, Any]]:
    run, _ = as_it_stands(ports, run_id, anywhere=anywhere)
    return [attempt.to_json() for _, attempt in run.family_attempts()]


def _with_key(ports: Ports, run: Run, key: str | None) -> Run | None:
    found = ports.here.ledger.keyed_run(key) if key is not None else None
    earlier = found_run(ports, found) if found else None
    if earlier and earlier.binding != run.binding:
        message = f"The key {key} belongs to {earlier.id}, which has another plan or other inputs."
        raise refusal("key_conflict", message, "Use a new key for new work.")
    return earlier


def _has_effects(ports: Ports, plan: Plan) -> bool:
    return any(ports.knowledge.route(op).effect_class != "observation" for op in {step.op for step in plan.steps})


def _go_on(ports: Ports, run_id: str, options: RunOptions, watcher: Watcher, *, retry: bool) -> Report:
    with ports.here.home.run_lock(run_id):
        run = found_run(ports, run_id)
        if standing(run) in ("completed", "aborted", "indeterminate", *(() if retry else ("failed",))):
            return report_run(ports, run)
        if not retry and any(member.half_run() for member in run.family()):
            return report_run(ports, run)
        kept, run.options = run.options, run.options.narrowed(options)
        checked = check_plan(ports, run, "execute", starting=True, retry=retry)
        if checked.status in ("invalid", "unavailable"):
            return report_check(ports, checked)
        state = _without_denied_changes(ports, run, _opening_state(ports, checked))
        # A held run may be asked about for days, and the ledger must not grow by that.
        if state.status == "running" or run.options != kept or not _says_the_same(state, run.state):
            set_state(ports, run, state)
        return _drive(ports, checked, watcher, retry=retry)


def _says_the_same(state: State, stored: State | None) -> bool:
    def said(each: State) -> tuple[object, ...]:
        problems = [problem._replace(position=None) for problem in (*each.errors, *each.warnings)]
        return each.status, each.summary, each.checks, problems

    return stored is not None and said(state) == said(stored)


def _opening_state(ports: Ports, checked: PlanCheck) -> State:
    if checked.status == "covered":
        return State("running", checks=checks_of(ports, checked, show=False))
    summary, errors, warnings = checked.decision.verdict.summary, checked.errors, warnings_of(ports, checked)
    return State(checked.status, summary, checks_of(ports, checked), tuple(errors), tuple(warnings))


def _drive(ports: Ports, checked: PlanCheck, watcher: Watcher, *, retry: bool) -> Report:
    run = checked.run
    if checked.status != "covered":
        return report_run(ports, run)
    assert run.state is not None
    watcher.run_started(run.id, sum(not previewed.settled for previewed in checked.previews))
    run.driven = True
    runner = Runner(ports, checked, watcher, retry=retry)
    try:
        stop = runner.run()
        checks = run.state.checks
        if runner.checked is not checked:
            checks = checks_of(ports, runner.checked, show=False)
        state = _without_denied_changes(ports, run, _closing_state(ports, run, stop, checks))
        warnings = tuple(dict.fromkeys((*checked.lasting_warnings, *state.warnings)))
        set_state(ports, run, state._replace(warnings=warnings), own_work=True)
    except PlanError as error:
        # The ledger or the machine gave way. Whoever comes next finds the run as a crash would have left it.
        return _broken_off(ports, run, error)
    return report_run(ports, run)


def _closing_state(ports: Ports, run: Run, stop: Stop | None, checks: tuple[Check, ...]) -> State:
    if stop is None:
        return State(standing(run), checks=checks)
    if stop.status != "held":
        return State(stop.status, checks=checks, errors=stop.errors)
    state = _opening_state(ports, checked := check_plan(ports, run, "execute"))
    if checked.status == "held" or checked.refused:
        return state
    # What held the step is gone already, or only showed against the earlier check.
    held = stop.check
    checks = tuple(
        held._replace(shown=check.shown) if held and (check.step, check.name) == (held.step, held.name) else check
        for check in checks_of(ports, checked)
    )
    return State("held", checks=checks, warnings=(*checked.errors, *checked.warnings))


def _without_denied_changes(ports: Ports, run: Run, state: State) -> State:
    """Nobody is typing in a draft, so there the command that a policy's denial follows is taken back at once."""
    if not any(problem.kind == "policy_denied" for problem in state.errors) or not ports.here.workspace.guard().drafted:
        return state
    last = [(member, attempt) for member, attempt in run.family_attempts() if attempt.effect.op != UNDO][-1:]
    if not (last and last[0][1].seen):
        return state
    undone = take_back(ports, run, last)
    extent = ", as far as they could be" if undone.conflicts or undone.not_undoable else ""
    return state._replace(summary=f"The policy denies it, so the command's changes were taken back{extent}.")


def _broken_off(ports: Ports, run: Run, error: PlanError) -> Report:
    known = report_run(ports, run)
    after = Problem(error.errors[0].kind, f"The run {run.id} stopped there.", f"Go on with `planlog resume {run.id}`.")
    return Report(
        report_of_error(error).status,
        plan=run.plan,
        run=run.id,
        workspace=run.workspace,
        errors=error.errors,
        warnings=[after],
        checks=lambda: known.checks,
        steps=lambda: known.steps,
    )
