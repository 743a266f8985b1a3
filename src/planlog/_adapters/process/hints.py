"""The likely cause of a command's failure, read from its last words. A hint decides nothing."""

import os
import re
from collections.abc import Iterator

from planlog._adapters.paths import absolute, parents, within
from planlog._adapters.process.command import Command
from planlog._adapters.sandbox.credentials import withheld
from planlog._adapters.sandbox.port import Bounds

_LAST_CHARACTERS = 16_000
_PROJECT_PROGRAMS = (".", ".venv/bin", "venv/bin", "node_modules/.bin")
_REFUSED_WRITE = re.compile(r"read-only file system|\bEROFS\b|resource busy|\bEBUSY\b", re.IGNORECASE)
_NO_NETWORK = re.compile(
    r"network is unreachable|(could not|couldn't|unable to|failed to) (resolve (host|proxy|address)|connect)"
    r"|name resolution|name or service not known|connection refused|getaddrinfo|dns error|dial tcp"
    r"|failed to establish a new connection|\bE(NETUNREACH|CONNREFUSED|AI_AGAIN|NOTFOUND)\b|UnknownHostException",
    re.IGNORECASE,
)
_NO_LOGIN = re.compile(r"publickey|host key verification|failed to sign|unable to locate credentials", re.IGNORECASE)
_QUOTED_OR_BARE = re.compile(r"""['"\u2018`]([^'"\u2018\u2019`\n]+)['"\u2019`]|([^\s'"\u2018\u2019`:,()]+)""")
_SOCKET = re.compile(r"(?<![\w.])(?:/var)?/run/[\w./-]*(?:sock|socket|bus|PGSQL\.\d+)\b")
_PROTECTED = "No confined command may change or move git's config and hooks or the policy file."
_LAST_RESORT = "Only --unconfined lifts that."


def start_hint(command: Command, reason: str) -> str:
    program = command.argv[0]
    exists = os.path.isfile(absolute(command.cwd, program))
    if "Permission denied" in reason or "format error" in reason:
        return "Make it executable, or name its interpreter first, as in run([sh, 'build.sh'])."
    if "too long" in reason:
        return "Pass fewer or shorter arguments, or put them in a file."
    if "/" in program and exists:
        return "Check that the interpreter on its first line exists."
    if " " in program:
        return "A command is never a shell string. Give each word on its own, as in run([pytest, '-q'])."
    for folder in _PROJECT_PROGRAMS if "/" not in program else ():
        if os.path.isfile(os.path.join(command.cwd, folder, program)):
            return f"It is not on PATH. Did you mean '{folder}/{program}'?"
    return "Check its name, and that it is installed and on PATH."


def failure_hint(command: Command, streams: list[str], bounds: Bounds | None) -> str:
    said = "\n".join(stream[-_LAST_CHARACTERS:] for stream in streams)
    found = next(_sandbox_hints(command, said, bounds), None) if bounds else None
    return found or _secret_hint(command, said) or "Read its output, mend the cause, then resume the run."


def _sandbox_hints(command: Command, said: str, bounds: Bounds) -> Iterator[str]:
    if refusals := list(filter(_REFUSED_WRITE.search, said.splitlines())):
        yield from _write_hints(command, "\n".join(refusals), bounds)
    if (socket := _SOCKET.search(said)) and os.path.exists(socket[0]) and not within(socket[0], *bounds.writable):
        yield f"The sandbox hides the machine's sockets. The option write('{socket[0]}') would allow this one."
    if not command.network and _NO_NETWORK.search(said):
        yield "The sandbox has no network. The option `network` would allow it: run(command([...], [network]))."
    hidden = next((path for path in _paths(command, said) if within(path, *bounds.hidden)), None)
    if hidden or _NO_LOGIN.search(said):
        yield f"The sandbox hides {hidden or 'your credentials'}. {_LAST_RESORT}"
    if "cross-device link" in said:
        yield f"In the sandbox, files can be copied but not renamed or linked between some folders. {_LAST_RESORT}"
    if os.getuid() == 0 and "Permission denied" in said and os.stat(command.cwd).st_uid != 0:
        yield "In the sandbox, root has no rights over other users' files. Run planlog as the workspace's owner."


def _write_hints(command: Command, refusals: str, bounds: Bounds) -> Iterator[str]:
    for path in _paths(command, refusals):
        if within(path, *bounds.hidden):
            yield f"The sandbox hides {path}. {_LAST_RESORT}"
        elif within(path, *bounds.protected) or any(within(guarded, path) for guarded in bounds.protected):
            yield f"{_PROTECTED} {_LAST_RESORT}"
        elif not within(path, *bounds.writable):
            existing = next(filter(os.path.exists, (path, *parents(path))))
            yield f"The sandbox lets a command write only the workspace. The option write('{existing}') would allow it."
    if re.search("read-only|EROFS", refusals, re.IGNORECASE):
        yield f"The sandbox refused a write. The option write(Path) allows one outside the workspace. {_PROTECTED}"


def _paths(command: Command, text: str) -> list[str]:
    """Last first: a message names its program before the file that it could not use."""
    found = _QUOTED_OR_BARE.findall(text.replace("\0", " "))
    words = [quoted or bare for quoted, bare in found if quoted or "/" in bare]
    return [os.path.realpath(absolute(command.cwd, word)) for word in words[:-50:-1] if len(word) < 1000]


def _secret_hint(command: Command, said: str) -> str | None:
    missed = (withheld(os.environ) - command.variables.keys()) & set(re.findall(r"\w+", said))
    if not missed:
        return None
    return f"{min(missed)} looks like a secret, so no command inherits it. The option env(Name, Value) sets a variable."
