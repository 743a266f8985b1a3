"""Keep big content out of a run's rows.

The same large text tends to stand in several: the plan, the admission, the review, the receipt. A large body is cut
at places that its text chooses, so those rows share their chunks. Each chunk is compressed, and a row of the chain.
"""

import base64
import json
from collections.abc import Iterator, Sequence
from typing import Any

from planlog._core.fingerprints import digest
from planlog._ledger.tables import Tables

_LARGEST_INLINE = 32 << 10
_CHUNK_BYTES = 16 << 10
_LARGEST_CHUNK = 4 * _CHUNK_BYTES
_ASKED_AT_ONCE = 500
_compact = json.JSONEncoder(separators=(",", ":")).encode


def stored_text(tables: Tables, body: dict[str, Any], mark: dict[str, Any] | None = None) -> str:
    """A row's body. It starts with `mark`, whatever its size. Call it in the transaction that adds the row."""
    text = _compact((mark or {}) | body)
    if len(text) <= _LARGEST_INLINE:
        return text
    import zstandard
    from pyfastcdc import FastCDC

    pieces = [bytes(each.data) for each in FastCDC(_CHUNK_BYTES, max_size=_LARGEST_CHUNK).cut_buf(text.encode())]
    names, packer = list(map(digest, pieces)), zstandard.ZstdCompressor()
    known = {name for (name,) in _rows(tables, "content", tables.chain.workspace, names)}
    for name, piece in dict(zip(names, pieces, strict=True)).items():
        if name not in known:
            tables.chain.append("chunks", (name,), base64.b64encode(packer.compress(piece)).decode())
    return _compact((mark or {}) | {"chunks": names})


def stored_body(tables: Tables, workspace: str, text: str) -> Any:
    """Raises `LookupError` or `ValueError` if a chunk is missing or not what it was."""
    body = json.loads(text)
    if "chunks" not in body:
        return body
    import zstandard

    pieces, unpacker = {}, zstandard.ZstdDecompressor()
    for (packed,) in _rows(tables, "body", workspace, body["chunks"]):
        try:
            piece = unpacker.stream_reader(base64.b64decode(json.loads(packed))).read(_LARGEST_CHUNK)
        except zstandard.ZstdError as error:
            raise ValueError(error) from error
        pieces[digest(piece)] = piece
    return json.loads(b"".join(pieces[name] for name in body["chunks"]))


def _rows(tables: Tables, column: str, workspace: str, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for at in range(0, len(names), _ASKED_AT_ONCE):
        some = names[at : at + _ASKED_AT_ONCE]
        sql = f"SELECT {column} FROM chunks WHERE workspace = ? AND content IN ({', '.join('?' * len(some))})"
        yield from tables.read(sql, (workspace, *some))
