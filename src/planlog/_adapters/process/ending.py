"""How a command ended, and the outcome that this makes."""

import os
import signal
from typing import NamedTuple

from planlog._adapters.process.child import Cutoff
from planlog._adapters.process.command import Command
from planlog._adapters.process.hints import failure_hint, start_hint
from planlog._adapters.sandbox.port import Bounds, Traffic
from planlog._core.effects import Outcome
from planlog._core.problems import Problem

_SIGNALS = {128 + number: number.name for number in signal.Signals}


class Ending(NamedTuple):
    code: int | None
    """As a shell gives it, with 128 added to a signal. None if the program never started."""
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False
    stop: Cutoff | None = None
    """Why it was ended, unless it ended by itself."""
    put_back: tuple[str, ...] = ()
    """The protected paths that it changed."""
    sandbox_failed: bool = False
    excess: Problem | None = None
    """The limit that it passed."""
    traffic: Traffic | None = None
    warnings: tuple[Problem, ...] = ()

    @property
    def exit_code(self) -> int:
        if self.code is not None:
            return self.code
        if self.stop:
            return 128 + signal.SIGKILL
        return 127 if "No such file" in self.stderr else 126


def outcome(command: Command, ending: Ending, root: str, bounds: Bounds | None) -> Outcome:
    result: dict[str, object] = {
        "exit_code": ending.exit_code,
        "stdout": ending.stdout,
        "stderr": ending.stderr,
        "truncated": ending.truncated,
        "confined": command.confined,
    }
    if ending.traffic is not None:
        result["hosts"] = [{"host": host, "allowed": allowed} for host, allowed in ending.traffic.allowed.items()]
    if ending.warnings:
        result["warnings"] = [warning.to_json() for warning in ending.warnings]
    if ending.excess:
        message = f"{command.argv[0]} {ending.excess.message}, which is its limit."
        return Outcome("failed", result, ending.excess._replace(message=message))
    if ending.stop:
        return Outcome("indeterminate" if command.network else "failed", result, _stopped(command, ending.stop))
    problem = _failure(command, ending, root, bounds)
    return Outcome("failed" if problem else "observed", result, problem)


def _stopped(command: Command, stop: Cutoff) -> Problem:
    unsure = "It had the network, so find out what it did, then settle the step with `planlog resolve`."
    if stop == "interrupted":
        hint = unsure if command.network else "It ran in part, and what it changed stays. Only `resume` runs it again."
        return Problem(stop, f"{command.argv[0]} was interrupted.", hint)
    hint = unsure if command.network else "Give it longer with the option timeout(Seconds)."
    return Problem(stop, f"{command.argv[0]} did not finish in {command.seconds:g} s, and was ended.", hint)


def _failure(command: Command, ending: Ending, root: str, bounds: Bounds | None) -> Problem | None:
    program = command.argv[0]
    if ending.put_back:
        paths = ", ".join(os.path.relpath(path, root) for path in ending.put_back)
        message = f"{program} changed {paths}, which no command may do. That change was taken back."
        return Problem("command_failed", message, "Make the change yourself, or pass --unconfined.")
    if ending.sandbox_failed:
        message = f"The sandbox for {program} could not be set up: {ending.stderr.strip()}"
        return Problem("setup", message, "The command did not start. Mend the cause, or pass --unconfined.")
    if ending.code is None:
        reason = ending.stderr.strip().rpartition(": ")[2]
        return Problem(
            "command_failed", f"{program} could not be started: {reason}.", start_hint(command, reason, bounds)
        )
    if ending.code == 0:
        return None
    named = f" ({_SIGNALS[ending.code]})" if ending.code in _SIGNALS else ""
    hint = failure_hint(command, [ending.stderr, ending.stdout], root, bounds, ending.traffic)
    return Problem("command_failed", f"{program} exited with code {ending.code}{named}.", hint)
