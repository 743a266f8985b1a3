"""The wire format: the part of Prolog's term syntax that is also JSON.

Both sides then read and write it at the speed of C, and neither needs a reader of ours. Text is always a string.
"""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

# The space after the colon keeps `:-1` from being read as the operator `:-`.
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ": "))
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]+)\\|([0-7]+)\\|U([0-9A-Fa-f]{8})|([aves])|.)")
_UNLIKE_JSON = re.compile(r"\\[0-7xUaves]")
_LETTERS = {"a": 7, "v": 11, "e": 27, "s": 32}


def encode(value: Any) -> str:
    """One ground term. An object becomes `{"key": Value, ...}`; null, true and false become atoms."""
    return _ENCODER.encode(value)


def with_pairs_attached(request: Sequence[Any], indices: Iterable[int]) -> tuple[list[Any], str]:
    """Take the lists of pairs at these indices out of a request, as lines, where lines can carry them exactly."""
    members, attached = list(request), []
    for index in sorted(indices):
        if len(pairs := members[index]) < 2:
            continue
        with suppress(TypeError):
            lines = "\n".join(chain.from_iterable(pairs))
            if {*map(len, pairs)} == {2} and lines.count("\n") == 2 * len(pairs) - 1 and "\0" not in lines:
                members[index] = {"attached": len(pairs)}
                attached.append(lines)
    return members, "\n".join(attached)


def as_json(written: str) -> str:
    """JSON text from a term that Prolog wrote. Only some escapes differ."""
    return _ESCAPE.sub(_json_escape, written) if "\\" in written and _UNLIKE_JSON.search(written) else written


def _json_escape(found: re.Match[str]) -> str:
    hexadecimal, octal, wide, letter = found.groups()
    if not found.lastindex:
        return found[0]
    code = _LETTERS[letter] if letter else int(octal, 8) if octal else int(hexadecimal or wide, 16)
    return json.dumps(chr(code))[1:-1]
