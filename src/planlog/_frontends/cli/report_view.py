"""A report for people: a row for each step, then the diff, what went wrong, and what to type next."""

from collections.abc import Collection, Iterator, Sequence

from planlog._core.drafts import Landing
from planlog._core.effects import Json
from planlog._core.patches import joined
from planlog._core.reports import Check, Report, StepReport
from planlog._core.text import counted
from planlog._frontends.cli.console import Console, Span, Stream, Styled, show_failure, show_problems
from planlog._frontends.results import result_text

_STYLES = {
    **dict.fromkeys(("planned", "planned-only", "pending"), "cyan"),
    **dict.fromkeys(("covered", "completed", "exact-release", "observed", "active"), "green"),
    **dict.fromkeys(("failed", "denied", "invalid", "aborted", "unavailable", "revoked"), "red"),
    **dict.fromkeys(("blocked", "abandoned", "spent", "expired", "superseded"), "dim"),
    "indeterminate": "magenta",
}
_SHOWN_LINES = 40
_SHOWN_DIFF_LINES = 200
_VERBS = {"created": "green", "edited": "yellow", "deleted": "red"}
_SHORT_NOTE = 24


def toned(word: str, more: str = "") -> Styled:
    return Styled(word, f"{_STYLES.get(word, 'yellow')} {more}")


def show_report(
    console: Console, report: Report, file: str | None = None, then: Sequence[str] = (), *, streamed: bool = False
) -> int:
    """`streamed` says that the commands' output has been shown as it came."""
    if console.as_json or not (report.steps or report.passed):
        return show_failure(console, report, file)
    out = console.out
    if streamed and any(step.status != "pending" for step in report.steps):
        console.err.line()
    if report.status not in ("invalid", "denied") or report.run:
        if report.landing:
            _show_landing(out, report, report.landing)
        else:
            show_steps(out, report)
        to_do = joined(check.shown.diff for check in report.checks if check.shown)
        if to_do and report.status in ("planned", "covered", "held"):
            out.line()
            show_diff(out, to_do)
        _show_results(out, report, streamed)
        out.line()
    for label, problems in (("warning", report.warnings), ("error", report.errors)):
        if problems:
            show_problems(console, problems, file, label)
            console.err.line()
    return show_verdict(out, report, then)


def show_verdict(out: Stream, report: Report, then: Sequence[str]) -> int:
    out.line(toned(report.status, "bold"), f": {report.summary}", Styled(f"  {report.run or ''}", "dim"))
    show_next(out, then)
    return report.exit_code


def show_next(out: Stream, commands: Sequence[str]) -> None:
    for number, typed in enumerate(commands):
        out.line(Styled("then: " if number else "next: ", "dim"), Styled(typed, "bold"))


def _show_landing(out: Stream, report: Report, landing: Landing) -> None:
    from planlog._frontends.cli.files_view import show_landing
    from planlog._frontends.overview import overview

    seen = overview(report)
    show_landing(out, landing, seen)
    if listed := {entry.node.name for entry in seen.entries if not (entry.lands and entry.plain)}:
        out.line()
        show_steps(out, report, listed)


def show_steps(out: Stream, report: Report, only: Collection[str] | None = None) -> None:
    checks: dict[str, list[Check]] = {}
    for check in report.checks:
        checks.setdefault(check.step, []).append(check)
    rows: list[Sequence[Span]] = [[Styled(title, "dim") for title in ("step", "route", "state", "effect@target")]]
    below: list[Sequence[Span]] = [()]
    said: set[str] = set()
    for name, step in (each for each in flattened(report.steps) if only is None or each[0] in only):
        route = f"{step.expert} expert" if step.expert else step.route.replace("_", " ")
        if name not in checks:
            state = toned(step.status) if report.run else Styled("no effect", "dim")
            rows.append([name, route, state, Styled(f"{step.op.partition('/')[0]} {step.subject}"[:100], "dim")])
            below.append(())
        for check in checks.get(name, ()):
            # A target never holds a bare bracket, so a note cannot pass for a part of it.
            note = f"({check.shown.note})" if check.shown and check.shown.note else ""
            beside = len(note) <= _SHORT_NOTE
            state = toned(_state(report, step, check))
            rows.append(
                [name, route, state, Styled(check.name, "bold"), Styled(f"  {note}" if note and beside else "", "dim")]
            )
            below.append([Styled(note, "dim")] * (not beside) + _commits(check) + _remarks(check, said))
    out.table(rows, below)


