"""Find the bytes that a place names."""

import codecs
import re
from typing import NamedTuple

from planlog._core.changes import ABSENT
from planlog._core.masking import masked_line
from planlog._core.plan import Args
from planlog._core.problems import PlanError, refusal
from planlog._core.text import counted, is_utf8, line_break, line_number, narrowed, shown

_LISTED_PLACES = 10
_COMPARED_CHARACTERS = 200
_MOST_COMPARED_BYTES = 8 << 20
_STRIDE = 16 << 10
_BARE_LINE_FEED = re.compile(rb"(?<!\r)\n")


class Extent(NamedTuple):
    start: int
    end: int
    found_with_crlf: bool = False


def place_path(place: Args) -> str:
    path: str = place["span"]["file"] if "span" in place else place["path"]
    return path


def is_whole(place: Args) -> bool:
    return place.keys() <= {"path", "basis"}


def sought_text(place: Args) -> str:
    text: str = place.get("match") or place.get("every", "")
    return text


def require_version(args: Args, path: str, digest: str) -> None:
    """`args` is a place or the arguments of a deletion, and `digest` is of what is at the path."""
    if args.get("basis", digest) != digest:
        state = "is gone" if digest == ABSENT else f"has the digest {digest}"
        message = f"{path} is not the version that the step was made for: it {state}."
        raise refusal("conflict", message, "Make the step anew from what is there now. For a draft, land it again.")


def extent(place: Args, data: bytes) -> Extent:
    """The range of `data` that the place names. Of `every`, it is the first. A BOM is part of a span only."""
    if "span" in place:
        return _span(place["span"], data)
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    if "match" in place or "every" in place:
        return _match(place["path"], sought_text(place), data, once="match" in place)
    if "lines" in place:
        return _lines(place["path"], place["lines"], data, start)
    return Extent(start, len(data))


def searchable(place: Args, data: bytes) -> tuple[bytes, str | None]:
    """The bytes in which to find the place, and the encoding to restore if they had to be narrowed."""
    narrow, encoding = narrowed(data)
    if encoding and "span" in place:
        message = f"{place_path(place)} is {encoding.upper()}, where a span of bytes is not safe."
        raise refusal("unsupported", message, "Name the place with match or lines.")
    return narrow, encoding


def excerpt(place: Args, data: bytes) -> bytes:
    data, _ = searchable(place, data)
    found = extent(place, data)
    return data[found.start : found.end]


def excerpt_to_read(place: Args, data: bytes) -> bytes:
    """Lines that run past the end of the file stop there."""
    if "lines" in place:
        (first, last), count = place["lines"], line_count(data := searchable(place, data)[0])
        if count == 0 and first == 1:
            return b""
        place = {**place, "lines": (first, max(first, min(last, count)))}
    return excerpt(place, data)


def line_count(data: bytes) -> int:
    mark = line_break(data)
    return data.count(mark) + (data not in (b"", codecs.BOM_UTF8) and not data.endswith(mark))


def with_crlf(text: bytes) -> bytes:
    return _BARE_LINE_FEED.sub(b"\r\n", text)


def _span(span: Args, data: bytes) -> Extent:
    start, end = span["start_byte"], span["end_byte"]
    if not 0 <= start <= end <= len(data):
        message = f"Bytes {start} to {end} are not in {span['file']}, which has {counted(len(data), 'byte')}."
        raise refusal("no_match", message, "Locate the symbol again after the file has changed.")
    if any(edge < len(data) and data[edge] & 0xC0 == 0x80 for edge in (start, end)) and is_utf8(data):
        message = f"Bytes {start} to {end} of {span['file']} split a character."
        raise refusal("no_match", message, "A span counts bytes of UTF-8, not characters.")
    return Extent(start, end)


def _lines(path: str, lines: tuple[int, int], data: bytes, start: int) -> Extent:
    first, last = lines
    mark = line_break(data)
    count = line_count(data)
    if not 1 <= first <= last:
        raise refusal("invalid_args", f"Lines {first} to {last} are no range.", "Count from 1, the first line first.")
    if last > count:
        message = f"There is no line {last} in {path}, which has {counted(count, 'line')}."
        raise refusal("no_match", message, "Lines count from 1, and the last one is included.")
    start = _past_lines(first - 1, data, start, mark)
    return Extent(start, _past_lines(last - first + 1, data, start, mark))


