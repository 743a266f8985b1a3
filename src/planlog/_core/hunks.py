"""The hunks between two versions of a text, at a cost that stays near their size.

A long text is compared a window of lines at a time, so that the tables of the comparison do not grow with it.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from planlog._core.patches import LONG_LINE, MAX_DIFF_BYTES, not_shown, shared_start
from planlog._core.text import shown

_CONTEXT = 3
_WINDOW_LINES = 1 << 14
_MAX_COMPARISONS = 1_000_000
"""Beyond this many pairs of lines, a changed stretch is shown as replaced whole: true, though not the shortest."""

_Change = tuple[int, int, int, int]


class _Window(NamedTuple):
    old: list[bytes]
    new: list[bytes]
    old_start: int
    new_start: int


def hunks(before: bytes, after: bytes) -> str:
    """Those that could never be shown are only counted."""
    if after and not before:
        lines = BytesIO(after).readlines()
        return f"@@ -0,0 +{_range(0, len(lines))} @@\n{_marked('+', lines)}"
    parts, room, added, removed = [], MAX_DIFF_BYTES, 0, 0
    for window, group in _groups(before, after):
        if room >= 0:
            parts.append(text := _hunk(window, group))
            room -= min(len(text), LONG_LINE * text.count("\n"))
        else:
            removed += sum(end - start for start, end, _, _ in group)
            added += sum(end - start for _, _, start, end in group)
    return "".join(parts) + (not_shown(added, removed) if added or removed else "")


def _groups(before: bytes, after: bytes) -> Iterator[tuple[_Window, list[_Change]]]:
    """The changes of each hunk, counted from the start of its window."""
    start, end = _what_matters(before, after)
    old_rest, new_rest = _lines(before, start, end), _lines(after, start, end + len(after) - len(before))
    skipped = before.count(b"\n", 0, start)
    window, size = _Window([], [], skipped, skipped), _WINDOW_LINES
    while True:
        old, new, old_start, new_start = window
        old += islice(old_rest, size - len(old))
        new += islice(new_rest, size - len(new))
        groups = list(_grouped(_changes(old, new)))
        if max(len(old), len(new)) < size:
            yield from ((window, group) for group in groups)
            return
        groups, old_done, new_done = _settled(old, new, groups)
        yield from ((window, group) for group in groups)
        window = _Window(old[old_done:], new[new_done:], old_start + old_done, new_start + new_done)
        size *= 1 if old_done or new_done else 2


def _lines(data: bytes, start: int, end: int) -> Iterator[bytes]:
    """Those between two ends of lines. A slice would be another copy of a large file."""
    lines = BytesIO(data)
    lines.seek(start)
    return islice(lines, data.count(b"\n", start, end) + (end == len(data)))


def _settled(old: list[bytes], new: list[bytes], groups: list[list[_Change]]) -> tuple[list[list[_Change]], int, int]:
    """The groups that the lines after a window cannot alter, and how many lines of each side are done with."""
    if not groups or len(old) - groups[-1][-1][1] > 2 * _CONTEXT:
        return groups, len(old) - _CONTEXT, len(new) - _CONTEXT
    old_at, _, new_at, _ = groups[-1][0]
    if old_at > _CONTEXT:
        return groups[:-1], old_at - _CONTEXT, new_at - _CONTEXT
    if max(sum(map(len, old)), sum(map(len, new))) <= MAX_DIFF_BYTES:
        return [], 0, 0
    # This one hunk is too long to be shown whole, so it may end anywhere. A side that is only context waits.
    old_done, new_done = (len(lines) if len(lines) > 4 * _CONTEXT else old_at for lines in (old, new))
    is_one_sided = old_at in (old_done, new_done)
    return [[(old_at, old_done, new_at, new_done)]] if is_one_sided else groups, old_done, new_done


def _what_matters(old: bytes, new: bytes) -> tuple[int, int]:
    """The old bytes from a few lines before the first difference to a few after the last."""
    start = shared_start(old, new)
    end = len(old) - min(shared_start(old, new, backwards=True), min(len(old), len(new)) - start)
    for _ in range(_CONTEXT + 1):
        start = max(old.rfind(b"\n", 0, start), 0)
        end = old.find(b"\n", end) + 1 or len(old)
    return start + (start > 0), end


def _changes(old: list[bytes], new: list[bytes], left: int = 0, right: int = 0, *, split: bool = True) -> list[_Change]:
    """The stretches that differ. `left` and `right` say where these lines start in their files."""
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    old, new, left, right = old[head : len(old) - tail], new[head : len(new) - tail], left + head, right + head
    if split and len(old) * len(new) > _MAX_COMPARISONS and not set(old).isdisjoint(new):
        changes, a, c = [], 0, 0
        for b, d in [*_anchors(old, new), (len(old), len(new))]:
            if a < b or c < d:
                changes += _changes(old[a:b], new[c:d], left + a, right + c, split=False)
            a, c = b + 1, d + 1
        return changes
    if not 1 < len(old) * len(new) <= _MAX_COMPARISONS:
        return [(left, left + len(old), right, right + len(new))] if old or new else []
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(left + a, left + b, right + c, right + d) for tag, a, b, c, d in opcodes if tag != "equal"]


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The longest run, in the order of both sides, of lines that each side has once: patience diff's first step."""
    in_old, in_new = Counter(old), Counter(new)
    origins = {line: at for at, line in enumerate(old) if in_old[line] == 1 == in_new[line]}
    destinations = {origins[line]: at for at, line in enumerate(new) if line in origins}
    ends: list[int] = []
    previous: dict[int, int] = {}
    for origin in destinations:
        length = bisect(ends, origin)
        previous[origin] = ends[length - 1] if length else -1
        ends[length : length + 1] = [origin]
    run, origin = [], ends[-1] if ends else -1
    while origin >= 0:
        run.append((origin, destinations[origin]))
        origin = previous[origin]
    return run[::-1]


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


def _hunk(window: _Window, group: list[_Change]) -> str:
    old, new, left, right = window
    lead, trail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(old) - group[-1][1])
    at, end = group[0][0] - lead, group[-1][1] + trail
    new_range = _range(right + group[0][2] - lead, right + group[-1][3] + trail)
    parts = [f"@@ -{_range(left + at, left + end)} +{new_range} @@\n"]
    for old_start, old_end, new_start, new_end in group:
        parts += [_marked(" ", old[at:old_start]), _marked("-", old[old_start:old_end])]
        parts.append(_marked("+", new[new_start:new_end]))
        at = old_end
    return "".join([*parts, _marked(" ", old[at:end])])


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[bytes]) -> str:
    text = shown(mark.encode().join([b"", *lines]))
    return text if not lines or text.endswith("\n") else text + "\n\\ No newline at end of file\n"
