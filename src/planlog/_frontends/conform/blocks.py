"""What the reader of each kind of doc finds in it."""

import re
from difflib import get_close_matches
from typing import NamedTuple

NAMES = ("planlog", "planlog-claims", "planlog-spec", "planlog-policy")
OPTIONS = ("expect", "caps", "policy")
CODE_DIRECTIVES = ("code-block", "code", "sourcecode", "code-cell")
"""In reStructuredText and MyST, these hold code in the language that follows their name."""

_WORD = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*'|["'])+""")
_FIELD = re.compile(r"\s*(?::|#\|\s*)([\w-]+):(?:\s+(.*))?")


class Block(NamedTuple):
    """A code block, in any language."""

    line: int
    """The line that opens it, from 1."""
    words: tuple[str, ...]
    """Its name, then its options as `key=value`."""
    text: str = ""
    flaw: str = ""
    """Why a reader of the doc would not see it as this block."""
    header: int = 0
    """How many lines stand between the opening one and the text."""

    @property
    def lines_before(self) -> int:
        return self.line + self.header

    @property
    def text_lines(self) -> range:
        return range(self.lines_before + 1, self.lines_before + 1 + self.text.count("\n") + bool(self.text))


class Table(NamedTuple):
    """A table that is marked as one of routes."""

    line: int
    """That of the mark."""
    header: tuple[str, ...] = ()
    """Empty if no table follows the mark."""
    rows: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """The line and the cells of each."""


def words_of(info: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(info))


def field_options(line: str) -> tuple[str, ...] | None:
    """Our options in a line such as `:expect: cycle` or `#| expect: cycle`. None if it is no such line."""
    if not (field := _FIELD.fullmatch(line)):
        return None
    key, value = field[1], (field[2] or "").strip()
    # Sphinx refuses an option that it does not know, but takes any class.
    if key == "class":
        return tuple(word for word in words_of(value) if "=" in word)
    return (f"{key}={value}",) if is_near(key, OPTIONS) else ()


def is_near(word: str, known: tuple[str, ...]) -> bool:
    return bool(get_close_matches(word.lower()[:100], known, cutoff=0.8))


def swallowed(line: int, info: str, outer: int) -> Block:
    return Block(line, words_of(info), flaw=f"stands inside the block of line {outer}, which is not closed before it")
