"""A user's file as text, and positions in it."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from planlog._core.problems import PlanError, Position, Problem, refusal
from planlog._core.syntax.limits import MAX_BYTES, MAX_FAULTS, too_long
from planlog._core.text import WIDE_ENCODINGS

_SAVE_AS_UTF8 = "Save the file as UTF-8."
_WINDOW = 160


class Source:
    """Text to read. It may be a block of a larger file, whose lines and columns the positions then give."""

    def __init__(self, text: str, name: str | None = None, around: "Source | None" = None, line: int = 1) -> None:
        self.text = text
        self.name = name
        """What messages call the file, or None for the plan."""
        self.around = around
        self._first_line = line

    @cached_property
    def _line_starts(self) -> "array[int]":
        return array("q", chain([0], (found.end() for found in re.finditer("\n", self.text))))

    def _line(self, index: int) -> tuple[int, int]:
        starts = self._line_starts
        return starts[index], starts[index + 1] - 1 if index + 1 < len(starts) else len(self.text)

    def position(self, start: int, end: int | None = None) -> Position:
        index = bisect_right(self._line_starts, start) - 1
        first, last = self._line(index)
        length = max(1, min(end or 0, last) - start)
        if self.around:
            # A block loses only the indentation of its lines, so they still end alike.
            start = self.around._line(index + self._first_line - 1)[1] - (last - start)
            return self.around.position(start, start + length)
        left = first if last - first <= _WINDOW else max(first, start - _WINDOW // 3)
        excerpt = self.text[left : min(last, left + _WINDOW)]
        length = max(1, min(length, left + _WINDOW - start))
        return Position(index + 1, start - first + 1, length, excerpt, left - first + 1, self.name)

    def fault(self, message: str, hint: str, start: int, end: int | None = None, kind: str = "syntax_error") -> Problem:
        return Problem(kind, message, hint, position=self.position(start, end))


def decoded(data: bytes | str, name: str | None = None) -> Source:
    """A file as it was saved: UTF-8, or UTF-16 or UTF-32 with a BOM, with any line ending. Nothing is guessed."""
    if len(data) > MAX_BYTES:
        raise too_long(name)
    text = _checked(data, name) if isinstance(data, str) else _text(bytes(data), name)
    text = text.lstrip("\ufeff")
    if "\r" in text:
        ends_lines = "\n" not in text and re.search(r"[.`~]\r|\r\Z", text)
        text = text.replace("\r", "\n") if ends_lines else text.replace("\r\n", "\n")
    return Source(text, name)


def _checked(text: str, name: str | None) -> str:
    try:
        if not text.isascii() and len(text.encode()) > MAX_BYTES:
            raise too_long(name)
    except UnicodeEncodeError as error:
        message = f"U+{ord(text[error.start]):04X} is half of a surrogate pair, not a character."
        position = Source(text.encode(errors="replace").decode(), name).position(error.start)
        raise refusal("syntax_error", message, "Decode the text as UTF-8, strictly.", position) from None
    return text


def _text(data: bytes, name: str | None) -> str:
    encoding = next((encoding for mark, encoding in WIDE_ENCODINGS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:4]:
        message = f"{name or 'The plan'} is not UTF-8 text: it looks like UTF-16 without a BOM, or a binary file."
        raise refusal("syntax_error", message, _SAVE_AS_UTF8, Position(1, 1, file=name))
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        # The error counts from after a UTF-8 BOM, and holds the bytes that it counts in.
        before = error.object[: error.start].decode(encoding, errors="replace")
        whole = data.decode(encoding, errors="replace").removeprefix("\ufeff")
        position = Source(whole, name).position(len(before.removeprefix("\ufeff")))
        if encoding != "utf-8-sig" or error.reason == "unexpected end of data":
            message = f"The file is damaged or cut off: it is not valid {encoding.rpartition('-')[0].upper()} here."
        else:
            byte = error.object[error.start]
            message = f"Byte 0x{byte:02X} is not UTF-8: the file seems to be in a legacy encoding such as Windows-1252."
        raise refusal("syntax_error", message, _SAVE_AS_UTF8, position) from None


def all_of(faults: Iterable[Problem]) -> PlanError:
    """The faults in the order of the text, each once, and no more than can be read."""
    ordered = sorted(dict.fromkeys(faults), key=lambda fault: (fault.line or 0, fault.column or 0))
    if len(ordered) > MAX_FAULTS:
        last = ordered[MAX_FAULTS - 1]
        ordered[MAX_FAULTS - 1 :] = [last._replace(hint=f"{last.hint} More faults follow; mend these first.".lstrip())]
    return PlanError(ordered)


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[:most] + "..."
