"""Whether a source file is well formed, and whether a symbol is there, for specs and previews. Nothing of it runs."""

import json
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.languages import MAX_SOURCE_BYTES
from planlog._adapters.observe.symbols.locate import fits
from planlog._adapters.observe.symbols.sources import whole_word
from planlog._adapters.observe.symbols.symbol import ReadProlog
from planlog._adapters.observe.walk import Walk, as_unicode
from planlog._core.patches import shared_start
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, refusal
from planlog._core.text import is_utf8, line_number, narrowed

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
    from planlog._adapters.observe.symbols.parsing import errors

    return next((line_number(data, node.start_byte) for node in errors(language, data)), None)


def python_fault(data: bytes) -> str | None:
    try:
        return syntax_fault("python", data, lambda _: None)
    except PlanError:
        return None


def new_fault(path: str, before: bytes, after: bytes, prolog_fault: PrologFault) -> str | None:
    """Words on a syntax error that only the later version of a file has."""
    language = languages.checked_language(path)
    if (
        language is None
        or len(after) > MAX_SOURCE_BYTES
        or (languages.may_parse(path) and languages.obstacle(path, after))
    ):
        return None
    with suppress(PlanError):
        fault = syntax_fault(language, after, prolog_fault)
        if fault is None or syntax_fault(language, before, prolog_fault) is None:
            return fault
        if language not in ("json", "toml", "prolog"):
            return _added_fault(language, narrowed(before)[0], narrowed(after)[0])
    return None


def _added_fault(language: str, before: bytes, after: bytes) -> str | None:
    """Sound files have errors too, where they use macros or newer syntax than the parser's. So errors are counted."""
    from planlog._adapters.observe.symbols.parsing import errors

    old, new = errors(language, before), errors(language, after)
    if len(new) <= len(old):
        return None
    changed = shared_start(before, after)
    node = next((node for node in new if node.end_byte >= changed), new[-1])
    return f"syntax error at line {line_number(after, node.start_byte)}"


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


def occurrence(
    wanted: Args, roots: Roots, view: View, read_prolog: ReadProlog, prolog_fault: PrologFault
) -> str | None:
    """The first place that fits, as `path:line`. Unlike `locate`, it raises if an unread file could hide one."""
    walk, doubt = Walk(roots, view), None
    for path in walk.files("."):
        if not languages.is_source(path) and not _may_be_script(walk, path):
            continue
        try:
            line = _line_in(wanted, path, narrowed(view.read(path))[0], read_prolog, prolog_fault)
        except PlanError as error:
            if error.errors[0].kind == "setup":
                raise
            doubt = doubt or error.errors[0].message
            continue
        if line:
            return f"{as_unicode(path)}:{line}"
    if walk.unlisted:
        doubt = doubt or f"The folder {walk.unlisted[0]} cannot be read."
    if doubt:
        raise refusal("unsupported", as_unicode(doubt))
    return None


def _may_be_script(walk: Walk, path: str) -> bool:
    return "." not in path.rpartition("/")[2] and walk.text(path, 2) == b"#!"


def _line_in(wanted: Args, path: str, data: bytes, read_prolog: ReadProlog, prolog_fault: PrologFault) -> int | None:
    name = wanted["name"]
    if not name.isascii() and not is_utf8(data):
        raise refusal("unsupported", f"{path} is not UTF-8, so it may hold {name} in another encoding.")
    mentioned = whole_word(name).search(data)
    # A Prolog name that needs quotes can be spelled with escapes.
    if not mentioned and (name.isidentifier() or not languages.is_prolog(path)):
        return None
    if obstacle := languages.obstacle(path, data):
        if not mentioned:
            return None
        raise refusal("unsupported", f"{name} occurs in {path}, which {obstacle}.")
    uses_of = name if wanted.get("occurrence") in ("reference", "any") else None
    for symbol in languages.symbols_in(path, data, read_prolog, uses_of):
        if symbol.name == name and symbol.sound and fits(wanted, path, symbol, loosely=True):
            return line_number(data, symbol.start)
    if mentioned and (line := broken_line(languages.language_of(path), data, prolog_fault)):
        raise refusal("unsupported", f"{name} occurs in {path}, which has a syntax error at line {line}.")
    return None
