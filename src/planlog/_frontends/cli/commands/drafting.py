"""Commands about drafts: draft, land and try."""

from collections import Counter
from dataclasses import replace

import click

from planlog._core.changes import spelled
from planlog._core.drafts import DraftLine
from planlog._core.reports import Report
from planlog._core.text import counted
from planlog._frontends.cli.console import Styled
from planlog._frontends.cli.files_view import changed_word, show_left_out
from planlog._frontends.cli.options import AUTHORITY, BUDGET, INPUTS, MODEL, RELEASES, Call, command, content_of
from planlog._frontends.cli.performing import ask_and_go_on, is_live, next_commands, progress_of, watched
from planlog._frontends.cli.report_view import show_diff, show_next, show_report, show_verdict

_ONLY = click.option("--only", metavar="PATH", multiple=True, help="Take only the changes at or under this path.")


@command(name="open")
@click.argument("name")
def _open(call: Call, name: str) -> int:
    """Make a draft of the workspace as it stands, or find it.

    \b
      planlog draft open fix
    """
    call.operator().open_draft(name, watcher=progress_of(call))
    if call.console.as_json:
        call.console.json({"draft": name})
    else:
        call.console.out.line("The draft ", Styled(name, "bold"), " is open.")
        show_next(call.console.out, [call.typed("run", "FILE", "--draft", name), call.typed("land", name)])
    return 0


@command(name="list")
def _list(call: Call) -> int:
    """List this workspace's drafts, with what each has not landed.

    \b
      planlog draft list
    """
    lines = call.operator().drafts()
    if call.console.as_json:
        call.console.json([line.to_json() for line in lines])
    elif not lines:
        call.console.out.line("There is no draft. `planlog draft open NAME` makes one.")
    else:
        call.console.out.table([[Styled(line.draft, "bold"), _tally(line)] for line in lines])
    return 0


@command(name="diff")
@click.argument("name")
def _diff(call: Call, name: str) -> int:
    """Show what a draft has changed and not landed.

    \b
      planlog draft diff fix
    """
    found, out = call.operator().draft_diff(name), call.console.out
    if call.console.as_json:
        call.console.json(found.to_json())
        return 0
    if found.changed:
        show_diff(out, found.diff)
    else:
        out.line(f"The draft {name} has nothing to land.")
    show_left_out(out, found.left_out)
    return 0


@command(name="plan")
@click.argument("name")
@_ONLY
def _plan(call: Call, name: str, only: tuple[str, ...]) -> int:
    """Print the plan that would land a draft, as JSON.

    \b
      planlog draft plan fix > fix.json
    """
    call.console.json(replace(call, draft=name).open_workspace().landing_plan(only))
    return 0


@command(name="update")
@click.argument("name")
def _update(call: Call, name: str) -> int:
    """Bring the workspace's later changes into a draft.

    A clash gets conflict markers in the draft, and the exit code is then 1.

    \b
      planlog draft update fix
    """
    updated, out = replace(call, draft=name).open_workspace().update_draft(watcher=progress_of(call)), call.console.out
    if call.console.as_json:
        call.console.json(updated.to_json())
    else:
        words = {each["path"]: changed_word(each["change"]) for each in updated.changed.to_json()}
        words |= dict.fromkeys(map(spelled, updated.conflicts), Styled("conflict", "bold red"))
        out.table([[word, path] for path, word in words.items()])
        clashes = len(updated.conflicts)
        counts = f"{counted(len(words) - clashes, 'file')} brought in, {counted(clashes, 'conflict')}."
        out.line(Styled(counts, "bold"), " Settle them in the draft, then land it." * (not updated.passed))
    return 0 if updated.passed else 1


@command(name="drop")
@click.argument("name")
@click.option("--yes", is_flag=True, help="Give up the changes that have not landed, without asking.")
def _drop(call: Call, name: str, yes: bool) -> int:
    """Free a draft.

    \b
      planlog draft drop fix
    """
    operator, console = call.operator(), call.console
    if not yes and console.can_ask and (pending := operator.draft_diff(name).changed):
        console.err.table([[changed_word(each["change"]), each["path"]] for each in pending.to_json()])
        if not (yes := console.confirm(f"Give up {counted(len(pending), 'change')} that did not land?")):
            console.err.line("The draft stays.")
            if console.as_json:
                console.json({"draft": name, "pass": False})
            return 2
    operator.drop_draft(name, force=yes)
    if console.as_json:
        console.json({"draft": name})
    else:
        console.out.line("The draft ", Styled(name, "bold"), " is dropped.")
    return 0


@click.group(commands=[_open, _list, _diff, _plan, _update, _drop])
def draft() -> None:
    """Open, inspect, update and drop drafts.

    A draft is a private copy of the workspace, where an agent works without questions. `planlog land` brings its work
    back in one review.

    \b
      planlog draft open fix
      planlog run step.plan --draft fix
      planlog draft diff fix
    """


@command(INPUTS, AUTHORITY, RELEASES, MODEL, BUDGET)
@click.argument("name")
@click.option("--then", "file", metavar="FILE", help="A plan whose steps follow the landing, in the same review.")
@_ONLY
@click.option("--key", metavar="K", help="The same key returns or continues the same run.")
@click.option("--staged", is_flag=True, help="Start although a target is not known yet, and hold at that step.")
def land(call: Call, name: str, file: str | None, only: tuple[str, ...], key: str | None, staged: bool) -> int:
    """Bring a draft's work into the workspace, in one review.

    It runs the plan that `draft plan` prints. Your own later edits are merged, and never overwritten.

    \b
      planlog land fix
      planlog land fix --only src --then ship.plan
    """
    workspace, then = replace(call, draft=name).open_workspace(), None if file is None else content_of(file)
    report = watched(
        call, lambda watcher: workspace.land(then, only, key=key, inputs=call.values, staged=staged, watcher=watcher)
    )
    return _shown(call, ask_and_go_on(call, workspace, report, file), report, file)


@command(AUTHORITY, RELEASES, BUDGET, name="try")
@click.argument("words", metavar="-- WORD...", nargs=-1, required=True)
def try_(call: Call, words: tuple[str, ...]) -> int:
    """See what a command does before it counts.

    It runs in a new draft. If it passes, its changes are put up for review. The draft goes when that has ended.

    \b
      planlog try -- npx some-codemod
      planlog try -- sed -i s/colour/color/ README.md
    """
    workspace = call.open_workspace()
    report = watched(call, lambda watcher: workspace.try_command(words, watcher=watcher))
    if report.landing is None:
        # The draft is gone, so there is nothing to go on with.
        return show_report(call.console, report, streamed=is_live(call))
    final = ask_and_go_on(call, workspace, report, None)
    if final is None and report.run:
        report = call.operator().decline(report.run, "The command's changes were not wanted.")
        call.console.out.line("Nothing was changed.")
        return report.exit_code
    return _shown(call, final, report, None)


def _shown(call: Call, final: Report | None, held: Report, file: str | None) -> int:
    if final is None:
        return show_verdict(call.console.out, held, next_commands(call, held))
    return show_report(call.console, final, file, next_commands(call, final), streamed=is_live(call))


def _tally(line: DraftLine) -> str:
    counts = Counter(change.verb for change in line.changed)
    return ", ".join(f"{count:,} {verb}" for verb, count in sorted(counts.items())) or "nothing to land"
