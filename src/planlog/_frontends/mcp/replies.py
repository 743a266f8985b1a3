"""A report as a tool's result, with what the agent and the person can do next."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from mcp.types import CallToolResult, TextContent

from planlog._core.reports import Report, StepReport
from planlog._frontends.mcp.tools import EXECUTE, RESUME

_WAITING = ("held", "running")


def result_of(value: dict[str, Any], *, is_error: bool = False) -> CallToolResult:
    # A file's name need not be Unicode, and the transport would end on it.
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return CallToolResult(content=[TextContent(text=text)], structured_content=json.loads(text), is_error=is_error)


def reply(report: Report, folder: str, *, remark: str = "", can_start: bool = True) -> CallToolResult:
    """`can_start` is false for a plan that no release can start, as it is not staged and a target is unknown."""
    whole = report.to_json()
    advice, commands = _next(report, can_start)
    typed = [shlex.join(["planlog", *words, "--workspace", folder]) for words in commands]
    then = {"next": {"advice": f"{remark} {advice}".strip(), "commands": typed}} if advice else {}
    # What to do stands first, as a client may cut a long result short.
    head = {name: whole[name] for name in ("status", "pass", "summary", "run")}
    return result_of(head | then | whole, is_error=not report.passed and report.status not in _WAITING)


def has_unknown_target(report: Report) -> bool:
    return any(check.known_target is None for check in report.checks)


def _next(report: Report, can_start: bool) -> tuple[str, list[list[str]]]:
    run = report.run
    if report.status == "held" and not (can_start and report.needed) and has_unknown_target(report):
        return f"A target is not known yet. Write it out, or start a new run with {EXECUTE} and staged true.", []
    if run is None:
        return (f"Call {EXECUTE} to put it up for release." if report.status == "held" else ""), []
    if report.status == "held" and report.needed:
        advice = f"Ask a person to review and release the run with this command, and then call {RESUME}."
        return f"{advice} Do not run the command yourself.", [["release", "--run", run]]
    if report.status == "indeterminate":
        advice = "Ask a person to look at what the step did and to type one of these commands."
        steps = list(_in_doubt(report.steps))[-1:]
        commands = [["resolve", run, step, flag] for step in steps for flag in ("--applied", "--retry", "--abandon")]
        return f"{advice} Then call {RESUME}.", commands
    return {
        "failed": f"Write a new plan that mends the cause, or call {RESUME} to try the failed step again.",
        "held": f"Call {RESUME} to have it checked again.",
        "interrupted": f"Call {RESUME} to go on.",
    }.get(report.status, ""), []


def _in_doubt(steps: Sequence[StepReport], prefix: str = "") -> Iterator[str]:
    for step in steps:
        if step.status == "indeterminate":
            yield prefix + step.id
            yield from _in_doubt(step.steps, f"{prefix}{step.id}/")
