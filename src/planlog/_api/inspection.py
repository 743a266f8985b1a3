"""What the review page reads beyond reports. It is no part of the public API, and performs nothing."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from planlog._adapters.drafts.shelf import with_clear_errors
from planlog._adapters.process.spool import spooled
from planlog._api.arguments import PlanSource, file_bytes, with_inputs
from planlog._api.drafted import DraftWorkspace
from planlog._api.language import parse
from planlog._api.operator import Operator, with_states
from planlog._api.wiring import Session, session, session_of
from planlog._core.attempts import UNDO, Attempt
from planlog._core.changes import ChangeSet
from planlog._core.diffs import unified
from planlog._core.effects import NOTHING, Json
from planlog._core.options import RunOptions
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.releases import Release
from planlog._core.reports import Report, Status, report_of_error
from planlog._core.runs import Origin, Run, RunLine
from planlog._engine.holds import refresh
from planlog._engine.recovery import as_it_stands, found_run
from planlog._engine.reporting import report_run, standing
from planlog._engine.undo import CLOSED_BY_UNDO, take_back
from planlog._ledger.home import Home

_MARKS = "review-marks"
_EARLIER_RUNS = 20


class RunDetails(NamedTuple):
    origin: Origin = Origin()
    history: Report | None = None
    """How the run stands in the ledger."""
    receipts: Sequence[Json] = ()
    here: bool = True
    """Whether it is a run of this workspace or of one of its drafts."""
    diffs: Mapping[str, str] = NOTHING
    """What each step changed."""
    outputs: Mapping[str, Sequence[tuple[str, Json]]] = NOTHING
    """For each command, how each of its attempts ended and what it printed."""
    undo_tried: bool = False
    undoable: bool = False
    conflicts: Sequence[Problem] = ()
    """What an undo would have to leave as it is."""


class DraftWork(NamedTuple):
    diffs: Sequence[str]
    """One for each file, so that many files do not cut one another short."""
    left_out: Sequence[str]
    changed: ChangeSet


class LedgerState(NamedTuple):
    entries: int
    dead: tuple[str, ...]


class Inspector:
    def __init__(self, operator: Operator) -> None:
        self.operator, self._wiring = operator, operator._wiring
        self._home = Home(self._wiring.home, self._wiring.root)

    def details(self, run: str) -> RunDetails:
        with session_of(self._wiring, run) as now:
            found, running = as_it_stands(now.ports, run, anywhere=True)
            root = found.root
            tried = [(run.prefix + each.step, each) for run, each in root.family_attempts() if each.effect.op != UNDO]
            diffs: dict[str, str] = {}
            outputs: dict[str, list[tuple[str, Json]]] = {}
            for step, attempt in tried:
                diffs[step] = diffs.get(step, "") + attempt.diff
                if now.ports.knowledge.meaning(attempt.effect.op).is_command:
                    outputs.setdefault(step, []).append((_ending(attempt, running), _printed(now, attempt)))
            here = root.workspace == now.workspace.id
            history = report_run(now.ports, root, running=running)
            receipts = [attempt.to_json() for _, attempt in root.family_attempts()]
            details = RunDetails(root.origin, history, receipts, here, diffs, outputs, _closed_by_undo(root))
            if running or not here or not tried:
                return details
            try:
                undone = take_back(
                    now.ports,
                    root,
                    [(run, each) for run, each in root.family_attempts() if each.effect.op != UNDO],
                    dry_run=True,
                )
            except PlanError as error:
                return details._replace(undoable=True, conflicts=error.errors)
        conflicts = [Problem("conflict", each.message, each.hint, each.step) for each in undone.conflicts]
        return details._replace(undoable=bool(undone.restored or conflicts), conflicts=conflicts)

    def runs_of(self, plan: PlanSource, inputs: Json) -> list[tuple[str, Status]]:
        """The run in which this plan waits, and the last that did something which still stands."""
        found: dict[bool, tuple[str, Status]] = {}
        with session(self._wiring) as now:
            binding = Run(parse(plan), with_inputs(RunOptions(), inputs)).binding
            for number, name in enumerate(now.ledger.runs_of(binding, _EARLIER_RUNS)):
                run, running = as_it_stands(now.ports, name)
                status, tried = "running" if running else standing(run), run.family_attempts()
                undone = _closed_by_undo(run)
                if not undone and (tried or (number == 0 and status == "held")):
                    found.setdefault(bool(tried), (name, status if status != "held" or not tried else "interrupted"))
        return list(found.values())

    def changed_plan_file(self, run: str | None) -> str:
        """The name of the file that an open run was read from, if that holds another plan by now."""
        with session_of(self._wiring, run) as now:
            root = found_run(now.ports, now.run_or_latest(run)).root
        if standing(root) in ("completed", "aborted") or not os.path.isfile(root.origin.file):
            return ""
        with suppress(PlanError):
            if parse(file_bytes(root.origin.file)) == root.plan:
                return ""
        return os.path.basename(root.origin.file)

    def open_runs(self, limit: int, *, everywhere: bool) -> list[RunLine]:
        """Those that wait or are going on, newest first."""
        with session(self._wiring) as now:
            lines = now.ledger.run_lines(limit, everywhere=everywhere, waiting=True)
            # To read a long run takes a while, and one whose lock is held is going on.
            doubtful = {line.id for line in lines if line.status == "running" and not self._home.is_running(line.id)}
            lines = [line._replace(status=_status(now, line.id)) if line.id in doubtful else line for line in lines]
        return [line for line in lines if line.status in ("held", "indeterminate", "interrupted", "running")]

    def at_a_glance(self, lines: Sequence[RunLine]) -> list[tuple[Origin, Report]]:
        """From the ledger alone, so that many cost little. One that cannot be read does not hide the others."""
        glances = []
        with session(self._wiring) as now:
            for line in lines:
                try:
                    run, running = as_it_stands(now.ports, line.id, anywhere=True)
                    refresh(now.ports, run, preview=False)
                    glances.append((run.origin, report_run(now.ports, run, running=running)))
                except PlanError as error:
                    glances.append((Origin(error.errors[0].message), report_of_error(error)))
        return glances

    def state(self, running: Sequence[str]) -> LedgerState:
        """It differs whenever a list of runs or releases might. A killed run writes nothing, so it is probed."""
        with session(self._wiring) as now:
            entries = now.ledger.first("SELECT SUM(seq) FROM chains")
        return LedgerState(int(entries or 0), tuple(run for run in running if not self._home.is_running(run)))

    def active_releases(self, *, everywhere: bool) -> list[Release]:
        with session(self._wiring) as now:
            listed = with_states(now, now.ledger.active_releases(everywhere=everywhere))
        return [release for release in listed if release.state == "active"]

    def draft_work(self, name: str) -> DraftWork:
        with session(self._wiring._replace(draft=name)) as now, with_clear_errors(f"The draft {name} cannot be read"):
            assert isinstance(now.workspace, DraftWorkspace)
            work = now.workspace.work()
            shown = ChangeSet(change._replace(ignored=False) for change in work.pending)
            return DraftWork([diff for _, diff in shown.diffs(work.read, authored=True)], work.left_out, work.pending)

    def as_created(self, path: str, run: str | None, draft: str | None = None) -> str:
        """A file as a diff that makes it, so that it is decoded, masked and bounded like any other."""
        with session_of(self._wiring._replace(draft=draft), run) as now:
            view = now.workspace.view()
            if view.resolve(path, follow=True) != path or path.startswith("/"):
                raise refusal("outside_workspace", f"{path} is not a file of the workspace.")
            return unified(None, view.read(path), path) if view.kind(path) == "file" else ""

    def removed(self, run: str | None, step: str, path: str) -> list[str]:
        """Every file that a step deletes with a folder, or has deleted."""
        with session_of(self._wiring, run) as now:
            tried = as_it_stands(now.ports, run)[0].root.family_attempts() if run else []
            done = [
                each.id
                for member, each in tried
                if member.prefix + each.step == step and each.changes_file and each.state == "observed"
            ]
            return now.workspace.changes.files_under(path, done[-1] if done else None)

    def marks(self) -> list[str]:
        with (
            suppress(FileNotFoundError),
            open(os.path.join(self._home.path, _MARKS), encoding="ascii", errors="replace") as file,
        ):
            return file.read().split()
        return []

    def keep_marks(self, marks: Sequence[str]) -> None:
        self._home.make()
        self._home.put(_MARKS, "\n".join(marks).encode(), replace=True)


def _status(now: Session, run: str) -> Status:
    found, running = as_it_stands(now.ports, run, anywhere=True)
    return "running" if running else standing(found)


def _closed_by_undo(root: Run) -> bool:
    summary = root.state.summary if root.state else ""
    return summary == CLOSED_BY_UNDO or any(attempt.effect.op == UNDO for _, attempt in root.family_attempts())


def _ending(attempt: Attempt, running: bool) -> str:
    if attempt.receipt is None:
        return "running" if running else "indeterminate"
    return "stopped" if attempt.receipt.leaves_work else "completed" if attempt.state == "observed" else attempt.state


def _printed(now: Session, attempt: Attempt) -> Json:
    """A command whose planlog was killed has no output in its receipt."""
    result = (attempt.receipt and attempt.receipt.result) or {}
    if "stdout" in result:
        return result
    return {"stdout": spooled(now.workspace.roots.home, attempt.id).decode(errors="replace"), "stderr": ""}
