"""The `search/2` observation: the lines that match a regular expression."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from planlog._adapters.observe.lines import Lines
from planlog._adapters.observe.sieve import sifted
from planlog._adapters.observe.symbols.languages import is_source
from planlog._adapters.observe.walk import Walk, as_unicode, scope_path
from planlog._core.effects import Json, with_warnings
from planlog._core.expressions import PartialText
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import Problem, refusal
from planlog._core.text import is_utf8

MAX_MATCHES = 1000
"""Unless the step gives a limit."""
MAX_TEXT_BYTES = 500
MAX_RESULT_CHARACTERS = 8 << 20
MAX_CONTEXT = 1000
MAX_PATTERN_LENGTH = 10_000
_MAX_SKIPPED = 1000
_NAMED_IN_A_WARNING = 5


class SearchObserver:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    def fit(self, args: Args, view: View) -> None:
        _compile(args["pattern"])
        if args.get("context", 0) > MAX_CONTEXT:
            message = f"A match is shown with at most {MAX_CONTEXT:,} lines on each side."
            raise refusal("limit_exceeded", message, "Read the lines that you want.")
        if "glob" not in args["scope"]:
            scope_path(args["scope"], self._roots, view)

    def observe(self, args: Args, view: View) -> Json:
        self.fit(args, view)
        pattern, walk = _compile(args["pattern"]), Walk(self._roots, view)
        lines, glob = Lines(walk), None if args["scope"] == "all" else args["scope"].get("glob")
        scope = "" if glob else scope_path(args["scope"], self._roots, view)
        paths = sifted(pattern, walk, walk.fitting(glob) if glob else walk.files(scope))
        found: Iterable[Any]
        if args.get("files"):
            found = (as_unicode(path) for path in paths if any(_matching_lines(pattern, lines.blocks(path))))
        else:
            found = (each for path in paths for each in _matches(pattern, lines, path, args.get("context")))
        kept, truncated = _first(args.get("limit", MAX_MATCHES), found)
        # A folder is expected to hold pictures and the like. A source file that counts as binary is a surprise.
        binary = [path for path in lines.binary if glob or path == scope or is_source(path)]
        unreadable = [*lines.unreadable, *walk.unlisted]
        skipped = sorted(set(map(as_unicode, [*binary, *unreadable])))[:_MAX_SKIPPED]
        warnings = [
            *_not_searched(binary, "binary", "A NUL near the start makes a file count as binary. Use read."),
            *_not_searched(unreadable, "unreadable", "Check the permissions."),
            *(walk.why_none_fits(glob) if glob and not kept else ()),
        ]
        result = {"files" if args.get("files") else "matches": kept, "skipped": skipped, "truncated": truncated}
        return with_warnings(result, warnings)


def _first(limit: int, found: Iterable[Any]) -> tuple[list[Any], bool]:
    """As many as there is room for, and whether there were more."""
    kept: list[Any] = []
    room = MAX_RESULT_CHARACTERS
    for each in found:
        if len(kept) == limit or room < 0:
            return kept, True
        kept.append(each)
        room -= len(str(each))
    return kept, False


def _not_searched(paths: list[str], why: str, hint: str) -> list[Problem]:
    paths = sorted(set(paths))
    names = ", ".join(map(as_unicode, paths[:_NAMED_IN_A_WARNING]))
    names += f" and {len(paths) - _NAMED_IN_A_WARNING:,} more" if len(paths) > _NAMED_IN_A_WARNING else ""
    return [Problem("not_searched", f"The search passed over {names} as {why}.", hint)] if paths else []


def _matches(pattern: Any, lines: Lines, path: str, context: int | None) -> Iterator[Json]:
    around = _Surroundings(lines.blocks(path), context) if context else None
    for line, text in _matching_lines(pattern, lines.blocks(path)):
        match: dict[str, Any] = {"path": as_unicode(path), "line": line, "text": text}
        if context is not None:
            match["before"], match["after"] = around.of(line) if around else ([], [])
        yield match


class _Surroundings:
    """Goes through a file once, for lines that are asked about in order."""

    def __init__(self, blocks: Iterable[bytes], context: int) -> None:
        self._lines = (line for block in blocks for line in block.removesuffix(b"\n").split(b"\n"))
        self._held: deque[bytes] = deque(maxlen=2 * context + 1)
        self._context, self._passed = context, 0

    def of(self, number: int) -> tuple[list[str], list[str]]:
        for line in islice(self._lines, number + self._context - self._passed):
            self._held.append(line)
            self._passed += 1
        near = [_window(line, 0, len(line), 0) for line in self._held]
        at = max(len(near) - 1 - (self._passed - number), 0)
        return near[max(at - self._context, 0) : at], near[at + 1 :]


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


def _matching_lines(pattern: Any, blocks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Searches whole blocks, and counts lines only where it must."""
    line, reported, uncounted = 1, 0, b""
    for block in blocks:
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
