"""Render the pages. Without a token they are read-only, and stand alone."""

import os
import time
from collections import Counter
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from planlog._core.text import byte_size, counted, timestamp
from planlog._frontends.outline import shortened
from planlog._frontends.web import assets, layout, markup
from planlog._frontends.web.actions import Actions, Notice
from planlog._frontends.web.cards import cards_of, cautions
from planlog._frontends.web.inbox import inbox_of
from planlog._frontends.web.page_model import key_of
from planlog._frontends.web.receipts import Row, rows_of

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


class Pages:
    def __init__(self, desk: Actions, token: str | None) -> None:
        self._desk, self._token = desk, token
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            finalize=_seen,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "marked": markup.marked,
            "block": markup.block,
            "fitted": _fitted,
            "counted": counted,
            "number": "{:,}".format,
            "byte_size": byte_size,
            "timestamp": timestamp,
            "from_now": _from_now,
            "key": key_of,
        }
        self._templates.globals |= {
            "served": token is not None,
            "link": self.link,
            "desk": desk,
            "folder": os.path.basename(desk.operator.path),
            "style": Markup(assets.STYLE),
            "script": Markup(assets.SCRIPT),
            "policy": assets.content_policy(served=False),
        }

    def link(self, path: str) -> str:
        return f"{quote(path)}?token={self._token}"

    def first(self, run: str | None) -> str:
        return self.review(run) if run or self._desk.plan else self.inbox()

    def review(self, run: str | None, notice: Notice | None = None) -> str:
        look = self._desk.look(run)
        receipts = rows_of(look.receipts, look.nodes, running=look.status == "running")
        cards, job = cards_of(look, receipts), self._desk.job_of(look.report.run)
        if job and job.report is not None and job.report.status == "unavailable" and not notice:
            # The ledger may know nothing of why the run broke off.
            notice = Notice("bad", "The run broke off", problems=job.report.errors)
        return self._render(
            "review.html",
            notice,
            page="plan" if run is None else "run",
            look=look,
            cards=cards,
            cautions=cautions(cards),
            effects=Counter(check.effect for check in look.report.checks).most_common(),
            receipts=receipts,
            blank_receipt=Row("running", *[""] * 6),
            drawing=layout.drawing(look.nodes),
            box=(layout.WIDTH, layout.HEIGHT),
            job=job,
        )

    def inbox(self, notice: Notice | None = None) -> str:
        return self._render("inbox.html", notice, page="inbox", inbox=inbox_of(self._desk))

    def failure(self, notice: Notice) -> str:
        return self._render("base.html", notice, page="")

    def _render(self, template: str, notice: Notice | None, **values: Any) -> str:
        return self._templates.get_template(template).render(notice=notice, **values)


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
