"""A quick way past the files that hold no match.

Many files are tried at one stroke, which spares most calls. RE2 does that in other threads while this one reads on.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, groupby
from typing import Any

from planlog._adapters.observe.cores import ahead, core_count
from planlog._adapters.observe.lines import Lines

_BATCH_BYTES = 1 << 20
"""From this size on, Python lets other threads run while it joins bytes."""
_MOST_THREADS = 4
_SHORTEST_WORD = 3
_MAY_ANCHOR_TO_THE_FILE = re.compile(rb"\\[Az]|\(\?\w*-")
_FLAGS = re.compile(rb"(?:\(\?[ims]+\))*")
_TOKEN = re.compile(
    rb"""(?P<unclear> [(|] | \\[QxpP0-9] ) | (?P<word> \w+ ) (?![*?+{])
       | \\. | \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )*+ \] | \{ [\d,]* | .""",
    re.VERBOSE | re.DOTALL,
)

_Batch = tuple[list[str], list[bytes]]
"""The path of each block, and the blocks."""


def sifted(pattern: Any, lines: Lines, paths: Iterable[str]) -> Iterator[str]:
    """The paths that may hold a match, in order."""
    import re2

    sieve = re2.compile(word, pattern.options) if (word := required_word(pattern.pattern)) else pattern
    if _MAY_ANCHOR_TO_THE_FILE.search(sieve.pattern):
        yield from paths
        return
    with ThreadPoolExecutor(count := min(core_count(), _MOST_THREADS)) as threads:
        tried = (threads.submit(_with_matches, sieve, pattern, batch) for batch in _batches(lines, paths))
        found = (path for batch in ahead(tried, 2 * count) for path in batch.result())
        yield from (path for path, _ in groupby(found))


def required_word(pattern: bytes) -> bytes | None:
    """The longest word that every match holds, with the pattern's flags. RE2 finds a word ten times as fast."""
    [flags, *_] = _FLAGS.findall(pattern)
    tokens = list(_TOKEN.finditer(pattern, len(flags)))
    word = max((token["word"] or b"" for token in tokens), key=len, default=b"")
    return flags + word if len(word) >= _SHORTEST_WORD and not any(token["unclear"] for token in tokens) else None


def _batches(lines: Lines, paths: Iterable[str]) -> Iterator[_Batch]:
    batch: _Batch = [], []
    size = 0
    for path in paths:
        for block in lines.blocks(path):
            batch[0].append(path)
            batch[1].append(block)
            if (size := size + len(block)) > _BATCH_BYTES:
                yield batch
                batch, size = ([], []), 0
    if size:
        yield batch


def _with_matches(sieve: Any, pattern: Any, batch: _Batch) -> list[str]:
    paths, blocks = batch
    text, ends = b"\n".join(blocks), list(accumulate(len(block) + 1 for block in blocks))
    found, position = [], 0
    while position <= len(text) and (match := sieve.search(text, position)):
        at = bisect(ends, match.start())
        if sieve is pattern or pattern.search(blocks[at]):
            found.append(paths[at])
        position = ends[at]
    return found
