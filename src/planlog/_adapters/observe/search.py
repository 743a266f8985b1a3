"""The `search/2` observation: the lines that match a regular expression."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from planlog._adapters.observe.walk import Walk, as_unicode, scope_path
from planlog._core.effects import Json
from planlog._core.expressions import PartialText
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import refusal
from planlog._core.text import is_utf8

MAX_MATCHES = 1000
MAX_TEXT_BYTES = 500
MAX_PATTERN_LENGTH = 10_000
_PIECE_BYTES = 1 << 20
_MAX_LINE_BYTES = 64 << 20


class SearchObserver:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    def fit(self, args: Args, view: View) -> None:
        _compile(args["pattern"])
        scope_path(args["scope"], self._roots, view)

    def observe(self, args: Args, view: View) -> Json:
        pattern = _compile(args["pattern"])
        walk = Walk(self._roots, view)
        found = (
            {"path": as_unicode(path), "line": line, "text": text}
            for path in walk.files(scope_path(args["scope"], self._roots, view))
            for line, text in _matching_lines(pattern, walk.pieces(path, _PIECE_BYTES))
        )
        matches = list(islice(found, MAX_MATCHES + 1))
        return {"matches": matches[:MAX_MATCHES], "truncated": len(matches) > MAX_MATCHES}


def _compile(pattern: str) -> Any:
    import re2

    if len(pattern) > MAX_PATTERN_LENGTH:
        message = f"The pattern is longer than {MAX_PATTERN_LENGTH:,} characters."
        raise refusal("limit_exceeded", message, "Split it over several searches.")
    options = re2.Options()
    options.never_nl, options.never_capture, options.log_errors = True, True, False
    written = pattern.encode(errors="surrogatepass")
    try:
        # Alone first, so that an error quotes only what the user wrote.
        re2.compile(written, options)
        return re2.compile(b"(?m)" + written, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        hint = "Put a backslash before punctuation that stands for itself. RE2 has no look-around or backreferences."
        raise refusal("invalid_args", f"The pattern is not a regular expression: {reason[:200]}.", hint) from error


def _matching_lines(pattern: Any, pieces: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Searches whole blocks, and counts lines only where it must: most files have no match."""
    line, reported, uncounted = 1, 0, b""
    for block in _blocks(pieces):
        line += uncounted.count(b"\n")
        counted = position = 0
        last = len(block) - block.endswith(b"\n")
        while position <= last and (match := pattern.search(block, position, last)):
            at = match.start()
            start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at)
            end = last if end < 0 else end
            line += block.count(b"\n", counted, start)
            if line != reported:
                yield line, _window(block, start, end, at)
            reported, counted, position = line, start, end + 1
        uncounted = block[counted:]


def _blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Whole lines that end in LF, without a BOM. Only a line too long to hold is cut."""
    held: list[bytes] = []
    for number, piece in enumerate(pieces):
        if not number:
            held = [piece.removeprefix(codecs.BOM_UTF8)]
        elif (cut := piece.find(b"\n") + 1) or len(held) >= _MAX_LINE_BYTES // _PIECE_BYTES:
            yield _with_lf(b"".join([*held, piece[:cut]]))
            held = [piece[cut:]]
        else:
            held.append(piece)
    if rest := b"".join(held):
        yield _with_lf(rest)


def _with_lf(block: bytes) -> bytes:
    """Lines are numbered as `read` and `edit` number them."""
    if b"\r" not in block:
        return block
    return block.replace(b"\r\n" if b"\n" in block else b"\r", b"\n")


def _window(block: bytes, start: int, end: int, at: int) -> str:
    """The line, or the part of a long one where the match starts."""
    first = max(start, min(at - MAX_TEXT_BYTES // 5, end - MAX_TEXT_BYTES))
    last = min(end, first + MAX_TEXT_BYTES)
    text = block[first:last].decode(errors="replace")
    if first > start:
        text = "…" + text.lstrip("\ufffd")
    if last < end:
        text = text.rstrip("\ufffd") + "…"
    return text if (first, last) == (start, end) and is_utf8(block[start:end]) else PartialText(text)