def _past_lines(count: int, data: bytes, start: int, mark: bytes) -> int:
    while start < len(data) and (passed := data.count(mark, start, start + _STRIDE)) < count:
        count, start = count - passed, start + _STRIDE
    for _ in range(count):
        start = data.find(mark, start) + 1 or len(data)
    return start


def _match(path: str, text: str, data: bytes, *, once: bool) -> Extent:
    as_written = text.encode()
    for needle in (as_written, with_crlf(as_written)):
        start = data.find(needle)
        if once and start >= 0 and data.find(needle, start + 1) >= 0:
            raise _ambiguous(path, needle, data)
        if start >= 0:
            return Extent(start, start + len(needle), found_with_crlf=needle != as_written)
    raise refusal("no_match", f"The text {_quoted(text)} is not in {path}.", _nearest(path, text, data))


def _ambiguous(path: str, needle: bytes, data: bytes) -> PlanError:
    starts = [data.find(needle)]
    while len(starts) <= _LISTED_PLACES and (start := data.find(needle, starts[-1] + 1)) >= 0:
        starts.append(start)
    places = [f"line {line_number(data, at)} column {_column(data, at)}" for at in starts[:_LISTED_PLACES]]
    more = ", and more" if len(starts) > _LISTED_PLACES else ""
    message = f"The text {_quoted(shown(needle))} is in {path} more than once: {', '.join(places)}{more}."
    return refusal(
        "ambiguous", message, "Add text around it until it occurs once, name its lines, or change them all with every."
    )


def _column(data: bytes, offset: int) -> int:
    before = data[data.rfind(line_break(data), 0, offset) + 1 : offset]
    return len(before.decode("utf-8-sig", errors="replace")) + 1


def _nearest(path: str, text: str, data: bytes) -> str:
    """A hint that shows where the file comes closest to the text."""
    if not text.isascii() and not is_utf8(data):
        return "The file is not UTF-8, so only ASCII text can be matched in it."
    if len(data) > _MOST_COMPARED_BYTES:
        return "Search the file for a part of it, and copy the text exactly."
    lines = [line.rstrip("\r") for line in shown(data).removeprefix("\ufeff").split(line_break(data).decode())]
    whole, wanted = "\n".join(lines), re.split(r"\r\n?|\n", text)
    if (at := whole.find("\n".join(wanted))) >= 0:
        line = whole.count("\n", 0, at) + 1
        return f"It is on line {line} with other line endings. Write them as the file has them, or name its lines."
    # The first lines may be right, and the one that the file lacks is the one to show.
    known = {*lines, wanted[0]} if wanted[0] + "\n" in whole else set(lines)
    wanted = [line for line in wanted if line.strip()] or [text]
    probe = next((line for line in wanted if line not in known), wanted[0])
    index = _closest_line(probe.strip()[:_COMPARED_CHARACTERS], lines)
    if index is None:
        return "Nothing in the file comes close. Read it again and copy the text exactly."
    return f"The nearest text is on line {index + 1}: {_quoted(masked_line(path, lines[index]), _COMPARED_CHARACTERS)}."


def _closest_line(probe: str, lines: list[str]) -> int | None:
    from difflib import SequenceMatcher
    from heapq import nlargest

    # Shared triples of characters pick a few candidates in linear time. Only those are compared in full.
    triples = {probe[at : at + 3] for at in range(0, max(len(probe) - 2, 1), 1 + len(probe) // 24)}
    candidates = nlargest(50, range(len(lines)), key=lambda at: sum(map(lines[at].__contains__, triples)))

    def likeness(at: int) -> float:
        matcher = SequenceMatcher(None, probe, lines[at].strip()[: 2 * _COMPARED_CHARACTERS], autojunk=False)
        return max(matcher.ratio(), matcher.find_longest_match().size / (len(probe) + 1))

    best = max(candidates, key=likeness)
    return best if likeness(best) >= 0.5 else None


def _quoted(text: str, limit: int = 60) -> str:
    return repr(text) if len(text) <= limit else f"{text[:limit]!r}…"
