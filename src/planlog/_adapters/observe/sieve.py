"""A quick way past the files that hold no match. Many are read into one buffer, and tried at one stroke."""

import codecs
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from planlog._adapters.observe.walk import Walk

_BATCH_BYTES = 256 << 10
_LARGEST_FILE_BYTES = 1 << 20
_NOT_UTF8 = (b"\0", b"\xff")
"""A binary file has the first, and the byte order mark of UTF-16 or UTF-32 the second."""
_NO_PART_OF_A_LINE = (b"\r", codecs.BOM_UTF8)
_SHORTEST_WORD = 3
_MAY_ANCHOR_TO_THE_FILE = re.compile(rb"\\[Az]|\(\?\w*-")
_FLAGS = re.compile(rb"(?:\(\?[ims]+\))*")
_TOKEN = re.compile(
    rb"""(?P<unclear> [(|] | \\[QxpP0-9] ) | (?P<word> \w+ ) (?![*?+{])
       | \\. | \[ \^? \]? (?> \[:\^?\w+:\] | \\. | [^\]] )*+ \] | \{ [\d,]* | .""",
    re.VERBOSE | re.DOTALL,
)


def sifted(pattern: Any, walk: Walk, paths: Iterable[str]) -> Iterator[str]:
    """The paths that may hold a match, in order, and those whose bytes cannot tell."""
    import re2

    sieve = re2.compile(word, pattern.options) if (word := required_word(pattern.pattern)) else pattern
    if _MAY_ANCHOR_TO_THE_FILE.search(sieve.pattern):
        yield from paths
        return
    buffer = bytearray(_BATCH_BYTES + _LARGEST_FILE_BYTES + 1)
    marks = _NOT_UTF8 if word else _NOT_UTF8 + _NO_PART_OF_A_LINE
    finders = [partial(_first_match, sieve, buffer), *(partial(buffer.find, mark) for mark in marks)]
    for batch, ends in _batches(walk, paths, memoryview(buffer)):
        yield from (batch[at] for at in sorted({at for find in finders for at in _files_with(find, ends)}))


def required_word(pattern: bytes) -> bytes | None:
    """The longest word that every match holds, with the pattern's flags. RE2 finds a word ten times as fast."""
    [flags, *_] = _FLAGS.findall(pattern)
    tokens = list(_TOKEN.finditer(pattern, len(flags)))
    word = max((token["word"] or b"" for token in tokens), key=len, default=b"")
    return flags + word if len(word) >= _SHORTEST_WORD and not any(token["unclear"] for token in tokens) else None


def _batches(walk: Walk, paths: Iterable[str], buffer: memoryview) -> Iterator[tuple[list[str], list[int]]]:
    """The files that the buffer holds, and where each ends. A NUL stands for one that is large or cannot be read."""
    batch, ends, end = [], [], 0
    for path in paths:
        try:
            size = walk.read_into(path, buffer[end : end + _LARGEST_FILE_BYTES])
        except OSError:
            size = _LARGEST_FILE_BYTES
        if size == _LARGEST_FILE_BYTES:
            buffer[end], size = 0, 1
        buffer[end + size] = ord("\n")
        batch.append(path)
        ends.append(end := end + size + 1)
        if end > _BATCH_BYTES:
            yield batch, ends
            batch, ends, end = [], [], 0
    if batch:
        yield batch, ends


def _files_with(find: Callable[[int, int], int], ends: list[int]) -> Iterator[int]:
    start = 0
    while start < ends[-1] and (found := find(start, ends[-1] - 1)) >= 0:
        yield (at := bisect(ends, found))
        start = ends[at]


def _first_match(pattern: Any, text: bytearray, start: int, end: int) -> int:
    match = pattern.search(text, start, end)
    return int(match.start()) if match else -1
