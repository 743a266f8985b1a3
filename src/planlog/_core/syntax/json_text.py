"""Strict JSON. The standard library reads it; positions are found only when somebody asks for one."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from json import JSONDecodeError
from typing import Any, NamedTuple

from planlog._core.problems import PlanError, Position, Problem
from planlog._core.syntax import limits
from planlog._core.syntax.source import Source, clipped
from planlog._core.syntax.term_faults import odd_character
from planlog._core.syntax.terms import Numeral

Way = Sequence[str | int | list[str]]
"""Keys and indices that lead to a value. A last `[key]` means the key itself."""

_STRING = r'"(?>[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\n]*+|%[^\n]*+|/\*[\s\S]*?\*/"
_BLANKS = re.compile(r"[ \t\n\r,:]*+")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},:'))
_NESTING = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_SKIPPER = json.JSONDecoder(parse_int=len, parse_float=len)
_SEND_ALL = "If it was cut off, send all of it again."
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


class Document(NamedTuple):
    value: Any
    """A number whose spelling Python would not give back is a Numeral."""
    flaws: list[tuple[Way, Problem]]
    """Repeated keys and halves of surrogate pairs, which the standard reader lets through."""
    locator: "Locator"


class _Repeating(dict[str, Any]):
    repeated: str


class Locator:
    def __init__(self, source: Source, text: str) -> None:
        self._source, self._text = source, text
        self._known: dict[int, dict[str | int, tuple[int, int, int]]] = {}

    def position(self, way: Way) -> Position:
        """Where the way ends, or the last value on it that exists."""
        start, end = len(self._text) - len(self._text.lstrip()), len(self._text)
        for turn in way:
            key = turn[0] if isinstance(turn, list) else turn
            if self._text[start] not in "[{" or key not in self._members(start):
                break
            key_start, start, end = self._members(start)[key]
            if isinstance(turn, list):
                start, end = key_start, _SKIPPER.raw_decode(self._text, key_start)[1]
        return self._source.position(start, end)

    def _members(self, start: int) -> dict[str | int, tuple[int, int, int]]:
        if start not in self._known:
            text, members = self._text, self._known.setdefault(start, {})
            at = self._next(start + 1)
            while text[at] not in "]}":
                key, after = _SKIPPER.raw_decode(text, at) if text[start] == "{" else (len(members), at)
                value = self._next(after)
                end = _SKIPPER.raw_decode(text, value)[1]
                members[key] = (at, value, end)
                at = self._next(end)
        return self._known[start]

    def _next(self, at: int) -> int:
        found = _BLANKS.match(self._text, at)
        return found.end() if found else at


def is_json(text: str) -> bool:
    """Whether the first thing after any comments opens an object or a list."""
    return text.startswith(("{", "[")) or bool(re.match(rf"(?>\s++|{_COMMENT})*+[\[{{]", text))


def read_document(source: Source, comments: bool = False) -> Document:
    try:
        return _document(source, source.text)
    except PlanError as error:
        if not comments or error.errors[0].kind != "syntax_error":
            raise
        text = re.sub(rf"{_STRING}|{_COMMENT}|/\*[\s\S]*+", _blanked, source.text)
        if text == source.text:
            raise
    return _document(source, text)


def _blanked(found: re.Match[str]) -> str:
    is_comment = found[0][0] != '"' and (not found[0].startswith("/*") or found[0].endswith("*/"))
    return " " * len(found[0]) if is_comment else found[0]


def _document(source: Source, text: str) -> Document:
    written_keys = _measured(source, text)
    sizes: list[int] = []

    def counted(members: dict[str, Any]) -> dict[str, Any]:
        sizes.append(len(members))
        return members

    value = _decoded(source, text, object_hook=counted)
    if max(sizes, default=0) > limits.MAX_KEYS:
        raise limits.too_many_keys()
    # Taking each object as pairs costs as much again, so that waits until the count shows that a key was lost.
    repeats_a_key = sum(sizes) != written_keys
    if repeats_a_key:
        value = _decoded(source, text, object_pairs_hook=_object)
    locator = Locator(source, text)
    suspect = repeats_a_key or ("\\" in text and ("\\ud" in text or "\\uD" in text))
    found = islice(_flaws(value, ()), limits.MAX_FAULTS + 1) if suspect else ()
    return Document(value, [(way, flaw._replace(position=locator.position(way))) for way, flaw in found], locator)


def _decoded(source: Source, text: str, **hook: Any) -> Any:
    def refuse(word: str) -> None:
        at = next(found.start() for found in re.finditer(f"{_STRING}|{word}", text) if found[0] == word)
        raise PlanError([source.fault(f"{word} is not a JSON number.", "Quote it to pass it as text.", at)])

    try:
        return json.loads(text, parse_int=_integer, parse_float=Numeral, parse_constant=refuse, **hook)
    except json.JSONDecodeError as error:
        raise PlanError([diagnosis(source, error)]) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > limits.MAX_KEYS:
        raise limits.too_many_keys()
    if len(value := dict(pairs)) == len(pairs):
        return value
    repeating, seen = _Repeating(pairs), set()
    for key, _ in pairs:
        if key in seen:
            repeating.repeated = key
        seen.add(key)
    return repeating


def _integer(spelling: str) -> int | Numeral:
    return int(spelling) if len(spelling) < 16 and spelling != "-0" else Numeral(spelling)


def _is_too_deep(brackets: bytes) -> bool:
    """Each bracket is 1 or -1. Taking out the innermost pairs a few times leaves nothing of a usual plan."""
    left = brackets
    for _ in range(8):
        left = left.replace(b"\x01\xff", b"")
    return bool(left) and max(accumulate(memoryview(brackets).cast("b"))) > limits.MAX_DEPTH


def _measured(source: Source, text: str) -> int:
    """How many keys are written. Excess is refused first: the standard reader recurses, and keeps every value."""
    data = text.encode()
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside = b"".join(data.translate(None, _NOT_STRUCTURE).replace(b'""', b"").split(b'"')[::2])
    brackets, keys = outside.translate(_NESTING, b",:"), outside.count(b":")
    if _is_too_deep(brackets[: 2 * limits.MAX_PARTS]):
        depth = 0
        for found in re.finditer(rf"{_STRING}|[\[\]{{}}]", text):
            depth += (found[0] in "[{") - (found[0] in "]}")
            if depth > limits.MAX_DEPTH:
                raise limits.too_deep(source.position(found.start()))
    if len(outside) - keys - brackets.count(b"\xff") > limits.MAX_PARTS:
        raise limits.too_many_parts(source.name)
    return keys


def _flaws(value: Any, way: tuple[Any, ...]) -> Iterator[tuple[Way, Problem]]:
    if isinstance(value, _Repeating):
        message = f"The key {json.dumps(clipped(value.repeated))} is given twice."
        yield (*way, [value.repeated]), Problem("invalid_structure", message, "Keep one of the two.")
    if isinstance(value, str):
        if not value.isascii() and (half := re.search("[\ud800-\udfff]", value)):
            message = f"\\u{ord(half[0]):04x} is half of a surrogate pair, not a character."
            yield way, Problem("syntax_error", message, "Write both halves, or the character itself.")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flaws(item, (*way, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _flaws(key, (*way, [key]))
            yield from _flaws(item, (*way, key))


def plain(value: Any) -> Any:
    """The value with ordinary numbers. One that is too big to be exact is the nearest float, or infinite."""
    if isinstance(value, Numeral):
        return float(value.spelling) if value.value is None else value.value
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value


def diagnosis(source: Source, error: JSONDecodeError) -> Problem:
    text, at = error.doc, error.pos
    if not text.strip():
        return source.fault(f"{source.name or 'The plan'} is empty.", "Write one JSON value.", 0)
    if error.msg.startswith("Unterminated"):
        return source.fault("This string is never closed.", f'Close it with ". {_SEND_ALL}', at, len(text))
    if not text[at:].strip():
        return source.fault("The JSON ends before its brackets are closed.", _SEND_ALL, len(text.rstrip()))
    if "control character" in error.msg:
        hint = 'Close the string with ", or write a line break as \\n and a tab as \\t.'
        return source.fault("A JSON string cannot hold a raw line break or control character.", hint, at)
    if "escape" in error.msg:
        at = text.rfind("\\", 0, at + 1)
        return source.fault("This is not a JSON escape.", "For a backslash, write two: \\\\.", at, at + 2)
    if error.msg == "Extra data":
        hint = "Keep exactly one. If prose has to stay, put the JSON inside a ``` fence."
        return source.fault("More text follows the end of the JSON value.", hint, at, len(text))
    return odd_character(source, at, at + 1) or _unexpected(source, text, at, error.msg)


def _unexpected(source: Source, text: str, at: int, expected: str) -> Problem:
    before = text[:at].rstrip()
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if "trailing comma" in expected or (text[at] in "]}" and before.endswith(",")):
        return source.fault("There is a trailing comma.", "Remove it.", at if text[at] == "," else len(before) - 1)
    if text[at] == "'":
        return source.fault("JSON has no single quotes.", 'Use " around keys and text.', at)
    if "','" in expected:
        hint = 'Add the comma or the right bracket, and write any " inside a string as \\".'
        return source.fault("A comma or a closing bracket was expected here.", hint, at)
    if "':'" in expected:
        return source.fault("A colon was expected after the key.", 'Write "key": value.', at)
    if word := re.compile(r"[\w./-]+").match(text, at):
        cure = _PYTHON_WORDS.get(word[0]) or f'"{clipped(word[0])}"'
        return source.fault(f"{clipped(word[0])} is not JSON.", f"Write {cure}.", *word.span())
    wanted = "A key in double quotes" if "property" in expected else "A value"
    return source.fault(f"{wanted} was expected here.", "Add it, or remove what stands here.", at)
