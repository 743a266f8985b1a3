"""Have another thread work on the core that this one leaves free by waiting.

Left to itself, Linux wakes it on an idle core, whose caches are cold and hold nothing of the request.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_current_core = getattr(ctypes.PyDLL(None), "sched_getcpu", None) if sys.platform == "linux" else None


@contextmanager
def on_this_core(thread: int | None) -> Iterator[None]:
    """`thread` is a native id. Where the system has no such call, or refuses it, nothing is lost but speed."""
    if not (_current_core and thread):
        yield
        return
    with suppress(OSError, ValueError):
        os.sched_setaffinity(thread, (_current_core(),))
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(thread, os.sched_getaffinity(0))
