"""Commands for those who study the rules: explore and prolog."""

import os
import shlex
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from planlog._core.text import counted
from planlog._frontends.cli.console import Stream, Styled
from planlog._frontends.cli.options import Call, Count, command

if TYPE_CHECKING:
    from planlog._api.research import Exploration

_MOST_SHOWN = 12
_ORDERS = {
    "sets": "one order of each choice of steps, as no rule asks about order",
    "chains": "every order of the steps",
    "graphs": "every order of the steps, and steps that do not wait for each other",
}


@command()
@click.option("--policy", "lenient", metavar="FILE", required=True, help="The policy to look for a hole in.")
@click.option("--against", metavar="FILE", required=True, help="A policy that says what it should deny.")
@click.option("--steps", metavar="N", type=Count(1, 12), default=3, help="The longest plan to try. Default: 3.")
@click.option("--time-limit", "--max-time", metavar="60s", default="60s", help="When to stop. Default: 60s.")
def explore(call: Call, lenient: str, against: str, steps: int, time_limit: str) -> int:
    """Look for a plan that one policy lets through and another denies.

    It tries short plans first, made of the paths, commands and branches that the policies name and those next to them.
    It exits 1 if it finds one. If it finds none it exits 0, which is no proof.

    \b
      planlog explore --policy rules.pl --against what_it_should_do.pl
    """
    from planlog._api import research
    from planlog._api.arguments import seconds_of

    seconds = seconds_of(f"{time_limit}s" if time_limit[-1:].isdigit() else time_limit)
    progress = _Progress(call.console.err)
    try:
        found = research.explore(Path(lenient), Path(against), steps, seconds, progress.show)
    finally:
        progress.clear()
    if call.console.as_json:
        call.console.json(found.to_json())
    else:
        _show(call.console.out, found, lenient, against)
    return 0 if found.plan is None else 1


class _Progress:
    """One line that is redrawn on a terminal, and a line now and then in a log."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._is_live = stream, stream.file.isatty()
        self._logged = time.monotonic()

    def show(self, length: int, tried: int) -> None:
        words = f"{counted(tried, 'plan')} tried; now those of {counted(length, 'step')}"
        if self._is_live:
            print(f"\r{words}", end="", file=self._stream.file, flush=True)
        elif time.monotonic() - self._logged >= 5:
            self._logged = time.monotonic()
            self._stream.line(words)

    def clear(self) -> None:
        if self._is_live:
            print(f"\r{'':60}\r", end="", file=self._stream.file, flush=True)


def _show(out: Stream, found: "Exploration", lenient: str, against: str) -> None:
    tried, lengths = counted(found.tried, "plan"), counted(found.searched, "step")
    if found.plan is not None:
        out.line(Styled("found", "bold red"), f": {lenient} lets this plan through, and {against} denies it.")
        out.line()
        for line in found.plan.splitlines():
            out.line(f"  {line}")
        out.line()
        out.line(f"It came up after {tried}. Save it, and ask: planlog why FILE --policy {shlex.quote(against)}")
        return
    if found.timed_out:
        done = (
            f"All of up to {lengths} were tried, and some longer ones" if found.searched else "No length was finished"
        )
        out.line(Styled("out of time", "bold yellow"), f": no hole in {tried}. {done}. Raise --time-limit to go on.")
    else:
        out.line(Styled("none found", "bold green"), f": no hole in {tried} of up to {lengths}.")
    out.line(f"That is no proof. The plans were made of {counted(found.space.moves, 'different step')}, from:")
    rows = [[f"  {kind}", _listed(list(words))] for kind, words in found.space.words.items()]
    flows = ", and results handed from step to step" * found.space.flows
    out.table([*rows, ["  order", _ORDERS[found.space.order] + flows]])


def _listed(words: list[str]) -> str:
    more = f", and {len(words) - _MOST_SHOWN} more" if len(words) > _MOST_SHOWN else ""
    return ", ".join(words[:_MOST_SHOWN]) + more


class _PassingOn(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Our own options count only at the front. From the first other word on, all is swipl's."""
        ours = 0
        while ours < len(args) and args[ours] in ("--path", "--json", "--workspace", "--help", "-h"):
            ours += 2 if args[ours] == "--workspace" else 1
        return super().parse_args(ctx, [*args[:ours], "--", *args[ours:]])


@command(cls=_PassingOn)
@click.option("--path", is_flag=True, help="Print the folder to put on the library path, and start nothing.")
@click.argument("arguments", metavar="[ARG]...", nargs=-1)
def prolog(call: Call, path: bool, arguments: tuple[str, ...]) -> int:
    """Start swipl with library(planlog) loaded.

    The arguments go to swipl.

    \b
      planlog prolog
      planlog prolog -g "check_plan([delete(a)], [], V), print(V), nl" -t halt
      swipl -p library="$(planlog prolog --path)" study.pl
    """
    from planlog._api import research

    if not path:
        words = research.prolog_command(arguments)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(words[0], words)
    if call.console.as_json:
        call.console.json({"path": research.library_folder()})
    else:
        call.console.out.line(research.library_folder())
    return 0
