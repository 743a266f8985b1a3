"""Render the pages. Without a token they are read-only, and stand alone."""

import hashlib
import math
import os
import secrets
import time
from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from planlog._core.drafts import draft_of
from planlog._core.patches import is_cut
from planlog._core.problems import refusal
from planlog._core.text import byte_size, counted, timestamp
from planlog._frontends.outline import shortened
from planlog._frontends.overview import finding, outer_first
from planlog._frontends.patches import patches_of
from planlog._frontends.web import layout, markup
from planlog._frontends.web.actions import Actions, Notice
from planlog._frontends.web.cards import File, Sheet, sheet_of, sheet_of_draft
from planlog._frontends.web.diffs import ROWS_PER_BLOCK, Context, Painter
from planlog._frontends.web.inbox import Pulse, PulseTaker, inbox_of
from planlog._frontends.web.page_model import ReceiptRow, key_of
from planlog._frontends.web.recent import Recent
from planlog._frontends.web.tree import tree_of

# The style sheets and the script stand in the page itself, and its policy admits them by their digests.
_ASSETS = files(__package__) / "assets"
_STYLE = "".join((_ASSETS / f"{name}.css").read_text("utf-8") for name in ("page", "steps", "tree", "graph", "diff"))
_STYLE += "".join(f".r{rows} {{ --rows: {rows}; }}\n" for rows in range(1, ROWS_PER_BLOCK + 1))
_SCRIPT = "".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in ("page", "review", "live"))

# A page that is served draws and colours its top, and the rest as the reader comes to it.
_COLOURED_AT_FIRST, _COLOURED_IN_ALL = 20_000, 400_000
_ROWS_AT_FIRST = 5000
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


class Pages:
    def __init__(self, actions: Actions, token: str | None) -> None:
        self._actions, self._token = actions, token
        self.pulse_taker = PulseTaker(actions.inspector)
        self._sheets: Recent[Sheet] = Recent(8)
        self._usual = {"served": token is not None, "link": self.link, "actions": actions}

    def link(self, path: str) -> str:
        return f"{quote(path)}?token={self._token}"

    def first(self, run: str | None) -> str:
        return self.review(run) if run or self._actions.plan else self.inbox()

    def review(self, run: str | None, notice: Notice | None = None, *, whole: bool = False) -> str:
        model = self._actions.model_of(run)
        marks, job = self._actions.marks, self._actions.job_of(model.report.run)
        sheet = sheet_of(model, marks.ticks(model), marks.viewed()) if self._token else sheet_of(model, {}, ())
        plan, landing = self._actions.plan if run is None else None, model.report.landing
        if job and job.report is not None and job.report.status == "unavailable" and not notice:
            # The ledger may know nothing of why the run broke off.
            notice = Notice("bad", "The run broke off", problems=job.report.errors)
        return self._render(
            "review.html",
            notice,
            page="plan" if run is None else "run",
            model=model,
            landing=landing,
            title=landing.draft if landing else model.report.run or (plan.name if plan else "Nothing to review"),
            folder=_folder_name(model.report.workspace or self._actions.here, whole=False),
            sheet=self._sheets.put(sheet.id, sheet),
            painter=self._painter(whole=whole, buttons=model.here),
            blank_receipt=ReceiptRow("running", *[""] * 6),
            drawing=None if landing else layout.drawing(model.nodes),
            box=(layout.WIDTH, layout.HEIGHT),
            job=job,
            address=f"/runs/{model.report.run}" if model.report.run else "/plan",
        )

    def draft(self, name: str, notice: Notice | None = None, *, whole: bool = False) -> str:
        work = self._actions.inspector.draft_work(name)
        sheet = sheet_of_draft(name, work, self._actions.here, self._actions.marks.viewed())
        painter = self._painter(whole=whole, buttons=True)
        values = {"sheet": self._sheets.put(sheet.id, sheet), "painter": painter, "left_out": work.left_out}
        return self._render("draft.html", notice, page="draft", address=f"/drafts/{name}", **values)

    def inbox(self, notice: Notice | None = None) -> str:
        return self._render(
            "inbox.html",
            notice,
            page="inbox",
            inbox=inbox_of(self._actions.inspector, everywhere=self._token is not None),
        )

    def failure(self, notice: Notice) -> str:
        return self._render("base.html", notice, page="", pulse=Pulse())

    def diff(self, sheet_id: str, key: str, opened: Mapping[int, int]) -> str:
        """One file's diff in full colour, with more of the file around it."""
        sheet, file = self._file(sheet_id, key)
        context = Context(self._lines(sheet, file), opened) if opened else None
        painted = Painter(_COLOURED_IN_ALL, buttons=sheet.here).diff(file.patch, context)
        return _templates().get_template("diff.html").render(self._usual, file=file, painted=painted)

    def removed(self, sheet_id: str, key: str) -> list[str]:
        sheet, file = self._file(sheet_id, key)
        return [markup.plain(name) for name in self._actions.inspector.removed(sheet.run, file.step, file.patch.path)]

    def _painter(self, *, whole: bool, buttons: bool) -> Painter:
        if self._token is None:
            return Painter(_COLOURED_IN_ALL)
        return Painter(_COLOURED_AT_FIRST, math.inf if whole else _ROWS_AT_FIRST, buttons=buttons)

    def _file(self, sheet_id: str, key: str) -> tuple[Sheet, File]:
        sheet = self._sheets.get(sheet_id)
        if sheet is None or key not in sheet.by_key:
            raise refusal("not_found", "This page is out of date. Load it again.")
        return sheet, sheet.by_key[key]

    def _lines(self, sheet: Sheet, file: File) -> list[str]:
        patch = file.patch
        for path in filter(None, (patch.path, patch.origin) if sheet.here else ()):
            whole = self._actions.inspector.as_created(path, sheet.run, sheet.draft)
            if is_cut(whole):
                raise refusal("unsupported", "The file is too large to be shown whole.")
            present = [line.text for each in patches_of(whole) for hunk in each.hunks for line in hunk]
            if (lines := sheet.lines_after(file, present)) is not None:
                return lines
        raise refusal("conflict", "The file has changed since, so its other lines are not known.")

    def _render(self, template: str, notice: Notice | None, **values: Any) -> str:
        usual = self._usual | {
            "folder": os.path.basename(self._actions.operator.path),
            "now": round(time.time() * 1000),
        }
        if self._token and "pulse" not in values:
            values["pulse"] = self.pulse_taker.pulse()
        return _templates().get_template(template).render(usual | values, notice=notice, nonce=secrets.token_hex(8))


