"""Answer each call of a tool from the one Workspace."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, NamedTuple

from mcp.server.context import ServerRequestContext
from mcp.types import CallToolRequestParams, CallToolResult, InputRequiredResult, Tool

from planlog._api.knowledge import route, routes
from planlog._api.workspace import Workspace
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, report_of_error
from planlog._frontends.mcp import asking, replies
from planlog._frontends.mcp.asking import Answer, OpenQuestions, Question, Reviewer
from planlog._frontends.mcp.pages import Pages
from planlog._frontends.mcp.progress import Progress, progress_of
from planlog._frontends.mcp.tools import CHECK, OUTPUT, RESUME, ROUTE, STATUS, UPDATE, Offer, as_own_call

Result = CallToolResult | InputRequiredResult


class _Call(NamedTuple):
    context: ServerRequestContext[Any]
    params: CallToolRequestParams
    progress: Progress
    workspace: Workspace


class Calls:
    def __init__(
        self, opening: Future[Workspace], offer: Offer, tools: Mapping[str, Tool], reviewer: Reviewer | None
    ) -> None:
        self._opening, self._offer, self._tools, self._reviewer = opening, offer, tools, reviewer
        self._pages, self._questions = Pages(offer.reply_limit), OpenQuestions()
        self._landing: str | None = None
        """The latest run, if that is a landing. It is the workspace's, so the draft would not name it."""

    async def answer(self, context: ServerRequestContext[Any], params: CallToolRequestParams) -> Result:
        try:
            async with progress_of(context.session) as progress:
                call = _Call(context, params, progress, await self._opened(progress))
                if self._reviewer and self._reviewer.renewal_is_due():
                    await asyncio.to_thread(self._reviewer.renew)
                if params.request_state is not None:
                    return await self._after(call, *self._questions.answered(params))
                return await self._first(call)
        except PlanError as error:
            return self._reply(report_of_error(error))
        except Exception as error:
            logging.getLogger(__name__).exception("The tool %r broke off.", params.name)
            message = f"planlog could not go on: {type(error).__name__}: {error}"
            return self._reply(report_of_error(refusal("setup", message, f"See {STATUS}, and please report it.")))

    async def _opened(self, progress: Progress) -> Workspace:
        if not self._opening.done():
            progress.doing("opening the draft")
            await asyncio.shield(asyncio.wrap_future(self._opening))
        return self._opening.result()

    async def _first(self, call: _Call) -> Result:
        name, given = as_own_call(self._tools, call.params.name, call.params.arguments or {})
        if name == ROUTE:
            return self._pages.result(route(given["op"]).to_json() if given.get("op") else self._routes())
        if name == OUTPUT:
            return self._pages.page(given["reply"], given.get("path", ""), given.get("offset", 0))
        if name == UPDATE:
            call.progress.doing("updating the draft")
            updated = await asyncio.to_thread(call.workspace.update_draft, watcher=call.progress)
            return self._pages.result(replies.of_update(updated), is_error=not updated.passed)
        if name == STATUS:
            return self._reply(await asyncio.to_thread(call.workspace.status, given.get("run") or self._landing))
        if name == RESUME:
            return await self._asking_if_held(call, await self._resume(call, given["run"]))
        report = await self._checked_or_run(call, name, **given)
        if not given.get("staged") and _waits_for_staging(report):
            return self._reply(report, can_start=False)
        return await self._asking_if_held(call, report)

    def _routes(self) -> dict[str, Any]:
        hosts = self._offer.granted_host_tools
        return {"routes": [row.to_json() for row in routes()]} | ({"host_tools": hosts} if hosts else {})

    async def _checked_or_run(self, call: _Call, name: str, plan: Any = None, land: bool = False, **how: Any) -> Report:
        workspace = call.workspace
        if name == CHECK:
            return await asyncio.to_thread(workspace.check_landing if land else workspace.check, plan, **how)
        perform = workspace.land if land else workspace.run
        report = await call.progress.follow(lambda watcher: perform(plan, **how, watcher=watcher))
        if report.run:
            self._landing = report.run if land else None
        return report

    async def _resume(self, call: _Call, run: str | None) -> Report:
        return await call.progress.follow(lambda watcher: call.workspace.resume(run, watcher=watcher))

    async def _asking_if_held(self, call: _Call, report: Report, remark: str = "") -> Result:
        can_be_released = report.status == "held" and report.run and not report.misfits
        if not (can_be_released and self._reviewer and asking.can_be_asked(call.context)):
            return self._reply(report, remark=remark)
        question = await asyncio.to_thread(self._reviewer.question_for, report)
        if question is None:
            return self._reply(report, remark=remark)
        if len(question.review) > asking.LONGEST_REVIEW:
            # Nobody is asked to agree to a part of a review.
            return self._reply(report, remark="The review is too long for a dialog.", offer_page=True)
        if not asking.answers_in_the_call(call.context):
            return self._questions.put(call.params, question)
        call.progress.doing("waiting for the person's answer", report.run)
        return await self._after(call, question, await asking.ask(call.context, question))

    async def _after(self, call: _Call, question: Question, answer: Answer) -> Result:
        now = await asyncio.to_thread(call.workspace.status, question.held.run)
        if now.status != "held":
            return self._reply(now, remark="The run was settled elsewhere while the dialog was open.")
        if answer.unheard:
            return self._reply(now, remark=f"{answer.unheard}, so nobody has said yes or no.")
        if answer.reason and not answer.yes:
            return self._reply(await asyncio.to_thread(question.decline, answer.reason))
        if not answer.yes:
            remark = "The person was asked, and did not release it. Find out why before you try again."
            return self._reply(now, remark=remark)
        await asyncio.to_thread(question.release, answer.keep_commands)
        report = await self._resume(call, question.held.run)
        remark = answer.reason and f'The person released it, and wrote: "{answer.reason}"'
        if report.checks == question.held.checks:
            # The same question again would get no further.
            return self._reply(report, remark=remark)
        return await self._asking_if_held(call, report, remark)

    def _reply(self, report: Report, **how: Any) -> CallToolResult:
        value = replies.of_report(report, self._offer, **how)
        value = replies.without_repeats(value) if self._pages.limit else value
        return self._pages.result(value, is_error=replies.is_error(report))


def _waits_for_staging(report: Report) -> bool:
    has_begun = any(step.status != "pending" or step.steps for step in report.steps)
    return not has_begun and replies.has_unknown_target(report)
