"""The sandbox on Linux: a bubblewrap that can be trusted and that works here."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

from planlog._adapters.paths import within
from planlog._adapters.process.child import Limits, run
from planlog._adapters.sandbox.mounts import mount_arguments
from planlog._adapters.sandbox.port import OR_UNCONFINED, Bounds, Launch
from planlog._core.problems import refusal

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TRIAL = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--", "/bin/sh", "-c", ":")
_MOST_SET_UPS = 3
_working: set[str] = set()


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, root: str) -> None:
        self._program = _find(root)
        if self._program not in _working and (complaint := _trial(self._program)):
            hint = f"Allow user namespaces (a container or AppArmor may forbid them), {OR_UNCONFINED}"
            raise refusal("setup", f"The sandbox does not work here: {complaint}", hint)
        _working.add(self._program)

    def launches(self, plain: Launch, bounds: Bounds) -> Iterator[Launch]:
        """The set-up fails if a socket or a temporary file goes away under it, so it is tried again."""
        options = [*_ISOLATION, *(["--share-net"] if bounds.network else []), "--chdir", plain.cwd]
        # The command's variables are among the options, since LD_PRELOAD would otherwise load into bwrap itself.
        options += [word for name, value in plain.environment.items() if name for word in ("--setenv", name, value)]
        tried: list[list[str]] = []
        for _ in range(_MOST_SET_UPS):
            if (mounts := mount_arguments(bounds, [*plain.argv, *plain.environment.values()])) not in tried:
                tried.append(mounts)
                yield _Confined(self._program, [*options, *mounts], plain.argv)


class _Confined(Launch):
    def __init__(self, program: str, options: Sequence[str], argv: Sequence[str]) -> None:
        super().__init__((), "/", {})
        status, report = os.pipe()
        self._status, self._report = map(self.enter_context, (os.fdopen(status, "rb"), os.fdopen(report, "wb")))
        arguments = self.enter_context(_arguments_file(options)).fileno()
        self.argv = [program, "--json-status-fd", str(report), "--args", str(arguments), "--", *argv]
        self.descriptors = [report, arguments]

    def started(self) -> int | None:
        self._report.close()
        return _facts([self._status.readline()]).get("child-pid")

    def exit_code(self, status: int) -> int | None:
        # Only a command that really started has an exit code here. A bwrap that was killed reports nothing.
        os.set_blocking(self._status.fileno(), False)
        facts = _facts((self._status.read() or b"").splitlines())
        return facts.get("exit-code", 128 - status if status < 0 else None)

    def broke(self, stderr: str) -> bool:
        return not stderr.startswith("bwrap: execvp ")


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
    raise refusal("setup", message, f"Install the package bubblewrap outside the workspace, {OR_UNCONFINED}")


def _trial(program: str) -> str | None:
    try:
        done = run([program, *_ISOLATION, *_TRIAL], "/", {}, Limits(seconds=20))
    except OSError as error:
        return f"{program}: {error.strerror}."
    said = f"{program} did not answer." if done.stop else done.errors.strip().partition("\n")[0]
    return None if done.ok else said or f"{program} exited with code {done.code}."


def _arguments_file(options: Sequence[str]) -> IO[bytes]:
    """A command line would show the environment to every user of the machine."""
    in_memory = hasattr(os, "memfd_create")
    file = os.fdopen(os.memfd_create("options"), "w+b") if in_memory else tempfile.TemporaryFile()  # noqa: SIM115
    file.write(b"".join(os.fsencode(option) + b"\0" for option in options))
    file.seek(0)
    return file


def _facts(lines: Sequence[bytes]) -> dict[str, int]:
    facts: dict[str, int] = {}
    for line in lines:
        with contextlib.suppress(ValueError):
            facts |= json.loads(line)
    return facts
