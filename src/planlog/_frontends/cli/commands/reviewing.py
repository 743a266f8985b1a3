"""Commands that draw a plan: review and graph."""

import os
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from planlog._api.health import require_extra
from planlog._core.problems import refusal
from planlog._frontends.cli.console import Styled, show_failure
from planlog._frontends.cli.options import AUTHORITY, BUDGET, INPUTS, MODEL, RELEASES, Call, command, content_of

if TYPE_CHECKING:
    from planlog._frontends.web.actions import Actions

_LATEST = "latest"


@command(INPUTS, AUTHORITY, RELEASES, MODEL, BUDGET)
@click.argument("file", required=False)
@click.option("--run", "run_id", metavar="[RUN]", is_flag=False, flag_value=_LATEST, help="Review a run instead.")
@click.option("--html", "out", metavar="OUT", help="Write the view, read-only, as one file, and serve nothing.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any that is free.")
def review(call: Call, file: str | None, run_id: str | None, out: str | None, port: int) -> int:
    """Review, release, run and undo a plan on a local page.

    With neither FILE nor --run, the page is the inbox. Whoever has the address that it prints can release effects.

    \b
      planlog review fix.plan
      planlog review
      planlog review --run run-5f0c2a9be1d47a36 --html review.html
    """
    if file is not None and run_id is not None:
        raise click.UsageError("Give FILE or --run RUN, not both.", click.get_current_context())
    require_extra("review")
    actions, code = _actions(call, file), 0
    if file is not None or run_id is not None:
        report = actions.model_of("" if run_id == _LATEST else run_id).report
        if report.errors and not report.steps:
            return show_failure(call.console, report, file)
        run_id, code = report.run, report.exit_code if report.status in ("invalid", "denied") else 0
    if out is None:
        return _serve(call, actions, run_id, port)
    _write(call, actions, run_id, out)
    return code


@command(INPUTS, AUTHORITY)
@click.argument("file")
@click.option("--format", "form", type=click.Choice(["mermaid", "dot"]), default="mermaid", show_default=True)
def graph(call: Call, file: str, form: str) -> int:
    """Print a plan's steps and their order, for Mermaid or Graphviz.

    \b
      planlog graph fix.plan
      planlog graph fix.plan --format dot | dot -Tsvg > fix.svg
    """
    from planlog._frontends.outline import dot, mermaid, outline

    report = call.open_workspace().plan(content_of(file), inputs=call.values)
    if not report.passed:
        return show_failure(call.console, report, file)
    text = (dot if form == "dot" else mermaid)(outline(report))
    if call.console.as_json:
        call.console.json({"format": form, "text": text})
    else:
        call.console.out.text(text)
    return 0


def _actions(call: Call, file: str | None) -> "Actions":
    from planlog._api.operator import Operator
    from planlog._frontends.web.actions import Actions, PlanFile

    plan = None
    if file is not None:
        # A pipe can be read only once.
        once = None if file != "-" and os.path.isfile(file) else content_of(file)
        name = "standard input" if file == "-" else os.path.basename(file)
        plan = PlanFile(
            name, lambda: content_of(file) if once is None else once, call.values, file if once is None else None
        )
    operator = Operator(
        call.folder,
        capabilities=call.capabilities,
        policy=call.policy_file,
        unconfined=call.unconfined,
        releases=call.vouched,
        reviewers_only=call.reviewers_only,
    )
    return Actions(operator, lambda draft: replace(call, draft=draft).open_workspace(), plan)


def _serve(call: Call, actions: "Actions", run_id: str | None, port: int) -> int:
    from planlog._frontends.web.server import Server

    console = call.console
    with Server(actions, run_id, port) as server, suppress(KeyboardInterrupt):
        if console.as_json:
            console.json({"url": server.url})
        else:
            console.out.line(server.url)
        console.out.file.flush()
        if not console.as_json:
            console.err.line(Styled("Open this address, and keep it to yourself. Ctrl-C ends the page.", "dim"))
        # What a host's tool prints must not end up after the JSON.
        with redirect_stdout(sys.stderr):
            server.serve()
    return 0


def _write(call: Call, actions: "Actions", run_id: str | None, out: str) -> None:
    from planlog._frontends.web.pages import Pages

    page = Pages(actions, token=None).first(run_id).encode()
    if out == "-" and not call.console.as_json:
        sys.stdout.buffer.write(page)
        return
    try:
        if out == "-" or not _may_be_replaced(out):
            fault = (
                "where the JSON goes" if out == "-" else "a file that is not an earlier export, so it was left as it is"
            )
            raise refusal("invalid_args", f"--html {out} is {fault}.", "Name a new file, such as review.html.")
        with open(out, "wb") as written:
            written.write(page)
    except OSError as error:
        raise refusal("invalid_args", f"{out} cannot be written: {error.strerror}.", "Name another file.") from error
    if call.console.as_json:
        call.console.json({"html": out})
    else:
        call.console.out.line(f"Wrote {out}.")


def _may_be_replaced(path: str) -> bool:
    """An earlier export, or what holds nothing: an empty file, a pipe or a device."""
    if not os.path.isfile(path):
        return True
    with open(path, "rb") as file:
        head = file.read(4096)
    return not head or (head.lstrip().startswith(b"<!doctype html>") and " · planlog</title>".encode() in head)
