"""One place where a name is defined or used."""

import json
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, Self

ReadProlog = Callable[[str], list[list[Any]]]
"""From Prolog text to rows with the fields of `Symbol`, whose offsets count characters."""


class Symbol(NamedTuple):
    name: str
    kind: str | None
    """None for a reference: syntax alone does not say what a name stands for."""
    owners: tuple[str, ...]
    """The definitions around it, outermost first."""
    arity: int | None
    start: int
    end: int
    sound: bool = True
    """False where a syntax error leaves its end in doubt."""

    @property
    def owner(self) -> str | None:
        return self.owners[-1] if self.owners else None


class Definitions(NamedTuple):
    """Those of one file, as the index keeps them."""

    size: int
    names: str
    """A list in JSON."""
    packed: bytes

    @classmethod
    def of(cls, symbols: list[Symbol]) -> Self:
        names = json.dumps(sorted({symbol.name for symbol in symbols}), separators=(",", ":"))
        return cls(len(symbols), names, zlib.compress(json.dumps(symbols).encode(), 1))

    def symbols(self) -> list[Symbol]:
        rows = json.loads(zlib.decompress(self.packed))
        return [Symbol(name, kind, tuple(owners), *rest) for name, kind, owners, *rest in rows]
