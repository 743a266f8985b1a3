"""Answer each call of a tool from the one Workspace."""

import asyncio
import logging
from collections.abc import Mapping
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
from planlog._frontends.mcp.tools import CHECK, EXECUTE, OUTPUT, RESUME, ROUTE, STATUS, as_own_call

Result = CallToolResult | InputRequiredResult


class _Call(NamedTuple):
    context: ServerRequestContext[Any]
    params: CallToolRequestParams
    progress: Progress


class Calls:
    def __init__(self, workspace: Workspace, tools: Mapping[str, Tool], reviewer: Reviewer | None, pages: Pages):
        self._workspace, self._tools, self._reviewer, self._pages = workspace, tools, reviewer, pages
        self._questions = OpenQuestions()

    async def answer(self, context: ServerRequestContext[Any], params: CallToolRequestParams) -> Result:
        try:
            async with progress_of(context.session) as progress:
                call = _Call(context, params, progress)
                if params.request_state is not None:
                    return await self._after(call, *self._questions.answered(params))
                return await self._first(call)
        except PlanError as error:
            return self._reply(report_of_error(error))
        except Exception as error:
            logging.getLogger(__name__).exception("The tool %r broke off.", params.name)
            message = f"planlog could not go on: {type(error).__name__}: {error}"
            return self._reply(report_of_error(refusal("setup", message, f"See {STATUS}, and please report it.")))

    async def _first(self, call: _Call) -> Result:
        name, given = as_own_call(self._tools, call.params.name, call.params.arguments or {})
        workspace = self._workspace
        if name == ROUTE:
            op = given.get("op")
            return self._pages.result(route(op).to_json() if op else {"routes": [row.to_json() for row in routes()]})
        if name == OUTPUT:
            return self._pages.page(given["reply"], given.get("path", ""), given.get("offset", 0))
        if name == STATUS:
            return self._reply(await asyncio.to_thread(workspace.status, given.get("run")))
        if name == RESUME:
            return await self._asking_if_held(call, await self._resume(call, given["run"]))
        if name == CHECK:
            report = await asyncio.to_thread(workspace.check, **given)
        else:
            assert name == EXECUTE
            report = await call.progress.follow(lambda watcher: workspace.run(**given, watcher=watcher))
        if not given.get("staged") and _waits_for_staging(report):
            return self._reply(report, can_start=False)
        return await self._asking_if_held(call, report)

    async def _resume(self, call: _Call, run: str | None) -> Report:
        return await call.progress.follow(lambda watcher: self._workspace.resume(run, watcher=watcher))

    async def _asking_if_held(self, call: _Call, report: Report, remark: str = "") -> Result:
        can_be_released = report.status == "held" and report.run and not report.misfits
        if not (can_be_released and self._reviewer and asking.can_be_asked(call.context)):
            return self._reply(report, remark=remark)
        question = await asyncio.to_thread(self._reviewer, report)
        if question is None:
            return self._reply(report, remark=remark)
        if len(question.review) > asking.LONGEST_REVIEW:
            # Nobody is asked to agree to a part of a review.
            remark = "The review is too long for a dialog. The second command shows it in a browser instead."
            return self._reply(report, remark=remark, offer_page=True)
        if not asking.answers_in_the_call(call.context):
            return self._questions.put(call.params, question)
        call.progress.waiting_for_a_person(report.run)
        return await self._after(call, question, await asking.ask(call.context, question))

    async def _after(self, call: _Call, question: Question, answer: Answer) -> Result:
        if answer.unheard:
            return self._reply(question.held, remark=f"{answer.unheard}, so nobody has said yes or no.")
        if answer.reason and not answer.yes:
            return self._reply(await asyncio.to_thread(question.decline, answer.reason))
        if not answer.yes:
            remark = "The person was asked, and did not release it. Find out why before you try again."
            return self._reply(question.held, remark=remark)
        await asyncio.to_thread(question.release, answer.keep_commands)
        report = await self._resume(call, question.held.run)
        remark = answer.reason and f'The person released it, and wrote: "{answer.reason}"'
        if report.checks == question.held.checks:
            # The same question again would get no further.
            return self._reply(report, remark=remark)
        return await self._asking_if_held(call, report, remark)

    def _reply(self, report: Report, **how: Any) -> CallToolResult:
        value = replies.reply(report, self._workspace.path, **how)
        value = replies.without_repeats(value) if self._pages.limit else value
        return self._pages.result(value, is_error=replies.is_error(report))


def _waits_for_staging(report: Report) -> bool:
    has_begun = any(step.status != "pending" or step.steps for step in report.steps)
    return not has_begun and replies.has_unknown_target(report)
