"""The symbols in Prolog source, as SWI-Prolog's own reader finds them."""

import re
from typing import Any

from planlog._kb.bridge import ask


def prolog_symbols(text: str) -> list[list[Any]]:
    """Rows of name, kind (None for a reference), owners, arity, start, end and soundness. Offsets count characters."""
    rows: list[list[Any]] = ask("symbol_rows", _for_reader(text))
    return rows


def prolog_fault(text: str) -> int | None:
    """The line on which the first clause that cannot be read starts, if there is one."""
    text = _for_reader(text)
    offset = ask("unreadable_from", text)
    if offset is None:
        return None
    layout = re.compile(r"(?>\s++|%[^\n]*+|/\*[\s\S]*?\*/)*+").match(text, offset)
    return text.count("\n", 0, layout.end() if layout else offset) + 1


def _for_reader(text: str) -> str:
    """The loader skips a BOM and a `#!` line, but the reader does not. No offset moves."""
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    if text.startswith("#!"):
        text = "%" + text[1:]
    return text.replace("\0", " ")
