"""Finding a bubblewrap that can be trusted and that works here."""

import os
import subprocess
import sys

from planlog._adapters.paths import within
from planlog._core.problems import PlanError, Problem, refusal

ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")

_TRIAL = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--", "/bin/sh", "-c", ":")
_TRIAL_SECONDS = 20
_OR_UNCONFINED = "or pass --unconfined to run commands with all your rights."
_working: set[str] = set()


def sandbox_problem(root: str | None = None) -> Problem | None:
    """Why commands cannot be confined in a workspace, by default the current folder."""
    try:
        working_bwrap(os.path.realpath(root or "."))
    except PlanError as error:
        return error.errors[0]
    return None


def working_bwrap(root: str) -> str:
    if not sys.platform.startswith("linux"):
        raise refusal("setup", "Commands can be confined only on Linux.", f"Use a Linux machine, {_OR_UNCONFINED}")
    program = _find(root)
    if program not in _working:
        if complaint := _trial(program):
            hint = f"Allow user namespaces (a container or AppArmor may forbid them), {_OR_UNCONFINED}"
            raise refusal("setup", f"The sandbox does not work here: {complaint}", hint)
        _working.add(program)
    return program


def _find(root: str) -> str:
    """It runs outside the sandbox, so a plan must have had no way to write it, or to choose it with a link."""
    message = "Commands cannot be confined, because bubblewrap (bwrap) is not installed."
    for folder in (*os.get_exec_path(), os.path.dirname(sys.executable)):
        path = os.path.join(folder, "bwrap")
        if os.path.isfile(path) and os.access(path, os.X_OK):
            routes = (os.path.abspath(folder), os.path.realpath(folder), os.path.realpath(path))
            if os.path.isabs(folder) and not any(within(route, root) for route in routes):
                return routes[-1]
            message = f"Commands cannot be confined: {path} is not used, because a plan could replace it."
    raise refusal("setup", message, f"Install the package bubblewrap outside the workspace, {_OR_UNCONFINED}")


def _trial(program: str) -> str | None:
    argv = [program, *ISOLATION, *_TRIAL]
    try:
        done = subprocess.run(
            argv, cwd="/", env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TRIAL_SECONDS
        )
    except OSError as error:
        return f"{program}: {error.strerror}."
    except subprocess.TimeoutExpired:
        return f"{program} did not answer."
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return (said or f"{program} exited with code {done.returncode}.") if done.returncode else None
