"""Check what a caller hands in, and copy it, so that changing it later changes no authority."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from planlog._core.effects import NOTHING, Json
from planlog._core.expressions import as_declared, marked_like
from planlog._core.fingerprints import fingerprint
from planlog._core.options import Budget, RunOptions
from planlog._core.plan import Plan
from planlog._core.policies import Policy
from planlog._core.ports import Limits
from planlog._core.problems import PlanError, refusal
from planlog._core.syntax.limits import MAX_BYTES
from planlog._core.syntax.source import decoded

PlanSource = Plan | str | bytes | Mapping[str, Any]
PathLike = str | os.PathLike[str]
PolicySource = PathLike | bytes | Policy
Pairs = Iterable[tuple[str, str] | Mapping[str, str]]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST = 100 * 365 * 86400


def options_of(
    capabilities: Iterable[str] | None, policy: PolicySource | None, unconfined: bool, budget: Budget | None = None
) -> RunOptions:
    if isinstance(capabilities, str):
        raise _bad("capabilities is one text.", "Give a list of names, such as ['read', 'edit'].")
    grants = () if capabilities is None else (tuple(_text(name, "A capability") for name in capabilities),)
    read, files = _policy(policy)
    return RunOptions(grants, NOTHING, read, (), files, bool(unconfined), budget=checked_budget(budget))


def checked_budget(budget: Budget | None) -> Budget:
    for name, limit in zip(Budget._fields, budget or (), strict=False):
        if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < 1 << 53):
            raise _bad(f"The budget for {name} is {limit!r}.", "Give a number from 0 up, or None.")
    return budget or Budget()


def checked_limits(limits: Limits | None) -> Limits:
    if not isinstance(limits, Limits | None):
        raise _bad(f"{limits!r:.80} is not a planlog.Limits.", "Give Limits(memory=8 * 10**9), or None.")
    for name, limit in zip(Limits._fields, limits or (), strict=False):
        if limit is not None and not (type(limit) is int and 0 < limit < 1 << 63):
            raise _bad(f"The limit for {name} is {limit!r:.80}.", "Give a whole number from 1 up, or None.")
    return limits or Limits()


def bytes_of(size: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KMGT])(I?))?B?", size.upper())
    if found is None:
        raise _bad(f"{size!r} is not a size.", "Write it as 500M, 8G or 2GiB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))


def with_inputs(options: RunOptions, inputs: Json | None) -> RunOptions:
    if not inputs:
        return options
    try:
        copy = json.loads(json.dumps(dict(inputs), allow_nan=False))
        fingerprint("inputs", copy)
        return options._replace(inputs=as_declared(marked_like(dict(inputs), copy)))
    except (TypeError, ValueError, RecursionError) as error:
        raise _bad(f"The inputs are not JSON data: {error}.", "Give text, numbers, lists and objects.") from error


def pairs_of(releases: Pairs) -> list[tuple[str, str]]:
    # A caller's list of a thousand tuples should cost next to nothing, so that case comes first.
    return [
        pair if type(pair) is tuple and len(pair) == 2 and type(pair[0]) is type(pair[1]) is str else _pair(pair)
        for pair in releases
    ]


def seconds_of(duration: str | float) -> float:
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)([smhdw])", duration) if isinstance(duration, str) else None
    seconds = float(found[1]) * _SECONDS[found[2]] if found else duration
    if not isinstance(seconds, int | float) or not 0 <= seconds <= _LONGEST:
        raise _bad(f"{duration!r} is not a length of time up to 100 years.", "Write it as 90s, 15m, 8h or 7d.")
    return seconds


def file_bytes(path: PathLike) -> bytes:
    """At most one byte more than any reader accepts, so that an endless file is refused and not waited for."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError as error:
        from planlog._adapters.look_alikes import near_name

        hint = near_name(".", os.fspath(path)) or "File names are relative to the current folder."
        raise refusal("not_found", f"There is no file {os.fspath(path)}.", hint) from error
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise _bad(f"{os.fspath(path)} cannot be read: {cause}.", "Name a file that you may read.") from error


def imported_tools(address: str) -> Mapping[str, Any]:
    module, _, name = address.rpartition(":")
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    # Last on the path, so that nothing in the folder can stand in for a library.
    sys.path.append(os.getcwd())
    stdout, sys.stdout = sys.stdout, sys.stderr
    try:
        tools: Mapping[str, Any] = dict(getattr(import_module(module), name))
    except (Exception, SystemExit) as error:
        hint = "Write --tools MODULE:NAME, where NAME is a dict of functions in a module that Python can import."
        raise refusal(
            "invalid_args", f"--tools {address} cannot be loaded: {type(error).__name__}: {error}", hint
        ) from error
    finally:
        sys.dont_write_bytecode, sys.stdout = usual, stdout
        sys.path.remove(os.getcwd())
    return tools


def _policy(source: PolicySource | None) -> tuple[Policy | None, tuple[str, ...]]:
    """A policy is given as a path, or as its text. A string that names a file is a path."""
    if source is None or isinstance(source, Policy):
        return source, ()
    from planlog._kb.policy import read_policy

    name = "policy"
    files: tuple[str, ...] = ()
    if isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.isfile(source)):
        name, files = os.fspath(source), tuple(dict.fromkeys((os.path.abspath(source), os.path.realpath(source))))
        source = file_bytes(source)
    try:
        text = decoded(source, name).text
    except PlanError as error:
        raise PlanError(problem._replace(kind="invalid_policy") for problem in error.errors) from error
    return read_policy(text, name), files


def _pair(release: Any) -> tuple[str, str]:
    if isinstance(release, Mapping) and release.keys() == {"effect", "target"}:
        release = (release["effect"], release["target"])
    if type(release) not in (tuple, list) or len(release) != 2:
        raise _bad(f"{release!r:.80} is not a release.", "Give pairs of effect and target: [('delete', 'a.txt')].")
    return _text(release[0], "A release's effect"), _text(release[1], "A release's target")


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise _bad(f"{what} is {value!r:.80}, which is not text.", "Give a str.")
    return value


def _bad(message: str, hint: str) -> PlanError:
    return refusal("invalid_args", message, hint)
