"""Quoted text, read and written as SWI-Prolog does."""

import re
from functools import partial

QUOTED_OR_COMMENT = (
    r"""'(?>[^'\\]++|\\(?:x[0-9a-fA-F]++\\?|[0-7]++\\?|[\s\S]))*+'"""
    r"""|"(?>[^"\\]++|\\(?:x[0-9a-fA-F]++\\?|[0-7]++\\?|[\s\S]))*+\""""
    r"|%[^\n\r]*+|/\*[\s\S]*?(?:\*/|\Z)"
)
"""For scans that only have to step over text. The grammar has the last word."""

_BLANK = r"[^\S\x1c-\x1f\x85]"
_ESCAPE = (
    r"\\(?:x(?P<hex>[0-9a-fA-F]+)\\?|(?P<octal>[0-7]+)\\?|u(?P<short>[0-9a-fA-F]{4})|U(?P<long>[0-9a-fA-F]{8})"
    rf"|(?P<skipped>c{_BLANK}*|(?:\r\n?|\n)(?>(?!\n){_BLANK})*+)|(?P<letter>[\s\S]))"
)
_LETTERS = dict(zip("abefnrstv\\'\"`", "\a\b\x1b\f\n\r \t\v\\'\"`", strict=True))
_WRITTEN = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "`": "`", "'": "\\'", '"': '\\"'}
_NAME = re.compile(r"[a-z][a-zA-Z0-9_]*")
_RESERVED = re.compile(
    "true|false|null|discontiguous|dynamic|initialization|meta_predicate|module_transparent|multifile|public|table"
    "|thread_initialization|thread_local|tnot|volatile"
)
"""Bare, these are constants in data, or prefix operators to SWI-Prolog."""


class BadEscape(ValueError):
    def __init__(self, start: int, end: int, message: str, hint: str) -> None:
        self.start, self.end, self.message, self.hint = start, end, message, hint


def unquoted(token: str) -> str:
    """The text that a token in single or double quotes stands for."""
    quote, inner = token[0], token[1:-1]
    if "\\" not in inner:
        return inner.replace(quote * 2, quote)
    if quote * 2 not in inner and not re.search(r"""\\[^nrt\\'"]""", inner):
        # Python reads these few escapes alike, and without a call for each.
        return inner.encode("latin-1", "backslashreplace").decode("unicode_escape")
    return re.sub(f"{quote}{quote}|{_ESCAPE}", partial(_unescaped, quote), inner)


def _unescaped(quote: str, found: re.Match[str]) -> str:
    form = found.lastgroup
    if form is None:
        return found[0][0]
    start, end = found.start() + 1, found.end() + 1
    if form == "skipped":
        if found.string.startswith(quote, found.end()):
            raise BadEscape(start, end, "Prolog ends the text at a quote after this escape.", f"Write \\{quote}.")
        return ""
    if form == "letter":
        if found[form] in _LETTERS:
            return _LETTERS[found[form]]
        shown = found[form] if found[form].isprintable() else ascii(found[form])[1:-1]
        raise BadEscape(start, end, f"\\{shown} is not an escape.", f"For a backslash, write two: \\\\{shown}.")
    code = int(found[form], 8 if form == "octal" else 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        hint = "Write the character itself, or one escape for all of it, such as \\U0001F600."
        raise BadEscape(start, end, "This escape is half of a surrogate pair, or beyond Unicode.", hint)
    return chr(code)


def quoted(text: str, quote: str = "'") -> str:
    return quote + re.sub(rf"[^ -~]|[\\{quote}]", _escaped, text) + quote


def _escaped(found: re.Match[str]) -> str:
    character, code = found[0], ord(found[0])
    if character in _WRITTEN or character.isprintable():
        return _WRITTEN.get(character, character)
    # SWI-Prolog 9.0 refuses some valid characters as \x escapes.
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def atom(text: str) -> str:
    """Bare where that reads back as the same text."""
    return text if _NAME.fullmatch(text) and not _RESERVED.fullmatch(text) else quoted(text)
