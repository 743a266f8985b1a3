"""Reports: of a check, and of a run as the ledger has it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from planlog._core.attempts import Attempt
from planlog._core.patches import joined
from planlog._core.plan import Step
from planlog._core.problems import Problem
from planlog._core.reports import Check, Report, Status, StepReport, StepStatus
from planlog._core.runs import Progress, Run, State
from planlog._engine.check import PlanCheck
from planlog._engine.explain import Explainer, performed
from planlog._engine.landings import moves_shown
from planlog._engine.ports import Ports

_NO_PROGRESS = Progress()
_SUBJECT_KEYS = "source pattern symbol left spec task path span file ref name revision fingerprint".split()  # noqa: SIM905


def checks_of(ports: Ports, checked: PlanCheck, *, show: bool = True) -> tuple[Check, ...]:
    checker = Explainer(ports, checked.decision, checked.issuers)
    checks = checker.checks(checked.previews, show=show and ports.local is not None and not checked.refused)
    return tuple(_with_moves(checked.run, checks) if checked.run.options.landing else checks)


def _with_moves(run: Run, checks: Iterable[Check]) -> Iterator[Check]:
    moved = moves_shown(run)
    for check in checks:
        diff = moved(check.step, check.effect, check.target)
        if diff is None or not (check.shown and check.shown.diff):
            yield check
        else:
            yield check._replace(shown=check.shown._replace(diff=diff, note="moved here" if diff else "moved away"))


def warnings_of(ports: Ports, checked: PlanCheck) -> tuple[Problem, ...]:
    """Those of a review. Whether commands can be watched takes a walk to tell, which a run leaves to its commands."""
    effects = (effect for previewed in checked.previews for effect in previewed.effects)
    watches = not checked.refused and any(effect.preview and effect.preview.watched for effect in effects)
    warnings = (*_earlier_refusal(ports, checked), *checked.warnings)
    if watches and (obstacle := ports.here.workspace.changes.unwatched):
        message = f"Commands are not watched here: what they change is neither shown nor undone. {obstacle.message}"
        return (*warnings, obstacle._replace(message=message))
    return warnings


def _earlier_refusal(ports: Ports, checked: PlanCheck) -> list[Problem]:
    """Whoever is asked about a plan is told if it was declined before."""
    declined = ports.here.ledger.declined(checked.run.binding) if checked.status == "held" else None
    if declined is None:
        return []
    run, reason = declined
    return [reason._replace(message=f"This plan was sent before, as {run}. {reason.message}", hint="")]


def report_check(ports: Ports, checked: PlanCheck) -> Report:
    run = checked.run
    # In a workspace the checks are built now, while the ledger is open. A pure check's can wait until they are read.
    checks = checks_of(ports, checked) if ports.local else None
    return Report(
        checked.status,
        checked.decision.verdict.summary,
        plan=run.plan,
        run=run.id if run.state else None,
        workspace=run.workspace or None,
        errors=checked.errors,
        warnings=warnings_of(ports, checked) if ports.local else checked.warnings,
        diff=_diff(checks or ()),
        landing=run.options.landing,
        checks=lambda: checks_of(ports, checked) if checks is None else checks,
        steps=lambda: step_reports(ports, run),
    )


def report_run(ports: Ports, run: Run, *, running: bool = False) -> Report:
    state = run.root.state or State("interrupted")
    status = "running" if running else standing(run)
    current = status == state.status
    checks = _with_attempts(run, [check for check in state.checks if check.step.startswith(run.prefix)])
    attempts = run.family_attempts()
    return Report(
        status,
        state.summary if current else "",
        plan=run.plan,
        run=run.id,
        workspace=run.workspace,
        errors=[*(state.errors if current else ()), *_step_problems(run)],
        warnings=[*(state.warnings if current else ()), *_not_watched(attempts), *_step_warnings(ports, run)],
        diff=_held_diff(checks, attempts) if status == "held" else joined(_diffs_made(run, attempts)),
        landing=run.options.landing,
        checks=lambda: checks,
        steps=lambda: step_reports(ports, run),
    )


def standing(run: Run) -> Status:
    """The status of a run that no process is working on."""
    last = run.root.state.status if run.root.state else "running"
    statuses = set(step_statuses(run))
    if last == "aborted" and (run.parent is None or statuses - {"completed"}):
        return "aborted"
    if "indeterminate" in statuses:
        return "indeterminate"
    # A policy can deny what the last step turned out to change.
    if statuses <= {"completed"} and (run.parent or last not in ("denied", "invalid")):
        return "completed"
    if last in ("held", "denied", "invalid"):
        return last
    return "interrupted" if statuses & {"pending", "running"} else "failed"


def step_statuses(run: Run) -> list[StepStatus]:
    steps = run.plan.steps
    statuses = [run.status_of(step.id) for step in steps]
    aborted = run.root.state is not None and run.root.state.status == "aborted"
    for index in run.plan.order:
        child = run.children.get(steps[index].id)
        inner = set(step_statuses(child)) & {"indeterminate", "running"} if child else None
        if inner:
            statuses[index] = min(inner)
        elif statuses[index] == "pending" and any(
            statuses[at] in ("failed", "blocked") for at in steps[index].requires
        ):
            statuses[index] = "blocked"
        elif statuses[index] == "pending" and aborted:
            statuses[index] = "abandoned"
    return statuses


def step_reports(ports: Ports, run: Run) -> list[StepReport]:
    reports = [
        step_report(ports, run, step)._replace(status=status)
        for step, status in zip(run.plan.steps, step_statuses(run), strict=True)
    ]
    for step, receipt in run.half_run().items():
        at = run.index_of(step)
        reports[at] = reports[at]._replace(status="failed", result=receipt.result)
    for step, child in run.children.items():
        at = run.index_of(step)
        if reports[at].status == "pending" and any(member.half_run() for member in child.family()):
            reports[at] = reports[at]._replace(status="failed")
    return reports


def step_report(ports: Ports, run: Run, step: Step) -> StepReport:
    route, progress = ports.knowledge.route(step.op), run.progress.get(step.id, _NO_PROGRESS)
    attempt, child = progress.attempts.get(step.id), run.children.get(step.id)
    return StepReport(
        step.id,
        route.op,
        route.route,
        progress.status,
        attempt.fingerprint if attempt else None,
        progress.result or ({"run": child.id} if child else progress.result),
        route.expert,
        tuple(run.plan.steps[index].id for index in step.requires),
        _subject(step.args),
        tuple(step_reports(ports, child)) if child else (),
    )


def _subject(args: Mapping[str, Any]) -> str:
    """The first text in the arguments of a step that has no target to be known by."""
    for key in _SUBJECT_KEYS:
        if key in args:
            return args[key] if isinstance(args[key], str) else _subject(args[key])
    return ""


def _with_attempts(run: Run, checks: Sequence[Check]) -> list[Check]:
    """The stored checks, with those of the steps that have been admitted since put right."""
    held = run.root.state is not None and run.root.state.status == "held"
    if held:
        return list(checks)
    attempts = {
        member.prefix + step: list(progress.attempts.values())
        for member in run.family()
        for step, progress in member.progress.items()
    }
    return [
        performed(check.step, attempts[check.step].pop(0)) if attempts.get(check.step) else check for check in checks
    ]


def _step_problems(run: Run) -> list[Problem]:
    problems: list[Problem] = []
    for member in run.family():
        problems += [receipt.problem for receipt in member.half_run().values() if receipt.problem]
        for step, progress in member.progress.items():
            problems += progress.problems if step not in member.children else ()
            if progress.status == "indeterminate" and not progress.problems:
                problems.append(_in_doubt(member, step))
    return problems


def _not_watched(attempts: Sequence[tuple[Run, Attempt]]) -> Iterator[Problem]:
    for run, attempt in attempts:
        if attempt.seen and not attempt.seen["watched"]:
            message = "The command was not watched: what it changed is not shown, and cannot be undone."
            yield Problem("not_watched", message, attempt.seen["not_watched"], run.prefix + attempt.step)


def _step_warnings(ports: Ports, run: Run) -> list[Problem]:
    """Those in the steps' results. A host's tool or expert may mean anything by that key."""
    warnings = []
    for member in run.family():
        for step, progress in member.progress.items():
            stated = progress.result.get("warnings") if progress.result else None
            if stated and ports.knowledge.route(member.plan.steps[member.index_of(step)].op).route != "host_tool":
                with suppress(LookupError, TypeError):
                    warnings += [Problem.from_json(each)._replace(step=member.prefix + step) for each in stated]
    return warnings


def _in_doubt(run: Run, step: str) -> Problem:
    name = run.prefix + step
    hint = f"Look, then say which: planlog resolve {run.root.id} {name} --applied, --retry or --abandon."
    if any(attempt.is_watched for attempt in run.progress[step].attempts.values()):
        hint += f" `planlog undo --dry-run {run.root.id}` lists the files that have changed."
    return Problem("indeterminate", "The step was admitted, and its process ended before it was observed.", hint, name)


def _diffs_made(root: Run, attempts: Sequence[tuple[Run, Attempt]]) -> Iterator[str]:
    """A landing that broke off may have done only one end of a move."""
    landing, moved = root.options.landing, moves_shown(root)
    is_whole = landing is not None and all(root.status_of(step) == "completed" for step in landing.steps)
    for run, attempt in attempts:
        diff = moved(run.prefix + attempt.step, attempt.effect.name, attempt.effect.target) if is_whole else None
        yield attempt.diff if diff is None or not attempt.diff else diff


def _held_diff(checks: Sequence[Check], attempts: Sequence[tuple[Run, Attempt]]) -> str:
    """What commands have changed, then what is still to do. Where commits wait, it is only what would be sent."""
    waits_to_push = any(check.shown and check.shown.commits for check in checks)
    return joined([*(attempt.diff for _, attempt in attempts if attempt.seen and not waits_to_push), _diff(checks)])


def _diff(checks: Sequence[Check]) -> str:
    return joined(check.shown.diff for check in checks if check.shown)
