"""The symbols in Prolog source, as SWI-Prolog's own reader finds them."""

from typing import Any

from planlog._kb.bridge import ask


def prolog_symbols(text: str) -> list[list[Any]]:
    """Rows of name, kind (None for a reference), owners, arity, start, end and soundness. Offsets count characters."""
    # The loader skips a BOM and a `#!` line, but the reader does not. No offset moves.
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    if text.startswith("#!"):
        text = "%" + text[1:]
    rows: list[list[Any]] = ask("symbols", "source_symbols", text.replace("\0", " "))
    return rows
