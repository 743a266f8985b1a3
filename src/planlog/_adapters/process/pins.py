"""The workspace files that a review of a command relies on: its program, and those that its arguments name."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

from planlog._adapters.paths import within
from planlog._adapters.process.command import Command
from planlog._core.effects import ABSENT
from planlog._core.fingerprints import digest
from planlog._core.ports import View
from planlog._core.problems import PlanError

_LOOKS_LIKE_A_PATH = re.compile(r"[^\s:=]*(/[^\s:=]*|\.[A-Za-z]\w*)")
_COULD_BE_A_NAME = re.compile(r"[^\s-](\S*|.*\.[A-Za-z]\w*)")
_MOST_HASHED = 64 << 20
"""Further arguments are often data. Past this size such a file is known by its size and the time of its last change."""
_LONGEST_PATH = 4096
_LARGE_FILE = 256 << 10
_large_digests: WeakKeyDictionary[View, dict[tuple[str, int, int], str]] = WeakKeyDictionary()


def pins(command: Command, view: View) -> tuple[dict[str, str], tuple[str, ...], tuple[str, ...]]:
    """The pins, those that an earlier command has yet to make, and those that an earlier command may change."""
    pinned: dict[str, str] = {}
    unpinned: dict[str, None] = {}
    for word, path in _candidates(command, view):
        states = _states(path, view)
        if ABSENT in states.values():
            if word.startswith("-") or not (view.certain or _LOOKS_LIKE_A_PATH.fullmatch(word)):
                continue
            if not view.certain:
                unpinned |= dict.fromkeys(states)
        pinned |= states
    further: dict[str, str] = {}
    for name in dict.fromkeys(_further_names(command.argv)):
        states = _states(os.path.join(command.cwd, name), view, _MOST_HASHED)
        if ABSENT not in states.values() or _COULD_BE_A_NAME.fullmatch(name):
            further |= {pin: state for pin, state in states.items() if pin not in pinned}
        if ABSENT in states.values() and not view.certain and _LOOKS_LIKE_A_PATH.fullmatch(name):
            unpinned |= dict.fromkeys(states.keys() & further.keys())
    return pinned | further, tuple(unpinned), () if view.certain else tuple(further)


def _further_names(argv: Sequence[str]) -> Iterator[str]:
    """The arguments after the first, and the names inside any, as in --config=F, -fF, @F and F::test."""
    yield from argv[2:]
    for word in argv[1:]:
        attached = word[2:] if re.match(r"-[A-Za-z].*[./]", word) else ""
        inner = (word.partition("=")[2], word.removeprefix("@"), word.partition("::")[0], attached)
        yield from (name for name in inner if name and name != word)


def _candidates(command: Command, view: View) -> Iterator[tuple[str, str]]:
    """Each word that may name a file, with every path at which it would be looked for."""
    program = command.argv[0]
    if "/" in program:
        yield program, os.path.join(command.cwd, program)
    else:
        for path in _search(program, command, view):
            yield program, path
    for word in command.argv[1:2]:
        yield word, os.path.join(command.cwd, word)


def _search(program: str, command: Command, view: View) -> Iterator[str]:
    """The places on PATH up to the one that has the program. A file that appeared in an earlier one would win."""
    search_path = command.variables.get("PATH", os.environ.get("PATH", os.defpath))
    for folder, inside in _folders(search_path, command.cwd, view.root):
        path = os.path.join(folder, program)
        found = os.access(path, os.X_OK) and os.path.isfile(path)
        if inside or (found and os.path.islink(path)):
            yield path
        if found and not (inside and view.kind(view.resolve(path, follow=False)) is None):
            return


@lru_cache(maxsize=64)
def _folders(search_path: str, cwd: str, root: str) -> tuple[tuple[str, bool], ...]:
    folders = (os.path.join(cwd, entry) for entry in search_path.split(os.pathsep))
    return tuple((folder, within(folder, root) or within(os.path.realpath(folder), root)) for folder in folders)


def _states(path: str, view: View, most_hashed: float = math.inf) -> dict[str, str]:
    """A file's pin, and for a link one more that says where it leads."""
    if len(path) > _LONGEST_PATH:
        return {}
    states = {}
    try:
        named, real = view.resolve(path, follow=False), view.resolve(path, follow=True)
        if named != real and not named.startswith("/"):
            states[f"file:{named}"] = digest(b"link to " + os.fsencode(real))
        if not real.startswith("/") and view.kind(real) in ("file", None):
            states[f"file:{real}"] = _digest(real, view, most_hashed)
    except (PlanError, OSError):
        pass  # A word that is too long for a name, or a file that the command could not read either.
    return states


def _digest(path: str, view: View, most_hashed: float) -> str:
    """A large program that many steps name is read once for the whole plan."""
    if path not in view.written and view.kind(path) == "file":
        status = os.lstat(os.path.join(view.root, path))
        if status.st_size > most_hashed:
            return f"changed:{status.st_size}:{status.st_ino}:{status.st_ctime_ns}"
        if status.st_size > _LARGE_FILE:
            known, key = _large_digests.setdefault(view, {}), (path, status.st_ino, status.st_ctime_ns)
            if key not in known:
                known[key] = view.digest(path)
            return known[key]
    return view.digest(path)
