"""Work that is spread over the machine's cores, and taken up in order."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead(items: Iterable[_Item], count: int) -> Iterator[_Item]:
    """Gives each item only after `count` more have been made, so that the work which those started can go on."""
    made: deque[_Item] = deque()
    for item in items:
        made.append(item)
        if len(made) > count:
            yield made.popleft()
    yield from made
