"""Read clauses of ground Prolog terms, with their places in the text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from planlog._core.problems import Problem
from planlog._core.syntax.limits import MAX_PARTS, MAX_STEPS, too_many_parts, too_many_steps
from planlog._core.syntax.quoting import QUOTED_OR_COMMENT
from planlog._core.syntax.source import Source, all_of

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


def read_clauses(source: Source, indicators: bool = False) -> list[Term]:
    """Every clause, or a PlanError with every fault. With `indicators`, `edit/2` is allowed, as a bare word."""
    reading = read_terms(source, indicators)
    if reading.faults:
        raise all_of(reading.faults)
    return reading.clauses


def read_terms(source: Source, indicators: bool = False) -> Reading:
    """The clauses and the faults. One that cannot be read is `broken`, and reading goes on with the next."""
    if len(source.text) > 2 * MAX_STEPS:
        _refuse_excess(source)
    from planlog._core.syntax.term_parser import parsed

    return parsed(source, indicators)


def _refuse_excess(source: Source) -> None:
    """Count before parsing, which would take many times as long."""
    # A quote that is never closed takes the rest, or each quote after it would be scanned to the end again.
    skeleton, skipped = re.subn(rf"{QUOTED_OR_COMMENT}|['\"][\s\S]*+", " ", source.text + " ", count=MAX_PARTS + 1)
    if skipped > MAX_PARTS:
        raise too_many_parts(source.name)
    full_stops = sum(skeleton.count(f".{blank}") for blank in " \t\n")
    if source.name is None and max(skeleton.count("step("), full_stops) > MAX_STEPS:
        raise too_many_steps()
    if sum(map(skeleton.count, ",([{=:-")) > MAX_PARTS:
        raise too_many_parts(source.name)
