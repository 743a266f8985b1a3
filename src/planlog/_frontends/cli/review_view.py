"""What a person is shown before the one question."""

from collections.abc import Sequence

from planlog._core.reports import Check, Report
from planlog._core.text import counted
from planlog._frontends.cli.console import Console, Span, Stream, Styled, show_problems
from planlog._frontends.cli.report_view import show_diff, show_steps


def show_review(console: Console, out: Stream, review: Report, chosen: Sequence[Check], file: str | None) -> None:
    if review.run:
        out.line(Styled(f"{review.run} in {review.workspace}", "dim"))
    show_steps(out, review)
    if review.diff:
        out.line()
        show_diff(out, review.diff)
    shown = [(check, check.shown) for check in chosen if check.shown]
    _section(out, "Cannot be undone", [[check.step, check.name] for check, seen in shown if not seen.undoable])
    _section(
        out,
        "Unpinned: an earlier step has yet to make these, so whatever it makes is accepted",
        [[check.step, pin.partition(":")[2]] for check, seen in shown for pin in seen.unpinned],
    )
    _section(
        out,
        "Content not known yet: the run will hold there for another review",
        [[check.step, check.name] for check, seen in shown if seen.scope.content is None],
    )
    _section(
        out,
        "Not released: the target is not known yet",
        [[check.step, check.name] for check in review.checks if check.known_target is None],
    )
    out.line()
    if review.warnings:
        show_problems(console, review.warnings, file, "warning")
        console.err.line()


def question(chosen: Sequence[Check], review: Report, ending: str = "") -> str:
    some = len(chosen) < sum(check.shown is not None for check in review.checks)
    steps = f" ({', '.join(dict.fromkeys(check.step for check in chosen))})" if some else ""
    return f"Release {counted(len(chosen), 'effect')}{steps}{ending}?"


def _section(out: Stream, title: str, rows: Sequence[Sequence[Span]]) -> None:
    if rows:
        out.line()
        out.line(Styled(title, "bold yellow"))
        out.table([["", *row] for row in rows])
