"""Commands that only look: plan, check, why, route, evaluate and fmt."""

import os
import sys
from typing import Any, Literal

import click

from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, report_of_error
from planlog._frontends.cli.console import Stream, Styled, show_failure, show_problems
from planlog._frontends.cli.options import AUTHORITY, BUDGET, DRAFT, INPUTS, RELEASES, Call, command, content_of
from planlog._frontends.cli.report_view import show_report, toned

_TERMS = ("draft", "caps", "inputs", "policy", "tools", "unconfined")
_OF_A_RUN = ("releases", "reviewers_only", "max_steps", "max_model_calls", "max_output_bytes", "max_time")


@command(DRAFT, INPUTS, AUTHORITY)
@click.argument("file")
def plan(call: Call, file: str) -> int:
    """Show what a plan would do, with its diff. Nothing is written.

    \b
      planlog plan fix.plan
      echo 'delete(build).' | planlog plan - --json
    """
    report = call.open_workspace().plan(content_of(file), inputs=call.values)
    then = [call.typed("release", file, again=_TERMS)] if report.checks else []
    then.append(call.typed("run", file, *_staged(report), again=_TERMS))
    return show_report(call.console, report, file, then if report.passed else [])


@command(DRAFT, INPUTS, AUTHORITY, RELEASES, BUDGET)
@click.argument("file")
@click.option("--staged", is_flag=True, help="Check it as `run --staged` would.")
def check(call: Call, file: str, staged: bool) -> int:
    """Say whether a plan is valid, allowed and released. Nothing is performed.

    \b
      planlog check fix.plan
      planlog check fix.plan --releases vouched.json --policy rules.pl
    """
    report = call.open_workspace().check(content_of(file), inputs=call.values, staged=staged)
    then = [call.typed("release", file, again=_TERMS)] if report.status == "held" and report.needed else []
    if report.status in ("covered", "held"):
        then.append(call.typed("run", file, *_staged(report), again=(*_TERMS, *_OF_A_RUN)))
    return show_report(call.console, report, file, then)


@command(DRAFT, INPUTS, AUTHORITY, RELEASES)
@click.argument("subject", metavar="FILE|RUN|OP")
@click.argument("step", required=False)
def why(call: Call, subject: str, step: str | None) -> int:
    """Show the proof behind a verdict, or behind an op's route.

    It exits 0 when it has a proof to show, whatever the verdict.

    \b
      planlog why fix.plan push --policy rules.pl
      planlog why run-5f3a9c0e1b7d
      planlog why delete/1
    """
    from planlog._api.proofs import proof_of_op

    is_word = subject != "-" and not os.path.isfile(subject) and "." not in subject
    if is_word and subject.startswith("run-"):
        proof = call.open_workspace().why_run(subject, step)
    elif is_word and step is None:
        proof = proof_of_op(subject)
    else:
        try:
            proof = call.open_workspace().why(content_of(subject), step, inputs=call.values)
        except PlanError as error:
            return show_failure(call.console, report_of_error(error), subject)
    if call.console.as_json:
        call.console.json(proof)
    else:
        _show_tree(call.console.out, proof, "", "")
    return 0


@command()
@click.argument("ops", metavar="[OP]...", nargs=-1)
def route(call: Call, ops: tuple[str, ...]) -> int:
    """Show who performs an op, or every op.

    \b
      planlog route
      planlog route edit/2 delete --json
    """
    from planlog._api import knowledge

    rows = [knowledge.route(op) for op in ops] or knowledge.routes()
    if call.console.as_json:
        call.console.json([row.to_json() for row in rows])
        return 0
    titles = [Styled(title, "dim") for title in ("op", "route", "expert", "effect class", "capability", "direct tool")]
    lines = [
        [
            Styled(row.op, "bold"),
            row.route,
            row.expert or "-",
            row.effect_class,
            row.capability,
            "yes" if row.direct_tool else "no",
        ]
        for row in rows
    ]
    call.console.out.table([titles, *lines])
    return 0


@command()
@click.argument("file")
def evaluate(call: Call, file: str) -> int:
    """Answer the release predicate for effects of any vocabulary.

    \b
      planlog evaluate case.json

    \b
    where case.json holds:
      {"mode": "execute",
       "steps":    [{"effect": "publish", "target": "draft-7"}],
       "releases": [{"effect": "publish", "target": "draft-8"}]}
    """
    from planlog._api.knowledge import evaluate, is_malformed
    from planlog._api.language import read_json

    try:
        value = read_json(content_of(file), file)
    except PlanError as error:
        show_problems(call.console, error.errors, file)
        value = None
    answer = evaluate(value)
    if call.console.as_json:
        call.console.json(answer)
    else:
        call.console.out.table([[toned(each["detail"]), each["name"]] for each in answer["checks"]])
        call.console.out.line(Styled(answer["summary"], "bold"))
    return 0 if answer["pass"] else 2 if is_malformed(answer) else 3


@command()
@click.argument("file")
@click.option("--to", type=click.Choice(["term", "json"]), help="The spelling to print. Default: the file's own.")
@click.option("--check", "only_check", is_flag=True, help="Print nothing, and exit 1 unless the file is already so.")
def fmt(call: Call, file: str, to: Literal["term", "json"] | None, only_check: bool) -> int:
    """Print a plan in its standard form. A term file keeps its comments.

    \b
      planlog fmt fix.plan --to json
      planlog fmt fix.plan --check
    """
    from planlog._api.language import format_plan

    console, data = call.console, content_of(file)
    try:
        text = format_plan(data, to or ("json" if console.as_json and not only_check else None))
    except PlanError as error:
        return show_failure(console, report_of_error(error), file)
    if only_check:
        return _say_if_formatted(call, file, text.encode() == data)
    if console.as_json and to == "term":
        console.json(text)
    elif console.out.is_terminal:
        console.out.text(text)
    else:
        sys.stdout.buffer.write(text.encode())
    return 0


def _staged(report: Report) -> list[str]:
    return ["--staged"] if any(each.known_target is None for each in report.checks) else []


def _say_if_formatted(call: Call, file: str, formatted: bool) -> int:
    if call.console.as_json:
        call.console.json({"pass": formatted})
    elif not formatted:
        problems = refusal(
            "unformatted", f"{file} is not in the standard form.", f"`{call.typed('fmt', file)}` prints it."
        )
        show_problems(call.console, problems.errors, file)
    return 0 if formatted else 1


def _show_tree(out: Stream, node: dict[str, Any], branch: str, indent: str) -> None:
    mark = {True: Styled("yes ", "bold green"), False: Styled("NO  ", "bold red"), None: Styled("")}[node["holds"]]
    first, *rest = node["claim"].expandtabs(4).split("\n")
    out.line(Styled(branch, "dim"), mark, first)
    for line in rest:
        out.line(Styled(indent, "dim"), line)
    for number, child in enumerate(node["because"], 1):
        last = number == len(node["because"])
        _show_tree(out, child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))
