"""What a person is shown before the one question."""

import io
import os
import sys
from collections.abc import Sequence

import click

from planlog._core.diffs import quoted
from planlog._core.drafts import draft_of
from planlog._core.reports import Check, Report
from planlog._core.text import counted
from planlog._frontends.cli.console import Console, Span, Stream, Styled, show_problems
from planlog._frontends.cli.files_view import show_files, show_landing
from planlog._frontends.cli.report_view import show_diff, show_steps
from planlog._frontends.overview import Overview, by_file, overview
from planlog._frontends.patches import Patch

_SCREENS_WITHOUT_A_PAGER = 2
_MOST_NAMED = 20


def show_review(
    console: Console, out: Stream, review: Report, chosen: Sequence[Check], file: str | None, *, asks: bool = False
) -> None:
    """If a question follows, a long review is paged, and its summary then stands above the question."""
    seen = overview(review)
    if not (asks and _paged(out, review, seen)):
        _show_body(out, review, seen)
    _show_cautions(out, review, chosen)
    out.line()
    if review.warnings:
        show_problems(console, review.warnings, file, "warning")
        console.err.line()


def question(chosen: Sequence[Check], review: Report, ending: str = "") -> str:
    some = len(chosen) < sum(check.shown is not None for check in review.checks)
    names = list(dict.fromkeys(check.step for check in chosen))
    steps = f" ({', '.join(names)})" if some and len(names) <= _MOST_NAMED else ""
    return f"Release {counted(len(chosen), 'effect')}{steps}{ending}?"


def _paged(out: Stream, review: Report, seen: Overview) -> bool:
    if out.file is not sys.stdout or not out.is_terminal or os.environ.get("TERM") == "dumb":
        return False
    text = io.StringIO()
    whole, rows = Stream(text), os.get_terminal_size(out.file.fileno()).lines
    whole.colour = out.colour
    _show_body(whole, review, seen)
    if not 0 < rows * _SCREENS_WITHOUT_A_PAGER < text.getvalue().count("\n"):
        return False
    out.file.flush()
    click.echo_via_pager(text.getvalue())
    _show_summary(out, review, seen)
    return True


def _show_body(out: Stream, review: Report, seen: Overview) -> None:
    _show_summary(out, review, seen)
    for entry in seen.entries:
        if diff := "".join(map(_text, entry.patches)):
            out.line()
            if entry.path is None:
                out.line(Styled(f"{entry.node.name}: {' '.join(entry.node.action)}", "bold"))
            show_diff(out, diff)


def _show_summary(out: Stream, review: Report, seen: Overview) -> None:
    if review.run:
        owner, draft, _ = draft_of(review.workspace or "") or (review.workspace, "", "")
        out.line(Styled(f"{review.run} in {f'the draft {draft} of ' * bool(draft)}{owner}", "dim"))
    if review.landing:
        show_landing(out, review.landing, seen)
    if listed := {entry.node.name for entry in seen.entries if not entry.plain}:
        if review.landing:
            out.line()
        show_steps(out, review, listed)
    unnamed = [entry for entry in seen.entries if entry.path is None]
    flagged = [(", ".join(entry.flags), entry.node) for entry in unnamed if entry.flags]
    rows = [(Styled(flags, "yellow"), node.name, " ".join(node.action)) for flags, node in flagged]
    _section(out, "Look at these first", rows)
    landed = set(review.landing.steps if review.landing else ())
    if named := [line for line in seen.files if not landed.issuperset(line.steps)]:
        out.line()
        show_files(out, "", named, steps=True)
    for entry in unnamed:
        if lines := by_file(("", patch) for patch in entry.patches):
            out.line()
            show_files(out, f"{entry.node.name} {entry.caption} ", lines)


def _text(patch: Patch) -> str:
    told = any(line.startswith(("rename from ", "copy from ")) for line in patch.source[:6])
    if patch.verb != "moved" or told:
        return patch.text
    mode = f"new mode {patch.mode}\n" if patch.mode else ""
    return f"rename from {quoted(patch.origin)}\nrename to {quoted(patch.path)}\n{mode}{patch.text}"


def _show_cautions(out: Stream, review: Report, chosen: Sequence[Check]) -> None:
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


def _section(out: Stream, title: str, rows: Sequence[Sequence[Span]]) -> None:
    if rows:
        out.line()
        out.line(Styled(title, "bold yellow"))
        out.table([["", *row] for row in rows])
