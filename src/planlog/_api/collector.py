"""Pause Python's collector of cycles while a plan is read or checked.

Both make many small objects and no cycles. The collector would walk them again and again as they pile up, so that
a step would cost more in a large plan than in a small one.
"""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_pauses: set[object] = set()


@contextmanager
def paused() -> Iterator[None]:
    """Whoever finds the collector on turns it on again, so threads that overlap cannot leave it off for good."""
    if not gc.isenabled():
        yield
        return
    pause = object()
    try:
        _pauses.add(pause)
        gc.disable()
        yield
    finally:
        gc.enable()
        _pauses.discard(pause)


def _end_in_child() -> None:
    """A forked child does not have the thread that would have ended the pause."""
    if _pauses:
        _pauses.clear()
        gc.enable()


os.register_at_fork(after_in_child=_end_in_child)
