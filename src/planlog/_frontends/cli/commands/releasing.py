"""Commands about releases: release, releases and revoke."""

from collections.abc import Sequence

import click

from planlog._api.arguments import seconds_of
from planlog._api.operator import DEFAULT_TTL
from planlog._core.problems import refusal
from planlog._core.releases import Release
from planlog._core.reports import Report
from planlog._core.text import timestamp
from planlog._frontends.cli.console import Span, Styled, show_failure, show_problems
from planlog._frontends.cli.options import AUTHORITY, DRAFT, INPUTS, Call, Count, command, content_of
from planlog._frontends.cli.report_view import show_next, toned
from planlog._frontends.cli.review_view import question, show_review

_LATEST = "latest"


@command(DRAFT, INPUTS, AUTHORITY)
@click.argument("file", required=False)
@click.option("--run", "run_id", metavar="[RUN]", is_flag=False, flag_value=_LATEST, help="Review the rest of a run.")
@click.option("--only", metavar="STEP,...", multiple=True, help="Release only these steps.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--effect", metavar="E", help="With --target: a standing release for one pair and any content.")
@click.option("--target", metavar="T", help="Its exact target, as `planlog plan` shows it.")
@click.option("--uses", metavar="N", type=Count(1), help="A standing release's uses. Default: any.")
@click.option("--ttl", metavar="90s|8h|7d", default=DEFAULT_TTL, show_default=True, help="How long it lasts.")
def release(
    call: Call,
    file: str | None,
    run_id: str | None,
    only: tuple[str, ...],
    yes: bool,
    effect: str | None,
    target: str | None,
    uses: int | None,
    ttl: str,
) -> int:
    """Review a plan once, and release its effects.

    Each release is for one use of one step, bound to this plan and its inputs, and pinned to what you were shown.

    \b
      planlog release fix.plan
      planlog release --run run-5f0c2a9be1d47a36 --only fix,test
      planlog release --effect run --target 'pytest -q' --ttl 8h
    """
    standing = effect is not None or target is not None
    if (file is not None) + (run_id is not None) + standing != 1 or (effect is None) != (target is None):
        raise click.UsageError("Give one of: FILE, --run RUN, or --effect with --target.", click.get_current_context())
    if only if standing else uses:
        raise click.UsageError(
            "--only is for a review, and --uses for a standing release.", click.get_current_context()
        )
    seconds_of(ttl)
    operator = call.operator()
    if effect is not None and target is not None:
        made = operator.release_pair(effect, target, uses=uses, ttl=ttl)
        warnings = operator.warnings_of(made)
        if call.console.as_json:
            call.console.json([{**made.to_json(), "warnings": [each.to_json() for each in warnings]}])
        else:
            _show(call, [made])
            show_problems(call.console, warnings, None, "warning")
        return 0
    if file is None:
        review = operator.review(run="" if run_id == _LATEST else run_id)
    else:
        review = operator.review(content_of(file), inputs=call.values)
    if review.status in ("invalid", "denied", "unavailable"):
        return show_failure(call.console, review, file)
    steps = [step.strip() for listed in only for step in listed.split(",")] if only else None
    if not _agreed(call, review, steps, yes, file):
        call.console.err.line("Nothing was released.")
        return _show(call, []) or 3
    _show(call, operator.release(review, only=steps, ttl=ttl))
    if not call.console.as_json:
        show_next(call.console.out, [_next_command(call, review, file)])
    return 0


@command(DRAFT)
@click.option("--active", is_flag=True, help="Only those that can still cover an effect.")
@click.option("--everywhere", is_flag=True, help="Those of every workspace in the ledger.")
def releases(call: Call, active: bool, everywhere: bool) -> int:
    """List releases, oldest first.

    \b
      planlog releases --active
    """
    listed = [each for each in call.operator().releases(everywhere=everywhere) if each.state == "active" or not active]
    if not listed and not call.console.as_json:
        call.console.out.line(f"There is no {'active ' * active}release.")
    return _show(call, listed)


@command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def revoke(call: Call, ids: tuple[str, ...]) -> int:
    """Withdraw a release.

    It takes effect at the next admission, even in the middle of a run.

    \b
      planlog revoke rel-9a8da486bde13485
    """
    operator = call.operator()
    return _show(call, [operator.revoke(each) for each in ids])


def _agreed(call: Call, review: Report, steps: list[str] | None, yes: bool, file: str | None) -> bool:
    console, checks = call.console, review.chosen(steps)
    asks = not yes and bool(checks)
    if asks and not console.can_ask:
        hint = "Look at it with `planlog plan`, then pass --yes."
        raise refusal("invalid_args", "A release needs a yes, and there is no terminal to ask on.", hint)
    if asks or not console.as_json:
        # The question is never put without the review, wherever the output goes.
        apart = asks and (console.as_json or not console.out.is_terminal)
        show_review(console, console.err if apart else console.out, review, checks, file, asks=asks)
    return not asks or console.confirm(question(checks, review))


def _next_command(call: Call, review: Report, file: str | None) -> str:
    if file is None:
        return call.typed("resume", review.run or "")
    staged = ["--staged"] if any(check.known_target is None for check in review.checks) else []
    return call.typed("run", file, *staged, again=("draft", "caps", "inputs", "policy", "tools", "unconfined"))


def _show(call: Call, listed: Sequence[Release]) -> int:
    if call.console.as_json:
        call.console.json([each.to_json() for each in listed])
    elif listed:
        titles = [Styled(title, "dim") for title in ("release", "kind", "state", "used", "expires", "effect@target")]
        call.console.out.table([titles, *map(_row, listed)])
    return 0


def _row(each: Release) -> list[Span]:
    used, expires = f"{each.used} of {each.uses or 'any'}", timestamp(each.expires)[:16] + "Z"
    return [each.id, each.kind, toned(each.state), used, expires, Styled(f"{each.effect}@{each.target}", "bold")]
