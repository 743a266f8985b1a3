"""What a step would touch: its paths in canonical form, and the target that a release must name."""

import posixpath
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from planlog._core.plan import Args

UNKNOWN = "?"
"""How a target that is not known yet is shown. Inside planlog it is None, as a file may well be named `?`."""

Resolve = Callable[[str, bool], str]
"""Gives a path's canonical form, which is absolute if it is outside. The flag says whether to follow the last link."""

_PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII).fullmatch


@dataclass(slots=True)
class Footprint:
    args: Args = field(compare=False)
    """The arguments with every known path resolved."""
    effect: str | None = None
    target: str | None = None
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    enters: tuple[str, ...] = ()
    """A command's folder."""
    opens: tuple[str, ...] = ()
    """The paths that a command may write besides the workspace."""


def footprint(op: str, args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    """`late` names the arguments that still hold an expression."""
    return _TRACES[op](args, late, resolve)


def lexically(path: str, _follow: bool) -> str:
    """Resolve without a workspace, in which case an absolute path can only be outside."""
    if ".." not in path:
        return path
    normal = posixpath.normpath(path)
    return f"/{normal}" if normal == ".." or normal.startswith("../") else normal


def _delete(args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    if late:
        return Footprint(args, "delete")
    path = resolve(args["path"], False)
    return Footprint(args if path == args["path"] else {"path": path}, "delete", path, (path,))


def _create(args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    if "path" in late:
        return Footprint(args, "create")
    path = resolve(args["path"], False)
    return Footprint(args if path == args["path"] else {**args, "path": path}, "create", path, (path,))


def _edit(args: Args, _late: frozenset[str], resolve: Resolve) -> Footprint:
    place, paths = _place(args["target"], resolve)
    # An edit reads its file too: its diff holds the lines around the change, and a model is shown all of them.
    resolved = args if place is args["target"] else {**args, "target": place}
    return Footprint(resolved, "edit", paths[0] if paths else None, paths, paths)


def _read(args: Args, _late: frozenset[str], resolve: Resolve) -> Footprint:
    place, paths = _place(args["source"], resolve)
    return Footprint({"source": place}, reads=paths)


def _diff(args: Args, _late: frozenset[str], resolve: Resolve) -> Footprint:
    (left, left_paths), (right, right_paths) = _place(args["left"], resolve), _place(args["right"], resolve)
    everything = "revision" in left and "revision" in right
    return Footprint({"left": left, "right": right}, reads=(".",) if everything else left_paths + right_paths)


def _search(args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    if "scope" in late:
        return Footprint(args)
    if args["scope"] == "all":
        return Footprint(args, reads=(".",))
    path = resolve(args["scope"]["path"], True)
    return Footprint({**args, "scope": "all" if path == "." else {"path": path}}, reads=(path,))


def _index(args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    scoped = _search(args, late, resolve)
    return replace(scoped, effect="index", target=scoped.reads[0] if scoped.reads else None)


def _locate(args: Args, _late: frozenset[str], _resolve: Resolve) -> Footprint:
    return Footprint(args, reads=(".",))


def _run(args: Args, late: frozenset[str], resolve: Resolve) -> Footprint:
    if len(args) == 1 and not late:
        return Footprint(args, "run", _joined(args["command"]))
    enters = (resolve(args["cwd"], True),) if "cwd" in args and "cwd" not in late else ()
    opens = () if "write" in late else tuple(sorted({resolve(path, True) for path in args.get("write", ())}))
    if late - {"timeout"}:
        return Footprint(args, "run", enters=enters, opens=opens)
    resolved = {key: value for key, value in args.items() if key not in ("cwd", "write")}
    if enters and enters != (".",):
        resolved["cwd"] = enters[0]
    if opens:
        resolved["write"] = opens
    options = [
        *([f"cwd={resolved['cwd']}"] if "cwd" in resolved else []),
        *(f"env={name}={value}" for name, value in sorted(args.get("env", {}).items())),
        *(f"write={path}" for path in opens),
        *(flag for flag in ("network", "unconfined") if args.get(flag)),
    ]
    return Footprint(resolved, "run", _with_options(options, args["command"]), enters=enters, opens=opens)


def _sync_remote(args: Args, late: frozenset[str], _resolve: Resolve) -> Footprint:
    keys = ("op", "remote") if args["op"] == "fetch" else ("op", "remote", "branch")
    if late or not all(key in args for key in keys):
        return Footprint(args, "sync_remote")
    return Footprint(
        args, "sync_remote", _with_options(["hooks"] if args.get("hooks") else [], [args[k] for k in keys])
    )


def _tool(args: Args, late: frozenset[str], _resolve: Resolve) -> Footprint:
    if "name" in late:
        return Footprint(args, UNKNOWN)
    return Footprint(args, args["name"], None if "target" in late else args["target"])


def _orchestration(args: Args, _late: frozenset[str], _resolve: Resolve) -> Footprint:
    """What it touches is in its spec or its child plan."""
    return Footprint(args)


def _place(place: Args, resolve: Resolve) -> tuple[Args, tuple[str, ...]]:
    """A place with its path resolved, and that path. The path may be known while the rest is not."""
    if isinstance(place.get("path"), str):
        path = resolve(place["path"], True)
        return place if path == place["path"] else {**place, "path": path}, (path,)
    span: Any = place.get("span")
    if isinstance(span, Mapping) and isinstance(span.get("file"), str):
        path = resolve(span["file"], True)
        return {"span": {**span, "file": path}}, (path,)
    return place, ()


def _with_options(options: list[str], words: list[str]) -> str:
    # shlex quotes every word that holds a bracket, so no argv can pass for options.
    return f"[{_joined(options)}] {_joined(words)}" if options else _joined(words)


def _joined(words: list[str]) -> str:
    """`shlex.join`, which is slow to find that no word needs quotes."""
    return " ".join(words) if all(words) and _PLAIN("".join(words)) else shlex.join(words)


_TRACES: dict[str, Callable[[Args, frozenset[str], Resolve], Footprint]] = {
    "create": _create,
    "delegate": _orchestration,
    "delete": _delete,
    "diff": _diff,
    "edit": _edit,
    "index": _index,
    "locate": _locate,
    "read": _read,
    "run": _run,
    "search": _search,
    "sync_remote": _sync_remote,
    "tool": _tool,
    "validate": _orchestration,
}
"""There is no default: an op without an entry must fail, not pass for one that touches nothing."""
