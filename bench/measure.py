"""Time two sides in turns, in one run, and print their ratio.

Taking turns spreads the machine's noise over both sides, so the ratio holds where the times do not.
"""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Side(NamedTuple):
    name: str
    work: Callable[[], object]
    prepare: Callable[[], object] = lambda: None
    """Runs before each turn, and is not timed."""


def compare(title: str, ours: Side, theirs: Side, rounds: int = 5) -> float:
    """Print and return the median, over the rounds, of our time divided by theirs."""
    turns = [(_seconds(ours), _seconds(theirs)) for _ in range(rounds)]
    ratios = [mine / other for mine, other in turns]
    mine, other = (statistics.median(times) * 1000 for times in zip(*turns, strict=True))
    ratio = statistics.median(ratios)
    times = f"{ours.name} {mine:,.1f} ms, {theirs.name} {other:,.1f} ms"
    print(f"{title}: {ratio:.3g}x ({times}; {min(ratios):.3g}x to {max(ratios):.3g}x, n={rounds})", flush=True)
    return ratio


def _seconds(side: Side) -> float:
    side.prepare()
    start = time.perf_counter()
    side.work()
    return time.perf_counter() - start
