"""Render the pages. Without a token they are read-only, and stand alone."""

import hashlib
import os
import time
from base64 import b64encode
from collections import Counter
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from planlog._core.text import byte_size, counted, timestamp
from planlog._frontends.outline import shortened
from planlog._frontends.web import layout, markup
from planlog._frontends.web.actions import Actions, Notice
from planlog._frontends.web.cards import cards_of, cautions
from planlog._frontends.web.inbox import inbox_of
from planlog._frontends.web.page_model import ReceiptRow, key_of, receipt_rows

# The style sheets and the script stand in the page itself, and its policy admits them by their digests.
_ASSETS = files(__package__) / "assets"
_STYLE = "".join((_ASSETS / name).read_text("utf-8") for name in ("page.css", "steps.css", "graph.css", "diff.css"))
_SCRIPT = (_ASSETS / "page.js").read_text("utf-8")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


class Pages:
    def __init__(self, actions: Actions, token: str | None) -> None:
        self._actions, self._token = actions, token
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
            "actions": actions,
            "folder": os.path.basename(actions.operator.path),
            "style": Markup(_STYLE),
            "script": Markup(_SCRIPT),
            "policy": content_policy(served=False),
        }

    def link(self, path: str) -> str:
        return f"{quote(path)}?token={self._token}"

    def first(self, run: str | None) -> str:
        return self.review(run) if run or self._actions.plan else self.inbox()

    def review(self, run: str | None, notice: Notice | None = None) -> str:
        model = self._actions.model_of(run)
        receipts = receipt_rows(model.receipts, model.nodes, running=model.status == "running")
        cards, job = cards_of(model, receipts), self._actions.job_of(model.report.run)
        if job and job.report is not None and job.report.status == "unavailable" and not notice:
            # The ledger may know nothing of why the run broke off.
            notice = Notice("bad", "The run broke off", problems=job.report.errors)
        return self._render(
            "review.html",
            notice,
            page="plan" if run is None else "run",
            model=model,
            cards=cards,
            cautions=cautions(cards),
            effects=Counter(check.effect for check in model.report.checks).most_common(),
            receipts=receipts,
            blank_receipt=ReceiptRow("running", *[""] * 6),
            drawing=layout.drawing(model.nodes),
            box=(layout.WIDTH, layout.HEIGHT),
            job=job,
        )

    def inbox(self, notice: Notice | None = None) -> str:
        return self._render("inbox.html", notice, page="inbox", inbox=inbox_of(self._actions))

    def failure(self, notice: Notice) -> str:
        return self._render("base.html", notice, page="")

    def _render(self, template: str, notice: Notice | None, **values: Any) -> str:
        return self._templates.get_template(template).render(notice=notice, **values)


def content_policy(*, served: bool) -> str:
    """A page that is written to a file has no script and no form."""
    rules = ["default-src 'none'", f"style-src {_source(_STYLE)}", "img-src data:", "base-uri 'none'"]
    if not served:
        return "; ".join([*rules, "form-action 'none'"])
    live = [f"script-src {_source(_SCRIPT)}", "connect-src 'self'", "form-action 'self'", "frame-ancestors 'none'"]
    return "; ".join([*rules, *live, "require-trusted-types-for 'script'"])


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
