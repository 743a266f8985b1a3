"""The lines of the files that a search goes through."""

import codecs
from collections.abc import Iterable, Iterator

from planlog._adapters.observe.walk import SMALL_FILE_BYTES, Walk, is_binary
from planlog._adapters.view import MAX_FILE_BYTES
from planlog._core.text import WIDE_ENCODINGS, narrowed

_PIECE_BYTES = 1 << 20
_MAX_LINE_BYTES = 64 << 20
_WIDE_MARKS = tuple(mark for mark, _ in WIDE_ENCODINGS)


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


def _with_lf(block: bytes) -> bytes:
    """Lines are numbered as `read` and `edit` number them."""
    if b"\r" not in block:
        return block
    return block.replace(b"\r\n" if b"\n" in block else b"\r", b"\n")
