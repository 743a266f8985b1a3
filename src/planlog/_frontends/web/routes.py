"""The page's addresses. A GET only looks. A POST acts, and sends the browser to a page that says what came of it."""

import re
import secrets
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import cast
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from planlog._api.operator import DEFAULT_TTL
from planlog._core.problems import PlanError, Problem
from planlog._core.runs import Resolution
from planlog._frontends.outline import outline
from planlog._frontends.web.actions import Actions, Notice, Outcome
from planlog._frontends.web.inbox import next_waiting
from planlog._frontends.web.markup import marked, plain
from planlog._frontends.web.page_model import digest, key_of, receipt_rows
from planlog._frontends.web.pages import Pages
from planlog._frontends.web.recent import Recent

# Room for a tick on each step of the longest plan.
_MAX_FORM_BYTES = 4 << 20

_Form = Mapping[str, list[str]]


class Routes:
    def __init__(self, actions: Actions, token: str, first_run: str | None) -> None:
        self._actions, self._pages = actions, Pages(actions, token)
        self._notices: Recent[Notice] = Recent()
        self._outcomes: Recent[Outcome] = Recent()
        self._posting = threading.Lock()
        posts = ["/plan/release", "/plan/run", "/releases/{id}/revoke", "/drafts/{id}/send"]
        posts += [f"/runs/{{id}}/{verb}" for verb in ("release", "run", "land", "stop", "undo", "resolve", "decline")]
        routes = [
            Route("/", lambda request: HTMLResponse(self._pages.first(first_run))),
            Route("/plan", self._review),
            Route("/runs/{id}", self._review),
            Route("/runs/{id}/progress", self._progress),
            Route("/runs/{id}/receipts", self._receipts),
            Route("/inbox", lambda request: HTMLResponse(self._pages.inbox(self._notice(request)))),
            Route("/inbox/seal", lambda request: JSONResponse(self._pages.pulse_taker.pulse()._asdict())),
            Route("/drafts/{id}", self._draft),
            Route("/next", self._next),
            Route("/diff", self._diff),
            Route("/removed", self._removed),
            Route("/marks", self._mark, methods=["POST"]),
            *(Route(path, self._posted, methods=["POST"]) for path in posts),
        ]
        handlers = {PlanError: self._failure, HTTPException: self._failure, Exception: self._failure}
        self.app = Starlette(routes=routes, exception_handlers=handlers, lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(self._actions.close)

    def _review(self, request: Request) -> Response:
        run, whole = request.path_params.get("id"), "whole" in request.query_params
        return HTMLResponse(self._pages.review(run, self._notice(request), whole=whole))

    def _draft(self, request: Request) -> Response:
        name, whole = request.path_params["id"], "whole" in request.query_params
        return HTMLResponse(self._pages.draft(name, self._notice(request), whole=whole))

    def _progress(self, request: Request) -> Response:
        run, after = request.path_params["id"], request.query_params.get("after", "")
        job = self._actions.job_of(run)
        if job and job.going:
            going, (statuses, pieces) = True, job.news(int(after) if after.isdecimal() and len(after) < 16 else 0)
        else:
            report, pieces = self._actions.operator.status(run), []
            going, statuses = report.status == "running", {node.name: node.step.status for node in outline(report)}
        steps = {key_of(step): status for step, status in statuses.items()}
        output = [piece._replace(step=key_of(piece.step))._asdict() for piece in pieces]
        return JSONResponse({"going": going, "steps": steps, "output": output})

    def _receipts(self, request: Request) -> Response:
        run, operator = request.path_params["id"], self._actions.operator
        rows = receipt_rows(operator.receipts(run), outline(operator.status(run)), running=True)
        return JSONResponse([{field: plain(text) for field, text in row._asdict().items()} for row in rows])

    def _next(self, request: Request) -> Response:
        run = next_waiting(self._actions.inspector, request.query_params.get("after", ""))
        return RedirectResponse(self._pages.link(f"/runs/{run}" if run else "/inbox"), 303)

    def _diff(self, request: Request) -> Response:
        query = request.query_params
        gaps = (re.fullmatch(r"([0-9]{1,9}):([0-9]{1,10})", gap) for gap in query.getlist("open"))
        opened = {int(gap[1]): int(gap[2]) for gap in gaps if gap}
        try:
            return HTMLResponse(self._pages.diff(query.get("sheet", ""), query.get("file", ""), opened))
        except PlanError as error:
            return HTMLResponse(marked(error.errors[0].message), 409)

    def _removed(self, request: Request) -> Response:
        query = request.query_params
        try:
            return JSONResponse(self._pages.removed(query.get("sheet", ""), query.get("file", "")))
        except PlanError as error:
            return JSONResponse({"error": plain(error.errors[0].message)}, 409)

    async def _mark(self, request: Request) -> Response:
        form, marks = await _form_of(request), self._actions.marks
        await run_in_threadpool(marks.tick, _field(form, "seal"), form.get("ticked", ()), form.get("unticked", ()))
        viewed = [mark for mark in form.get("viewed", ()) if re.fullmatch("[0-9a-f]{32}", mark)]
        await run_in_threadpool(marks.keep, viewed, form.get("unviewed", ()))
        return JSONResponse({})

    def _act_once(self, verb: str, subject: str | None, form: _Form) -> Outcome:
        """After a double click the browser follows only the second answer, which must tell what the first one did."""
        sent = digest([verb, subject, form])
        with self._posting:
            if "once" in form and (outcome := self._outcomes.get(sent)):
                return outcome
            try:
                return self._outcomes.put(sent, self._act(verb, subject, form))
            except PlanError as error:
                return None, Notice("bad", "That could not be done", problems=error.errors)

    def _act(self, verb: str, subject: str | None, form: _Form) -> Outcome:
        actions, seal, notice = self._actions, _field(form, "seal"), None
        match verb:
            case "release":
                notice = actions.release(subject, seal, set(form.get("step", ())), _field(form, "ttl") or DEFAULT_TTL)
            case "run":
                return actions.start(subject, seal)
            case "land":
                return actions.land(str(subject), seal, set(form.get("step", ())))
            case "send":
                return actions.send(str(subject), seal)
            case "stop":
                actions.stop(str(subject))
            case "undo":
                notice = actions.undo(str(subject))
            case "resolve":
                # The operator refuses any other word.
                notice = actions.resolve(str(subject), _field(form, "step"), cast(Resolution, _field(form, "as")))
            case "decline":
                notice = actions.decline(str(subject), _field(form, "reason"))
            case "revoke":
                notice = actions.revoke(str(subject))
        return None, notice

    async def _posted(self, request: Request) -> Response:
        page, _, verb = request.scope["path"].rpartition("/")
        run, notice = await run_in_threadpool(
            self._act_once, verb, request.path_params.get("id"), await _form_of(request)
        )
        address = self._pages.link(f"/runs/{run}" if run else "/inbox" if verb == "revoke" else page)
        if notice:
            self._notices.put(key := secrets.token_hex(8), notice)
            address += f"&notice={key}"
        return RedirectResponse(address, 303)

    def _notice(self, request: Request) -> Notice | None:
        return self._notices.take(request.query_params.get("notice", ""))

    def _failure(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return HTMLResponse(self._pages.failure(Notice("bad", error.detail)), error.status_code, error.headers)
        unforeseen = Problem("setup", f"{type(error).__name__}: {error}", "Set PLANLOG_DEBUG=1 to see where.")
        problems = error.errors if isinstance(error, PlanError) else [unforeseen]
        if problems[0].kind == "not_found":
            return HTMLResponse(self._pages.failure(Notice("bad", "Not found", problems=problems)), 404)
        return HTMLResponse(self._pages.failure(Notice("bad", "planlog could not go on", problems=problems)), 500)


async def _form_of(request: Request) -> _Form:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise HTTPException(413)
    return parse_qs(body.decode(errors="replace"))


def _field(form: _Form, name: str) -> str:
    return form.get(name, [""])[0]
