"""The command that moves a ledger to a server."""

import click

from planlog._core.text import counted
from planlog._frontends.cli.console import Styled
from planlog._frontends.cli.operating import operator_of
from planlog._frontends.cli.options import Call, command


@command(name="copy")
@click.option("--from", "source", metavar="FILE", help="The SQLite ledger. Default: the home's.")
@click.option("--to", metavar="URL", help="The server. Default: $PLANLOG_LEDGER, which process lists do not show.")
@click.argument("stray", nargs=-1, metavar="")
def _copy(call: Call, source: str | None, to: str | None, stray: tuple[str, ...]) -> int:
    """Copy a SQLite ledger to PostgreSQL, whole and still verifiable.

    It is safe to repeat: only rows that are not there yet are added. The file stays as it is.

    \b
      PLANLOG_LEDGER=postgresql://planlog@db.example.com/planlog planlog ledger copy
      planlog ledger copy --from backup.sqlite --to postgresql:///planlog
    """
    if stray:
        # Click's own message would quote it, password and all.
        raise click.UsageError("Name the file with --from, and the server with --to.", click.get_current_context())
    chains, console = operator_of(call).copy_ledger(to, source=source), call.console
    rows = sum(chain.rows for chain in chains)
    if console.as_json:
        console.json({"pass": True, "rows": rows, "chains": [chain._asdict() for chain in chains]})
        return 0
    console.out.line(Styled("copied", "bold green"), f": {counted(rows, 'new row')}, {counted(len(chains), 'chain')}.")
    console.out.table([[chain.workspace, counted(chain.rows, "new row"), f"head {chain.head}"] for chain in chains])
    return 0


@click.group(commands=[_copy])
def ledger() -> None:
    """Move the ledger to a server.

    \b
      PLANLOG_LEDGER=postgresql://planlog@db.example.com/planlog planlog ledger copy
    """
