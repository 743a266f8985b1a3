"""Unified diffs whose cost stays near the size of their input."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from planlog._core.patches import CUT, fit_to_show, joined, shared_start
from planlog._core.text import counted, narrowed, shown

_CONTEXT = 3
_MOST_COPIES = 500
_MAX_COMPARISONS = 1_000_000
"""Beyond this many pairs of lines, a changed stretch is shown as replaced whole: true, though not the shortest."""

_Change = tuple[int, int, int, int]


def unified(
    before: bytes | None,
    after: bytes | None,
    left: str,
    right: str | None = None,
    *,
    header: str = "",
    written: Sequence[str] | None = None,
) -> str:
    """The diff between two versions of a file, bounded and without secrets. None is a file that does not exist.

    `written` is the text that a plan states for this change, which is never masked.
    """
    if before == after:
        return ""
    hunks = _hunks(narrowed(before or b"")[0], narrowed(after or b"")[0])
    names = f"--- {_label(f'a/{left}', before)}\n+++ {_label(f'b/{right or left}', after)}\n"
    if hunks or None not in (before, after):
        return fit_to_show(header + names + hunks, written)
    # An empty file has no hunk, so only git's own header can tell of it. The blank line ends that header.
    old_mode, new_mode = (None if data is None else "100644" for data in (before, after))
    return f"{header or git_header(left, right or left, old_mode, new_mode)}{names}\n"


def git_header(left: str, right: str, old_mode: str | None, new_mode: str | None, verb: str = "rename") -> str:
    """What only git's form of a diff can say: modes, and a `rename` or a `copy`. None is a file that does not exist."""
    header = f"diff --git {quoted(f'a/{left}')} {quoted(f'b/{right}')}\n"
    if old_mode is None or new_mode is None:
        return header + f"{'deleted' if old_mode else 'new'} file mode {old_mode or new_mode}\n"
    if old_mode != new_mode:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if left != right:
        header += f"similarity index 100%\n{verb} from {quoted(left)}\n{verb} to {quoted(right)}\n"
    return header


def copy_diff(source: str, path: str, modes: Mapping[str, str], verb: str = "copy") -> str:
    """`modes` has git's mode for each file, by its old path. The verb may also be `rename`."""
    headers = [
        git_header(old, path + old.removeprefix(source), mode, mode, verb) + "\n"
        for old, mode in list(modes.items())[:_MOST_COPIES]
    ]
    left = len(modes) - len(headers)
    return joined([*headers, f"{CUT} before {counted(left, 'more file')} of the same folder.)\n" if left else ""])


def quoted(name: str) -> str:
    """git's quoting. A line break in a name must not be able to pass for a line of the diff."""
    return name if _is_plain(name) else '"' + "".join(map(_escaped, name)) + '"'


def _is_plain(text: str) -> bool:
    return text.isprintable() and '"' not in text and "\\" not in text


def _escaped(character: str) -> str:
    if _is_plain(character):
        return character
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def _label(name: str, data: bytes | None) -> str:
    """A tab marks the end of a name that has spaces."""
    return "/dev/null" if data is None else quoted(name) + "\t" * (" " in name)


def _hunks(before: bytes, after: bytes) -> str:
    if after and not before:
        lines = _lines(after)
        return f"@@ -0,0 +{_range(0, len(lines))} @@\n{_marked('+', lines)}"
    old, new, skipped = _lines_that_matter(before, after)
    return "".join(_hunk(old, new, group, skipped) for group in _grouped(_changes(old, new)))


def _lines_that_matter(old: bytes, new: bytes) -> tuple[list[bytes], list[bytes], int]:
    """The lines from just before the first difference to just after the last, and how many came before them."""
    start = shared_start(old, new)
    end = len(old) - min(shared_start(old, new, backwards=True), min(len(old), len(new)) - start)
    for _ in range(_CONTEXT + 1):
        start = max(old.rfind(b"\n", 0, start), 0)
        end = old.find(b"\n", end) + 1 or len(old)
    start += start > 0
    return _lines(old[start:end]), _lines(new[start : end + len(new) - len(old)]), old.count(b"\n", 0, start)


def _lines(data: bytes) -> list[bytes]:
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def _changes(old: list[bytes], new: list[bytes], left: int = 0, right: int = 0, *, split: bool = True) -> list[_Change]:
    """The stretches that differ. `left` and `right` say where these lines start in their files."""
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    old, new, left, right = old[head : len(old) - tail], new[head : len(new) - tail], left + head, right + head
    if split and len(old) * len(new) > _MAX_COMPARISONS:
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


def _hunk(old: list[bytes], new: list[bytes], group: list[_Change], skipped: int) -> str:
    lead, trail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(old) - group[-1][1])
    at, end = group[0][0] - lead, group[-1][1] + trail
    new_range = _range(skipped + group[0][2] - lead, skipped + group[-1][3] + trail)
    parts = [f"@@ -{_range(skipped + at, skipped + end)} +{new_range} @@\n"]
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
