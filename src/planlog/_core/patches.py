"""The text of a diff, made fit to show: bounded, and without secrets. A remark in brackets says where either was done.

No line of a hunk starts with a bracket, so a file's content cannot pass for a remark, and `git apply` skips them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from planlog._core.expressions import PartialText
from planlog._core.masking import masked_lines, may_hold_a_token
from planlog._core.text import counted

MAX_DIFF_BYTES = 1 << 20
LONG_LINE = 2000
CUT = "(The diff is cut"

_REMARK_ROOM = 4096
_LEAD = 200
_NAMED_FILES = 5
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LEFT_OUT = re.compile(rf"^{re.escape(CUT)} here.*? Not shown: \+([\d,]+) -([\d,]+) lines", re.MULTILINE)


class _Section(NamedTuple):
    """One file's hunks, and the lines before them."""

    path: str
    head: list[str]
    hunks: list[str]


def fit_to_show(diff: str, written: Sequence[str] | None, *, holds_secrets: bool) -> str:
    """`written` is the text that a plan states, if the added lines are somebody's own work. They then stay visible."""
    return bounded(_masked(_cut(diff), written, holds_secrets))


def joined(diffs: Iterable[str]) -> str:
    return bounded("".join(diffs))


def first_of(diffs: Iterable[str], total: int | None = None) -> str:
    """Join the diffs of `total` files, and ask for none past the limit."""
    parts, size, rest = [], 0, filter(None, diffs)
    for diff in rest:
        parts.append(diff)
        if (size := size + len(diff)) > MAX_DIFF_BYTES:
            if total is None:
                more = next(rest, "") and "further changed files"
            else:
                more = counted(total - len(parts), "more changed file") * (total > len(parts))
            return joined([joined(parts), more and f"{CUT} before {more}.)\n"])
    return joined(parts)


def not_shown(added: int, removed: int, place: str = "", more: str = "") -> str:
    return f"{CUT} here{place}. Not shown: +{added:,} -{removed:,} lines{more}.)\n"


def is_cut(diff: str) -> bool:
    return diff.startswith(CUT) or f"\n{CUT}" in diff


def line_counts(diff: str) -> tuple[int, int]:
    """How many lines it adds and removes, with those that were cut."""
    if diff.count("\n+++ ") == 1 and not is_cut(diff):
        # With one file, every later line that has a mark is in a hunk.
        hunks = diff.partition("\n+++ ")[2]
        return hunks.count("\n+"), hunks.count("\n-")
    return _counts(_sections(diff))


def bounded(diff: str) -> str:
    """A diff with a remark is not the whole truth, so it must not be written to a file as if it were."""
    diff = _cut(diff)
    return PartialText(diff) if diff.startswith("(") or "\n(" in diff else diff


def _cut(diff: str) -> str:
    """Past the limit, very long lines are shortened to where they change, and what is still too much is left out."""
    if len(diff) <= MAX_DIFF_BYTES // 4 or _size(diff) <= MAX_DIFF_BYTES:
        return diff
    kept: list[str] = []
    room, sections = MAX_DIFF_BYTES - _REMARK_ROOM, _sections(diff)
    for path, head, hunks in sections:
        short = _shortened(hunks)
        lines = [*head, *short]
        for count, line in enumerate(lines):
            room -= _size(line) + 1
            if room < 0:
                shown = max(count - len(head), 0)
                rest = [_Section(path, head[count:], hunks[shown:]), *sections]
                return _text([*kept, *lines[:count]]) + _cut_remark(hunks[:shown], rest)
        kept += lines
        if short != hunks:
            kept.append(f"{CUT} within the long lines of {path[:200]}, where it says so.)")
            room -= _size(kept[-1]) + 1
    return _text(kept)


def shared_start(left: str | bytes, right: str | bytes, *, backwards: bool = False) -> int:
    """The length of what two texts start, or end, with alike."""
    same, most = 0, min(len(left), len(right))
    step = 1 << min(most.bit_length(), 16)
    while step:
        end = same + step
        part = slice(-end, -same or None) if backwards else slice(same, end)
        if end <= most and left[part] == right[part]:
            same = end
        else:
            step //= 2
    return same


