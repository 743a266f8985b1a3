"""Take back what a run did to files, last first. Later work is never overwritten."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from planlog._core.attempts import UNDO, Attempt, Restoration
from planlog._core.problems import Problem, refusal
from planlog._core.requests import Watcher
from planlog._core.runs import Run, State
from planlog._core.text import counted
from planlog._engine.boundary import Boundary
from planlog._engine.meter import Meter
from planlog._engine.ports import Ports
from planlog._engine.recovery import exclusively, found_run, set_state

CLOSED_BY_UNDO = "The run was closed by an undo."

_LASTING = {
    "git": "It changed git's refs or index, which undo leaves to git.",
    "network": "It had the network.",
    "write": "It could write outside the workspace.",
    "unconfined": "It was not confined.",
    "not_watched": "It was not watched.",
}
_NAMED_PATHS = 5


class Change(NamedTuple):
    step: str
    effect: str
    target: str
    """The path, or for what cannot be undone, the effect's own target."""
    message: str = ""
    hint: str = ""


class _Lists(NamedTuple):
    run: str
    restored: tuple[Change, ...]
    conflicts: tuple[Change, ...]
    not_undoable: tuple[Change, ...]


class Undone(_Lists):
    kept: str | None = None
    """The folder with all that the run's undo has replaced or removed, and the old content of its conflicts."""
    dry_run: bool = False

    @property
    def passed(self) -> bool:
        return not self.conflicts

    def to_json(self) -> dict[str, Any]:
        lists = {name: getattr(self, name) for name in ("restored", "conflicts", "not_undoable")}
        changes = {name: [_stated(change) for change in listed] for name, listed in lists.items()}
        return {"run": self.run, "pass": self.passed, **changes, "kept": self.kept, "dry_run": self.dry_run}


def run_to_undo(ports: Ports) -> str:
    """The latest run that changed a file. That may be one whose process has died, which is settled first."""
    ledger = ports.here.ledger
    with exclusively(ports) if ledger.run_with_open_attempt() else nullcontext():
        if found := ledger.latest_run_that_changed_a_file():
            return found
    hint = "Undo takes back what edit, create, delete and commands did to files."
    for line in ledger.run_lines(50, everywhere=True):
        if moved := ports.here.home.way_back_to(line.workspace):
            hint = f"The run {line.id} was made in a folder that is gone. {moved}"
            break
    raise refusal("not_found", "No run has changed a file in this workspace.", hint)


def undo(ports: Ports, run_id: str | None, *, dry_run: bool = False) -> Undone:
    run_id = run_id or run_to_undo(ports)
    with nullcontext() if dry_run and not ports.here.ledger.run_with_open_attempt() else exclusively(ports):
        root = found_run(ports, run_id)
        if root.parent:
            raise refusal("invalid_args", f"{run_id} is a child run.", f"Undo its parent, {root.root.id}.")
        if not dry_run:
            _require_no_survivor(ports, root)
        # It is closed first, so that an undo that is interrupted leaves nothing to resume.
        if not dry_run and not (root.state and root.state.status == "aborted"):
            checks = root.state.checks if root.state else ()
            set_state(ports, root, State("aborted", CLOSED_BY_UNDO, checks))
        tried = [(run, attempt) for run, attempt in root.family_attempts() if attempt.effect.op != UNDO]
        return take_back(ports, root, tried, dry_run=dry_run)


def _require_no_survivor(ports: Ports, root: Run) -> None:
    """An unconfined command outlives a planlog that is killed, and would write over what undo brings back."""
    workspace = ports.here.workspace
    for run, attempt in root.family_attempts():
        in_doubt = attempt.is_watched and attempt.state in ("indeterminate", "abandoned")
        if in_doubt and (survivors := workspace.survivors(attempt.id)):
            message = f"The command of step {run.prefix}{attempt.step} is still running as {survivors[0]}."
            raise refusal("busy", message, "Wait for it or end it, and undo then.")


def take_back(ports: Ports, root: Run, tried: Sequence[tuple[Run, Attempt]], *, dry_run: bool = False) -> Undone:
    """Undo some of a run's attempts, given in their order. The caller holds the workspace's lock."""
    undoer, runs = ports.here.workspace.changes.undoer(root.id, dry_run=dry_run), {run.id: run for run, _ in tried}
    deeds = [each for _, each in tried if each.seen or (each.changes_file and each.state != "failed")]
    restored, conflicts = [], dict[str, Change]()
    for restoration in undoer.restorations(deeds, _undone_paths(root)):
        attempt, run = restoration.attempt, runs[restoration.attempt.run]
        failed = {} if dry_run else _perform(ports, run, restoration)
        change = _change(run, attempt)
        restored += [change._replace(target=path) for path in restoration.paths if path not in failed]
        for path, problem in (*restoration.conflicts, *failed.items()):
            conflicts.setdefault(path, change._replace(target=path, message=problem.message, hint=problem.hint))
    lasting = (
        _change(run, attempt)._replace(message=_why_lasting(attempt)) for run, attempt in tried if _lasts(attempt)
    )
    undone = Undone(root.id, tuple(restored), tuple(conflicts.values()), tuple(lasting))
    undone.kept, undone.dry_run = undoer.kept, dry_run
    return undone


def _undone_paths(root: Run) -> dict[str, set[str]]:
    """What earlier undos have taken back of each attempt."""
    done: dict[str, set[str]] = {}
    for _, attempt in root.family_attempts():
        if attempt.effect.op == UNDO and attempt.receipt and attempt.state == "observed":
            result = attempt.receipt.result or {}
            paths = result.get("paths", [attempt.effect.target])
            done.setdefault(attempt.effect.evidence["attempt"], set()).update(paths)
    return done


def _perform(ports: Ports, run: Run, restoration: Restoration) -> dict[str, Problem]:
    """The paths that did not come back after all."""
    if restoration.preview is None:
        return {}
    boundary = Boundary(ports, Meter(run.root, Watcher(), ports.here.clock))
    receipt = boundary.take_back(run, restoration.attempt, restoration.preview).receipt
    assert receipt is not None
    if receipt.problem:
        return dict.fromkeys(restoration.paths, receipt.problem)
    return {path: Problem("unsupported", *words) for path, *words in (receipt.result or {}).get("left", ())}


def _lasts(attempt: Attempt) -> bool:
    return bool(attempt.seen["lasting"]) if attempt.seen else not attempt.changes_file


def _why_lasting(attempt: Attempt) -> str:
    if not attempt.seen:
        return ""
    unsaved = attempt.seen["unsaved"]
    more = f" and {counted(len(unsaved) - _NAMED_PATHS, 'other')}" if len(unsaved) > _NAMED_PATHS else ""
    reasons = {**_LASTING, "unsaved": f"Not saved: {', '.join(unsaved[:_NAMED_PATHS])}{more}."}
    return " ".join(reasons.get(reason, "") for reason in attempt.seen["lasting"])


def _change(run: Run, attempt: Attempt) -> Change:
    return Change(run.prefix + attempt.step, attempt.effect.name, attempt.effect.target)


def _stated(change: Change) -> dict[str, str]:
    return {key: value for key, value in change._asdict().items() if value}
