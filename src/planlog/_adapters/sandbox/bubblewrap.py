"""The sandbox on Linux: a bubblewrap that can be trusted and that works here."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO

from planlog._adapters.folders import has_other_owners
from planlog._adapters.paths import within
from planlog._adapters.process.child import Limits, run
from planlog._adapters.sandbox import usage
from planlog._adapters.sandbox.mounts import Layout
from planlog._adapters.sandbox.port import OR_UNCONFINED, PROXY_ADDRESS, Bounds, Launch, StandIn
from planlog._adapters.sandbox.remedies import remedy
from planlog._core.problems import refusal

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_TRIAL = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run")
_MOST_SET_UPS = 5
_EXEC_FAILURE = "bwrap: execvp "
_PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
_OPEN_PROXY = f"""
import _signal as signal, _socket as socket, os, sys
proxy, report, *argv = sys.argv[1:]
outside, listener = socket.socket(fileno=int(proxy)), socket.socket()
listener.bind({PROXY_ADDRESS})
listener.listen(256)
outside.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))])
outside.close()
os.set_inheritable(int(report), False)
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
with open("/proc/self/environ", "rb") as given:
    environment = dict(each.split(b"=", 1) for each in given.read().split(bytes(1)) if each)
try:
    os.execvpe(argv[0], argv, environment)
except (OSError, ValueError) as error:
    print("{_EXEC_FAILURE}" + argv[0] + ":", getattr(error, "strerror", "No such file or directory"), file=sys.stderr)
    os.write(int(report), b'{{"unstarted": 1}}' + os.linesep.encode())
"""
"""Runs first in the sandbox, where alone a socket on its loopback can be made, and then becomes the command.

It takes back what Python has changed: two signals, and perhaps a variable for the locale. The modules `signal` and
`socket` would double the time that it takes.
"""
_WATCHDOG = (
    'read _; read _ pid; cd "/proc/${pid%,}" || exit; while read _; do :; done; test -e stat && kill -9 "${pid%,}"'
)
"""Reads the id of the sandbox's first process from bwrap, and ends that process once planlog's end of the pipe closes.

--die-with-parent misses a planlog that dies during the set-up. The folder in /proc is empty if the id has been reused.
"""
_has_overlays: dict[str, bool] = {}
"""By each program that is known to work."""


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, root: str) -> None:
        self._program = program = _find(root)
        if program not in _has_overlays:
            lacks_overlays = _trial(program, os.path.dirname(__file__))
            if complaint := lacks_overlays and _trial(program):
                hint = f"{remedy(complaint)}, {OR_UNCONFINED}"
                raise refusal("setup", f"The sandbox does not work here: {complaint}", hint)
            _has_overlays[program] = not lacks_overlays

    def overlays(self, folder: str | None = None) -> bool:
        wanted = _has_overlays[self._program] and os.environ.get("PLANLOG_OVERLAYS") != "0"
        return wanted and not (folder and _trial(self._program, folder))

    def launches(self, plain: Launch, bounds: Bounds, stand_in: StandIn) -> Iterator[Launch]:
        """The set-up fails if a socket or a temporary file goes away under it, or an overlay cannot be mounted."""
        options = [*_ISOLATION, *(["--share-net"] if bounds.network else []), "--chdir", plain.cwd]
        # The command's variables are among the options, since LD_PRELOAD would otherwise load into bwrap itself.
        options += [word for name, value in plain.environment.items() if name for word in ("--setenv", name, value)]
        notes = {cache.path: f"{cache.kept_in}/no-overlay" for cache in bounds.caches}
        unlayered = {path for path, note in notes.items() if os.path.exists(note) or has_other_owners(path)}
        if not self.overlays():
            unlayered = {*notes, *bounds.copies}
        tried: list[list[str]] = []
        for _ in range(_MOST_SET_UPS):
            layout = Layout(
                bounds, [*plain.argv, *plain.environment.values(), *[_PYTHON] * bool(bounds.proxy)], unlayered
            )
            if (mounts := layout.arguments()) in tried:
                return
            tried.append(mounts)
            stand_in(layout.mount_points())
            yield (launch := _Confined(self._program, [*options, *mounts], plain.argv, bounds.proxy))
            if "overlay" in launch.complaint and "busy" not in launch.complaint:
                named = {path for path in layout.overlaid if f"{path} " in launch.complaint} or set(layout.overlaid)
                unlayered |= named
                for path in notes.keys() & named:
                    os.makedirs(notes[path], exist_ok=True)


class _Confined(Launch):
    def __init__(self, program: str, options: Sequence[str], argv: Sequence[str], proxy: int | None) -> None:
        super().__init__((), "/", {})
        self.complaint, self._init = "", 0
        status, report = os.pipe()
        self._status = self.enter_context(os.fdopen(status, "rb"))
        self._handed_over = self.enter_context(contextlib.ExitStack())
        arguments = self.enter_context(_arguments_file(options)).fileno()
        reports = [report] if proxy is None else [report, os.dup(report)]
        info = os.dup(self.enter_context(_watchdog()))
        for descriptor in (info, *reports):
            self._handed_over.callback(os.close, descriptor)
        self.descriptors = [arguments, info, *reports]
        if proxy is not None:
            argv = [_PYTHON, "-I", "-S", "-c", _OPEN_PROXY, str(proxy), str(reports[1]), *argv]
            self.descriptors.append(proxy)
        options = ["--info-fd", str(info), "--json-status-fd", str(report), "--args", str(arguments)]
        self.argv = [program, *options, "--", *argv]

    def started(self) -> int | None:
        self._handed_over.close()
        self._init = _facts([self._status.readline()]).get("child-pid", 0)
        return self._init or None

    def processes(self) -> int:
        return len(usage.processes(self._init))

    def memory(self, *, exact: bool) -> int:
        return usage.memory(self._init, exact=exact)

    def unnamed_files(self) -> int:
        return usage.unnamed_files(self._init)

    def exit_code(self, status: int) -> int | None:
        # Only a command that really started has an exit code here. A bwrap that was killed reports nothing.
        os.set_blocking(self._status.fileno(), False)
        facts = _facts((self._status.read() or b"").splitlines())
        return None if "unstarted" in facts else facts.get("exit-code", 128 - status if status < 0 else None)

    def broke(self, stderr: str) -> bool:
        self.complaint = stderr
        return not stderr.startswith(_EXEC_FAILURE)


@contextlib.contextmanager
def _watchdog() -> Iterator[int]:
    """Gives the pipe to it. In a session of its own, it outlives a kill of planlog's whole group."""
    argv, pipe, nowhere = ["/bin/sh", "-c", _WATCHDOG], subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(argv, stdin=pipe, stdout=nowhere, stderr=nowhere, env={}, start_new_session=True) as process:
        assert process.stdin is not None
        try:
            yield process.stdin.fileno()
        finally:
            process.kill()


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


def _trial(program: str, overlaid: str | None = None) -> str | None:
    """What it complains of, if it cannot start a shell."""
    overlay = ("--overlay-src", overlaid, "--tmp-overlay", "/run/trial") if overlaid else ()
    try:
        done = run([program, *_ISOLATION, *_TRIAL, *overlay, "--", "/bin/sh", "-c", ":"], "/", {}, Limits(seconds=20))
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
