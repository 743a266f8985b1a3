"""Commands that look after a machine and its ledger: doctor, verify, prune, trust and ledger copy."""

from typing import TYPE_CHECKING

import click

from planlog._core.text import byte_size, counted
from planlog._frontends.cli.console import Styled, show_problems
from planlog._frontends.cli.options import Call, command

if TYPE_CHECKING:
    from planlog._api.operator import Operator


@command()
@click.option("--unconfined", is_flag=True, envvar="PLANLOG_UNCONFINED", help="Do without a sandbox.")
def doctor(call: Call) -> int:
    """Check that this machine has what planlog needs.

    \b
      planlog doctor
    """
    from planlog._api.health import examine

    findings = examine(call.folder, unconfined=call.unconfined)
    errors = [finding.problem for finding in findings if finding.problem and finding.needed]
    if call.console.as_json:
        checks = [{"name": each.name, "pass": not each.problem, "detail": each.detail} for each in findings]
        verdict = {"status": "unavailable" if errors else "ready", "pass": not errors}
        call.console.json(verdict | {"checks": checks, "errors": [problem.to_json() for problem in errors]})
    else:
        marks = {(False, True): Styled("ok", "green"), (True, True): Styled("missing", "red")}
        call.console.out.table(
            [
                [
                    marks.get((bool(each.problem), each.needed or not each.problem), Styled("optional", "dim")),
                    each.name,
                    each.detail,
                ]
                for each in findings
            ]
        )
        show_problems(call.console, errors, None)
    return 6 if errors else 0


@command()
@click.option("--head", metavar="DIGEST", help="A head that was printed earlier, which must still be in the chain.")
def verify(call: Call, head: str | None) -> int:
    """Check the ledger's hash chains and signatures.

    Keep the head that it prints somewhere else. Whoever can write the ledger can also rebuild its chain, but not so
    that it still passes through that head.

    \b
      planlog verify
      planlog verify --head sha256:26a63f03...
    """
    audit, console = call.operator().verify(head), call.console
    if console.as_json:
        console.json(audit.to_json())
    else:
        show_problems(console, audit.warnings, None, "warning")
        show_problems(console, audit.errors, None)
        word = Styled("sound", "bold green") if audit.passed else Styled("changed", "bold red")
        if audit.passed and not audit.rows and audit.warnings:
            word = Styled("empty", "bold yellow")
        console.out.line(word, f": {counted(audit.rows, 'row')} in {counted(len(audit.chains), 'chain')}.")
        console.out.table([[chain.workspace, f"head {chain.digest}"] for chain in audit.chains])
    return 0 if audit.passed else 1


@command()
@click.option("--older-than", metavar="30d", required=True, help="Free what effects left that ended longer ago.")
def prune(call: Call, older_than: str) -> int:
    """Free the undo data of old effects, and the caches that commands no longer use.

    It covers every workspace of this home. No row leaves the ledger, so the chain still verifies.

    \b
      planlog prune --older-than 30d
    """
    operator = call.operator()
    before, count, size = operator.home_size(), operator.prune(older_than), operator.home_size()
    if call.console.as_json:
        call.console.json({"pass": True, "pruned": count, "freed": max(before - size, 0), "size": size})
    else:
        sizes = f"The home went from {byte_size(before)} to {byte_size(size)}."
        call.console.out.line(f"Freed the undo data of {counted(count, 'effect')}. {sizes}")
    return 0


@command(name="list")
def _list_keys(call: Call) -> int:
    """List the keys whose releases cover here, this home's own first."""
    return _show_keys(call, call.operator())


@command(name="add")
@click.argument("key")
@click.option("--name", default="", help="Whose it is.")
def _add_key(call: Call, key: str, name: str) -> int:
    """Trust the releases that a key signs."""
    operator = call.operator()
    operator.trust(key, name)
    return _show_keys(call, operator)


@command(name="remove")
@click.argument("key", metavar="KEY|NAME")
def _remove_key(call: Call, key: str) -> int:
    """Stop trusting a key. Its releases lapse at the next admission."""
    operator = call.operator()
    operator.distrust(key)
    return _show_keys(call, operator)


@click.group(commands=[_list_keys, _add_key, _remove_key], no_args_is_help=False)
def trust() -> None:
    """Choose whose signed releases cover here.

    \b
      planlog trust list                          on the reviewer's machine: shows its key
      planlog trust add ed25519:3d4017c3... --name reviews    on each worker
    """


def _show_keys(call: Call, operator: "Operator") -> int:
    keys = operator.trusted_keys()
    if call.console.as_json:
        call.console.json([key._asdict() for key in keys])
    else:
        for key in keys:
            call.console.out.line(key.key, Styled(f"  {key.name}", "dim"))
    return 0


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
    chains, console = call.operator().copy_ledger(to, source=source), call.console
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
