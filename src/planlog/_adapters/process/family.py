"""All the processes of one command, found again however they were started and whoever asks."""

import contextlib
import os
import shlex
import signal
import time
from collections.abc import Callable, Iterable

import psutil

MARK = "PLANLOG_COMMAND"
"""A variable with a random value for each command. Unlike a process id it is inherited, and never reused."""

_GRACE_SECONDS = 0.5
_MOST_SECONDS = 5.0


def identify(pid: int) -> list[psutil.Process]:
    """The process, unless it is gone. From now on a later one with the same id is not mistaken for it."""
    try:
        return [psutil.Process(pid)]
    except psutil.Error:
        return []


def birth(pid: int) -> float | None:
    """When the process began, if it still lives."""
    return next((process.create_time() for process in living(identify(pid))), None)


def words(process: psutil.Process) -> list[str]:
    try:
        return process.cmdline()
    except psutil.Error:
        return []


def described(process: psutil.Process) -> str:
    return f"process {process.pid} ({shlex.join(words(process)):.80})"


def living(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1):
                found.append(process)
    return found


def members(mark: str, session: int | None, known: Iterable[psutil.Process] = ()) -> list[psutil.Process]:
    """The living processes that carry the mark, are in the session or are known, and their descendants.

    Parents come first: a shell that sees its child end before it gets its own signal would go on with its next line.
    """
    found = set(living(known))
    children: dict[int, list[psutil.Process]] = {}
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if os.getsid(pid) == session or process.environ().get(MARK) == mark:
                found.add(process)
    return living(_from_the_top(found, children))


def _from_the_top(found: set[psutil.Process], children: dict[int, list[psutil.Process]]) -> list[psutil.Process]:
    below: set[psutil.Process] = set()
    waiting = list(found)
    for process in waiting:
        fresh = set(children.get(process.pid, ())) - below
        below |= fresh
        waiting += fresh
    family = list(found - below)
    for process in family:
        family += children.pop(process.pid, ())
    return family


def ask_to_end(processes: list[psutil.Process]) -> None:
    """Give them a moment to remove their lock files."""
    _send(processes, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while living(processes) and time.monotonic() < deadline:
        time.sleep(0.01)


def kill(find: Callable[[], list[psutil.Process]], seconds: float = _MOST_SECONDS) -> None:
    """Look again after each round, because one may have forked meanwhile."""
    began = time.monotonic()
    while (processes := find()) and (waited := time.monotonic() - began) < seconds:
        _send(processes, signal.SIGKILL)
        time.sleep(0.001 + waited / 20)


def _send(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)
