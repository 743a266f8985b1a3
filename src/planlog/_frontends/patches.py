"""A report's diff, read back as one patch for each file. A line that is not understood is kept, as a note."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, cast

from planlog._core.patches import line_counts
from planlog._core.pushes import Commit

EXECUTABLE, LINK = "100755", "120000"

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_GIT_NAMES = re.compile(rf"diff --git ({_QUOTED}|a/(.*)(?= b/\2$)|a/.*?) ({_QUOTED}|b/.*)$")
_HEADER = re.compile(r"(new file mode|deleted file mode|old mode|new mode|(?:rename|copy) (?:from|to)|---|\+\+\+) (.*)")
_FOLDER = re.compile(r"""Deletes ('.*'|".*"): ([\d,]+) files?, """)
_REMARK = re.compile(
    r"\((?:The file|The diff is cut at|The mode of) (.*)"
    r"(?<!, which)(?:(?:, which)? is (created|edited|deleted)[.:] | goes from )[^/]*\)$"
)
_LOOSE_REMARKS = ("(The diff is cut before ", "(The draft ", "(It has also changed ")

Verb = Literal["created", "edited", "deleted", "moved", "copied"]


class Line(NamedTuple):
    sign: str
    old: int
    new: int
    """Its numbers on both sides. On a side that lacks it, that of the next line."""
    text: str
    unended: bool = False


@dataclass(eq=False)
class Patch:
    path: str = ""
    verb: Verb = "edited"
    origin: str = ""
    """Where a moved or copied file comes from."""
    old_mode: str = ""
    mode: str = ""
    hunks: list[list[Line]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: int = 1
    """More than one for a deleted folder."""
    commit: Commit | None = None
    """For a push: the commit that it is part of."""
    circumstances: Sequence[str] = ()
    """For a landing: whether it is merged with the person's own edits, ignored, or kept private."""
    source: list[str] = field(default_factory=list)
    """The lines of the diff that it was read from."""

    @cached_property
    def _counts(self) -> tuple[int, int]:
        return line_counts(self.text)

    @property
    def added(self) -> int:
        return self._counts[0]

    @property
    def removed(self) -> int:
        return self._counts[1]

    @property
    def is_folder(self) -> bool:
        return any(note.startswith("  removes ") for note in self.notes)

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.source)

    def applied(self, lines: Sequence[str], *, backwards: bool = False) -> list[str] | None:
        """A file's lines after this patch, or before it. None if they are not those that it is about."""
        absent, gone = "-+" if backwards else "+-"
        made: list[str] = []
        at = 0
        for hunk in self.hunks:
            start = (hunk[0].new if backwards else hunk[0].old) - 1
            expected = [line.text for line in hunk if line.sign != absent]
            if start < at or list(lines[start : start + len(expected)]) != expected:
                return None
            made += [*lines[at:start], *(line.text for line in hunk if line.sign != gone)]
            at = start + len(expected)
        return [*made, *lines[at:]]


def patches_of(diff: str) -> list[Patch]:
    lines = diff.removesuffix("\n").split("\n") if diff else []
    patches: list[Patch] = []
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if not patches or _starts_another(line, patches[-1]):
            patches.append(Patch())
        if found := _HUNK.match(line):
            hunk, end = _hunk(found, lines, end)
            patches[-1].hunks += [hunk] if hunk else []
        else:
            _read_header(line, patches[-1])
        patches[-1].source += lines[at:end]
        at = end
    return patches


def _starts_another(line: str, patch: Patch) -> bool:
    if line.startswith("--- "):
        last = patch.source[-1]
        return bool(patch.hunks) or not (last.startswith(("index ", "diff --git ")) or _HEADER.match(last))
    return line.startswith(("diff --git ", *_LOOSE_REMARKS)) or bool(_FOLDER.match(line) or _REMARK.match(line))


def _read_header(line: str, patch: Patch) -> None:
    if names := _GIT_NAMES.match(line):
        patch.path = _name(names[3])[2:]
    elif folder := _FOLDER.match(line):
        patch.path, patch.verb = ast.literal_eval(folder[1]), "deleted"
        patch.files = int(folder[2].replace(",", ""))
        patch.notes.append(line)
    elif remark := _REMARK.match(line):
        patch.path, patch.verb = _name(remark[1]), cast(Verb, remark[2] or "edited")
        patch.notes.append(line)
    elif header := _HEADER.match(line):
        _read_field(header[1], header[2], patch)
    elif line and not line.startswith(("index ", "similarity index ")):
        patch.notes.append(line)


def _read_field(name: str, value: str, patch: Patch) -> None:
    match name, value:
        case ("---", "/dev/null") | ("+++", "/dev/null"):
            patch.verb = "created" if name == "---" else "deleted"
        case ("---" | "+++", _):
            patch.path = _name(value)[2:]
        case "new file mode", _:
            patch.verb, patch.mode = "created", value
        case "deleted file mode", _:
            patch.verb, patch.old_mode = "deleted", value
        case "old mode", _:
            patch.old_mode = value
        case "new mode", _:
            patch.mode = value
        case ("rename from" | "copy from", _):
            patch.verb, patch.origin = "moved" if name == "rename from" else "copied", _name(value)
        case _:
            patch.path = _name(value)


def _name(written: str) -> str:
    """git quotes a name as C does, byte by byte, and ends one that has spaces with a tab."""
    name = written.removesuffix("\t")
    if not name.startswith('"'):
        return name
    data = name[1:-1].encode(errors="surrogateescape").decode("unicode_escape").encode("latin-1")
    return data.decode(errors="backslashreplace")


def _hunk(header: re.Match[str], lines: Sequence[str], at: int) -> tuple[list[Line], int]:
    """Its lines are counted, since a removed line can read like a header."""
    old, olds, new, news = (int(number or 1) for number in header.groups())
    old, new = old + (olds == 0), new + (news == 0)
    old_end, new_end = old + olds, new + news
    hunk: list[Line] = []
    while at < len(lines):
        sign = lines[at][:1]
        if sign == "\\" and hunk and lines[at].startswith("\\ No newline"):
            hunk[-1] = hunk[-1]._replace(unended=True)
        elif sign in (" ", "+", "-") and (old < old_end or new < new_end):
            hunk.append(Line(sign, old, new, lines[at][1:]))
            old, new = old + (sign != "+"), new + (sign != "-")
        else:
            break
        at += 1
    return hunk, at
