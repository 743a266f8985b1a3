"""Write for people or for programs. Text from a plan, a file or a command is shown, and never obeyed."""

import io
import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TextIO

import click

from planlog._core.problems import Problem
from planlog._core.reports import Report
from planlog._core.text import visible


class Styled(NamedTuple):
    text: str
    style: str = ""
    """`bold`, `dim` and the names of colours, with spaces between them."""


Span = str | Styled


class Stream:
    """Everything that is written passes through `visible`, so only a style can make an escape."""

    def __init__(self, file: TextIO) -> None:
        if isinstance(file, io.TextIOWrapper) and file.errors != "backslashreplace":
            file.reconfigure(errors="backslashreplace")
        self.file = file
        self.is_terminal = file.isatty()
        self.colour = self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def line(self, *spans: Span, end: str = "\n") -> None:
        self.file.write("".join(map(self._painted, spans)).rstrip(" " if end else "") + end)

    def text(self, text: str, style: str = "", indent: str = "") -> None:
        for line in text.removesuffix("\n").split("\n"):
            self.line(indent, Styled(line.expandtabs(4), style))

    def table(self, rows: Sequence[Sequence[Span]], below: Sequence[Sequence[Span]] = ()) -> None:
        """The last column is never cut or padded. `below` has, for each row, lines to put under that column."""
        cells = [[Styled(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        columns = min(map(len, cells), default=1) - 1
        widths = [min(40, max(len(visible(row[at].text)) for row in cells)) for at in range(columns)]
        for number, row in enumerate(cells):
            padded = [
                cell._replace(text=visible(cell.text).ljust(width) + "  ")
                for cell, width in zip(row, widths, strict=False)
            ]
            self.line(*padded, *row[columns:])
            for extra in below[number] if below else ():
                self.line(" " * (sum(widths) + 2 * columns), extra)

    def _painted(self, span: Span) -> str:
        text, style = (span, "") if isinstance(span, str) else span
        if not (self.colour and style and text):
            return visible(text)
        colour = next((name for name in style.split() if name not in ("bold", "dim")), None)
        return click.style(visible(text), colour, bold="bold" in style or None, dim="dim" in style or None)


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.out, self.err = Stream(sys.stdout), Stream(sys.stderr)

    def json(self, value: Any) -> None:
        self.out.file.write(json.dumps(value, indent=2 if self.out.is_terminal else None) + "\n")

    @property
    def can_ask(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and self.err.is_terminal

    def confirm(self, question: str) -> bool:
        self.out.file.flush()
        self.err.line(Styled(question, "bold"), " [y/N] ", end="")
        self.err.file.flush()
        return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")


def show_failure(console: Console, report: Report, file: str | None = None) -> int:
    if console.as_json:
        console.json(report.to_json())
    else:
        show_problems(console, report.errors, file)
    return report.exit_code


def show_problems(console: Console, problems: Iterable[Problem], file: str | None, label: str = "error") -> None:
    console.out.file.flush()
    stream, style = console.err, "bold red" if label == "error" else "bold yellow"
    for number, problem in enumerate(problems):
        if number:
            stream.line()
        first, *rest = problem.message.split("\n")
        stream.line(Styled(f"{label}[{problem.kind}]", style), Styled(f": {first}", "bold"))
        for line in rest:
            stream.text(line, indent="  ")
        margin = " " * len(str(problem.line or " "))
        _show_place(stream, problem, file, margin, style)
        for at, line in enumerate(problem.hint.split("\n") if problem.hint else ()):
            stream.line(margin, Styled("         " if at else " = hint: ", "bold blue"), line)


def _show_place(stream: Stream, problem: Problem, file: str | None, margin: str, style: str) -> None:
    position = problem.position
    step = f"step {problem.step}" if problem.step else ""
    if position is None:
        if step:
            stream.line(margin, Styled("--> ", "bold blue"), step)
        return
    name = position.file or file or "plan"
    place = f"{'<stdin>' if name == '-' else name}:{position.line}:{position.column}"
    stream.line(margin, Styled("--> ", "bold blue"), place, Styled(f"  ({step})" if step else "", "dim"))
    if position.excerpt:
        start = position.column - position.excerpt_column
        excerpt = position.excerpt.replace("\t", " ")
        before, marked = excerpt[:start], excerpt[start : start + position.length]
        stream.line(Styled(f"{position.line} | ", "bold blue"), excerpt)
        stream.line(
            margin, Styled(" | ", "bold blue"), " " * _width(before), Styled("^" * (_width(marked) or 1), style)
        )


def _width(text: str) -> int:
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(mark) else 1 + (east_asian_width(mark) in "WF") for mark in visible(text))
