"""A `run` step's arguments, with the defaults filled in and the paths made absolute."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

from planlog._core.effects import Json

DEFAULT_SECONDS = 600


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    seconds: float
    variables: Mapping[str, str]
    """Only those that the plan sets."""
    writes: tuple[str, ...]
    network: bool
    confined: bool

    @classmethod
    def of(cls, args: Json, root: str) -> Self:
        return cls(
            argv=tuple(args["command"]),
            cwd=absolute(root, args.get("cwd", ".")),
            seconds=args.get("timeout", DEFAULT_SECONDS),
            variables=dict(args.get("env", ())),
            writes=tuple(absolute(root, path) for path in args.get("write", ())),
            network=bool(args.get("network")),
            confined=not args.get("unconfined"),
        )


def absolute(base: str, path: str) -> str:
    return os.path.normpath(os.path.join(base, path))


def parents(path: str) -> Iterator[str]:
    """The folders above an absolute path, nearest first."""
    while path != "/":
        path = os.path.dirname(path)
        yield path


def or_locked_parent(path: str) -> str:
    """The path, or the folder that keeps us from seeing it, if a command could unlock that folder."""
    for folder in parents(path):
        with contextlib.suppress(OSError):
            return folder if os.stat(folder).st_uid == os.getuid() and _is_locked(folder) else path
    return path


def _is_locked(folder: str) -> bool:
    return os.path.isdir(folder) and not os.access(folder, os.X_OK)
