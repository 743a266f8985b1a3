"""Which language a file is in, and its symbols in that language."""

import re

from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol

MAX_SOURCE_BYTES = 4 << 20
PARSED = "Python, JavaScript, TypeScript, Go, Rust, C, Java and Prolog"

_ENDINGS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "c": "c h",
    "java": "java",
    "prolog": "pl plt prolog",
    "other": """adb ads asm astro awk bash bat c++ cc cjsx clj cljc cljs cmake coffee cpp cr cs cu cxx d dart el elm erl
        ex exs f f03 f90 f95 fish fs fsx gd gleam gradle groovy hh hpp hrl hs hx hxx ino jl kt kts lean lisp lua m ml
        mli mm nim nix odin pas php pm proto ps1 pxd pyx r rake rb rkt s scala scm sh sol sql sv svelte swift tcl tf v
        vb vhd vim vue zig zsh""",
}
_LANGUAGES = {ending: language for language, endings in _ENDINGS.items() for ending in endings.split()}
_PARSED_ENDINGS = tuple(f".{ending}" for ending, language in _LANGUAGES.items() if language != "other")

# Perl shares an ending with Prolog, and C++ one with C.
_IMPOSTORS = {
    "pl": rb"(?m)\A#!.*perl|^use (?:strict|warnings)\b|^[ \t]*my [$@%(]|^sub \w+\s*\{|^package [\w:]+;",
    "h": rb"(?m)^[ \t]*(?:namespace \w+\s*\{|template ?<|class \w+\s*(?:[{;]|: ?p)|(?:public|private):)",
}


def is_source(path: str) -> bool:
    """Whether the name is that of a program's source, in any language."""
    return _ending(path) in _LANGUAGES


def may_parse(path: str) -> bool:
    return path.endswith(_PARSED_ENDINGS) or _LANGUAGES.get(_ending(path), "other") != "other"


def language_of(path: str) -> str:
    return _LANGUAGES[_ending(path)]


def checked_language(path: str) -> str | None:
    """The language in which a file's syntax can be checked."""
    return language_of(path) if may_parse(path) else {"json": "json", "toml": "toml"}.get(_ending(path))


def is_prolog(path: str) -> bool:
    return _LANGUAGES.get(_ending(path)) == "prolog"


def obstacle(path: str, data: bytes) -> str | None:
    """Why a file's symbols cannot be read, as words that follow its name."""
    impostor = _IMPOSTORS.get(_ending(path))
    if len(data) > MAX_SOURCE_BYTES and may_parse(path):
        return f"is larger than {MAX_SOURCE_BYTES >> 20} MiB"
    if not may_parse(path) or (impostor and re.search(impostor, data)):
        return "is not in a language that planlog parses"
    return None


def symbols_in(path: str, data: bytes, read_prolog: ReadProlog, uses_of: str | None = None) -> list[Symbol]:
    """A file's definitions, and the references to one name."""
    language = _LANGUAGES[_ending(path)]
    if language == "prolog":
        return _prolog_symbols(data, read_prolog, uses_of)
    from planlog._adapters.observe.symbols import syntax

    return syntax.symbols(language, data, uses_of)


def _prolog_symbols(data: bytes, read_prolog: ReadProlog, uses_of: str | None) -> list[Symbol]:
    """The reader counts characters, and spans count bytes."""
    try:
        text, encoding = data.decode(), "utf-8"
    except UnicodeDecodeError:
        text, encoding = data.decode("latin-1"), "latin-1"
    found = [Symbol._make(row) for row in read_prolog(text) if row[1] or row[0] == uses_of]
    offsets, characters, size = {}, 0, 0
    for offset in sorted({offset for symbol in found for offset in (symbol.start, symbol.end)}):
        size += len(text[characters:offset].encode(encoding))
        offsets[offset], characters = size, offset
    return [one._replace(owners=tuple(one.owners), start=offsets[one.start], end=offsets[one.end]) for one in found]


def may_hide(path: str, data: bytes, name: str) -> bool:
    """Whether a syntax error may hide a definition. Prolog's reader reports a broken clause as a symbol instead."""
    from planlog._adapters.observe.symbols import parsing

    return not is_prolog(path) and parsing.may_hide(_LANGUAGES[_ending(path)], data, name)


def _ending(path: str) -> str:
    _, dot, ending = path.rpartition(".")
    # By custom, a capital C or H is C++.
    return "" if not dot else "cpp" if ending in ("C", "H") else ending.lower()
