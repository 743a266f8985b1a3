"""Start a run, go on with one, and say how one stands."""

from contextlib import ExitStack
from typing import Any

from planlog._core.plan import Plan
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Check, Report, report_of_error
from planlog._core.requests import Watcher
from planlog._core.runs import Run, State
from planlog._core.terms import Terms
from planlog._engine.assessment import Assessment, assess
from planlog._engine.recovery import as_it_stands, exclusively, found_run, set_state
from planlog._engine.reporting import checks_of, report_assessment, report_run, standing
from planlog._engine.runner import Runner, Stop
from planlog._engine.world import World


def start(world: World, plan: Plan, terms: Terms, key: str | None, watcher: Watcher) -> Report:
    here = world.here
    run = Run(plan, terms, here.new_id("run"), here.place.id)
    earlier = _with_key(world, run, key)
    if earlier and earlier.state and earlier.state.status in ("completed", "failed", "aborted", "indeterminate"):
        return report_run(world, earlier)
    with ExitStack() as locks:
        if key is not None or _has_effects(world, plan):
            locks.enter_context(exclusively(world))
        if earlier := _with_key(world, run, key):
            return _go_on(world, earlier.id, terms, watcher, retry=False)
        if key is None and (doubtful := here.ledger.indeterminate_run(run.binding)):
            return report_run(world, found_run(world, doubtful))
        assessment = assess(world, run, "execute", starting=True)
        if assessment.status not in ("covered", "held"):
            return report_assessment(world, assessment)
        locks.enter_context(here.home.run_lock(run.id))
        state = _opening_state(world, assessment)
        with here.ledger.transaction():
            here.ledger.add_run(run, key)
            set_state(world, run, state)
        return _drive(world, assessment, watcher, retry=True)


def resume(world: World, run_id: str, terms: Terms, watcher: Watcher) -> Report:
    run = found_run(world, run_id).root
    if run.state and run.state.status in ("completed", "aborted"):
        return report_run(world, run)
    if any(run.terms.inputs.get(name) != value for name, value in terms.inputs.items()):
        raise refusal("key_conflict", "The run keeps the inputs that it started with.", "Start a new run for others.")
    with ExitStack() as locks:
        if _has_effects(world, run.plan):
            locks.enter_context(exclusively(world))
        return _go_on(world, run.id, terms, watcher, retry=True)


def status(world: World, run_id: str, *, anywhere: bool = False) -> Report:
    run, running = as_it_stands(world, run_id, anywhere=anywhere)
    return report_run(world, run, running=running)


def receipts(world: World, run_id: str, *, anywhere: bool = False) -> list[dict[str, Any]]:
    run, _ = as_it_stands(world, run_id, anywhere=anywhere)
    return [attempt.to_json() for _, attempt in run.family_attempts()]


def _with_key(world: World, run: Run, key: str | None) -> Run | None:
    found = world.here.ledger.keyed_run(key) if key is not None else None
    earlier = found_run(world, found) if found else None
    if earlier and earlier.binding != run.binding:
        message = f"The key {key} belongs to {earlier.id}, which has another plan or other inputs."
        raise refusal("key_conflict", message, "Use a new key for new work.")
    return earlier


def _has_effects(world: World, plan: Plan) -> bool:
    return any(world.knowledge.route(op).effect_class != "observation" for op in {step.op for step in plan.steps})


def _go_on(world: World, run_id: str, terms: Terms, watcher: Watcher, *, retry: bool) -> Report:
    with world.here.home.run_lock(run_id):
        run = found_run(world, run_id)
        if standing(run) in ("completed", "aborted", "indeterminate", *(() if retry else ("failed",))):
            return report_run(world, run)
        kept, run.terms = run.terms, run.terms.narrowed(terms)
        assessment = assess(world, run, "execute", starting=True, retry=retry)
        if assessment.status in ("invalid", "unavailable"):
            return report_assessment(world, assessment)
        state = _opening_state(world, assessment)
        # A held run may be asked about for days, and the ledger must not grow by that.
        if state.status == "running" or run.terms != kept or not _says_the_same(state, run.state):
            set_state(world, run, state)
        return _drive(world, assessment, watcher, retry=retry)


def _says_the_same(state: State, stored: State | None) -> bool:
    def said(each: State) -> tuple[object, ...]:
        problems = [problem._replace(position=None) for problem in (*each.errors, *each.warnings)]
        return each.status, each.summary, each.checks, problems

    return stored is not None and said(state) == said(stored)


def _opening_state(world: World, assessment: Assessment) -> State:
    if assessment.status == "covered":
        return State("running", checks=_without_review(checks_of(world, assessment)))
    summary, errors, warnings = assessment.judgement.verdict.summary, assessment.errors, assessment.warnings
    return State(assessment.status, summary, checks_of(world, assessment), tuple(errors), tuple(warnings))


def _drive(world: World, assessment: Assessment, watcher: Watcher, *, retry: bool) -> Report:
    run = assessment.run
    if assessment.status != "covered":
        return report_run(world, run)
    assert run.state is not None
    watcher.run_started(run.id, sum(not sighting.settled for sighting in assessment.sightings))
    runner = Runner(world, assessment, watcher, retry=retry)
    try:
        stop = runner.run()
        checks = run.state.checks
        if runner.assessment is not assessment:
            checks = _without_review(checks_of(world, runner.assessment))
        set_state(world, run, _closing_state(world, run, stop, checks))
    except PlanError as error:
        # The ledger or the machine gave way. Whoever comes next finds the run as a crash would have left it.
        return _broken_off(world, run, error)
    return report_run(world, run)


def _closing_state(world: World, run: Run, stop: Stop | None, checks: tuple[Check, ...]) -> State:
    if stop is None:
        return State(standing(run), checks=checks)
    if stop.status != "held":
        return State(stop.status, checks=checks, errors=stop.errors)
    state = _opening_state(world, assessment := assess(world, run, "execute"))
    if assessment.status == "held" or assessment.refused:
        return state
    # What held the step is gone already, or only showed against the earlier check.
    held = stop.check
    checks = tuple(
        held._replace(shown=check.shown) if held and (check.step, check.name) == (held.step, held.name) else check
        for check in checks_of(world, assessment)
    )
    return State("held", checks=checks, warnings=(*assessment.errors, *assessment.warnings))


def _without_review(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    return tuple(check._replace(shown=None) for check in checks)


def _broken_off(world: World, run: Run, error: PlanError) -> Report:
    known = report_run(world, run)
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
