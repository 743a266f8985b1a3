"""What an agent is given: a workspace whose authority was fixed when the host built it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from planlog._api.arguments import (
    Pairs,
    PathLike,
    PlanSource,
    PolicySource,
    checked_budget,
    checked_limits,
    options_of,
    pairs_of,
    with_inputs,
)
from planlog._api.language import parse
from planlog._api.stopping import deferring_ctrl_c, in_thread
from planlog._api.wiring import Session, located, session, session_of
from planlog._core.cases import Mode
from planlog._core.drafts import DraftDiff, Updated
from planlog._core.effects import Json
from planlog._core.options import Budget, RunOptions
from planlog._core.ports import Limits
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, report_of_error
from planlog._core.requests import Expert, Watcher
from planlog._core.runs import Run
from planlog._engine.check import check_plan
from planlog._engine.reporting import report_check
from planlog._kb.routing import check_expert_mapping, route


class Workspace:
    """Checks and runs plans in one folder. No method adds authority, and each may be called from any thread.

    A plan may be given parsed or in any spelling. Whatever is wrong with it comes back as a report.
    With `draft`, it works in the draft of that name, which is opened if there is none.
    """

    def __init__(
        self,
        path: PathLike = ".",
        capabilities: Iterable[str] | None = None,
        releases: Pairs = (),
        policy: PolicySource | None = None,
        experts: Mapping[str, Expert] | None = None,
        tools: Mapping[str, Callable[[str, Any], Any]] | None = None,
        *,
        draft: str | None = None,
        model: Expert | None = None,
        budget: Budget | None = None,
        limits: Limits | None = None,
        unconfined: bool = False,
        reviewers_only: bool = False,
        home: PathLike | None = None,
        ledger: str | None = None,
    ) -> None:
        check_expert_mapping(experts or ())
        self._options = options_of(capabilities, policy, unconfined, budget)
        self._wiring = located(path, home, ledger, reviewers_only)._replace(
            vouched=pairs_of(releases),
            tools=_callables(tools, "tool"),
            experts={route(op).name: expert for op, expert in _callables(experts, "expert").items()},
            model=model,
            limits=checked_limits(limits),
            draft=draft,
        )
        if draft is not None:
            from planlog._api import drafts

            drafts.open_draft(self._wiring, draft)

    @property
    def path(self) -> str:
        return self._wiring.root

    @property
    def draft(self) -> str | None:
        return self._wiring.draft

    def plan(self, plan: PlanSource, *, inputs: Json | None = None) -> Report:
        """What the plan would do, with its diff. Nothing is written, in the workspace or the home."""
        return self._assess(plan, "plan", inputs, staged=False)

    def check(self, plan: PlanSource, *, inputs: Json | None = None, staged: bool = False) -> Report:
        """Whether the plan is allowed and covered, and fits. Nothing is performed."""
        return self._assess(plan, "execute", inputs, staged)

    def run(
        self,
        plan: PlanSource,
        *,
        key: str | None = None,
        inputs: Json | None = None,
        staged: bool = False,
        max_steps: int | None = None,
        watcher: Watcher | None = None,
        plan_file: PathLike | None = None,
    ) -> Report:
        """Check the whole plan, then perform it. The same `key` returns or continues the same run.

        `plan_file` is where the plan was read from. A person who resumes the run is told if that has changed.
        """
        from planlog._engine.lifecycle import start

        def perform(now: Session, watcher: Watcher) -> Report:
            options, file = self._options_for(inputs, staged, max_steps), plan_file and os.path.abspath(plan_file)
            return start(now.ports, parse(plan), options, _checked_key(key), watcher, file or "")

        with deferring_ctrl_c(watcher) as stoppable:
            return self._report(lambda now: perform(now, stoppable))

    def resume(self, run: str | None = None, *, inputs: Json | None = None, watcher: Watcher | None = None) -> Report:
        """Go on with a run, by default the latest. A failed step is tried again, and a completed one never is."""
        from planlog._engine.lifecycle import resume

        with deferring_ctrl_c(watcher) as stoppable:
            report = self._report(
                lambda now: resume(now.ports, now.run_or_latest(run), self._options_for(inputs), stoppable), run
            )
            if report.landing:
                from planlog._api import drafts

                drafts.drop_ended_trials(self._wiring)
            return report

    def land(
        self,
        then: PlanSource | None = None,
        only: Iterable[PathLike] | None = None,
        *,
        key: str | None = None,
        inputs: Json | None = None,
        staged: bool = False,
        watcher: Watcher | None = None,
    ) -> Report:
        """Run, in the workspace, the plan that brings the draft's changes there and goes on with `then`.

        It needs releases like any other plan. `only` takes the changes at or under its paths.
        """
        from planlog._api import drafts

        with deferring_ctrl_c(watcher) as stoppable:
            return _reported(
                lambda: drafts.land(
                    self._wiring, self._options_for(inputs, staged), then, only, _checked_key(key), stoppable
                )
            )

    def check_landing(
        self,
        then: PlanSource | None = None,
        only: Iterable[PathLike] | None = None,
        *,
        inputs: Json | None = None,
        staged: bool = False,
    ) -> Report:
        """`check` of what `land` would run."""
        from planlog._api import drafts

        return _reported(lambda: drafts.check_landing(self._wiring, self._options_for(inputs, staged), then, only))

    def landing_plan(self, only: Iterable[PathLike] | None = None) -> dict[str, Any]:
        """The plan that would land the draft, in the JSON spelling."""
        from planlog._api import drafts

        return drafts.landing_plan(self._wiring, only)

    def draft_diff(self) -> DraftDiff:
        """What the draft has changed and not landed."""
        from planlog._api import drafts

        return drafts.diff(self._wiring)

    def update_draft(self, *, watcher: Watcher | None = None) -> Updated:
        """Bring the workspace's later changes into the draft. A clash gets conflict markers there."""
        from planlog._api import drafts

        return drafts.update(self._wiring, watcher)

    def try_command(self, words: Sequence[str], *, watcher: Watcher | None = None) -> Report:
        """Run one command in a new draft and, if it passes, land that. The draft goes once the landing has ended."""
        from planlog._api import drafts

        with deferring_ctrl_c(watcher) as stoppable:
            return _reported(lambda: drafts.try_command(self._wiring, self._options, words, stoppable))

    async def arun(
        self,
        plan: PlanSource,
        *,
        key: str | None = None,
        inputs: Json | None = None,
        staged: bool = False,
        max_steps: int | None = None,
        watcher: Watcher | None = None,
    ) -> Report:
        """`run` on a worker thread. Cancelling the task interrupts the run."""
        return await in_thread(
            lambda stoppable: self.run(
                plan, key=key, inputs=inputs, staged=staged, max_steps=max_steps, watcher=stoppable
            ),
            watcher,
        )

    async def aresume(
        self, run: str | None = None, *, inputs: Json | None = None, watcher: Watcher | None = None
    ) -> Report:
        return await in_thread(lambda stoppable: self.resume(run, inputs=inputs, watcher=stoppable), watcher)

    def status(self, run: str | None = None) -> Report:
        from planlog._engine.lifecycle import status

        return self._report(lambda now: status(now.ports, now.run_or_latest(run)), run)

    def receipts(self, run: str | None = None) -> list[dict[str, Any]]:
        """One for each attempt of a run and its children, in order."""
        from planlog._engine.lifecycle import receipts

        with session_of(self._wiring, run, bound=True) as now:
            found = run or now.ledger.latest_run()
            return receipts(now.ports, found) if found else []

    def why(self, plan: PlanSource, step: str | None = None, *, inputs: Json | None = None) -> dict[str, Any]:
        """The proof behind `check`'s verdict, as a tree of JSON values."""
        from planlog._api.proofs import proof_of_plan

        with session(self._wiring) as now:
            return proof_of_plan(
                now.ports, Run(parse(plan), self._options_for(inputs), workspace=now.workspace.id), step
            )

    def why_run(self, run: str, step: str | None = None) -> dict[str, Any]:
        """The same for a run as it stands, with what its commands have changed."""
        from planlog._api.proofs import proof_of_run

        with session_of(self._wiring, run, bound=True) as now:
            return proof_of_run(now.ports, run, self._options, step)

    def __repr__(self) -> str:
        return f"<Workspace {self.path}>" if self.draft is None else f"<Workspace {self.path}, draft {self.draft}>"

    def _assess(self, plan: PlanSource, mode: Mode, inputs: Json | None, staged: bool) -> Report:
        def assessed(now: Session) -> Report:
            run = Run(parse(plan), self._options_for(inputs, staged), workspace=now.workspace.id)
            return report_check(now.ports, check_plan(now.ports, run, mode))

        return self._report(assessed)

    def _options_for(self, inputs: Json | None, staged: bool = False, max_steps: int | None = None) -> RunOptions:
        options = with_inputs(self._options, inputs)._replace(staged=bool(staged))
        return options.narrowed(RunOptions(budget=checked_budget(Budget(steps=max_steps))))

    def _report(self, answer: Callable[[Session], Report], run: str | None = None) -> Report:
        try:
            with session_of(self._wiring, run, bound=True) as now:
                return answer(now)
        except PlanError as error:
            return report_of_error(error)


def _reported(answer: Callable[[], Report]) -> Report:
    try:
        return answer()
    except PlanError as error:
        return report_of_error(error)


def _checked_key(key: str | None) -> str | None:
    if key is not None and not (isinstance(key, str) and key):
        raise refusal("invalid_args", "A key must be text, and not empty.", "Leave it out to start a new run.")
    return key


def _callables(given: Mapping[str, Any] | None, what: str) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise refusal("invalid_args", f"The {what}s are not a mapping.", "Give a dict of names and functions.")
    for name, function in (given or {}).items():
        if not isinstance(name, str) or not callable(function):
            raise refusal(
                "invalid_args", f"The {what} {name!r} is not a name with a function.", "Give {name: function}."
            )
    return dict(given or {})
