"""What a person can do from the page. Nothing is released or run unless it is still just what the page showed."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from planlog._api.inspection import Inspector, RunDetails
from planlog._api.language import parse
from planlog._api.operator import Operator
from planlog._api.workspace import Workspace
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Report, report_of_error
from planlog._core.requests import Watcher
from planlog._core.runs import Origin, Resolution
from planlog._core.text import counted
from planlog._frontends.web.job import Job
from planlog._frontends.web.marks import Marks
from planlog._frontends.web.page_model import PageModel, digest, key_of
from planlog._frontends.web.recent import Recent

_MOST_NAMED = 20


class PlanFile(NamedTuple):
    name: str
    read: Callable[[], bytes]
    inputs: Mapping[str, str]
    path: str | None = None


class Notice(NamedTuple):
    """What came of an action, for the page that follows it."""

    tone: str
    title: str
    text: str = ""
    problems: Sequence[Problem] = ()
    changed: Collection[str] = ()
    """The steps that are no longer what was shown."""


Outcome = tuple[str | None, Notice | None]
"""The run to show next, or None to stay on the page, and what came of an action."""


class Actions:
    """Where a method takes `run`, None means the plan file. What cannot be done raises `PlanError`.

    `workspace_for` gives the workspace with the page's authority, or a draft of it by its name.
    """

    def __init__(
        self, operator: Operator, workspace_for: Callable[[str | None], Workspace], plan: PlanFile | None = None
    ) -> None:
        self.operator, self.plan, self.here = operator, plan, operator.workspace
        self.inspector = Inspector(operator)
        self.marks = Marks(self.inspector)
        self.job: Job | None = None
        self._workspace, self._workspace_for = workspace_for(None), workspace_for
        self._shown: Recent[tuple[str | None, Mapping[str, str]]] = Recent()
        self._acting = threading.Lock()

    def model_of(self, run: str | None) -> PageModel:
        model = self._model_of_plan() if run is None else self._model_of_run(run)
        self._shown.put(model.seal, (model.report.plan, model.step_seals))
        return model

    def release(self, run: str | None, seal: str, keys: Collection[str], ttl: str) -> Notice:
        with self._acting:
            self.marks.tick(seal, keys)
            model = self.model_of(run)
            if model.seal != seal:
                return self._stale(model, seal, "Nothing was released")
            if not keys:
                return Notice("warn", "Nothing was released", "Tick the steps to release.")
            steps = {check.step for check in model.waiting if key_of(check.step) in keys}
            released = self.operator.release(model.report, only=steps, ttl=ttl)
        if not released:
            return Notice("warn", "Nothing was released", "These steps need no release any more.")
        text = "Each release is good for one use, and pinned to what this page showed."
        return Notice("good", f"Released {counted(len(released), 'effect')}", text)

    def start(self, run: str | None, seal: str) -> Outcome:
        """Run the plan, or go on with the run."""
        with self._acting:
            model = self.model_of(run)
            if model.seal != seal and not (self.job and self.job.going):
                return run, self._stale(model, seal, "Nothing was run")
            earlier = self.job
            started, notice = self._begin(run, lambda watcher: self._perform(model, watcher))
            if run is None and started and self.job is not earlier:
                self.marks.hand_on(None, started)
        return started, notice

    def land(self, run: str, seal: str, keys: Collection[str]) -> Outcome:
        """Release a landing and perform it. If anything is unticked, the rest becomes a landing of its own."""
        with self._acting:
            model = self.model_of(run)
            if model.seal != seal or not model.can_land:
                self.marks.tick(seal, keys, ())
                return run, self._stale(model, seal, "Nothing has landed")
            steps = {check.step for check in model.offered}
            refused = {step for step in steps - model.implied if key_of(step) not in keys}
            self.marks.tick(seal, keys, map(key_of, refused))
            if refused:
                return self._land_part(run, model, refused)
            self.operator.release(model.report, only={check.step for check in model.waiting})
            return self._begin(run, lambda watcher: self._perform(model, watcher))

    def send(self, draft: str, seal: str) -> Outcome:
        """Start the landing of a draft, which holds for its review like any other."""
        with self._acting:
            if digest(self.inspector.draft_work(draft).changed) != seal:
                text = "This is what it holds now. Look at it again."
                return None, Notice("warn", "Nothing has landed: the draft changed after the page was shown", text)
            run, notice = self._begin(None, lambda watcher: self._workspace_for(draft).land(watcher=watcher))
        return run, None if run and notice and not notice.problems else notice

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
        problems = [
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
        title, pair = f"Revoked {revoked.effect}@{revoked.target}", (revoked.workspace, revoked.effect, revoked.target)
        active = self.inspector.active_releases(everywhere=True)
        if twins := [each.id for each in active if (each.workspace, each.effect, each.target) == pair]:
            return Notice("warn", title, f"The same pair is still released by {', '.join(twins[:10])}.")
        return Notice("good", title, "No other release names this pair.")

    def decline(self, run: str, reason: str) -> Notice:
        report = self.operator.decline(run, reason)
        text = "The run is closed, and whoever sent it is given the reason."
        return Notice("warn" if report.warnings else "good", "Declined", text, report.warnings)

    def close(self) -> None:
        with self._acting:
            if self.job:
                self.job.stop_and_wait()

    def _model_of_plan(self) -> PageModel:
        try:
            if self.plan is None:
                raise refusal("not_found", "This page has no plan file.", "Name one: planlog review FILE.")
            source, inputs = self.plan.read(), self.plan.inputs
            plan = parse(source)
        except PlanError as error:
            return PageModel(report_of_error(error))
        report, earlier = self.operator.review(plan, inputs=inputs), self.inspector.runs_of(plan, inputs)
        return PageModel(report, source=source, details=RunDetails(Origin(plan.comment)), earlier=earlier)

    def _model_of_run(self, run: str) -> PageModel:
        report = self.operator.review(run=run)
        if report.run is None:
            return PageModel(report)
        details = self.inspector.details(report.run)
        model = PageModel(report, details=details, streamed=bool(self.job_of(report.run)))
        if model.here and model.can_decline and model.origin.file:
            model.file_changed = self.inspector.changed_plan_file(report.run)
        return model

    def _perform(self, model: PageModel, watcher: Watcher) -> Report:
        if self.plan and model.source is not None:
            inputs, file = self.plan.inputs, self.plan.path
            return self._workspace.run(
                model.source, inputs=inputs, staged=model.staged, watcher=watcher, plan_file=file
            )
        # Without an id, `resume` would take the latest run.
        return self._workspace.resume(model.report.run, watcher=watcher) if model.report.run else model.report

    def _land_part(self, run: str, model: PageModel, refused: Collection[str]) -> Outcome:
        landed = [entry for entry in model.overview.entries if entry.lands and entry.patches]
        left = dict.fromkeys(entry.patches[0].path for entry in landed if entry.node.name in refused)
        kept = [patch for entry in landed for patch in entry.patches if patch.path not in left]
        if not kept:
            return run, Notice("warn", "Nothing has landed", "Tick the files to land.")
        paths = [path for patch in kept for path in (patch.path, patch.origin) if path]
        steps = sorted(set(refused) - {entry.node.name for entry in landed})
        part = self.operator.land_part(run, paths, without=steps)
        if part.run is None:
            return run, Notice("bad", "Nothing has landed", part.summary, part.errors)
        self.marks.hand_on(run, part.run)
        names = [*left, *(f"the step {step}" for step in steps)]
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        reason = f"Only a part is wanted, as {part.run}. Not wanted: {', '.join(names[:_MOST_NAMED])[:5000]}{more}."
        self.operator.decline(run, reason)
        text = "The rest stays in the draft. The evidence below is for this part alone."
        return part.run, Notice("good", "This is the part that you ticked", text, part.warnings)

    def _begin(self, run: str | None, perform: Callable[[Watcher], Report]) -> Outcome:
        if self.job and self.job.going:
            return self.job.run, Notice("warn", "Nothing more was started", "This run is still going on.")
        job = self.job = Job(perform)
        if job.run or job.report is None:
            return job.run, None
        return job.report.run or run, Notice("warn", "Nothing was run", job.report.summary, job.report.errors)

    def _stale(self, model: PageModel, seal: str, outcome: str) -> Notice:
        plan, before = self._shown.get(seal) or (model.report.plan, model.step_seals)
        text = "This is what it would do now. Look at it again."
        if plan != model.report.plan:
            return Notice("warn", f"{outcome}: the plan file changed after the page was shown", text)
        changed = {step for step, digest in model.step_seals.items() if before.get(step) != digest}
        what = "workspace" if model.report.status in ("held", "covered", "invalid") or not model.history else "run"
        return Notice("warn", f"{outcome}: the {what} changed after the page was shown", text, changed=changed)
