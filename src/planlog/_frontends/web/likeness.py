"""Which removed line became which added one, and which of their words differ."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

_WORDS = re.compile(r"\w+|\s+|.", re.DOTALL)
_SOLID = re.compile(r"\w+|\S")
_ALIKE = 0.4
_REACH = 12
"""How far from where it is expected a line's partner is looked for. It keeps the cost in step with the lines."""
_MOST_WORDS = 300

Marks = list[tuple[int, int]]


def partners(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of indices, rising on both sides, chosen so that their likeness adds up to the most."""
    left, right = ([set(_SOLID.findall(line)) for line in side] for side in (old, new))
    scores = {
        (i, j): score
        for i, words in enumerate(left)
        for j in _candidates(i, len(left), len(right))
        if (score := 2 * len(words & right[j]) / (len(words) + len(right[j]) or 1)) >= _ALIKE
    }
    # The heaviest rising chain. `best` is a Fenwick tree over the new lines, of the best chain that ends before each.
    best: list[tuple[float, tuple[int, int] | None]] = [(0, None)] * (len(right) + 1)
    previous = {}
    for i, j in sorted(scores, key=lambda pair: (pair[0], -pair[1])):
        total, previous[i, j] = _best_before(best, j)
        total, at = total + scores[i, j], j + 1
        while at < len(best):
            best[at] = (total, (i, j)) if total > best[at][0] else best[at]
            at += at & -at
    chain, pair = [], _best_before(best, len(right))[1]
    while pair:
        chain.append(pair)
        pair = previous[pair]
    return chain[::-1]


def differences(old: str, new: str) -> tuple[Marks, Marks]:
    """The stretches of each line that the other lacks, in whole words."""
    left, right = _WORDS.findall(old), _WORDS.findall(new)
    head = _shared(left, right)
    tail = _shared(left[head:][::-1], right[head:][::-1])
    inner = left[head : len(left) - tail], right[head : len(right) - tail]
    stretches = [(0, len(inner[0]), 0, len(inner[1]))]
    if min(map(len, inner)) > 2 and max(map(len, inner)) <= _MOST_WORDS:
        opcodes = SequenceMatcher(str.isspace, *inner, autojunk=False).get_opcodes()
        stretches = [(a, b, c, d) for tag, a, b, c, d in opcodes if tag != "equal"]
    starts, others = ([0, *accumulate(map(len, words))][head:] for words in (left, right))
    return (
        [(starts[a], starts[b]) for a, b, _, _ in stretches if a < b],
        [(others[c], others[d]) for _, _, c, d in stretches if c < d],
    )


def _candidates(i: int, olds: int, news: int) -> Iterator[int]:
    """Near the same line counted from the top, from the bottom, and in proportion."""
    centres = {i, i + news - olds, i * news // olds}
    yield from {j for centre in centres for j in range(max(centre - _REACH, 0), min(centre + _REACH + 1, news))}


def _best_before(best: Sequence[tuple[float, tuple[int, int] | None]], at: int) -> tuple[float, tuple[int, int] | None]:
    found = best[0]
    while at:
        found = best[at] if best[at][0] > found[0] else found
        at -= at & -at
    return found


def _shared(left: Sequence[str], right: Sequence[str]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(left), len(right)))
