"""Answer each call of a tool from the one Workspace."""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.types import CallToolRequestParams, CallToolResult, InputRequiredResult, Tool

from planlog._api.knowledge import route, routes
from planlog._api.workspace import Workspace
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, report_of_error
from planlog._frontends.mcp import asking
from planlog._frontends.mcp.asking import OpenQuestions, Question, Reviewer
from planlog._frontends.mcp.progress import with_progress
from planlog._frontends.mcp.replies import has_unknown_target, reply, result_of
from planlog._frontends.mcp.tools import CHECK, EXECUTE, RESUME, ROUTE, STATUS, check_arguments, no_such_tool

Answer = CallToolResult | InputRequiredResult
_Context = ServerRequestContext[Any]
_DECLINED = "The person was asked, and did not release it. Find out why before you try again."


class Calls:
    def __init__(self, workspace: Workspace, tools: Mapping[str, Tool], reviewer: Reviewer | None) -> None:
        self._workspace, self._tools, self._reviewer = workspace, tools, reviewer
        self._questions = OpenQuestions()
        self._reply = partial(reply, folder=workspace.path)

    async def answer(self, context: _Context, call: CallToolRequestParams) -> Answer:
        try:
            if call.request_state is not None:
                return await self._after(context, call, *self._questions.answered(call))
            return await self._first(context, call)
        except PlanError as error:
            return self._reply(report_of_error(error))
        except Exception as error:
            logging.getLogger(__name__).exception("The tool %r broke off.", call.name)
            message = f"planlog could not go on: {type(error).__name__}: {error}"
            return self._reply(report_of_error(refusal("setup", message, f"See {STATUS}, and please report it.")))

    async def _first(self, context: _Context, call: CallToolRequestParams) -> Answer:
        name, given, workspace = call.name, call.arguments or {}, self._workspace
        if name not in self._tools:
            raise no_such_tool(name)
        if name in (ROUTE, CHECK, EXECUTE, STATUS, RESUME):
            check_arguments(self._tools[name], given)
        else:
            name, given = EXECUTE, {"plan": {"steps": [{"id": "s1", "op": name, "args": given}]}}
        if name == ROUTE:
            op = given.get("op")
            return result_of(route(op).to_json() if op else {"routes": [row.to_json() for row in routes()]})
        if name == STATUS:
            return self._reply(await asyncio.to_thread(workspace.status, given.get("run")))
        if name == RESUME:
            return await self._asking_if_held(context, call, await self._resume(context, given["run"]))
        if name == CHECK:
            report = await asyncio.to_thread(workspace.check, **given)
        else:
            report = await with_progress(context.session, lambda watcher: workspace.arun(**given, watcher=watcher))
        if not given.get("staged") and _waits_for_staging(report):
            return self._reply(report, can_start=False)
        return await self._asking_if_held(context, call, report)

    async def _resume(self, context: _Context, run: str | None) -> Report:
        return await with_progress(context.session, lambda watcher: self._workspace.aresume(run, watcher=watcher))

    async def _asking_if_held(self, context: _Context, call: CallToolRequestParams, report: Report) -> Answer:
        if not (report.status == "held" and report.run and self._reviewer and asking.can_be_asked(context)):
            return self._reply(report)
        question = await asyncio.to_thread(self._reviewer, report)
        if question is None:
            return self._reply(report)
        if len(question.review) > asking.LONGEST_REVIEW:
            # Nobody is asked to agree to a part of a review.
            return self._reply(report, remark="The review is too long for a dialog.")
        if asking.answers_in_the_call(context):
            return await self._after(context, call, question, await asking.agrees(context, question))
        return self._questions.put(call, question)

    async def _after(self, context: _Context, call: CallToolRequestParams, question: Question, yes: bool) -> Answer:
        if not yes:
            return self._reply(question.held, remark=_DECLINED)
        await asyncio.to_thread(question.release)
        report = await self._resume(context, question.held.run)
        if report.checks == question.held.checks:
            # The same question again would get no further.
            return self._reply(report)
        return await self._asking_if_held(context, call, report)


def _waits_for_staging(report: Report) -> bool:
    has_begun = any(step.status != "pending" or step.steps for step in report.steps)
    return not has_begun and has_unknown_target(report)
