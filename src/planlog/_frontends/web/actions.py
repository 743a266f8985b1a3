"""What a person can do from the page. Nothing is released or run unless it is still just what the page showed."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from planlog._api.operator import Operator
from planlog._api.workspace import Workspace
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.releases import slot
from planlog._core.reports import Report, report_of_error
from planlog._core.requests import Watcher
from planlog._core.runs import Resolution
from planlog._core.text import counted
from planlog._frontends.web.job import Job
from planlog._frontends.web.page_model import PageModel, key_of

MOST_RELEASES = 2000
_REMEMBERED = 64
_T = TypeVar("_T")


class PlanFile(NamedTuple):
    name: str
    read: Callable[[], bytes]
    inputs: Mapping[str, str]


class Notice(NamedTuple):
    """What came of an action, for the page that follows it."""

    tone: str
    title: str
    text: str = ""
    problems: Sequence[Problem] = ()
    changed: Collection[str] = ()
    """The steps that are no longer what was shown."""
    chosen: Collection[str] | None = None
    """The keys of the steps that were ticked, where the choice has to be made again."""


class Recent(Generic[_T]):
    """A mapping that forgets all but its newest entries."""

    def __init__(self) -> None:
        self._entries: dict[str, _T] = {}
        self._lock = threading.Lock()

    def put(self, key: str, value: _T) -> None:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = value
            if len(self._entries) > _REMEMBERED:
                del self._entries[next(iter(self._entries))]

    def get(self, key: str) -> _T | None:
        return self._entries.get(key)


class Actions:
    """Where a method takes `run`, None means the plan file. What cannot be done raises `PlanError`."""

    def __init__(self, operator: Operator, workspace: Workspace, plan: PlanFile | None = None) -> None:
        self.operator, self.plan, self.here = operator, plan, operator.workspace
        self.job: Job | None = None
        self._workspace = workspace
        self._shown: Recent[tuple[str | None, Mapping[str, str]]] = Recent()
        self._acting = threading.Lock()

    def model_of(self, run: str | None) -> PageModel:
        model = self._model_of_plan() if run is None else self._model_of_run(run)
        self._shown.put(model.seal, (model.report.plan, model.step_seals))
        return model

    def release(self, run: str | None, seal: str, keys: Collection[str], ttl: str) -> Notice:
        with self._acting:
            model = self.model_of(run)
            if model.seal != seal:
                return self._stale(model, seal, "Nothing was released")._replace(chosen=keys)
            if not keys:
                return Notice("warn", "Nothing was released", "Tick the steps to release.", chosen=keys)
            # A second click finds its steps released already.
            steps = {check.step for check in model.waiting if key_of(check.step) in keys}
            released = self.operator.release(model.report, only=steps, ttl=ttl)
        if not released:
            return Notice("warn", "Nothing was released", "These steps need no release any more.")
        text = "Each release is good for one use, and pinned to what this page showed."
        return Notice("good", f"Released {counted(len(released), 'effect')}", text)

    def start(self, run: str | None, seal: str) -> tuple[str | None, Notice | None]:
        """Run the plan, or go on with the run. Gives the run to show next."""
        with self._acting:
            if self.job and self.job.going:
                return self.job.run, Notice("warn", "Nothing more was started", "This run is still going on.")
            model = self.model_of(run)
            if model.seal != seal:
                return run, self._stale(model, seal, "Nothing was run")
            job = self.job = Job(lambda watcher: self._perform(model, watcher))
        if job.run or job.report is None:
            return job.run, None
        return job.report.run or run, Notice("warn", "Nothing was run", job.report.summary, job.report.errors)

    def job_of(self, run: str | None) -> Job | None:
        job = self.job
        return job if job and run and job.run == run else None

    def stop(self, run: str) -> None:
        job = self.job_of(run)
        if job is None:
            raise refusal("busy", "This page did not start the run.", "Stop it where it was started.")
        job.stop_and_wait()

    def undo(self, run: str) -> Notice:
        undone = self.operator.undo(run)
        problems = [Problem("conflict", each.message, each.hint, each.step) for each in undone.conflicts]
        problems += [
            Problem("not undoable", f"{each.effect}@{each.target}", step=each.step) for each in undone.not_undoable
        ]
        title = f"{counted(len(undone.restored), 'change')} taken back"
        if undone.passed:
            return Notice("good", title, "The run is closed.", problems)
        return Notice("bad", f"{title}, {counted(len(undone.conflicts), 'conflict')}", "Later work is kept.", problems)

    def resolve(self, run: str, key: str, resolution: Resolution) -> Notice:
        step = next((node.name for node in self.model_of(run).nodes if key_of(node.name) == key), key)
        self.operator.resolve(run, step, resolution)
        said = {"applied": "is recorded as applied", "retry": "is to be tried again", "abandon": "is abandoned"}
        return Notice("good", f"Step {step} {said[resolution]}", "Nothing was performed.")

    def revoke(self, release: str) -> Notice:
        revoked = self.operator.revoke(release)
        return Notice("good", f"Revoked {revoked.effect}@{revoked.target}", "It covers nothing from now on.")

    def close(self) -> None:
        with self._acting:
            if self.job:
                self.job.stop_and_wait()

    def _model_of_plan(self) -> PageModel:
        try:
            if self.plan is None:
                raise refusal("not_found", "This page has no plan file.", "Name one: planlog review FILE.")
            source = self.plan.read()
        except PlanError as error:
            return PageModel(report_of_error(error))
        return PageModel(self.operator.review(source, inputs=self.plan.inputs), source=source)

    def _model_of_run(self, run: str) -> PageModel:
        report = self.operator.review(run=run)
        if report.run is None:
            return PageModel(report)
        history, receipts = self.operator.status(report.run), self.operator.receipts(report.run)
        if report.workspace == self.here:
            return PageModel(report, history, receipts)
        return PageModel(report, history, receipts, here=False, granted=self._granted(report))

    def _granted(self, held: Report) -> set[tuple[str, str]]:
        releases = self.operator.releases(everywhere=True, limit=MOST_RELEASES) if held.status == "held" else ()
        active = [each for each in releases if each.state == "active" and each.workspace == held.workspace]
        scopes = {each.slot: each.scope for each in active}
        return {
            (check.step, check.name)
            for check in held.checks
            if check.shown and scopes.get(slot(check.effect, check.target, check.shown.scope)) == check.shown.scope
        }

    def _perform(self, model: PageModel, watcher: Watcher) -> Report:
        inputs = self.plan.inputs if self.plan else None
        if model.source is not None:
            return self._workspace.run(model.source, inputs=inputs, staged=model.staged, watcher=watcher)
        # Without an id, `resume` would take the latest run.
        return self._workspace.resume(model.report.run, watcher=watcher) if model.report.run else model.report

    def _stale(self, model: PageModel, seal: str, outcome: str) -> Notice:
        plan, before = self._shown.get(seal) or (model.report.plan, model.step_seals)
        text = "This is what it would do now. Look at it again."
        if plan != model.report.plan:
            return Notice("warn", f"{outcome}: the plan file changed after the page was shown", text)
        changed = {step for step, digest in model.step_seals.items() if before.get(step) != digest}
        what = "workspace" if model.report.status in ("held", "covered", "invalid") or not model.history else "run"
        return Notice("warn", f"{outcome}: the {what} changed after the page was shown", text, changed=changed)
