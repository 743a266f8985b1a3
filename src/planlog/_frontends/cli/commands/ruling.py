"""Commands for rules that stand outside a plan: spec and conform."""

import click

from planlog._frontends.cli.options import TOOLS, Call, command, content_of


@command(name="freeze")
@click.argument("file")
def _freeze(call: Call, file: str) -> int:
    """Validate and store a spec, and print its fingerprint.

    A plan names the fingerprint in validate/1. The same spec always has the same one, however it is laid out.

    \b
      planlog spec freeze retries.spec
      echo "validate('$(planlog spec freeze retries.spec)')." >> fix.plan
    """

    fingerprint = call.operator().freeze(content_of(file), "stdin" if file == "-" else file)
    if call.console.as_json:
        call.console.json({"fingerprint": fingerprint})
    else:
        call.console.out.line(fingerprint)
    return 0


@click.group(commands=[_freeze], no_args_is_help=False)
def spec() -> None:
    """Freeze what must be true after a plan.

    \b
      planlog spec freeze retries.spec
    """


@command(TOOLS)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
def conform(call: Call, paths: tuple[str, ...]) -> int:
    """Hold design docs and policies against the knowledge base.

    It checks the planlog, planlog-claims, planlog-spec and planlog-policy blocks of Markdown, MyST, Quarto,
    reStructuredText and Org files, marked tables of routes, and the example plans that a policy carries. It fails if it
    finds nothing to check.

    \b
      planlog conform README.md docs
      planlog conform rules.pl
    """
    from planlog._core.text import counted
    from planlog._frontends.cli.console import Styled, show_problems
    from planlog._frontends.conform.survey import survey

    found, console = survey(paths, call.host_tools), call.console
    if console.as_json:
        console.json(found.to_json())
    else:
        show_problems(console, found.warnings, None, "warning")
        show_problems(console, found.errors, None)
        extent = f"{counted(found.checked, 'check')} in {counted(found.files, 'file')}"
        if found.passed:
            console.out.line(Styled("conforms", "bold green"), f": {extent}.")
        elif found.checked:
            console.out.line(Styled("failed", "bold red"), f": {found.failed:,} of {extent}.")
    return 0 if found.passed else 1
