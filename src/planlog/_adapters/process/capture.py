"""The head and tail of a stream of any length."""

import json

_END_BYTES = 400_000
_MOST_JSON = 950_000


class Capture:
    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._size = 0

    def add(self, data: bytes) -> None:
        room = _END_BYTES - len(self._head)
        self._size += len(data)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-_END_BYTES]

    def text(self) -> tuple[str, bool]:
        """The text, and whether some is left out. Binary output grows sixfold in a report, so less of it is kept."""
        kept, end = self._head + self._tail, _END_BYTES
        while True:
            left_out = max(self._size - 2 * end, 0)
            gap = f"\n[... {left_out:,} bytes left out ...]\n".encode()
            text = (kept[:end] + gap + kept[-end:] if left_out else kept).decode(errors="replace")
            if len(json.dumps(text)) <= _MOST_JSON:
                return text, left_out > 0
            end //= 2
