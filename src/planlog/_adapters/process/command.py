"""A `run` step's arguments, with the defaults filled in and the paths made absolute."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from planlog._adapters.paths import absolute
from planlog._core.effects import Json


class Command(NamedTuple):
    argv: tuple[str, ...]
    cwd: str
    seconds: float
    timed: bool
    """Whether the plan itself sets the timeout."""
    variables: Mapping[str, str]
    """Only those that the plan sets."""
    writes: tuple[str, ...]
    network: bool
    hosts: tuple[str, ...]
    """If there are any, its network is these alone."""
    confined: bool

    @classmethod
    def of(cls, args: Json, defaults: Json, root: str) -> Self:
        return cls(
            argv=tuple(args["command"]),
            cwd=absolute(root, args.get("cwd", ".")),
            seconds=args.get("timeout", defaults["timeout"]),
            timed="timeout" in args,
            variables=dict(args.get("env", ())),
            writes=tuple(absolute(root, path) for path in args.get("write", ())),
            network=bool(args.get("network")),
            hosts=tuple(hosts) if isinstance(hosts := args.get("network"), list | tuple) else (),
            confined=not args.get("unconfined"),
        )