def _masked(diff: str, written: Sequence[str] | None, holds_secrets: bool) -> str:
    if not (holds_secrets or may_hold_a_token(diff)):
        return diff
    lines, changed = [], False
    for path, head, hunks in _sections(diff):
        shown = masked_lines(path, hunks, written, holds_secrets)
        shown = [old if old[:1] == "@" else new for old, new in zip(hunks, shown, strict=True)]
        lines += [*head, *shown]
        if shown != hunks:
            changed = True
            lines.append(f"(Secret values in {path} are masked.)")
    return _text(lines) if changed else diff


def _sections(diff: str) -> Iterator[_Section]:
    """A hunk is as long as its header says, since a removed line can look like the header of a file."""
    section, old, new = _Section("", [], []), 0, 0
    for line in diff.removesuffix("\n").split("\n"):
        mark = line[:1]
        if (old > 0 or new > 0) and mark in " +-":
            old, new = old - (mark != "+"), new - (mark != "-")
            section.hunks.append(line)
        elif header := _HUNK.match(line):
            old, new = int(header[1] or 1), int(header[3] or 1)
            section.hunks.append(line)
        elif mark == "\\" and section.hunks:
            section.hunks.append(line)
        else:
            if section.hunks:
                yield section
                section, old, new = _Section("", [], []), 0, 0
            section.head.append(line)
            if line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
                section = section._replace(path=line[4:].rstrip("\t").strip('"').partition("/")[2])
    yield section


def _shortened(hunks: list[str]) -> list[str]:
    lines = list(hunks)
    for at in (at for at, line in enumerate(hunks) if len(line) > LONG_LINE):
        line, partner = hunks[at][1:], _partner(hunks, at)
        start = max(shared_start(line, partner) - _LEAD, 0)
        end = min(len(line) - shared_start(line[start:], partner[start:], backwards=True) + _LEAD, start + LONG_LINE)
        lines[at] = hunks[at][0] + _gap(start) + line[start:end] + _gap(len(line) - end)
    return lines


def _partner(hunks: list[str], at: int) -> str:
    """The line that this one replaces or is replaced by: the one at the same place in the neighbouring run."""
    near = range(max(at - _LEAD, 0), min(at + _LEAD, len(hunks)))
    start = min(takewhile(lambda index: hunks[index][:1] in "+-\\", range(at, near.start - 1, -1)), default=at)
    run = list(takewhile(lambda index: hunks[index][:1] in "+-\\", range(start, near.stop)))
    removed, added = ([index for index in run if hunks[index][:1] == mark] for mark in "-+")
    pairs = dict(zip(removed, added, strict=False)) | dict(zip(added, removed, strict=False))
    return hunks[pairs[at]][1:] if at in pairs else ""


def _gap(characters: int) -> str:
    return f"[{counted(characters, 'character')} cut]" if characters > 0 else ""


def _cut_remark(shown: list[str], rest: list[_Section]) -> str:
    start = max((at for at, line in enumerate(shown) if line[:1] == "@"), default=0)
    header = _HUNK.match(shown[start]) if shown else None
    line = int(header[2]) + sum(each[:1] in " +" for each in shown[start + 1 :]) if header else 1
    place = f", at line {line:,} of {rest[0].path[:200]}" if rest[0].path else ""
    paths = list(dict.fromkeys(section.path[:200] for section in rest[1:] if section.path))
    names = ", ".join(paths[:_NAMED_FILES]) + ", …" * (len(paths) > _NAMED_FILES)
    more = f", with {counted(len(paths), 'further file')}: {names}" if paths else ""
    return not_shown(*_counts(rest), place, more)


def _counts(sections: Iterable[_Section]) -> tuple[int, int]:
    added = removed = 0
    for _, head, hunks in sections:
        marks = "".join(line[:1] for line in hunks)
        added, removed = added + marks.count("+"), removed + marks.count("-")
        for more, fewer in _LEFT_OUT.findall("\n".join(head)):
            added, removed = added + int(more.replace(",", "")), removed + int(fewer.replace(",", ""))
    return added, removed


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _text(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"
