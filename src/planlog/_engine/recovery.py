"""Find out what became of the attempts of a process that died, and let a person say where that cannot be told."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from planlog._core.attempts import UNDO, Attempt, AttemptState, Receipt
from planlog._core.drafts import draft_of
from planlog._core.problems import Problem, refusal
from planlog._core.reports import Report, Status
from planlog._core.runs import Resolution, Run, State
from planlog._engine.boundary import record, settled
from planlog._engine.check import check_plan
from planlog._engine.departures import as_it_is_left
from planlog._engine.ports import Ports
from planlog._engine.reporting import report_run, standing

_MOST_NAMED = 5
_STATE_AFTER: dict[str, AttemptState] = {"applied": "observed", "retry": "failed", "abandon": "abandoned"}


@contextmanager
def exclusively(ports: Ports) -> Iterator[None]:
    """Be the one process that performs effects here. An attempt that is still open is then a dead process's."""
    with ports.here.home.workspace_lock():
        if run_id := ports.here.ledger.run_with_open_attempt():
            _recover(ports, found_run(ports, run_id))
        yield


def found_run(ports: Ports, run_id: str, *, anywhere: bool = False) -> Run:
    run = ports.here.ledger.run(run_id)
    if run is None:
        raise refusal("not_found", f"There is no run {run_id}.", "`planlog runs` lists them.")
    if run.workspace != ports.here.workspace.id and not anywhere:
        message = f"The run {run_id} belongs to another workspace, {run.workspace}."
        moved = ports.here.home.way_back_to(run.workspace)
        if draft := draft_of(run.workspace):
            message = f"The run {run_id} belongs to the draft {draft[1]} of {draft[0]}."
            moved = "It can go on only there, and only until that draft is dropped."
        raise refusal("not_found", message, moved or "Go there, or name it with --workspace.")
    return run


def as_it_stands(ports: Ports, run_id: str, *, anywhere: bool = False) -> tuple[Run, bool]:
    """A run, and whether it is going on. It takes no lock and writes nothing: a dead attempt is settled in memory."""
    run = found_run(ports, run_id, anywhere=anywhere)
    state = run.root.state
    if not _open_attempts(run.root) and not (state and state.status == "running"):
        return run, False
    if (state and state.home != ports.here.home.id) or ports.here.home.is_running(run.root.id):
        return run, state is not None and state.status == "running"
    # It may have ended between the reading and the probe.
    run = found_run(ports, run_id, anywhere=anywhere)
    here = run.workspace == ports.here.workspace.id
    for member, attempt in _open_attempts(run.root):
        member.apply_receipt(attempt, settled(ports, attempt) if here else Receipt("indeterminate", source="recovery"))
    return run, False


def resolve(ports: Ports, run_id: str, step: str, resolution: Resolution) -> Report:
    with exclusively(ports):
        run = found_run(ports, run_id)
        member, attempt = _in_doubt(run, step)
        if resolution != "abandon" and ports.here.workspace.adapter(attempt.effect.op).alive(attempt.id):
            processes = ", ".join(ports.here.workspace.survivors(attempt.id)[:_MOST_NAMED]) or "a process of its own"
            risk = "a retry could run it twice" if resolution == "retry" else "it may yet fail"
            message = f"The command of step {step} is still running as {processes}, so {risk}."
            raise refusal("busy", message, "Wait for it or end it, look at what it did, and resolve the step then.")
        receipt = Receipt(_STATE_AFTER[resolution], attempt.effect.evidence.get("result"), source="operator")
        with ports.here.ledger.transaction():
            record(ports, member, attempt, receipt if resolution == "applied" else receipt._replace(result=None))
            status = "aborted" if resolution == "abandon" else standing(run.root)
            # No resume follows the last step, so the policy is asked here about what its command changed.
            is_unjudged = status == "completed" and attempt.is_watched and run.root.options.policies
            if is_unjudged and (checked := check_plan(ports, run.root, "execute")).status == "denied":
                _restate(ports, run.root, "denied", checked.errors)
            else:
                _restate(ports, run.root, status)
        return report_run(ports, run)


def set_state(ports: Ports, run: Run, state: State, *, own_work: bool = False) -> None:
    """A run that is closed stays closed, and what was released for it goes with it.

    `own_work` says that the workspace is as the run's own steps have just left it.
    """
    if state.status not in ("running", "completed", "aborted") and run.state:
        state = state._replace(left=as_it_is_left(ports, run) if own_work else run.state.left)
    state, ledger = state._replace(home=ports.here.home.id), ports.here.ledger
    with ledger.transaction(run.workspace):
        if run.state and ledger.is_closed(run.id):
            raise refusal("invalid_args", f"The run {run.id} has been closed meanwhile.", "See `planlog status`.")
        ledger.add_state(run, state)
        if state.status == "aborted":
            _revoke_reviews(ports, run)
    run.state = state
    if state.status in ("completed", "aborted") and run.parent is None:
        ports.here.workspace.end_run(run.id)


def _revoke_reviews(ports: Ports, root: Run) -> None:
    """The releases of one review were made in one transaction, so they are known by their time."""
    ledger, family = ports.here.ledger.of(root.workspace), {member.id for member in root.family()}
    unspent = ledger.reviewed_releases({member.binding for member in root.family()})
    spent_from = ledger.times_of_releases_spent_by(root.id) if unspent else ()
    for release in unspent:
        if release.created in spent_from or (release.scope and release.scope.run in family):
            ledger.add_revocation(release.id, f"the closing of {root.id}")


def _recover(ports: Ports, root: Run) -> None:
    for member, attempt in _open_attempts(root):
        receipt = settled(ports, attempt)
        if attempt.changes_file or attempt.is_watched or attempt.effect.op == UNDO:
            receipt = receipt._replace(result=ports.here.workspace.changes.recover(attempt) or receipt.result)
        with ports.here.ledger.transaction():
            record(ports, member, attempt, receipt)
            _restate(ports, root, standing(root), own_work=attempt.is_watched)


def _restate(
    ports: Ports, root: Run, status: Status, errors: Sequence[Problem] = (), *, own_work: bool = False
) -> None:
    if root.state is None or root.state.status != status:
        checks = root.state.checks if root.state else ()
        set_state(ports, root, State(status, checks=checks, errors=tuple(errors)), own_work=own_work)


def _open_attempts(root: Run) -> list[tuple[Run, Attempt]]:
    return [(run, run.attempts[-1]) for run in root.family() if run.attempts and not run.attempts[-1].receipt]


def _in_doubt(run: Run, step: str) -> tuple[Run, Attempt]:
    doubtful = {
        (member.prefix + attempt.step).removeprefix(run.prefix): (member, attempt)
        for member, attempt in run.family_attempts()
        if attempt.state == "indeterminate" and attempt.effect.op != UNDO
    }
    for name, found in doubtful.items():
        if name == step or name.startswith(f"{step}/"):
            return found
    hint = f"The indeterminate step is {', '.join(doubtful)}." if doubtful else "None of its steps is."
    raise refusal("invalid_args", f"The run {run.id} has no indeterminate step {step}.", hint)
