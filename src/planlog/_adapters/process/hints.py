"""The likely cause of a command's failure, read from its last words. A hint decides nothing."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice

from planlog._adapters.paths import absolute, parents, within
from planlog._adapters.process.command import Command
from planlog._adapters.sandbox.credentials import user_paths, withheld
from planlog._adapters.sandbox.port import Bounds, Traffic
from planlog._core.syntax.quoting import atom, quoted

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
_NO_MESSAGE = re.compile(r"due to empty commit message|fatal: no tag message")
_QUOTED_OR_BARE = re.compile(r"""['"\u2018`]([^'"\u2018\u2019`\n]+)['"\u2019`]|([^\s'"\u2018\u2019`:,()]+)""")
_SOCKET = re.compile(r"(?<![\w.])(?:/var)?/run/[\w./-]*(?:sock|socket|bus|PGSQL\.\d+)\b")
_SHARED_BY_TOOLS = (".local/share", ".local/state")
_ANY_HOME = re.compile(r"/root|/home(?:/[^/]+)?")
_PROTECTED = "No confined command may change or move git's config and hooks or the policy file."
_SET_ONE = "The option env(Name, Value) sets a variable."
_MOST_NAMED = 20
_LAST_RESORT = "Only --unconfined lifts that."


def start_hint(command: Command, reason: str, bounds: Bounds | None) -> str:
    def exists(name: str) -> bool:
        path = absolute(command.cwd, name)
        return os.path.isfile(bounds.found(path) or "") if bounds else os.path.isfile(path)

    program = command.argv[0]
    if "Permission denied" in reason or "format error" in reason:
        return "Make it executable, or name its interpreter first, as in run([sh, 'build.sh'])."
    if "too long" in reason:
        return "Pass fewer or shorter arguments, or put them in a file."
    if "/" in program and exists(program):
        return "Check that the interpreter on its first line exists."
    if " " in program:
        return "A command is never a shell string. Give each word on its own, as in run([pytest, '-q'])."
    for folder in _PROJECT_PROGRAMS if "/" not in program else ():
        if exists(f"{folder}/{program}"):
            return f"It is not on PATH. Did you mean '{folder}/{program}'?"
    return "Check its name, and that it is installed and on PATH."


def failure_hint(
    command: Command, streams: list[str], root: str, bounds: Bounds | None, traffic: Traffic | None
) -> str:
    said = "\n".join(stream[-_LAST_CHARACTERS:] for stream in streams)
    hints = chain(
        _host_hints(command, root, traffic) if traffic else (), _sandbox_hints(command, said, bounds) if bounds else ()
    )
    left_out = sorted(withheld(os.environ) - command.variables.keys())
    if named := set(left_out) & set(re.findall(r"\w+", said)):
        advice = f"{min(named)} looks like a secret, so no command inherits it. {_SET_ONE}"
    else:
        advice = "Read its output, and mend the cause."
    return next(hints, advice) + _left_out([name for name in left_out if not name.startswith("PLANLOG_")], named)


def _left_out(names: list[str], mentioned: set[str]) -> str:
    if not names:
        return ""
    names.sort(key=lambda name: name not in mentioned)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f" Left out of its environment, for looking like secrets: {', '.join(names[:_MOST_NAMED])}{more}."


def _host_hints(command: Command, root: str, traffic: Traffic) -> Iterator[str]:
    if missing := dict(islice(traffic.missing.items(), _MOST_NAMED)):
        step = _step(command, root, sorted({*command.hosts, *missing}))
        yield f"{' '.join(missing.values())} If it should get there, write {step}."
    yield from traffic.faults


def _step(command: Command, root: str, hosts: list[str]) -> str:
    """As a plan would spell it, with these hosts."""
    options = [f"cwd({atom(os.path.relpath(command.cwd, root))})"] * (command.cwd != root)
    options += [f"env({atom(name)}, {atom(value)})" for name, value in command.variables.items()]
    options += [
        f"write({atom(os.path.relpath(path, root) if within(path, root) else path)})" for path in command.writes
    ]
    options += [f"network([{', '.join(map(atom, hosts))}])"]
    options += [f"timeout({command.seconds:g})"] * command.timed
    return f"run(command([{', '.join(map(atom, command.argv))}], [{', '.join(options)}]))"


def _sandbox_hints(command: Command, said: str, bounds: Bounds) -> Iterator[str]:
    if refusals := list(filter(_REFUSED_WRITE.search, said.splitlines())):
        yield from _write_hints(command, "\n".join(refusals), bounds)
    if (socket := _SOCKET.search(said)) and os.path.exists(socket[0]) and not within(socket[0], *bounds.writable):
        yield f"The sandbox hides the machine's sockets. The option write('{socket[0]}') would allow this one."
    if not command.network and _NO_NETWORK.search(said):
        yield "The sandbox has no network. The option network([Host, ...]) opens the hosts named, and `network` all."
    elif command.hosts and _NO_NETWORK.search(said):
        yield "Named hosts are reached only through the proxy in $https_proxy. A tool that ignores it needs `network`."
    denials = "\n".join(line for line in said.splitlines() if "Permission denied" in line)
    named = [*_paths(command, said), *_paths(command, denials, bare_names=True)]
    if hidden := next((path for path in named if within(path, *bounds.hidden, *bounds.unreadable)), None):
        yield _hiding(hidden, bounds)
    if _NO_LOGIN.search(said):
        yield f"The sandbox hides your credentials. {_LAST_RESORT}"
    if _NO_MESSAGE.search(said):
        yield "No editor opens for a command. Give the message with -m."
    if "cross-device link" in said:
        lent = bounds.lent and bounds.lent.reaches(".")
        way = "With PLANLOG_OVERLAYS=0 a draft gets copies of its ignored folders." if lent else _LAST_RESORT
        yield f"In the sandbox, some files and folders can be copied but not renamed or linked. {way}"
    if "Value too large for defined data type" in said:
        yield "An overlay cannot change files of another group than yours. With PLANLOG_OVERLAYS=0 they are copied."
    if os.getuid() == 0 and "Permission denied" in said and os.stat(command.cwd).st_uid != 0:
        yield "In the sandbox, root has no rights over other users' files. Run planlog as the workspace's owner."


def _write_hints(command: Command, refusals: str, bounds: Bounds) -> Iterator[str]:
    for path in _paths(command, refusals):
        if within(path, *bounds.hidden, *bounds.unreadable):
            yield _hiding(path, bounds)
        elif path in bounds.replaced:
            yield f"The sandbox shows {path} without its credentials, and read-only. Change it yourself."
        elif within(path, *bounds.protected) or any(within(guarded, path) for guarded in bounds.protected):
            yield f"{_PROTECTED} {_LAST_RESORT}"
        elif not within(path, *bounds.writable):
            yield f"The sandbox lets a command write only the workspace. {_way_to_write(path)}"
    if re.search("read-only|EROFS", refusals, re.IGNORECASE):
        yield f"The sandbox refused a write. The option write(Path) allows one outside the workspace. {_PROTECTED}"


def _hiding(path: str, bounds: Bounds) -> str:
    if within(path, *bounds.unreadable):
        return f"The policy hides {path}. Leave it out of the command, or have git ignore it or skip it."
    return f"The sandbox hides {path}." + ("" if within(path, *bounds.writable) else f" {_LAST_RESORT}")


def is_too_wide(path: str) -> bool:
    """To propose for `write(P)`: a home folder, or one in it that all tools share. Start-up files lie there."""
    shared = map(os.path.realpath, user_paths(_SHARED_BY_TOOLS, ["."]))
    return bool(_ANY_HOME.fullmatch(path)) or any(within(folder, path) for folder in shared)


def _way_to_write(path: str) -> str:
    narrow = [each for each in (path, *parents(path)) if not is_too_wide(each)]
    if existing := next(filter(os.path.exists, narrow), None):
        return f"The option write({quoted(existing)}) would allow it."
    if narrow:
        return (
            f"Point the tool elsewhere, or make {narrow[-1]} yourself and give the option write({quoted(narrow[-1])})."
        )
    return "Point the tool at a folder in the workspace, or at $TMPDIR."


def _paths(command: Command, text: str, *, bare_names: bool = False) -> list[str]:
    """Last first: a message names its program before the file that it could not use."""
    found = _QUOTED_OR_BARE.findall(text.replace("\0", " "))
    words = [in_quotes or bare for in_quotes, bare in found if in_quotes or bare_names or "/" in bare]
    return [os.path.realpath(absolute(command.cwd, word)) for word in words[:-50:-1] if len(word) < 1000]
