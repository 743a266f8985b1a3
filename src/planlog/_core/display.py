"""Plans and reports for `print` and for notebooks. Users' text stays text: no markup, and no terminal escape."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from planlog._core.problems import Problem, one_line
from planlog._core.text import visible

if TYPE_CHECKING:
    from planlog._core.plan import Plan
    from planlog._core.reports import Report

_MOST_ROWS = 200
_MOST_LINES = 2000
_LEFT = 'style="text-align:left;white-space:pre-wrap"'
_TINTS = {"+": "#2ea04326", "-": "#f8514926", "@": "#388bfd26"}


def report_text(report: "Report") -> str:
    lines = [f"{report.status}: {report.summary}"]
    lines += _cut([f"  {check.step}  {check.name}  {check.detail}" for check in report.checks], _MOST_ROWS)
    lines += [f"  {label}: {one_line(problem)}" for label, problem in _problems(report)]
    return "\n".join(map(visible, lines))


def report_html(report: "Report") -> str:
    checks: dict[str, list[str]] = {}
    for check in report.checks:
        checks.setdefault(check.step.partition("/")[0], []).append(f"{check.name}: {check.detail}")
    rows = [(step.id, step.op, step.subject, step.status, "\n".join(checks.get(step.id, ()))) for step in report.steps]
    parts = [f"<p><b>{_safe(report.status)}</b>: {_safe(report.summary)}</p>"]
    parts += [f"<p><b>{label}</b>: {_safe(one_line(problem))}</p>" for label, problem in _problems(report)]
    if rows:
        parts.append(_table(("step", "op", "on", "status", "release"), rows))
    if report.diff:
        lines = _cut(report.diff.removesuffix("\n").split("\n"), _MOST_LINES)
        parts.append(f"<pre>{''.join(map(_diff_line, lines))}</pre>")
    return f"<div>{''.join(parts)}</div>"


def plan_html(plan: "Plan") -> str:
    steps = plan.steps
    rows = [(step.id, step.op, ", ".join(steps[index].id for index in step.requires)) for step in steps]
    terms = "\n".join(_cut(str(plan).split("\n"), _MOST_LINES))
    return f"<div>{_table(('step', 'op', 'after'), rows)}<pre>{_safe(terms)}</pre></div>"


def _problems(report: "Report") -> list[tuple[str, Problem]]:
    return [*(("error", error) for error in report.errors), *(("warning", warning) for warning in report.warnings)]


def _table(titles: Iterable[str], rows: Sequence[Iterable[str]]) -> str:
    head = "".join(f"<th {_LEFT}>{title}</th>" for title in titles)
    cells = ("".join(f"<td {_LEFT}>{_safe(cell)}</td>" for cell in row) for row in rows[:_MOST_ROWS])
    more = f"<p>... and {len(rows) - _MOST_ROWS:,} more</p>" if len(rows) > _MOST_ROWS else ""
    return f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>{more}"


def _diff_line(line: str) -> str:
    tint = _TINTS.get(line[:1])
    return f'<span style="background:{tint}">{_safe(line)}</span>\n' if tint else f"{_safe(line)}\n"


def _cut(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"... and {len(lines) - most:,} more"]


def _safe(text: str) -> str:
    shown = "\n".join(visible(line.expandtabs(4)) for line in text.split("\n"))
    # Jupyter reads what stands between two dollar signs as mathematics, unless they are in different elements.
    return escape(shown).replace("$", "<span>$</span>")
