"""A run in a few words, for the page's inbox and for `runs --waiting`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from planlog._api.inspection import Inspector
from planlog._core.reports import Check, Report, Status
from planlog._core.runs import DECLINED, Origin, RunLine
from planlog._core.text import counted
from planlog._frontends.outline import shortened
from planlog._frontends.overview import overview

_MOST_ORDERED = 200


@dataclass
class Row:
    line: RunLine
    origin: Origin
    report: Report

    @property
    def status(self) -> Status | Literal["released", "declined"]:
        if self.report.status == "held" and all(check.passed for check in self.report.checks):
            return "released"
        return "declined" if self.reason else self.report.status

    @property
    def reason(self) -> str:
        return next((problem.message for problem in self.report.errors if problem.kind == DECLINED), "")

    @property
    def title(self) -> str:
        if landing := self.report.landing:
            return f"Landing {landing.draft}: {counted(len(landing.files), 'file')}"
        return self.origin.comment.partition("\n")[0]

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """In the review's order, but what is asked for comes before what is done or released."""
        checks: Sequence[Check] = self.report.checks
        # To order them takes a reading of every diff.
        if 1 < len(checks) <= _MOST_ORDERED:
            checks = [check for entry in overview(self.report).entries for check in entry.node.checks]
        return list(dict.fromkeys((check.effect, check.target) for check in sorted(checks, key=lambda c: c.passed)))

    @property
    def targets(self) -> str:
        more = f", and {len(self.pairs) - 3:,} more" * (len(self.pairs) > 3)
        return (", ".join(shortened(" ".join(pair), 80) for pair in self.pairs[:3]) or self.line.title) + more


def rows_of(inspector: Inspector, lines: Sequence[RunLine]) -> list[Row]:
    return [Row(line, *seen) for line, seen in zip(lines, inspector.at_a_glance(lines), strict=True)]