def _state(report: Report, step: StepReport, check: Check) -> str:
    """A step that is waiting for a verdict shows that, and any other shows how far it has come."""
    if step.op == "validate/1" and step.status == "failed" and check.release and not check.shown:
        return "performed"
    waiting = report.run is None or report.status in ("held", "covered")
    return check.detail if waiting and (step.status == "pending" or not check.passed) else step.status


def show_diff(out: Stream, diff: str) -> None:
    for line in diff.removesuffix("\n").split("\n"):
        style = (
            "bold"
            if line.startswith(("--- ", "+++ ", "Deletes ", "rename ", "("))
            else {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")
        )
        out.text(line, style)


def flattened(steps: Sequence[StepReport], prefix: str = "") -> Iterator[tuple[str, StepReport]]:
    for step in steps:
        yield prefix + step.id, step
        yield from flattened(step.steps, f"{prefix}{step.id}/")


def _commits(check: Check) -> list[Span]:
    commits = check.shown.commits if check.shown else ()
    return [f"  {commit.id[:12]}  {commit.subject}  ({commit.author})" for commit in commits]


def _remarks(check: Check, said: set[str]) -> list[Span]:
    """What the detail does not say by itself, and no earlier row has said."""
    reason = "" if check.detail == "release-missing" else check.reason
    new = [Styled(text, style) for text, style in ((reason, ""), (check.hint, "dim")) if text and text not in said]
    said.update((reason, check.hint))
    return [*new]


def _show_results(out: Stream, report: Report, streamed: bool) -> None:
    for name, step in flattened(report.steps):
        _show_output(out, name, step, streamed)
        if step.op == "run/1" and step.result:
            _show_changes(out, name, step.result, with_diff=report.status != "held")


def _show_changes(out: Stream, name: str, result: Json, *, with_diff: bool) -> None:
    """A held run shows the diff of what is still to do, and a second one beside it would mislead."""
    changed, unsaved, ignored = result.get("changed", ()), result.get("unsaved", ()), set(result.get("ignored", ()))
    verbs = dict.fromkeys(unsaved, "appeared") | dict.fromkeys(result.get("vanished", ()), "vanished")
    verbs |= {each["path"]: each["change"] for each in changed}
    if not verbs:
        return
    remarks = dict.fromkeys(ignored, "ignored") | {
        path: "ignored, cannot be undone" if path in ignored else "cannot be undone" for path in unsaved
    }
    paths = sorted(verbs, key=lambda path: (path in ignored, path))
    out.line()
    out.line(Styled(f"{name} changed {counted(len(paths), 'path')}:", "bold"))
    out.table(
        [
            ["", Styled(verbs[path], _VERBS.get(verbs[path], "")), path, Styled(remarks.get(path, ""), "dim")]
            for path in paths[:_SHOWN_LINES]
        ]
    )
    _show_rest(out, len(paths) - _SHOWN_LINES, "more path")
    lines = result["diff"].removesuffix("\n").split("\n")
    if with_diff and any(each["path"] not in ignored for each in changed):
        out.line()
        show_diff(out, "\n".join(lines[:_SHOWN_DIFF_LINES]))
        _show_rest(out, len(lines) - _SHOWN_DIFF_LINES, "more line")


def _show_rest(out: Stream, count: int, noun: str) -> None:
    if count > 0:
        out.line("  ", Styled(f"({counted(count, noun)}; --json has them)", "dim"))


def _show_output(out: Stream, name: str, step: StepReport, streamed: bool) -> None:
    if text := result_text(step, streamed):
        lines = text.removesuffix("\n").split("\n")
        out.line()
        out.line(Styled(f"{name}:", "bold"))
        if step.op == "run/1" and len(lines) > _SHOWN_LINES:
            out.line(
                "  ", Styled(f"({counted(len(lines) - _SHOWN_LINES, 'line')} before these; --json has them)", "dim")
            )
            lines = lines[-_SHOWN_LINES:]
        out.text("\n".join(line.removesuffix("\r") for line in lines), indent="  ")
