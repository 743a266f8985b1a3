"""A mapping that forgets all but the entries that were used last."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Recent(Generic[_T]):
    def __init__(self, size: int = 64) -> None:
        self._entries: OrderedDict[str, _T] = OrderedDict()
        self._size, self._lock = size, threading.Lock()

    def put(self, key: str, value: _T) -> _T:
        with self._lock:
            self._entries[key] = value
            self._entries.move_to_end(key)
            if len(self._entries) > self._size:
                self._entries.popitem(last=False)
        return value

    def get(self, key: str) -> _T | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def take(self, key: str) -> _T | None:
        with self._lock:
            return self._entries.pop(key, None)
