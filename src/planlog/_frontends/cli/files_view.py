"""A summary by file. That of a landing goes on with the evidence, and then with what is left out."""

from collections.abc import Sequence

from planlog._core.diffs import quoted
from planlog._core.drafts import Landing
from planlog._core.text import counted
from planlog._frontends.cli.console import Span, Stream, Styled
from planlog._frontends.overview import FileLine, Finding, Overview, finding, outer_first, totals

_STYLES = {"created": "green", "deleted": "red", "moved": "cyan", "edited": "yellow"}
_MOST_LISTED = 20


def show_files(
    out: Stream, title: str, lines: Sequence[FileLine], *, steps: bool = False, most: int | None = None
) -> None:
    files, added, removed = totals(lines)
    out.line(Styled(f"{title}{counted(files, 'file')}, +{added:,} -{removed:,}", "bold"))
    rows = [_file_row(line, steps) for line in lines[:most]]
    used = [at for at, column in enumerate(zip(*rows, strict=True)) if any(cell.text for cell in column)]
    out.table([["", *(row[at] for at in used)] for row in rows])
    if len(rows) < len(lines):
        out.line("  ", Styled(_more(len(lines) - len(rows)), "dim"))


def show_landing(out: Stream, landing: Landing, seen: Overview) -> None:
    own, title = set(landing.steps), f"Landing {landing.draft}: "
    if any(entry.lands and entry.node.step.status != "pending" for entry in seen.entries):
        _show_as_stored(out, title, landing)
    else:
        show_files(out, title, [line for line in seen.files if own.issuperset(line.steps)])
    if emptied := seen.emptied:
        out.line(Styled(f"  Folders that are left empty go too: {', '.join(_some(emptied))}", "dim"))
    if landing.staying:
        out.line(Styled(f"  The draft keeps {counted(landing.staying, 'other change')}.", "dim"))
    out.line()
    out.line(Styled("Evidence", "bold"))
    out.table([_evidence_row(finding(each)) for each in landing.evidence])
    if not landing.evidence:
        out.line("  ", Styled("No command has run in the draft.", "yellow"))
    elif landing.outdated:
        out.line("  ", Styled("The workspace has changed since this landing was worked out.", "yellow"))
    show_left_out(out, landing.left_out)


def show_left_out(out: Stream, paths: Sequence[str]) -> None:
    if paths:
        out.line()
        out.line(Styled("Left out", "bold yellow"), Styled("  (changed in the draft, and will not land)", "dim"))
        out.table([["", path] for path in _some(outer_first(paths))])


def changed_word(change: str) -> Styled:
    return Styled(change, _STYLES.get(change, ""))


def _show_as_stored(out: Stream, title: str, landing: Landing) -> None:
    """Once it has begun, its steps carry no diffs, and its review is over."""
    lines = [
        FileLine(each.path, each.change, each.origin, each.added, each.removed, 1, [], []) for each in landing.files
    ]
    show_files(out, title, lines, most=_MOST_LISTED)


def _some(paths: Sequence[str]) -> list[str]:
    more = len(paths) - _MOST_LISTED
    return [*paths[:_MOST_LISTED], *[_more(more)] * (more > 0)]


def _more(count: int) -> str:
    return f"and {count:,} more; --json has them"


def _file_row(line: FileLine, steps: bool) -> list[Styled]:
    counts = [counted(line.files, "file")] * (line.files != 1)
    counts += [f"{sign}{number:,}" for sign, number in (("+", line.added), ("-", line.removed)) if number]
    return [
        changed_word(line.verb),
        Styled(" ".join(counts)),
        Styled(",".join(line.steps) * steps, "dim"),
        Styled(", ".join(flag for flag in line.flags if flag != "deletion"), "yellow"),
        Styled(f"{quoted(line.origin)} -> {quoted(line.path)}" if line.origin else line.path),
    ]


def _evidence_row(found: Finding) -> list[Span]:
    tone = "green" if found.passed else "red"
    files = Styled(found.files, tone if found.current else "dim")
    return ["", Styled(found.ending, tone), files, Styled(found.target, "bold")]
