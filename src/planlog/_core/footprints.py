"""What a step would touch: its paths in canonical form, and the target that a release must name.

This is the fast form of prolog/planlog/authority/targets.pl. It knows no op, and works from that module's tables.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from planlog._core.globs import leading_folder
from planlog._core.plan import Args

UNKNOWN = "?"
"""How a target that is not known yet is shown. Inside planlog it is None, as a file may well be named `?`."""

Resolve = Callable[[str, bool], str]
"""Gives a path's canonical form, which is absolute if it is outside. The flag says whether to follow the last link."""

_FIELDS = {"read": "reads", "copy": "copies", "enter": "enters", "open": "opens"}
_PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII).fullmatch


class Meaning(NamedTuple):
    """An op's rows in the tables of prolog/planlog/ops.pl, which explains them."""

    op: str
    paths: Sequence[tuple[Sequence[str], str, Sequence[str]]]
    reads_all: Sequence[Sequence[Sequence[str]]]
    target: Any
    widening: Sequence[str]
    neutral: Sequence[str]
    host_options: Sequence[str]
    defaults: Args
    performs: Sequence[str]
    borrows: Sequence[Sequence[str]]
    asks_git: bool
    is_command: bool


@dataclass(slots=True)
class Footprint:
    args: Args = field(compare=False)
    """The arguments with every known path resolved."""
    effect: str | None = None
    target: str | None = None
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    """The source of a copy and, once that has been previewed, each file under it."""
    enters: tuple[str, ...] = ()
    """A command's folder."""
    opens: tuple[str, ...] = ()
    """The paths that a command may write besides the workspace."""


def footprint(meaning: Meaning, args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    """`late` names the arguments that still hold an expression."""
    seen = Footprint(args)
    paths: tuple[str, ...]
    for keys, form, accesses in meaning.paths:
        written: Any = args
        for key in keys:
            if isinstance(written, str) or key not in written:
                break
            written = written[key]
        else:
            if isinstance(written, str):
                paths = (resolve(leading_folder(written) if form == "glob" else written, form != "entry"),)
                if form != "glob" and (paths[0] != written or written == "."):
                    seen.args = _normal(meaning, seen.args, keys, form, paths[0])
            elif paths := _each(written, resolve):
                seen.args = _with(seen.args, keys, paths)
            for access in accesses:
                if access == "write":  # Most steps only write, and `setattr` is slow.
                    seen.writes += paths
                else:
                    setattr(seen, _FIELDS[access], getattr(seen, _FIELDS[access]) + paths)
    if meaning.reads_all and all(form in args[key] for key, form in meaning.reads_all[0]):
        seen.reads += (".",)
    if meaning.target == "path":
        paths = seen.writes or seen.reads
        seen.effect, seen.target = meaning.op, paths[0] if paths else None
    elif meaning.target != "none":
        seen.effect, seen.target = _pair(meaning, seen.args, late)
    return seen


def lexically(path: str, _follow: bool) -> str:
    """Resolve without a workspace, in which case an absolute path can only be outside."""
    if ".." not in path:
        return path
    normal = posixpath.normpath(path)
    return f"/{normal}" if normal == ".." or normal.startswith("../") else normal


def _each(paths: Any, resolve: Resolve) -> tuple[str, ...]:
    """None of them, while any is an expression."""
    known = isinstance(paths, tuple | list) and all(isinstance(path, str) for path in paths)
    return tuple(sorted({resolve(path, True) for path in paths})) if known else ()


def _normal(meaning: Meaning, args: Args, keys: Sequence[str], form: str, path: str) -> Args:
    """The arguments with a resolved path put back."""
    if path == meaning.defaults.get(keys[0]):
        return {key: value for key, value in args.items() if key != keys[0]}
    return _with(args, keys[:1], "all") if (form, path) == ("scope", ".") else _with(args, keys, path)


def _with(whole: Args, keys: Sequence[str], value: object) -> Args:
    return {**whole, keys[0]: _with(whole[keys[0]], keys[1:], value) if keys[1:] else value}


def _pair(meaning: Meaning, args: Args, late: frozenset[str]) -> tuple[str, str | None]:
    if meaning.target[0] == "named":
        _, effect, target = meaning.target
        return UNKNOWN if effect in late else args[effect], args[target] if late.isdisjoint((effect, target)) else None
    if not late or late.issubset(meaning.neutral):
        for spelling in meaning.target[1]:
            if words := _words(spelling, args):
                # shlex quotes every word that holds a bracket, so no command can pass for options.
                options = len(args) > len(spelling) and list(_options(meaning, args))
                return meaning.op, f"[{_joined(options)}] {_joined(words)}" if options else _joined(words)
    return meaning.op, None


def _words(spelling: Sequence[Any], args: Args) -> list[str]:
    words: list[str] = []
    for word in spelling:
        match word:
            case str() if word in args:
                words += [args[word]] if isinstance(args[word], str) else args[word]
            case "=", key, wanted if args.get(key) == wanted:
                words.append(wanted)
            case "+", prefix, key if key in args:
                words.append(prefix + args[key])
            case _:
                return []
    return words


def _options(meaning: Meaning, args: Args) -> Iterator[str]:
    for key in meaning.widening:
        value = args.get(key, False)
        if isinstance(value, bool):
            yield from [key] * value
        elif isinstance(value, Mapping):
            yield from (f"{key}={name}={text}" for name, text in sorted(value.items()))
        elif not isinstance(value, tuple | list):
            yield f"{key}={value}"
        elif any(keys[0] == key for keys, _, _ in meaning.paths):
            yield from (f"{key}={path}" for path in value)
        else:
            yield f"{key}={','.join(value)}"


def _joined(words: list[str]) -> str:
    """`shlex.join`, which is slow to find that no word needs quotes."""
    return " ".join(words) if all(words) and _PLAIN("".join(words)) else shlex.join(words)
