"""Whether a file is well formed in a language. It is read, and nothing of it runs."""

import json
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from planlog._adapters.observe.symbols.languages import MAX_SOURCE_BYTES
from planlog._core.problems import refusal
from planlog._core.text import line_number, narrowed

PrologFault = Callable[[str], int | None]
"""The line of the first clause that cannot be read."""


def syntax_fault(language: str, data: bytes, prolog_fault: PrologFault) -> str | None:
    """Words on the first syntax error, if there is one. Raises `PlanError` if that cannot be told."""
    if len(data) > MAX_SOURCE_BYTES and language != "json":
        raise refusal("unsupported", f"The file is larger than {MAX_SOURCE_BYTES >> 20} MiB, so it is not parsed.")
    if language in _STRICT_READERS:
        try:
            _STRICT_READERS[language](data)
        except ValueError as error:
            return str(error)[:200].encode(errors="replace").decode()
        except (RecursionError, MemoryError) as error:
            raise refusal("unsupported", "The file is nested too deeply to be parsed.") from error
        return None
    line = broken_line(language, narrowed(data)[0], prolog_fault)
    return None if line is None else f"syntax error at line {line}"


def broken_line(language: str, data: bytes, prolog_fault: PrologFault) -> int | None:
    """The first line at which the reader that finds symbols loses its way."""
    if language == "prolog":
        return prolog_fault(data.decode(errors="replace"))
    from planlog._adapters.observe.symbols.parsing import parse

    node = parse(language, data)
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return line_number(data, node.start_byte)


def _python(data: bytes) -> None:
    """tree-sitter's grammar accepts bad indentation and Python 2, so Python's own parser is asked."""
    import ast

    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except SyntaxError as error:
        place = f" at line {error.lineno}" if error.lineno else ""
        raise ValueError(f"{error.msg}{place} (Python {sys.version_info.major}.{sys.version_info.minor})") from error


def _json(data: bytes) -> None:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    json.loads(data, parse_constant=refuse, parse_int=len)


def _toml(data: bytes) -> None:
    import tomllib

    tomllib.loads(data.decode())


_STRICT_READERS = {"python": _python, "json": _json, "toml": _toml}
