"""What reading yields: ground Prolog terms with their places in the text, and numbers that keep their spelling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from planlog._core.problems import Problem
from planlog._core.syntax.limits import MAX_INTEGER

Kind = Literal["name", "text", "number", "bare", "compound", "list", "dict", "pair", "broken"]


class Term(NamedTuple):
    """A `name` has no quotes, `text` has them, and a `bare` word needs them. A `broken` clause is unreadable."""

    kind: Kind
    value: str
    """The text, a number's spelling, a functor, a dict's tag or a pair's sign."""
    parts: tuple["Term", ...]
    """Arguments, items, a dict's pairs or a pair's two sides."""
    start: int
    end: int

    @property
    def is_text(self) -> bool:
        return self.kind in ("name", "text", "bare")

    @property
    def is_entry(self) -> bool:
        """Whether it is `key:value`, as a dict holds them."""
        return self.kind == "pair" and self.value == ":" and (self.parts[0].is_text or self.parts[0].kind == "number")

    def is_compound(self, name: str, *arities: int) -> bool:
        return self.kind == "compound" and self.value == name and len(self.parts) in arities

    def walk(self) -> Iterator["Term"]:
        yield self
        for part in self.parts:
            yield from part.walk()


class Reading(NamedTuple):
    clauses: list[Term]
    faults: list[Problem]
    comments: list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Numeral:
    spelling: str

    @property
    def value(self) -> int | float | None:
        """None for a number that JSON cannot carry exactly."""
        text = self.spelling
        if len(text) > 400:
            return None
        if text.lstrip("-")[:2] in ("0x", "0o", "0b"):
            whole = int(text, 0)
        elif text.lstrip("-").replace("_", "").isdigit():
            whole = int(text)
        else:
            return float(text) if math.isfinite(float(text)) else None
        return whole if abs(whole) <= MAX_INTEGER else None
