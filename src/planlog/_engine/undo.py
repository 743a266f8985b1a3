"""Take back a run's edits, creations and deletions, last first. Later work is never overwritten."""

from typing import Any, NamedTuple

from planlog._core.attempts import UNDO, Attempt
from planlog._core.problems import Problem, refusal
from planlog._core.requests import Watcher
from planlog._core.runs import Run, State
from planlog._engine.boundary import Boundary
from planlog._engine.meter import Meter
from planlog._engine.ports import Ports
from planlog._engine.recovery import exclusively, found_run, set_state


class Change(NamedTuple):
    step: str
    effect: str
    target: str
    message: str = ""
    hint: str = ""


class Undone(NamedTuple):
    run: str
    restored: tuple[Change, ...]
    conflicts: tuple[Change, ...]
    not_undoable: tuple[Change, ...]

    @property
    def passed(self) -> bool:
        return not self.conflicts

    def to_json(self) -> dict[str, Any]:
        lists = {name: getattr(self, name) for name in ("restored", "conflicts", "not_undoable")}
        changes = {name: [_stated(change) for change in listed] for name, listed in lists.items()}
        return {"run": self.run, "pass": self.passed, **changes}


def undo(ports: Ports, run_id: str) -> Undone:
    with exclusively(ports):
        root = found_run(ports, run_id)
        if root.parent:
            raise refusal("invalid_args", f"{run_id} is a child run.", f"Undo its parent, {root.root.id}.")
        attempts = root.family_attempts()
        # It is closed first, so that an undo that is interrupted leaves nothing to resume.
        if not (root.state and root.state.status == "aborted"):
            set_state(
                ports, root, State("aborted", "The run was closed by an undo.", root.state.checks if root.state else ())
            )
        tried = [(run, attempt) for run, attempt in attempts if attempt.effect.op != UNDO]
        lasting = [_change(run, attempt) for run, attempt in tried if not attempt.changes_file]
        undone = {
            attempt.effect.evidence["attempt"]
            for _, attempt in attempts
            if attempt.effect.op == UNDO and attempt.state == "observed"
        }
        changes = [pair for pair in tried if pair[1].changes_file and pair[1].state != "failed"]
        restored, conflicts = _restore(ports, [pair for pair in reversed(changes) if pair[1].id not in undone])
        return Undone(root.id, tuple(restored), tuple(conflicts), tuple(lasting))


def _restore(ports: Ports, changes: list[tuple[Run, Attempt]]) -> tuple[list[Change], list[Change]]:
    restored = []
    conflicts: dict[str, Change] = {}
    for run, attempt in changes:
        if attempt.effect.target in conflicts:
            continue
        if problem := _restore_one(ports, run, attempt):
            conflict = _change(run, attempt)._replace(message=problem.message, hint=problem.hint)
            conflicts[attempt.effect.target] = conflict
        else:
            restored.append(_change(run, attempt))
    return restored, list(conflicts.values())


def _restore_one(ports: Ports, run: Run, attempt: Attempt) -> Problem | None:
    args = {"attempt": attempt.id, "fingerprint": attempt.fingerprint, "evidence": attempt.effect.evidence}
    preview = ports.here.workspace.adapter(UNDO).preview(args, ports.here.workspace.view())
    if preview.misfit:
        return preview.misfit
    receipt = Boundary(ports, Meter(run.root, Watcher(), ports.here.clock)).take_back(run, attempt, preview).receipt
    assert receipt is not None
    return receipt.problem


def _change(run: Run, attempt: Attempt) -> Change:
    return Change(run.prefix + attempt.step, attempt.effect.name, attempt.effect.target)


def _stated(change: Change) -> dict[str, str]:
    return {key: value for key, value in change._asdict().items() if value}