def content_policy(*, served: bool) -> str:
    """A page that is written to a file has no script and no form."""
    rules = ["default-src 'none'", f"style-src {_source(_STYLE)}", "img-src data:", "base-uri 'none'"]
    if not served:
        return "; ".join([*rules, "form-action 'none'"])
    live = [f"script-src {_source(_SCRIPT)}", "connect-src 'self'", "form-action 'self'", "frame-ancestors 'none'"]
    return "; ".join([*rules, *live, "require-trusted-types-for 'script'"])


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        finalize=_seen,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "marked": markup.marked,
        "block": markup.block,
        "fitted": _fitted,
        "counted": counted,
        "number": "{:,}".format,
        "byte_size": byte_size,
        "timestamp": timestamp,
        "from_now": _from_now,
        "key": key_of,
        "shortened": shortened,
        "tree": tree_of,
        "folder_name": _folder_name,
        "finding": finding,
        "outer_first": outer_first,
    }
    templates.globals |= {"style": Markup(_STYLE), "script": Markup(_SCRIPT), "policy": content_policy(served=False)}
    return templates


def _folder_name(workspace: str, whole: bool = True) -> str:
    """A workspace, or a draft of one, as people call it."""
    owner, draft, _ = draft_of(workspace) or (workspace, "", "")
    return (owner if whole else os.path.basename(owner)) + f", draft {draft}" * bool(draft)


def _source(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _seen(value: object) -> object:
    """Every value passes here, so one that a template forgets to mark is still visible."""
    return markup.plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _fitted(text: str, columns: int) -> str:
    """As much as fits a box of the graph, where a character outside ASCII may be twice as wide."""
    shown = shortened(markup.plain(text[: columns + 1]), columns)
    while len(shown) + sum(ord(mark) > 0x2E7F for mark in shown) > columns:
        shown = shortened(shown, len(shown) - 1)
    return shown


def _from_now(milliseconds: int) -> str:
    seconds = milliseconds / 1000 - time.time()
    for unit, length in _UNITS:
        if abs(seconds) >= length:
            span = counted(round(abs(seconds) / length), unit)
            return f"in {span}" if seconds > 0 else f"{span} ago"
    return "within a minute" if seconds > 1 else "just now"
