"""Unified diffs whose cost stays near the size of their input."""

import json
from collections.abc import Iterator, Sequence

from planlog._core.text import narrowed, shown

_CONTEXT = 3
_MAX_COMPARISONS = 4_000_000
"""Beyond this many pairs of lines, a changed stretch is shown as replaced whole: true, though not the shortest."""

_Change = tuple[int, int, int, int]


def unified(before: bytes | None, after: bytes | None, left: str, right: str | None = None) -> str:
    """The diff between two versions of a file. None is a file that does not exist."""
    if before == after:
        return ""
    old, new = _lines(before), _lines(after)
    names = (_name("a", left, before), _name("b", right or left, after))
    hunks = (_hunk(old, new, group) for group in _grouped(_changes(old, new)))
    return "--- {}\n+++ {}\n".format(*names) + "".join(hunks)


def _name(side: str, path: str, data: bytes | None) -> str:
    if data is None:
        return "/dev/null"
    # A line break in a name must not be able to pass for a line of the diff.
    return f"{side}/{path}" if path.isprintable() else json.dumps(f"{side}/{path}")


def _lines(data: bytes | None) -> list[bytes]:
    *whole, rest = narrowed(data or b"")[0].split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def _changes(old: list[bytes], new: list[bytes]) -> list[_Change]:
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if not 1 < len(old) * len(new) <= _MAX_COMPARISONS:
        return [(head, head + len(old), head, head + len(new))] if old or new else []
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in opcodes if tag != "equal"]


def _shared_length(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(old), len(new)))


def _grouped(changes: list[_Change]) -> Iterator[list[_Change]]:
    group: list[_Change] = []
    for change in changes:
        if group and change[0] - group[-1][1] > 2 * _CONTEXT:
            yield group
            group = []
        group.append(change)
    if group:
        yield group


def _hunk(old: list[bytes], new: list[bytes], group: list[_Change]) -> str:
    lead, trail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(old) - group[-1][1])
    at, end = group[0][0] - lead, group[-1][1] + trail
    parts = [f"@@ -{_range(at, end)} +{_range(group[0][2] - lead, group[-1][3] + trail)} @@\n"]
    for old_start, old_end, new_start, new_end in group:
        parts += [_marked(" ", old[at:old_start]), _marked("-", old[old_start:old_end])]
        parts.append(_marked("+", new[new_start:new_end]))
        at = old_end
    return "".join([*parts, _marked(" ", old[at:end])])


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[bytes]) -> str:
    text = "".join(mark + shown(line) for line in lines)
    return text if not lines or text.endswith("\n") else text + "\n\\ No newline at end of file\n"
