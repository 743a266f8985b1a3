"""One place where a name is defined or used."""

from collections.abc import Callable
from typing import Any, NamedTuple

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
