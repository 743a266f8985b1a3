"""Commands about runs: run, resume, status, runs, receipts, decline and resolve."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import click

from planlog._core.problems import PlanError, Problem
from planlog._core.runs import Resolution, RunLine
from planlog._core.text import timestamp
from planlog._frontends.cli.console import Span, Styled, show_problems
from planlog._frontends.cli.options import (
    AUTHORITY,
    BUDGET,
    DRAFT,
    INPUTS,
    MODEL,
    RELEASES,
    Call,
    Count,
    command,
    content_of,
)
from planlog._frontends.cli.performing import GIVEN_ANEW, ask_and_go_on, is_live, needs_staging, next_commands, watched
from planlog._frontends.cli.report_view import show_report, show_verdict, toned

_BUDGET = ("max_steps", "max_model_calls", "max_output_bytes", "max_time")
_LISTED_CHANGES = 20


@command(DRAFT, INPUTS, AUTHORITY, RELEASES, MODEL, BUDGET)
@click.argument("file")
@click.option("--key", metavar="K", help="The same key returns or continues the same run.")
@click.option("--staged", is_flag=True, help="Start although a target is not known yet, and hold at that step.")
def run(call: Call, file: str, key: str | None, staged: bool) -> int:
    """Check a whole plan, then perform it.

    One missing release holds every step. A held plan is stored as a run, to be released and resumed by its id. At a
    terminal it is shown, and you are asked once.

    \b
      planlog run fix.plan
      planlog run fix.plan --releases vouched.json --key job-7 --json
    """
    workspace, plan, console = call.open_workspace(), content_of(file), call.console
    start = partial(workspace.run, plan, key=key, inputs=call.values, staged=staged, plan_file=file * (file != "-"))
    first = watched(call, lambda watcher: start(watcher=watcher))
    if (report := ask_and_go_on(call, workspace, first, file)) is None:
        return show_verdict(console.out, first, next_commands(call, first))
    then = next_commands(call, report)
    if needs_staging(first):
        # A run cannot become staged, so it takes a new one, under a new key.
        terms, keyed = ("draft", "caps", "inputs", "policy", "unconfined"), ["--key", f"{key}-staged"] if key else []
        then = [call.typed("release", file, again=terms)] * bool(report.needed)
        then.append(call.typed("run", file, "--staged", *keyed, again=(*terms, *GIVEN_ANEW, *_BUDGET)))
    return show_report(console, report, file, then, streamed=is_live(call))


@command(DRAFT, INPUTS, AUTHORITY, RELEASES, MODEL, BUDGET)
@click.argument("run_id", metavar="[RUN]", required=False)
def resume(call: Call, run_id: str | None) -> int:
    """Go on with a run, by default the latest.

    A failed step is tried again, and a completed one never is. The run keeps its capabilities, inputs, policy and
    budget: options can narrow them, but not widen them. Releases, tools and the model are given anew.

    \b
      planlog resume
      planlog resume run-5f0c2a9be1d47a36 --releases vouched.json
    """
    workspace = call.open_workspace()
    changed = _changed_plan_file(call, run_id)
    if not call.console.as_json:
        show_problems(call.console, changed, None, "warning")
    report = watched(call, lambda watcher: workspace.resume(run_id, inputs=call.values, watcher=watcher))
    if call.console.as_json:
        report.warnings = (*changed, *report.warnings)
    return show_report(call.console, report, None, next_commands(call, report), streamed=is_live(call))


@command(DRAFT)
@click.argument("run_id", metavar="[RUN]", required=False)
def status(call: Call, run_id: str | None) -> int:
    """Show a run, by default the latest.

    It exits as the run would, and with 5 while the run is going on.

    \b
      planlog status --json
    """
    report = call.operator().status(run_id)
    return show_report(call.console, report, None, next_commands(call, report))


@command(DRAFT)
@click.option("--waiting", is_flag=True, help="Only those that are held, indeterminate or interrupted.")
@click.option("--everywhere", is_flag=True, help="Those of every workspace in the ledger.")
@click.option("--limit", type=Count(1, 1 << 31), default=20, show_default=True, metavar="N", help="List at most N.")
def runs(call: Call, waiting: bool, everywhere: bool, limit: int) -> int:
    """List runs, newest first.

    \b
      planlog runs --waiting --everywhere
    """
    lines = call.operator().runs(limit=limit, everywhere=everywhere, waiting=waiting)
    if call.console.as_json:
        call.console.json([line._asdict() | {"started": timestamp(line.started)} for line in lines])
    elif not lines:
        call.console.out.line("No run is waiting." if waiting else "There is no run yet.")
    elif waiting:
        _show_waiting(call, lines, everywhere)
    else:
        rows: list[list[Span]] = [
            [
                line.id,
                toned(line.status),
                timestamp(line.started),
                line.title,
                Styled(f"  {line.workspace}" * everywhere, "dim"),
            ]
            for line in lines
        ]
        call.console.out.table([_titles("run", "status", "started", "steps"), *rows])
    return 0


@command(DRAFT)
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--format", "form", type=click.Choice(["table", "jsonl", "prolog"]), default="table", show_default=True)
def receipts(call: Call, run_id: str | None, form: str) -> int:
    """List a run's receipts: one for each attempt, in order.

    \b
      planlog receipts
      planlog receipts --format jsonl >> audit.jsonl
      planlog receipts --format prolog > receipts.pl
    """
    rows, out = call.operator().receipts(run_id), call.console.out
    if call.console.as_json:
        call.console.json(rows)
    elif form != "table":
        out.file.writelines(f"{json.dumps(row) if form == 'jsonl' else _fact(row)}\n" for row in rows)
    elif not rows:
        out.line("There is no receipt: nothing was admitted. `planlog runs` lists the runs.")
    else:
        lines = [
            [
                row["step"],
                toned(row["status"]),
                row["fingerprint"][:19],
                row["release"],
                Styled(f"{row['effect']}@{row['target']}", "bold"),
            ]
            for row in rows
        ]
        out.table(
            [_titles("step", "status", "fingerprint", "release", "effect@target"), *lines], [(), *map(_changed, rows)]
        )
    return 0


def _changed(receipt: dict[str, Any]) -> list[str]:
    lines = [f"{each['change']} {each['path']}" for each in receipt.get("changed", ())]
    more = len(lines) - _LISTED_CHANGES
    return lines[:_LISTED_CHANGES] + [f"and {more:,} more; --json lists them"] * (more > 0)


@command(DRAFT)
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--reason", metavar="TEXT", required=True, help="What whoever sent the plan is told.")
def decline(call: Call, run_id: str | None, reason: str) -> int:
    """Say no to a run that waits, by default the latest.

    The run is closed, and what was released for it is revoked. What it has done already stays, and can be undone.

    \b
      planlog decline --reason 'archive the table before you drop it'
    """
    report, console = call.operator().decline(run_id, reason), call.console
    if console.as_json:
        console.json(report.to_json())
    else:
        show_problems(console, report.warnings, None, "warning")
        show_verdict(console.out, report, [])
    return 0


@command()
@click.argument("run_id", metavar="RUN")
@click.argument("step")
@click.option("--applied", is_flag=True, help="It took effect. The run goes on after it.")
@click.option("--retry", is_flag=True, help="It did not. It is to be tried again, under a new admission.")
@click.option("--abandon", is_flag=True, help="Give it up, and abort the run.")
def resolve(call: Call, run_id: str, step: str, applied: bool, retry: bool, abandon: bool) -> int:
    """Settle an indeterminate step. Nothing is performed.

    \b
      planlog resolve run-5f0c2a9be1d47a36 push --applied
    """
    if applied + retry + abandon != 1:
        raise click.UsageError("Give exactly one of --applied, --retry and --abandon.", click.get_current_context())
    resolution: Resolution = "applied" if applied else "retry" if retry else "abandon"
    report = call.operator().resolve(run_id, step, resolution)
    return show_report(call.console, report, None, next_commands(call, report))


def _show_waiting(call: Call, lines: list[RunLine], everywhere: bool) -> None:
    from planlog._api.inspection import Inspector
    from planlog._frontends.run_rows import rows_of

    rows: list[list[Span]] = [_titles("run", "status", "started", "steps")]
    below: list[list[Span]] = [[]]
    for row in rows_of(Inspector(call.operator()), lines):
        rows.append([row.line.id, toned(row.status), timestamp(row.line.started), row.targets])
        facts = row.title, row.origin.key and f"key {row.origin.key}", row.line.workspace * everywhere
        below.append([Styled(fact[:200], "dim") for fact in facts if fact])
    call.console.out.table(rows, below)


def _changed_plan_file(call: Call, run_id: str | None) -> list[Problem]:
    from planlog._api.inspection import Inspector

    # Whatever is wrong with the run, the resume itself will say.
    with suppress(PlanError):
        if name := Inspector(call.operator()).changed_plan_file(run_id):
            hint = "The run goes on with the plan as it was. For the new one, use `planlog run`."
            return [Problem("plan_changed", f"{name} has changed since this run started.", hint)]
    return []


def _titles(*titles: str) -> list[Span]:
    return [Styled(title, "dim") for title in titles]


def _fact(row: dict[str, Any]) -> str:
    def atom(text: str) -> str:
        plain = (mark if " " <= mark <= "~" and mark not in "'\\" else f"\\U{ord(mark):08x}" for mark in text)
        return f"'{''.join(plain)}'"

    fields = (atom(row[key]) for key in ("run", "step", "effect", "target", "fingerprint", "status", "release"))
    return f"receipt({', '.join(fields)}, [{', '.join(row['stages'])}])."
