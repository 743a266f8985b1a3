"""A landing for people: its files with their counts, then the evidence, then what is left out."""

from collections.abc import Sequence

from planlog._core.drafts import Evidence, FileLine, Landing
from planlog._core.text import counted
from planlog._frontends.cli.console import Span, Stream, Styled

_STYLES = {"created": "green", "deleted": "red", "moved": "cyan", "edited": "yellow"}
_MOST_LEFT_OUT = 20


def show_landing(out: Stream, landing: Landing) -> None:
    added, removed = (sum(line.added for line in landing.files), sum(line.removed for line in landing.files))
    title = f"Landing {landing.draft}: {counted(len(landing.files), 'file')}"
    out.line(Styled(title, "bold"), "  ", *_counts(added, removed))
    out.table([_file_row(line) for line in landing.files])
    if landing.staying:
        out.line(Styled(f"  The draft keeps {counted(landing.staying, 'other change')}.", "dim"))
    out.line()
    out.line(Styled("Evidence", "bold"))
    out.table([_evidence_row(each) for each in landing.evidence])
    if not landing.evidence:
        out.line("  ", Styled("No command has run in the draft.", "yellow"))
    show_left_out(out, landing.left_out)


def show_left_out(out: Stream, paths: Sequence[str]) -> None:
    if paths:
        out.line()
        out.line(Styled("Left out", "bold yellow"), Styled("  (changed in the draft, and will not land)", "dim"))
        more = [f"and {len(paths) - _MOST_LEFT_OUT:,} more; --json has them"] * (len(paths) > _MOST_LEFT_OUT)
        # Caches abound, and must not push a changed .venv or node_modules off the list.
        first = sorted(paths, key=lambda path: path.count("/"))[:_MOST_LEFT_OUT]
        out.table([["", path] for path in (*sorted(first), *more)])


def changed_word(change: str) -> Styled:
    return Styled(change, _STYLES[change])


def _file_row(line: FileLine) -> list[Span]:
    added, removed = _counts(line.added, line.removed)
    note = Styled(f"  ({line.note})" if line.note else "", "dim")
    return ["", changed_word(line.change), added._replace(text=added.text.strip()), removed, line.path, note]


def _counts(added: int, removed: int) -> tuple[Styled, Styled]:
    return Styled(f"+{added:,} " * bool(added), "green"), Styled(f"-{removed:,}" * bool(removed), "red")


def _evidence_row(each: Evidence) -> list[Span]:
    ending = "passed" if each.exit_code == 0 else "stopped" if each.exit_code is None else f"exit {each.exit_code}"
    if each.current:
        files = Styled("on exactly these files", "green" if each.exit_code == 0 else "red")
    else:
        files = Styled(f"changed {counted(each.changed, 'file')}" if each.changed else "on other files", "dim")
    return ["", Styled(ending, "green" if each.exit_code == 0 else "red"), files, Styled(each.target, "bold")]
