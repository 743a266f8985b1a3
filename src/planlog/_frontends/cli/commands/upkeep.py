"""Commands that look after a machine and its ledger: doctor, verify, prune and trust."""

from typing import TYPE_CHECKING

import click

from planlog._core.text import counted
from planlog._frontends.cli.console import Styled, show_problems
from planlog._frontends.cli.operating import operator_of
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
    audit, console = operator_of(call).verify(head), call.console
    if console.as_json:
        console.json(audit.to_json())
    else:
        show_problems(console, audit.warnings, None, "warning")
        show_problems(console, audit.errors, None)
        word = Styled("sound", "bold green") if audit.passed else Styled("changed", "bold red")
        console.out.line(word, f": {counted(audit.rows, 'row')} in {counted(len(audit.chains), 'chain')}.")
        console.out.table([[chain.workspace, f"head {chain.digest}"] for chain in audit.chains])
    return 0 if audit.passed else 1


@command()
@click.option("--older-than", metavar="30d", required=True, help="Free what effects left that ended longer ago.")
def prune(call: Call, older_than: str) -> int:
    """Free the undo data of old effects.

    It covers every workspace of this home. No row leaves the ledger, so the chain still verifies.

    \b
      planlog prune --older-than 30d
    """
    count = operator_of(call).prune(older_than)
    if call.console.as_json:
        call.console.json({"pass": True, "pruned": count})
    else:
        call.console.out.line(f"Freed the undo data of {counted(count, 'effect')}.")
    return 0


@command(name="list")
def _list_keys(call: Call) -> int:
    """List the keys whose releases cover here, this home's own first."""
    return _show_keys(call, operator_of(call))


@command(name="add")
@click.argument("key")
@click.option("--name", default="", help="Whose it is.")
def _add_key(call: Call, key: str, name: str) -> int:
    """Trust the releases that a key signs."""
    operator = operator_of(call)
    operator.trust(key, name)
    return _show_keys(call, operator)


@command(name="remove")
@click.argument("key", metavar="KEY|NAME")
def _remove_key(call: Call, key: str) -> int:
    """Stop trusting a key. Its releases lapse at the next admission."""
    operator = operator_of(call)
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
