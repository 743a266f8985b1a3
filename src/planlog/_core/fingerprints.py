"""Digests of bytes and of values."""

import hashlib
from typing import Any

import rfc8785

_VERSION = 1


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def fingerprint(kind: str, value: Any) -> str:
    """The digest of a value's RFC 8785 JSON. The kind keeps a plan, an effect and a spec from ever sharing one."""
    return digest(rfc8785.dumps({"kind": kind, "version": _VERSION, "value": value}))
