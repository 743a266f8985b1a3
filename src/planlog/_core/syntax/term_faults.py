"""Name the cause of a syntax error in terms, and show the cure."""

import re
import unicodedata
from typing import NamedTuple

from planlog._core.problems import Problem
from planlog._core.syntax.quoting import quoted
from planlog._core.syntax.source import Source, clipped

CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e\u201a\u00ab\u00bb"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_WORDS = ("NAME", "BARE", "NUMBER")
_VALUE_STARTS = (*_WORDS, "QUOTED", "FUNCTOR", "OPEN_SQUARE", "TAG")
_SEND_ALL = "If the text was cut off, send all of it again."


class Lexeme(NamedTuple):
    kind: str
    start: int
    end: int


class Stuck(NamedTuple):
    """Where the parser could not go on."""

    before: list[Lexeme]
    """The clause up to there."""
    found: Lexeme
    opened: str | None
    """The innermost bracket that is still open, with its functor or tag."""

    @property
    def lacks_full_stop(self) -> bool:
        closed = not self.opened and bool(self.before) and self.before[-1].kind == "CLOSE_ROUND"
        return closed and self.found.kind in ("FUNCTOR", "NAME")


def needs_quotes(source: Source, start: int, end: int) -> Problem:
    word = source.text[start:end]
    if odd := odd_character(source, start, end):
        return odd
    if re.fullmatch(r"\w+", word) and (word[0].isupper() or word[0] == "_"):
        message = f"{clipped(word)} is a variable to Prolog, because of how it starts, and only text can stand here."
    else:
        message = f"{quoted(clipped(word), '`')} is not a plain word, so it needs quotes."
    return source.fault(message, f"Write {quoted(clipped(word, 200))}.", start, end)


def odd_character(source: Source, start: int, end: int) -> Problem | None:
    """A character that a word processor or a web page put there."""
    for at, character in enumerate(source.text[start : min(end, start + 1000)], start):
        if character in CURLY_QUOTES:
            hint = 'Use straight quotes, \' or " (JSON has only "), and turn off smart quotes in the editor.'
            return source.fault(f"{character} is a curly quote.", hint, at)
        if not character.isprintable() and character not in "\n\t\r":
            name = unicodedata.name(character, "a control character").lower()
            return source.fault(
                f"There is an invisible character here: U+{ord(character):04X}, {name}.", "Remove it.", at
            )
    return None


def diagnosis(source: Source, stop: Stuck) -> Problem:
    return _foreign(source, stop) or _unclosed(source, stop) or _misplaced(source, stop) or _unseparated(source, stop)


def _foreign(source: Source, stop: Stuck) -> Problem | None:
    """Text that is not meant as a ground term at all."""
    for kind, start, end in [*stop.before[-50:], stop.found]:
        word = source.text[start:end]
        if kind != "BARE":
            continue
        if word.startswith((":-", "?-", "-->")):
            message = "Directives and rules have no place here: this text is data, and is never run as Prolog."
            return source.fault(message, "To run a command, write a step such as run([touch, 'x']).", start, end)
        if odd := odd_character(source, start, end):
            return odd
        if word.startswith(("#", "//")) and (start == 0 or source.text[start - 1].isspace()):
            return source.fault("This is not how a comment starts.", "Start it with %.", start, end)
        if word.startswith("```"):
            return source.fault("A fence must stand on a line of its own.", "Break the line around it.", start, end)
    return None


def _unclosed(source: Source, stop: Stuck) -> Problem | None:
    kind, start, _ = stop.found
    text = source.text
    if kind == "STRAY" and text[start] == "/":
        return source.fault("This comment is never closed.", f"End it with */. {_SEND_ALL}", start, start + 2)
    last = stop.before[-1] if stop.before else None
    if last and last.kind == "QUOTED" and (last.end == start and kind in (*_WORDS, "FUNCTOR", "STRAY")):
        quote = text[last.start]
        hint = f"Close it with {quote}, and write any {quote} inside it as \\{quote}."
        if "\n" in text[last.start : last.end]:
            return source.fault("This quote is not closed on its line.", hint, last.start, last.end)
        return source.fault("A quote inside the text ends it too early.", hint, start - 1)
    if kind == "STRAY" and text[start] in "'\"":
        return source.fault(
            "This quote is never closed.", f"Close it with {text[start]}. {_SEND_ALL}", start, len(text)
        )
    if kind in ("EOF", "END") and last:
        at = start if kind == "END" else last.end
        if stop.opened:
            message = f"The {'clause' if kind == 'END' else 'text'} ends before `{clipped(stop.opened)}` is closed."
            return source.fault(message, f"Add the missing {_CLOSERS[stop.opened[-1]]}. {_SEND_ALL}", at)
        return source.fault("The text ends in the middle of a clause.", _SEND_ALL, at)
    return None


def _misplaced(source: Source, stop: Stuck) -> Problem | None:
    kind, start, end = stop.found
    word = source.text[start:end]
    last = stop.before[-1] if stop.before else Lexeme("", start, start)
    if kind.startswith("CLOSE") and last.kind == "COMMA":
        return source.fault(f"There is a trailing comma before {word}.", "Remove the comma.", last.start)
    if kind.startswith("CLOSE") and last.kind != "SIGN":
        hint = f"Close `{clipped(stop.opened)}` with {_CLOSERS[stop.opened[-1]]}." if stop.opened else "Remove it."
        return source.fault(f"This {word} closes nothing that is open here.", hint, start)
    if word.startswith(".") and last.kind == "CLOSE_ROUND" and not stop.opened:
        return source.fault("A full stop needs a space or a line break after it.", "Add one.", start)
    if word == "(" and last.kind in _WORDS:
        name = source.text[last.start : last.end]
        hint = f"Write {clipped(name.lower())}(...), in lower case and with no space before the bracket."
        return source.fault(f"{clipped(name)} cannot take arguments as it is written.", hint, last.start, end)
    if stop.lacks_full_stop or (not stop.opened and last.kind == "CLOSE_ROUND" and word in (",", ";")):
        return source.fault("This clause does not end with a full stop.", "End each clause with `).`", last.start)
    return None


def _unseparated(source: Source, stop: Stuck) -> Problem:
    kind, start, end = stop.found
    last = stop.before[-1] if stop.before else Lexeme("", start, start)
    if not stop.opened and kind in (*_VALUE_STARTS, "COMMA") and last.kind:
        hint = "Start a comment with %. If prose has to stay, put the clauses inside a ``` fence."
        return source.fault("This is not a clause.", hint, stop.before[0].start, len(source.text))
    if kind in _VALUE_STARTS and last.kind:
        hint = "Put a comma between them."
        if kind in _WORDS and last.kind in _WORDS:
            words = re.compile(r"[^,()\[\]{}\n]{1,200}").match(source.text, last.start)
            hint = f"Put a comma between them, or quote them as one: {quoted(words[0].strip() if words else '')}."
        return source.fault("Two values stand side by side.", hint, start, end)
    shown = quoted(clipped(source.text[start:end]), "`")
    return source.fault(f"{shown} was not expected here.", "Remove it, or put it in quotes if it is text.", start, end)
