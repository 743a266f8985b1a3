"""What the commands that perform a plan share: live progress, the one question, and what to type next."""

import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from planlog._api.stopping import Stoppable, stopping_on
from planlog._core.drafts import draft_of
from planlog._core.reports import Report
from planlog._core.requests import Watcher
from planlog._frontends.cli.options import Call
from planlog._frontends.cli.progress import Progress
from planlog._frontends.cli.report_view import flattened
from planlog._frontends.cli.review_view import question, show_review

if TYPE_CHECKING:
    from planlog._api.workspace import Workspace

GIVEN_ANEW = ("releases", "reviewers_only", "tools", "model", "model_url", "max_memory", "max_processes", "max_disk")


def is_live(call: Call) -> bool:
    return call.console.err.is_terminal and not call.console.as_json


def progress_of(call: Call) -> Watcher | None:
    return Progress(call.console.err) if is_live(call) else None


def watched(call: Call, perform: Callable[[Watcher], Report]) -> Report:
    watcher = Stoppable(progress_of(call))
    # What a host's tool prints must not end up in the JSON.
    with stopping_on(watcher, signal.SIGINT, signal.SIGTERM, signal.SIGHUP), redirect_stdout(sys.stderr):
        return perform(watcher)


def ask_and_go_on(call: Call, workspace: "Workspace", report: Report, file: str | None) -> Report | None:
    """At a terminal, a held run is shown and asked about once. None if the answer is no."""
    console = call.console
    at_terminal = console.can_ask and console.out.is_terminal and not console.as_json and not call.reviewers_only
    if not (report.status == "held" and report.needed and not needs_staging(report) and at_terminal):
        return report
    if not _released_on_asking(call, report, file):
        return None
    return watched(call, lambda watcher: workspace.resume(report.run, watcher=watcher))


def _released_on_asking(call: Call, held: Report, file: str | None) -> bool:
    operator = call.operator()
    review = operator.review(run=held.run)
    if review.status not in ("held", "covered"):
        return False
    steps = {check.step for check in held.checks if not check.passed and check.known_target is not None}
    checks = review.chosen(steps)
    show_review(call.console, call.console.out, review, checks, file, asks=True)
    agreed = call.console.confirm(question(checks, review, " and run"))
    call.console.out.line()
    return agreed and bool(operator.release(review, only=steps))


def needs_staging(report: Report) -> bool:
    """The check of an unknown target has a hint only in a run that is not staged."""
    return report.status == "held" and any(check.known_target is None and check.hint for check in report.checks)


def next_commands(call: Call, report: Report) -> list[str]:
    if report.run is None or needs_staging(report) or report.misfits:
        return []
    resume = call.typed("resume", report.run, again=GIVEN_ANEW)
    doubtful = [name for name, step in flattened(report.steps) if step.status == "indeterminate"]
    commands = {
        "held": [call.typed("release", "--run", report.run)] * bool(report.needed) + [resume],
        "failed": [resume],
        "interrupted": [resume],
        "completed": [call.typed("receipts", report.run)] * bool(report.checks),
        "indeterminate": [
            call.typed("resolve", report.run, name) + " --applied|--retry|--abandon" for name in doubtful[-1:]
        ],
    }
    if draft := draft_of(report.workspace or ""):
        commands["completed"] = [call.typed("land", draft[1])] * bool(report.checks)
    return commands.get(report.status, [])
