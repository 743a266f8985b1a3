"""The adapter for `run/1`. What only a real run needs is imported when there is one."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from planlog._adapters.paths import within
from planlog._adapters.process.command import Command
from planlog._adapters.process.pins import pins
from planlog._adapters.sandbox import working_sandbox
from planlog._adapters.sandbox.port import OR_UNCONFINED
from planlog._core.effects import Admitted, Effect, Outcome, Preview
from planlog._core.plan import Args
from planlog._core.ports import Roots, View, Watch
from planlog._core.problems import PlanError, Problem, refusal

_GIT_WRITES = frozenset(
    "add am branch checkout cherry-pick commit merge mv pull rebase reset revert rm stash switch tag".split()  # noqa: SIM905
)


class CommandAdapter:
    def __init__(self, roots: Roots, defaults: Args) -> None:
        self._roots, self._defaults = roots, defaults

    def ready(self, args: Args) -> None:
        try:
            if not args.get("unconfined"):
                working_sandbox(self._roots.shown)
        except PlanError as error:
            raise PlanError([self._fitted(problem) for problem in error.errors]) from None

    def preview(self, args: Args, view: View) -> Preview:
        command = Command.of(args, self._defaults, self._roots.root)
        reach = _reach(command)
        undoable = not reach and not _is_git_writing(command.argv)
        seen = Preview(args, {"reach": reach}, note=_note(command), opaque=True, watched=True, undoable=undoable)
        if problem := _unsayable(command):
            return seen._replace(misfit=problem)
        # A draft is pinned as a whole, and to look at a file in a lent folder would be to copy it.
        pinned, unpinned, followed = ({}, (), ()) if self._roots.draft else pins(command, view)
        seen = seen._replace(followed=followed, warnings=(*self._needless_writes(command), *self._warnings(command)))
        return seen._replace(pins=pinned, unpinned=unpinned, misfit=self._misfit(command, args.get("cwd", "."), view))

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        from planlog._adapters.changes.commands import CommandWatch
        from planlog._adapters.process.launch import launch
        from planlog._adapters.process.spool import spooling

        command = Command.of(admitted.effect.payload, self._defaults, self._roots.root)
        if problem := _unsayable(command):
            raise PlanError([problem])
        for path in (command.cwd, *command.writes):
            if os.path.realpath(path) != path:
                message = f"{path} leads through a link to another place, so the command was not started."
                raise refusal("unsupported", message, "Name the place itself.")
        with spooling(self._roots.home, admitted.attempt, watch) as spool:
            start = partial(launch, command, admitted, self._roots, spool)
            outcome = CommandWatch(self._roots).around(admitted.attempt, _reach(command), watch, start)
        return outcome._replace(problem=outcome.problem and self._fitted(outcome.problem))

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        return None

    def alive(self, attempt: str) -> bool:
        from planlog._adapters.process.records import Records

        return bool(Records(self._roots.home, self._roots.root).survivors(attempt))

    def _fitted(self, problem: Problem) -> Problem:
        """The usual last resort is none in a draft."""
        if not self._roots.draft or "--unconfined" not in problem.hint:
            return problem
        if OR_UNCONFINED in problem.hint:
            return problem._replace(hint=problem.hint.replace(OR_UNCONFINED, "or do without commands in the draft."))
        return problem._replace(hint=f"{problem.hint} A draft allows no unconfined step, so put it after the landing.")

    def _needless_writes(self, command: Command) -> Iterator[Problem]:
        for path in command.writes:
            if within(path, self._roots.root):
                named = os.path.relpath(path, self._roots.root)
                message = f"write({named}) restricts nothing: a command may write the whole workspace."
                yield Problem("no_restriction", message, "Drop the option. A policy can keep commands from files.")

    def _warnings(self, command: Command) -> tuple[Problem, ...]:
        if not command.confined or not any("git" in word for word in command.argv):
            return ()
        from planlog._adapters.git import foresight

        found = foresight.warnings(command.argv, command.cwd, command.writes, command.variables, self._roots.root)
        return tuple(map(self._fitted, found))

    def _misfit(self, command: Command, cwd: str, view: View) -> Problem | None:
        if cwd != "." and view.kind(cwd) != "folder":
            return Problem("not_found", f"There is no folder {cwd} to run in.", "Paths are relative to the workspace.")
        for path in command.writes if command.confined else ():
            if not within(path, self._roots.root) and not os.path.exists(path):
                hint = "The sandbox can open only what exists. Make it first, or name the folder that will hold it."
                return Problem("not_found", f"There is no {path} to write to.", hint)
        return None


def _reach(command: Command) -> list[str]:
    """What it may do that watching the workspace does not show."""
    ways = {"network": command.network, "write": command.writes, "unconfined": not command.confined}
    return [name for name, is_open in ways.items() if is_open]


def _is_git_writing(argv: Sequence[str]) -> bool:
    """Whether it plainly changes git's refs or index. Of any other command, that is only known afterwards."""
    return os.path.basename(argv[0]) == "git" and not _GIT_WRITES.isdisjoint(argv[1:])


def _note(command: Command) -> str:
    if not command.confined:
        return "not confined"
    if command.hosts:
        return f"confined, reaching {', '.join(command.hosts)}"
    return "confined, with network" if command.network else "confined"


def _unsayable(command: Command) -> Problem | None:
    """Text that the system cannot pass to a program. A NUL would also start a new option for bubblewrap."""
    names = command.variables.keys()
    text = "".join([*command.argv, command.cwd, *command.writes, *names, *command.variables.values()])
    if "\0" in text:
        return Problem("invalid_args", "A command cannot be given a NUL character.", "Pass such data in a file.")
    try:
        os.fsencode(text)
    except UnicodeError:
        return Problem("invalid_args", "The command holds text that this locale cannot encode.", "Use a UTF-8 locale.")
    if any(not name or "=" in name for name in names):
        return Problem("invalid_args", "A variable's name cannot be empty or hold `=`.", "Write env('CI', '1').")
    return None
