"""Feed a text's tokens to the parser, one clause at a time, and go on after a fault."""

import re
from collections.abc import Callable
from typing import Any

from planlog._core.problems import Problem
from planlog._core.syntax.limits import (
    MAX_DEPTH,
    MAX_FAULTS,
    MAX_KEYS,
    MAX_PARTS,
    MAX_STEPS,
    too_deep,
    too_many_keys,
    too_many_parts,
    too_many_steps,
)
from planlog._core.syntax.quoting import QUOTED_OR_COMMENT, BadEscape, unquoted
from planlog._core.syntax.source import Source, all_of
from planlog._core.syntax.term_faults import Lexeme, Stuck, diagnosis, needs_quotes
from planlog._core.syntax.term_grammar import Bare, Name, Number, Quoted, Token, grammar, new
from planlog._core.syntax.terms import Reading, Term

_OPENING = frozenset(("FUNCTOR", "OPEN_SQUARE", "TAG"))
_CLOSING = frozenset(("CLOSE_ROUND", "CLOSE_SQUARE", "CLOSE_CURLY"))
_REVIEWED = frozenset(("BARE", "SIGN"))
_COMMA = Token("COMMA", ",", 0, 0)
_NO_MORE = Token("$END", "", 0, 0)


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
    reader, at = _Reader(source, indicators), 0
    while at < len(source.text) and len(reader.faults) <= MAX_FAULTS:
        at = reader.read_from(at)
    return Reading(reader.clauses, reader.faults, reader.comments)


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


class _Reader:
    def __init__(self, source: Source, indicators: bool) -> None:
        self._source, self._indicators = source, indicators
        self._parser, self._pattern = grammar()
        self.clauses: list[Term] = []
        self.faults: list[Problem] = []
        self.comments: list[tuple[int, int]] = []

    def read_from(self, at: int) -> int:
        """Read clauses up to the first that is broken, and say where to go on."""
        from lark import UnexpectedToken

        state = self._parser.parse_interactive().parser_state
        feed: Callable[..., Any] = state.feed_token
        opened: list[str] = []
        needs_review = False
        for found in self._pattern.finditer(self._source.text, at):
            kind = found.lastgroup or ""
            start, end = found.span(kind)
            try:
                if kind == "COMMA":
                    feed(_COMMA)
                elif kind == "QUOTED":
                    word = found[kind]
                    text = word[1:-1] if "\\" not in word and word.count(word[0]) == 2 else self._text(word, start)
                    feed(new(Quoted, ("text", text, (), start, end)))
                elif kind in _CLOSING:
                    feed(new(Token, (kind, "", start, end)))
                    opened.pop()
                elif kind in _OPENING:
                    feed(new(Token, (kind, word := found[kind], start, end)))
                    opened.append(word)
                    needs_review = needs_review or kind == "TAG"
                    if len(opened) > MAX_DEPTH:
                        raise too_deep(self._source.position(start, end))
                elif kind == "END" or (kind == "EOF" and state.value_stack):
                    clause = feed(_NO_MORE, True)
                    self.clauses.append(self._reviewed(clause) if needs_review else clause)
                    if len(self.faults) > MAX_FAULTS:
                        break
                    # Starting the parser afresh would cost as much as a short clause.
                    del state.state_stack[1:], state.value_stack[:]
                    at, needs_review = end, False
                elif kind == "COMMENT":
                    self.comments.append((start, end))
                elif kind != "EOF":
                    feed(_word(kind, word := found[kind], start, end))
                    needs_review = needs_review or kind in _REVIEWED or (kind == "NAME" and not word[0].islower())
            except UnexpectedToken:
                return self._recovered(at, Lexeme(kind, start, end), opened[-1] if opened else None)
        return len(self._source.text)

    def _text(self, written: str, start: int) -> str:
        try:
            return unquoted(written)
        except BadEscape as bad:
            if len(self.faults) <= MAX_FAULTS:
                self.faults.append(self._source.fault(bad.message, bad.hint, start + bad.start, start + bad.end))
            return written[1:-1]

    def _recovered(self, start: int, found: Lexeme, opened: str | None) -> int:
        text, before = self._source.text, []
        for earlier in self._pattern.finditer(text, start):
            kind = earlier.lastgroup or ""
            if earlier.start(kind) >= found.start:
                break
            if kind != "COMMENT":
                before.append(Lexeme(kind, *earlier.span(kind)))
        stop = Stuck(before, found, opened)
        self.faults.append(diagnosis(self._source, stop))
        end = found.start if stop.lacks_full_stop else _after_full_stop(text, found.start)
        named = len(before) > 1 and before[0].kind == "NAME" and text[before[1].start] == "="
        name = text[before[0].start : before[0].end] if named else ""
        self.clauses.append(Term("broken", name, (), before[0].start if before else found.start, end))
        return end

    def _reviewed(self, clause: Term) -> Term:
        """Report what the grammar reads only so that it can be explained."""
        source = self._source
        for term in clause.walk():
            if len(self.faults) > MAX_FAULTS:
                break
            if term.kind == "bare" and not (self._indicators and re.fullmatch(r"[a-z]\w*/\d{1,3}", term.value)):
                self.faults.append(needs_quotes(source, term.start, term.end))
            elif term.kind == "dict":
                if len(term.parts) > MAX_KEYS:
                    raise too_many_keys(source.position(term.start))
                for entry in [entry for entry in term.parts if not entry.is_entry][:1]:
                    hint = "Write it like symbol_ref{name:main}."
                    self.faults.append(source.fault("A dict holds key:value pairs.", hint, entry.start, entry.end))
        return clause


def _word(kind: str, word: str, start: int, end: int) -> Term | Token:
    if kind == "NAME":
        return new(Name, ("bare" if word[0].isupper() else "name", word, (), start, end))
    if kind == "NUMBER":
        return new(Number, ("number", word, (), start, end))
    return new(Bare, ("bare", word, (), start, end)) if kind == "BARE" else Token(kind, word, start, end)


def _after_full_stop(text: str, start: int) -> int:
    """The end of the text, if a quote or comment before it is never closed."""
    rest = re.compile(rf"""(?>[^'"%./]++|{QUOTED_OR_COMMENT}|/|\.(?![\s%]))*+\.""").match(text, start)
    return rest.end() if rest else len(text)
