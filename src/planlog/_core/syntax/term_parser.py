"""Lark's LALR parser over grammar/plan.lark, one clause at a time."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedToken
from lark.lexer import Lexer

from planlog._core.problems import Problem
from planlog._core.syntax.limits import MAX_DEPTH, MAX_FAULTS, MAX_KEYS, too_deep, too_many_keys
from planlog._core.syntax.quoting import QUOTED_OR_COMMENT, BadEscape, unquoted
from planlog._core.syntax.source import Source
from planlog._core.syntax.term_faults import Lexeme, Stop, diagnosis, needs_quotes
from planlog._core.syntax.terms import Reading, Term
from planlog._resources import resource_text

_OPENING = frozenset(("FUNCTOR", "OPEN_SQUARE", "TAG"))
_CLOSING = frozenset(("CLOSE_ROUND", "CLOSE_SQUARE", "CLOSE_CURLY"))
_REVIEWED = frozenset(("BARE", "TAG", "SIGN"))


class _Scan:
    """The tokens of one text, handed to the parser up to each full stop."""

    def __init__(self, source: Source, pattern: re.Pattern[str]) -> None:
        self.source, self.pattern = source, pattern
        self.at = 0
        self.comments: list[tuple[int, int]] = []
        self.faults: list[Problem] = []
        self.last: Token | None = None
        self.open: list[Token] = []
        self.needs_review = False

    def clause(self) -> Iterator[Token]:
        self.open, self.needs_review, self.last = [], False, None
        for found in self.pattern.finditer(self.source.text, self.at):
            kind = found.lastgroup or ""
            start, self.at = found.span(kind)
            if kind == "COMMENT":
                self.comments.append((start, self.at))
                continue
            if kind == "EOF":
                return
            token = Token(kind, self._text(found[kind], start) if kind == "QUOTED" else found[kind], start)
            token.end_pos = self.at
            if kind in _REVIEWED or (kind == "NAME" and not found[kind][0].islower()):
                self.needs_review = True
            yield token
            self.last = token
            if kind in _OPENING:
                self.open.append(token)
                if len(self.open) > MAX_DEPTH:
                    raise too_deep(self.source.position(start, self.at))
            elif kind in _CLOSING:
                self.open.pop()
            elif kind == "_END":
                return

    def _text(self, written: str, start: int) -> str:
        try:
            return unquoted(written)
        except BadEscape as bad:
            if len(self.faults) <= MAX_FAULTS:
                self.faults.append(self.source.fault(bad.message, bad.hint, start + bad.start, start + bad.end))
            return written[1:-1]

    def skip_clause(self, start: int) -> None:
        """Go on after the next full stop, or give up at a quote or comment that is never closed."""
        rest = re.compile(rf"""(?:[^'"%./]++|{QUOTED_OR_COMMENT}|/|\.(?![\s%]))*+\.""").match(self.source.text, start)
        self.at = rest.end() if rest else len(self.source.text)


class _Lexer(Lexer):
    """Lark's own lexer counts lines as it goes, and cannot stop at a full stop and go on later."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, scan: _Scan) -> Iterator[Token]:  # type: ignore[override]
        return scan.clause()


class _Builder:
    """What each rule of the grammar yields."""

    def clause(self, parts: list[Term]) -> Term:
        return parts[0]

    def name(self, parts: list[Any]) -> Term:
        (token,) = parts
        return Term("bare" if token.value[0].isupper() else "name", token.value, (), token.start_pos, token.end_pos)

    def text(self, parts: list[Any]) -> Term:
        (token,) = parts
        return Term("text", token.value, (), token.start_pos, token.end_pos)

    def number(self, parts: list[Any]) -> Term:
        (token,) = parts
        return Term("number", token.value, (), token.start_pos, token.end_pos)

    def bare(self, parts: list[Any]) -> Term:
        (token,) = parts
        return Term("bare", token.value, (), token.start_pos, token.end_pos)

    def compound(self, parts: list[Any]) -> Term:
        return Term("compound", parts[0].value.strip("'("), tuple(parts[1:-1]), parts[0].start_pos, parts[-1].end_pos)

    def dict(self, parts: list[Any]) -> Term:
        return Term("dict", parts[0].value[:-1], tuple(parts[1:-1]), parts[0].start_pos, parts[-1].end_pos)

    def items(self, parts: list[Any]) -> Term:
        return Term("list", "", tuple(parts[1:-1]), parts[0].start_pos, parts[-1].end_pos)

    def pair(self, parts: list[Any]) -> Term:
        """Two terms and a sign, unless they are pieces of one word, as in my-file.txt, a-b-c or http://host."""
        left, sign, right, last = *parts[:3], parts[-1]
        is_keyed = sign == ":" and not right.value.startswith("//")
        if len(parts) == 3 and (is_keyed or right.kind != "bare" or left.end + 1 != right.start):
            return Term("pair", sign.value, (left, right), left.start, right.end)
        if is_keyed:
            return Term("pair", ":", (left, Term("bare", "", (), right.start, last.end)), left.start, last.end)
        return Term("bare", "", (), left.start, last.end)


@cache
def _parser() -> tuple[Lark, re.Pattern[str]]:
    grammar = resource_text("grammar", "plan.lark")
    parser = Lark(grammar, parser="lalr", lexer=_Lexer, start="clause", transformer=_Builder())
    named = sorted((terminal for terminal in parser.terminals if terminal.priority), key=lambda t: -t.priority)
    choices = "|".join(f"(?P<{terminal.name}>{terminal.pattern.to_regexp()})" for terminal in named)
    return parser, re.compile(rf"\s*+(?:{choices}|(?P<STRAY>.)|(?P<EOF>\Z))")


def parsed(source: Source, indicators: bool) -> Reading:
    parser, pattern = _parser()
    scan = _Scan(source, pattern)
    clauses = []
    while scan.at < len(source.text) and len(scan.faults) <= MAX_FAULTS:
        start = scan.at
        try:
            clause: Any = parser.parse(scan)
        except UnexpectedToken as error:
            if error.token.type == "$END" and scan.last is None:
                break
            clause = _recovered(scan, start, error.token)
        if scan.needs_review:
            _review(clause, scan, indicators)
        clauses.append(clause)
    return Reading(clauses, scan.faults, scan.comments)


def _recovered(scan: _Scan, start: int, token: Any) -> Term:
    text = scan.source.text
    found = ("EOF", len(text), len(text)) if token.type == "$END" else (token.type, token.start_pos, token.end_pos)
    before = []
    for earlier in scan.pattern.finditer(text, start):
        kind = earlier.lastgroup or ""
        if earlier.start(kind) >= found[1]:
            break
        if kind != "COMMENT":
            before.append(Lexeme(kind, *earlier.span(kind)))
    opened = scan.open[-1].value if scan.open else None
    stop = Stop(before, Lexeme(*found), opened)
    scan.faults.append(diagnosis(scan.source, stop))
    if stop.lacks_full_stop:
        scan.at = stop.found.start
    else:
        scan.skip_clause(stop.found.start)
    named = len(before) > 1 and before[0].kind == "NAME" and text[before[1].start] == "="
    name = text[before[0].start : before[0].end] if named else ""
    return Term("broken", name, (), before[0].start if before else found[1], scan.at)


def _review(clause: Term, scan: _Scan, indicators: bool) -> None:
    """Report what the grammar reads only so that it can be explained."""
    source = scan.source
    for term in clause.walk():
        if len(scan.faults) > MAX_FAULTS:
            return
        if term.kind == "bare" and not (indicators and re.fullmatch(r"[a-z]\w*/\d{1,3}", term.value)):
            scan.faults.append(needs_quotes(source, term.start, term.end))
        elif term.kind == "dict":
            if len(term.parts) > MAX_KEYS:
                raise too_many_keys(source.position(term.start))
            for entry in [entry for entry in term.parts if not entry.is_entry][:1]:
                hint = "Write it like symbol_ref{name:main}."
                scan.faults.append(source.fault("A dict holds key:value pairs.", hint, entry.start, entry.end))
