"""The command `undo`."""

from typing import TYPE_CHECKING

import click

from planlog._core.text import counted, timestamp
from planlog._frontends.cli.console import Stream, Styled
from planlog._frontends.cli.options import DRAFT, Call, command

if TYPE_CHECKING:
    from planlog._api.operator import Operator, Undone

_SHOWN_ROWS = 100
_SEARCHED_RUNS = 1000


@command(DRAFT)
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--dry-run", is_flag=True, help="Show what would come back and what conflicts, and change nothing.")
def undo(call: Call, run_id: str | None, dry_run: bool) -> int:
    """Take back what a run's steps and commands did to files, and close it.

    By default, the latest run that changed a file. Later work is never overwritten, and is reported as a conflict.
    It is safe to interrupt and to repeat.

    \b
      planlog undo --dry-run
      planlog undo
    """
    operator, console = call.operator(), call.console
    if run_id is None and not dry_run and console.can_ask and not console.as_json:
        run_id = operator.run_to_undo()
        if not _is_meant(call, operator, run_id):
            console.out.line("Nothing was undone. Name the run that you mean: ", Styled("planlog undo RUN", "bold"))
            return 1
    undone = operator.undo(run_id, dry_run=dry_run)
    if console.as_json:
        console.json(undone.to_json())
    else:
        _show(console.out, undone)
    return 0 if undone.passed else 1


def _is_meant(call: Call, operator: "Operator", run_id: str) -> bool:
    """Whoever types a bare `undo` may be thinking of their last run."""
    lines = operator.runs(limit=_SEARCHED_RUNS)
    if not lines or lines[0].id == run_id:
        return True
    rows = [["The latest run changed no file:", lines[0].id, timestamp(lines[0].started), lines[0].title]]
    found = [[timestamp(line.started), line.title] for line in lines if line.id == run_id] or [["", ""]]
    call.console.out.table([*rows, ["The latest that did:", run_id, *found[0]]])
    return call.console.confirm(f"Undo {run_id}?")


def _show(out: Stream, undone: "Undone") -> None:
    groups = (
        (Styled("would restore" if undone.dry_run else "restored", "green"), undone.restored[:_SHOWN_ROWS]),
        (Styled("conflict", "red"), undone.conflicts),
        (Styled("not undoable", "yellow"), undone.not_undoable),
    )
    changes = [(label, change) for label, listed in groups for change in listed]
    below = [[text for text in (change.message, change.hint) if text] for _, change in changes]
    if len(undone.restored) > _SHOWN_ROWS:
        below[_SHOWN_ROWS - 1].append(f"and {len(undone.restored) - _SHOWN_ROWS:,} more; --json lists them")
    # A command's target is not a path, so its files are not written as pairs.
    paths = {*undone.restored, *undone.conflicts}
    names = [c.target if c in paths and c.effect == "run" else f"{c.effect}@{c.target}" for _, c in changes]
    out.table([[label, change.step, name] for (label, change), name in zip(changes, names, strict=True)], below)
    taken = f"{counted(len(undone.restored), 'change')} {'would be ' * undone.dry_run}taken back"
    out.line(
        Styled(f"{taken}, {counted(len(undone.conflicts), 'conflict')}.", "bold"), Styled(f"  {undone.run}", "dim")
    )
    if undone.kept and undone.restored and not undone.dry_run:
        out.line(Styled(f"What undo replaced or removed is kept in {undone.kept}", "dim"))
