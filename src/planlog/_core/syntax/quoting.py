"""Quoted text, read and written as SWI-Prolog does."""

import re

QUOTED_OR_COMMENT = (
    r"""'(?:[^'\\]++|\\(?:x[0-9a-fA-F]++\\?|[0-7]++\\?|[\s\S]))*+'"""
    r"""|"(?:[^"\\]++|\\(?:x[0-9a-fA-F]++\\?|[0-7]++\\?|[\s\S]))*+\""""
    r"|%[^\n\r]*+|/\*[\s\S]*?(?:\*/|\Z)"
)
"""For scans that only have to step over text. The grammar has the last word."""

_BLANK = r"[^\S\x1c-\x1f\x85]"
_ESCAPE = (
    r"\\(?:x(?P<hex>[0-9a-fA-F]+)\\?|(?P<octal>[0-7]+)\\?|u(?P<short>[0-9a-fA-F]{4})|U(?P<long>[0-9a-fA-F]{8})"
    rf"|(?P<skipped>c{_BLANK}*|(?:\r\n?|\n)(?:(?!\n){_BLANK})*+)|(?P<letter>[\s\S]))"
)
_LETTERS = dict(zip("abefnrstv\\'\"`", "\a\b\x1b\f\n\r \t\v\\'\"`", strict=True))
_WRITTEN = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "`": "`", "'": "\\'", '"': '\\"'}
_NAME = re.compile(r"[a-z][a-zA-Z0-9_]*")


class BadEscape(ValueError):
    def __init__(self, start: int, end: int, message: str, hint: str) -> None:
        self.start, self.end, self.message, self.hint = start, end, message, hint


def unquoted(token: str) -> str:
    """The text that a token in single or double quotes stands for."""
    quote, inner = token[0], token[1:-1]
    if "\\" not in inner:
        return inner.replace(quote * 2, quote)
    return re.sub(f"{quote}{quote}|{_ESCAPE}", _unescaped, inner)


def _unescaped(found: re.Match[str]) -> str:
    form = found.lastgroup
    if form is None:
        return found[0][0]
    if form == "skipped":
        return ""
    start, end = found.start() + 1, found.end() + 1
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
    character = found[0]
    return _WRITTEN.get(character) or (character if character.isprintable() else f"\\x{ord(character):X}\\")


def atom(text: str) -> str:
    """Bare where that reads back as the same text."""
    return text if _NAME.fullmatch(text) and text not in ("true", "false", "null") else quoted(text)
