"""A report as a tool's answer, with what the agent and the person can do next."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from planlog._core.reports import Report, StepReport
from planlog._frontends.mcp.tools import EXECUTE, RESUME

_WAITING = ("held", "running")


def reply(
    report: Report, folder: str, *, remark: str = "", can_start: bool = True, offer_page: bool = False
) -> dict[str, Any]:
    """`can_start` is false for a plan that no release can start, as it is not staged and a target is unknown."""
    whole = report.to_json()
    advice, commands = _next(report, can_start)
    if offer_page and report.run:
        commands.append(["review", "--run", report.run])
    typed = [shlex.join(["planlog", *words, "--workspace", folder]) for words in commands]
    advice = f"{remark} {advice}".strip()
    # What to do stands first, as a client may cut a long result short.
    return {"status": report.status} | ({"next": {"advice": advice, "commands": typed}} if advice else {}) | whole


def is_error(report: Report) -> bool:
    return not report.passed and (report.status not in _WAITING or bool(report.misfits))


def has_unknown_target(report: Report) -> bool:
    return any(check.known_target is None for check in report.checks)


def without_repeats(answer: dict[str, Any]) -> dict[str, Any]:
    """A step's diff is left out where the report's holds it."""
    diff, reached = answer["diff"], 0

    def pruned(step: dict[str, Any]) -> dict[str, Any]:
        nonlocal reached
        own = (step["result"] or {}).get("diff")
        if own and isinstance(own, str) and ((at := diff.find(own, reached)) >= 0 or own in diff):
            reached = max(reached, at)
            step = step | {"result": {key: value for key, value in step["result"].items() if key != "diff"}}
        return step | {"steps": list(map(pruned, step["steps"]))} if "steps" in step else step

    return answer | {"steps": list(map(pruned, answer["steps"]))}


def _next(report: Report, can_start: bool) -> tuple[str, list[list[str]]]:
    run = report.run
    if report.status == "held" and report.misfits:
        first = report.misfits[0]
        cause = f"Step {first.step} does not fit the workspace ({first.kind}): {first.message[:200]}"
        return f"{cause} No release would help, so ask nobody. Mend the plan as `warnings` says, and send it anew.", []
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
    if any(problem.kind == "declined" for problem in report.errors):
        return "The person declined this run, and `errors` has their reason. Take it into account in a new plan.", []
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
