"""Digests of bytes and of values."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from planlog._core.syntax.limits import MAX_INTEGER

_VERSION = 1
_SEQUENCES = (list, tuple)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), sort_keys=True)


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def fingerprint(kind: str, value: Any) -> str:
    """The digest of a value's RFC 8785 JSON. The kind keeps a plan, an effect and a spec from ever sharing one."""
    return digest(canonical({"kind": kind, "version": _VERSION, "value": value}))


def canonical(value: Any) -> bytes:
    """RFC 8785 JSON. The standard encoder is several times as fast, so it writes what it writes alike."""
    if _is_written_alike(value):
        with suppress(UnicodeEncodeError):
            return _ENCODER.encode(value).encode()
    import rfc8785

    return rfc8785.dumps(value)


def _is_written_alike(value: Any) -> bool:
    """The two spell floats differently, sort keys beyond ASCII differently, and refuse different things."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if not (isinstance(key, str) and key.isascii() and (type(inner) is str or _is_written_alike(inner))):
                return False
        return True
    if isinstance(value, _SEQUENCES):
        return all(map(_is_written_alike, value))
    return isinstance(value, str) or value is None or (isinstance(value, int) and abs(value) <= MAX_INTEGER)
