"""A report as a tool's answer, with what the agent and the person can do next."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from planlog._core.drafts import Landing, Updated
from planlog._core.reports import Report, StepReport
from planlog._frontends.mcp.tools import EXECUTE, RESUME, UPDATE, Offer

_WAITING = ("held", "running")
_LONGEST_QUOTE = 250


def of_report(
    report: Report, offer: Offer, *, remark: str = "", can_start: bool = True, offer_page: bool = False
) -> dict[str, Any]:
    """`can_start` is false for a plan that no release can start, as it is not staged and a target is unknown."""
    whole = report.to_json()
    advice, commands = _next(report, can_start)
    if offer.in_draft:
        advice = _next_in_a_draft(report) or advice
    if offer_page and report.run:
        advice += " The second command shows the review in a browser instead."
        commands.append(["review", "--run", report.run])
    typed = [shlex.join(["planlog", *words, "--workspace", offer.folder]) for words in commands]
    advice = f"{remark} {advice}".strip()
    # What to do stands first, as a client may cut a long result short.
    return {"status": report.status} | ({"next": {"advice": advice, "commands": typed}} if advice else {}) | whole


def of_update(updated: Updated) -> dict[str, Any]:
    advice = (
        "Settle each file in `conflicts`: edit away its markers, or delete the NAME~workspace that stands beside it. "
        "Then run the tests again."
    )
    return ({} if updated.passed else {"next": {"advice": advice, "commands": []}}) | updated.to_json()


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
        cause = f"Step {first.step} does not fit the workspace ({first.kind}): {first.message[:_LONGEST_QUOTE]}"
        return f"{cause} No release would help, so ask nobody. Mend the plan as `warnings` says, and send it anew.", []
    if report.status == "held" and not (can_start and report.needed) and has_unknown_target(report):
        return f"A target is not known yet. Write it out, or start a new run with {EXECUTE} and staged true.", []
    if report.status == "busy":
        return "Only one call at a time may change things. Send this again when the other has ended.", []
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
    if declined := next((problem for problem in report.errors if problem.kind == "declined"), None):
        return f"The person said no. Do not send it again as it is. {declined.message[:_LONGEST_QUOTE]}", []
    return {
        "failed": f"Write a new plan that mends the cause, or call {RESUME} to try the failed step again.",
        "held": f"Call {RESUME} to have it checked again.",
        "interrupted": f"Call {RESUME} to go on.",
    }.get(report.status, ""), []


def _next_in_a_draft(report: Report) -> str:
    """Where it is not the same as in a workspace."""
    problems, landing = (*report.errors, *report.misfits), report.landing
    # A landing that clashes at once is refused before it has any step.
    own = landing.steps if landing else (None,)
    if any(problem.kind == "conflict" and problem.step in own for problem in problems):
        return f"The person's files have changed. Call {UPDATE}, settle any conflicts, run the tests, and land again."
    if landing is None:
        syncs = report.status == "invalid" and any(check.effect == "sync_remote" for check in report.checks)
        return f"A draft cannot sync. To push, give those steps to {EXECUTE} with land true." * syncs
    if report.status == "held" and report.run is None and not report.misfits:
        return f"{_lacking_evidence(landing)}Call {EXECUTE} with land true to put it up for review."
    if report.status == "failed" and all(step.status == "completed" for step in report.steps[: len(landing.steps)]):
        return (
            f"The files have landed, and a step that follows failed. Call {RESUME} to try it again, or mend the cause "
            f"in the draft and land again with the steps that are left."
        )
    return ""


def _lacking_evidence(landing: Landing) -> str:
    has_some = any(each.current and each.exit_code == 0 for each in landing.evidence)
    return "" if has_some else "No command has passed on exactly these files, as the review will say. Test first. "


def _in_doubt(steps: Sequence[StepReport], prefix: str = "") -> Iterator[str]:
    for step in steps:
        if step.status == "indeterminate":
            yield prefix + step.id
            yield from _in_doubt(step.steps, f"{prefix}{step.id}/")
