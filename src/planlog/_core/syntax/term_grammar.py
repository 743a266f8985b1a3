"""Lark's LALR parser for grammar/plan.lark, and the terms that its rules yield."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from planlog._core.syntax.terms import Term

if TYPE_CHECKING:
    from lark import Lark

# A named tuple's own constructor is a Python function, and would take a third of the time of reading.
new = tuple.__new__


class Token(NamedTuple):
    """All that Lark's parser asks of a token is its type."""

    type: str
    value: str
    start: int
    end: int


def _leaf(terminal: str) -> type[Term]:
    return type(terminal, (Term,), {"__slots__": (), "type": terminal})


Name, Quoted, Number, Bare = map(_leaf, ("NAME", "QUOTED", "NUMBER", "BARE"))
"""A word is its own token, and passes through the parser as it is."""


class _Builder:
    """What each rule of the grammar yields."""

    def clause(self, parts: list[Term]) -> Term:
        return parts[0]

    def terms(self, parts: list[Any]) -> list[Any]:
        if len(parts) == 1:
            return parts
        earlier: list[Any] = parts[0]
        earlier.append(parts[2])
        return earlier

    def compound(self, parts: list[Any]) -> Term:
        _, name, start, _ = parts[0]
        inner = (*parts[1], parts[3]) if len(parts) == 5 else tuple(parts[1:-1])
        return new(Term, ("compound", name.strip("'("), inner, start, parts[-1].end))

    def dict(self, parts: list[Any]) -> Term:
        return self.items(parts)._replace(kind="dict", value=parts[0].value[:-1])

    def items(self, parts: list[Any]) -> Term:
        return new(Term, ("list", "", tuple(parts[1]) if len(parts) == 3 else (), parts[0].start, parts[-1].end))

    def pair(self, parts: list[Any]) -> Term:
        """Two terms and a sign, unless they are pieces of one word, as in my-file.txt, a-b-c or http://host."""
        left, sign, right, last = *parts[:3], parts[-1]
        is_keyed = sign.value == ":" and not right.value.startswith("//")
        if len(parts) == 3 and (is_keyed or right.kind != "bare" or left.end + 1 != right.start):
            return Term("pair", sign.value, (left, right), left.start, right.end)
        if is_keyed:
            return Term("pair", ":", (left, Term("bare", "", (), right.start, last.end)), left.start, last.end)
        return Term("bare", "", (), left.start, last.end)


@cache
def grammar() -> tuple["Lark", re.Pattern[str]]:
    """The parser, and a pattern with a group for each terminal. Wherever it is tried, one of them matches.

    The pattern stands in for Lark's own lexer, which counts lines as it goes and cannot go on after a fault.
    """
    # A plan in JSON does without Lark, which is slow to import.
    from planlog._core.syntax import parse_table

    parser = parse_table.parser(_Builder())
    named = sorted((terminal for terminal in parser.terminals if terminal.priority), key=lambda t: -t.priority)
    choices = "|".join(f"(?P<{terminal.name}>{terminal.pattern.to_regexp()})" for terminal in named)
    return parser, re.compile(rf"\s*+(?:{choices}|(?P<STRAY>.)|(?P<EOF>\Z))")
