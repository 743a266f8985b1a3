"""The lines of the files that a search goes through, and a quick way past the files that hold no match."""

import codecs
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, groupby
from typing import Any

from planlog._adapters.observe.cores import ahead, core_count
from planlog._adapters.observe.walk import SMALL_FILE_BYTES, Walk, is_binary
from planlog._adapters.view import MAX_FILE_BYTES
from planlog._core.text import WIDE_ENCODINGS, narrowed

_PIECE_BYTES = 1 << 20
_MAX_LINE_BYTES = 64 << 20
_BATCH_BYTES = 512 << 10
_MOST_THREADS = 4
_WIDE_MARKS = tuple(mark for mark, _ in WIDE_ENCODINGS)
_MAY_ANCHOR_TO_THE_FILE = re.compile(rb"\\[Az]|\(\?\w*-")

_Batch = tuple[list[str], list[bytes]]
"""Blocks, and the path of each."""


class Lines:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self.binary: list[str] = []
        self.unreadable: list[str] = []

    def blocks(self, path: str) -> Iterable[bytes]:
        """Whole lines that end in LF, without a BOM. A file that has none to give is noted."""
        try:
            data = self._walk.start(path, SMALL_FILE_BYTES)
            is_whole = len(data) < SMALL_FILE_BYTES
            if data.startswith(_WIDE_MARKS):
                data, is_whole = self._walk.start(path, MAX_FILE_BYTES + 1), True
                data = narrowed(data)[0] if len(data) <= MAX_FILE_BYTES else b"\0"
        except OSError:
            self.unreadable.append(path)
            return ()
        if is_binary(data):
            self.binary.append(path)
            return ()
        if not is_whole:
            return self._long(path)
        return (_with_lf(data),) if (data := data.removeprefix(codecs.BOM_UTF8)) else ()

    def sifted(self, pattern: Any, paths: Iterable[str]) -> Iterator[str]:
        """The paths that may hold a match, in order.

        Many files are tried at one stroke, which spares most calls. RE2 does that in a thread while this one reads on.
        """
        if _MAY_ANCHOR_TO_THE_FILE.search(pattern.pattern):
            yield from paths
            return
        with ThreadPoolExecutor(count := min(core_count(), _MOST_THREADS)) as threads:
            tried = (threads.submit(_with_matches, pattern, batch) for batch in self._batches(paths))
            found = (path for batch in ahead(tried, count) for path in batch.result())
            yield from (path for path, _ in groupby(found))

    def _batches(self, paths: Iterable[str]) -> Iterator[_Batch]:
        batch: _Batch = [], []
        size = 0
        for path in paths:
            for block in self.blocks(path):
                batch[0].append(path)
                batch[1].append(block)
                if (size := size + len(block)) > _BATCH_BYTES:
                    yield batch
                    batch, size = ([], []), 0
        if size:
            yield batch

    def _long(self, path: str) -> Iterator[bytes]:
        """Only a line too long to hold is cut."""
        held: list[bytes] = []
        try:
            for number, piece in enumerate(self._walk.pieces(path, _PIECE_BYTES)):
                if not number:
                    held = [piece.removeprefix(codecs.BOM_UTF8)]
                elif (cut := piece.find(b"\n") + 1) or len(held) >= _MAX_LINE_BYTES // _PIECE_BYTES:
                    yield _with_lf(b"".join([*held, piece[:cut]]))
                    held = [piece[cut:]]
                else:
                    held.append(piece)
        except OSError:
            self.unreadable.append(path)
        if rest := b"".join(held):
            yield _with_lf(rest)


def _with_matches(pattern: Any, batch: _Batch) -> list[str]:
    paths, blocks = batch
    text, ends = b"\n".join(blocks), list(accumulate(len(block) + 1 for block in blocks))
    found, position = [], 0
    while position <= len(text) and (match := pattern.search(text, position)):
        at = bisect(ends, match.start())
        found.append(paths[at])
        position = ends[at]
    return found


def _with_lf(block: bytes) -> bytes:
    """Lines are numbered as `read` and `edit` number them."""
    if b"\r" not in block:
        return block
    return block.replace(b"\r\n" if b"\n" in block else b"\r", b"\n")
