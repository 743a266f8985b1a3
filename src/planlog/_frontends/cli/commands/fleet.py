"""Commands for Temporal: worker and submit."""

import os
import re
import sys
from contextlib import redirect_stdout
from dataclasses import replace

import click

from planlog._api.arguments import seconds_of
from planlog._api.health import require_extra
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Report, report_of_error
from planlog._frontends.cli.console import Console, Styled, show_failure, show_problems
from planlog._frontends.cli.options import AUTHORITY, BUDGET, INPUTS, MODEL, RELEASES, Call, command, content_of
from planlog._frontends.cli.report_view import show_next, show_verdict, toned

_SERVER = (
    click.option("--address", metavar="HOST:PORT", help="Temporal. Default: $TEMPORAL_ADDRESS, or localhost:7233."),
    click.option("--namespace", metavar="NAME", help="Default: $TEMPORAL_NAMESPACE, or default."),
    click.option("--queue", metavar="NAME", default="planlog", show_default=True, help="Workers of one authority."),
)
_REMEMBERED_RUNS = 10_000


@command(_SERVER, AUTHORITY, RELEASES, MODEL, BUDGET)
@click.argument("folders", metavar="[DIR]...", nargs=-1)
@click.option("--poll", metavar="TIME", default="10s", show_default=True, help="How often a held run is looked at.")
@click.option(
    "--lost-after", metavar="TIME", default="30s", show_default=True, help="When a silent worker is replaced."
)
def worker(
    call: Call,
    folders: tuple[str, ...],
    poll: str,
    lost_after: str,
    address: str | None,
    namespace: str | None,
    queue: str,
) -> int:
    """Run the plans that Temporal delivers for these workspaces.

    The workspaces and the authority are fixed here, and nothing in a submission widens them. After Ctrl-C or SIGTERM
    each run finishes its step and is left to the next worker.

    \b
      planlog worker
      planlog worker /srv/api /srv/web --policy rules.pl --reviewers-only --address temporal.internal:7233
    """
    require_extra("temporal")
    import asyncio

    from planlog._frontends.temporal.activities import Pace
    from planlog._frontends.temporal.messages import task_queue
    from planlog._frontends.temporal.submitting import Server
    from planlog._frontends.temporal.worker import serve

    pace, console = Pace(_seconds("--poll", poll, 0.1), _seconds("--lost-after", lost_after, 2)), call.console
    named = [*folders, *([call.folder] if call.workspace is not None or not folders else [])]
    opened = [replace(call, workspace=folder) for folder in named]
    workspaces = {each.operator().workspace: each.open_workspace() for each in opened}

    def ready() -> None:
        if console.as_json:
            console.json([{"workspace": name, "task_queue": task_queue(queue, name)} for name in workspaces])
        else:
            for name in workspaces:
                console.out.line("Serving ", Styled(name, "bold"), f" on the queue {queue}.")
        console.out.file.flush()
        # The one JSON document is out, and what follows is a log.
        console.as_json = False

    try:
        with redirect_stdout(sys.stderr):
            asyncio.run(serve(Server(address, namespace), _checked(queue), workspaces, pace, ready, _Log(console).tell))
    except PlanError as error:
        return show_failure(console, report_of_error(error))
    return 0


@command(_SERVER, INPUTS)
@click.argument("file")
@click.option("--to", metavar="HOST:/PATH", help="A workspace of another machine, as its worker names it.")
@click.option("--key", metavar="K", help="The same key returns or continues the same run. Default: a new one.")
@click.option("--staged", is_flag=True, help="Start although a target is not known yet, and hold at that step.")
@click.option("--wait", is_flag=True, help="Wait for the run's end, also while it is held, and exit as it would.")
def submit(
    call: Call,
    file: str,
    to: str | None,
    key: str | None,
    staged: bool,
    wait: bool,
    address: str | None,
    namespace: str | None,
    queue: str,
) -> int:
    """Send a plan to the workers of a workspace.

    It runs under the worker's authority. A held run waits until it is released, and then goes on by itself.

    \b
      planlog submit fix.plan --wait
      planlog submit fix.plan --to build-3:/srv/api --key job-7 --json
    """
    require_extra("temporal")
    import asyncio

    from planlog._api.language import parse
    from planlog._core.syntax.source import decoded
    from planlog._frontends.temporal.messages import Submission, task_queue
    from planlog._frontends.temporal.submitting import Server, follow, send

    console, workspace, content = call.console, _addressed(call, to), content_of(file)
    try:
        plan = parse(content)
    except PlanError as error:
        return show_failure(console, report_of_error(error), file)
    key = os.urandom(8).hex() if key is None else key
    submission = Submission.of({"plan": decoded(content).text, "key": key, "inputs": call.values, "staged": staged})

    async def submitted() -> int:
        sent = await send(Server(address, namespace), task_queue(_checked(queue), workspace), plan, submission)
        where = {"plan": plan.fingerprint, "workflow": sent.workflow, "key": key, "workspace": workspace}
        if not console.as_json:
            console.out.line(toned("submitted", "bold"), f": {sent.workflow} to {workspace}, with the key {key}")
            console.out.file.flush()
        if not sent.served:
            message = f"No worker has been seen for {workspace} on the queue {queue}."
            show_problems(console, [Problem("setup", message, "The plan waits for `planlog worker`.")], None, "warning")
        if wait:
            return _show_end(call, await follow(sent, _Log(console, call).tell), where, file)
        if console.as_json:
            console.json({"status": "submitted", **where, "served": sent.served})
        return 0

    return asyncio.run(submitted())


class _Log:
    """A line on stderr whenever a run comes to stand otherwise. With a call, it says what to type next."""

    def __init__(self, console: Console, call: Call | None = None) -> None:
        self._console, self._call = console, call
        self._last: dict[str | None, tuple[str, tuple[Problem, ...]]] = {}

    def tell(self, report: Report) -> None:
        before = self._last.pop(report.run, None)
        self._last[report.run] = now = (report.status, report.errors)
        if len(self._last) > _REMEMBERED_RUNS:
            del self._last[next(iter(self._last))]
        if before != now:
            err = self._console.err
            show_verdict(err, report, [])
            show_problems(self._console, report.errors[:1], None)
            if self._call and report.run and report.status == "held":
                show_next(err, [self._call.typed("release", "--run", report.run)])


def _show_end(call: Call, report: Report, where: dict[str, str], file: str) -> int:
    console = call.console
    if console.as_json:
        whole = report.to_json()
        console.json({name: whole[name] for name in ("status", "pass", "summary", "run", "errors")} | where)
    else:
        show_problems(console, report.errors, file)
        show_verdict(console.out, report, [call.typed("status", report.run)] if report.run else [])
    return report.exit_code


def _addressed(call: Call, to: str | None) -> str:
    if to is None:
        return call.operator().workspace
    host, colon, path = to.partition(":/")
    if call.workspace is not None or not (host and colon):
        hint = "Write --to HOST:/PATH as the worker printed it, or --workspace DIR for a folder of this machine."
        fault = "and --workspace both name a workspace" if colon and host else f"{to} does not name a workspace"
        raise refusal("invalid_args", f"--to {fault}.", hint)
    return f"{host}:{os.path.normpath('/' + path.lstrip('/'))}"


def _checked(queue: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", queue):
        raise refusal("invalid_args", f"--queue {queue} is not a name.", "Use up to 100 letters, digits and . _ -")
    return queue


def _seconds(flag: str, given: str, least: float) -> float:
    seconds = seconds_of(given)
    if seconds < least:
        raise refusal("invalid_args", f"{flag} {given} is too short.", f"Give at least {least:g}s.")
    return seconds
