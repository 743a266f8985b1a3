"""The `diff` observation."""

import re
from collections.abc import Iterable, Iterator

from planlog._adapters.git.objects import FILE, PROGRAM
from planlog._adapters.git.revisions import MAX_COMPARED_BYTES, WORKING, Change, Revisions, spelled
from planlog._adapters.observe.walk import is_binary
from planlog._adapters.view import unreadable
from planlog._core.diffs import git_header, quoted, unified
from planlog._core.effects import Json
from planlog._core.patches import first_of, is_cut
from planlog._core.places import excerpt, extent, place_path, searchable
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import refusal
from planlog._core.text import narrowed

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@\n(?:[^@(].*\n)*", re.MULTILINE)


class DiffObserver:
    def __init__(self, roots: Roots | None = None) -> None:
        """With roots, a home inside the workspace is kept out of the working tree's new files."""
        self._hidden = (roots.home,) if roots and not roots.draft else ()

    def fit(self, args: Args, view: View) -> None:
        # A revision is not looked up yet, since an earlier fetch may bring it.
        sides = (args["left"], args["right"])
        revisions = [spelled(side["revision"]) for side in sides if "revision" in side]
        if revisions:
            Revisions(view)
        for side in sides:
            if "revision" not in side and not (revisions and _is_whole(side)):
                _content(side, view)

    def observe(self, args: Args, view: View) -> Json:
        left, right = args["left"], args["right"]
        if "revision" not in left and "revision" not in right:
            contents = _content(left, view), _content(right, view)
            return _bounded([_compared(*contents, place_path(left), place_path(right), view)])
        try:
            return _bounded(self._with_revision(left, right, view))
        except OSError as error:
            raise unreadable("A file of the working tree", error) from error

    def _with_revision(self, left: Args, right: Args, view: View) -> Iterator[str]:
        """Beside a revision, a place is the working tree, and narrows the comparison to itself."""
        revisions = Revisions(view, self._hidden)
        old, new = (revisions.find(spelled(side.get("revision", WORKING))) for side in (left, right))
        place = next((side for side in (left, right) if "revision" not in side), {"path": "."})
        path = place_path(place)
        if view.kind(path) is None and not (revisions.holds(old, path) or revisions.holds(new, path)):
            message = f"There is no {path} in the workspace or in that revision."
            raise refusal("not_found", message, "Paths are relative to the workspace.")
        patches = (_patch(change, view) for change in revisions.changes(old, new, path))
        if _is_whole(place):
            return patches
        lines = _line_numbers(place, view)
        return (_hunks_showing(patch, lines, on_left=place is left) for patch in patches)


def _is_whole(place: Args) -> bool:
    return place.keys() == {"path"}


def _content(place: Args, view: View) -> bytes:
    data = view.read(place_path(place))
    return data if _is_whole(place) else excerpt(place, data)


def _line_numbers(place: Args, view: View) -> range:
    data, _ = searchable(place, view.read(place_path(place)))
    start, end, _ = extent(place, data)
    return range(data.count(b"\n", 0, start) + 1, data.count(b"\n", 0, max(start, end - 1)) + 2)


def _hunks_showing(patch: str, lines: range, *, on_left: bool) -> str:
    hunks = list(_HUNK.finditer(patch))
    if not hunks:
        return patch

    def shows(hunk: re.Match[str]) -> bool:
        start, count = hunk.group(1, 2) if on_left else hunk.group(3, 4)
        return int(start) < lines.stop and lines.start < int(start) + int(count or 1)

    kept = "".join(hunk.group() for hunk in hunks if shows(hunk))
    return kept and patch[: hunks[0].start()] + kept + patch[hunks[-1].end() :]


def _patch(change: Change, view: View) -> str:
    path, old, new = change
    if old and new and old.mode != new.mode and {old.mode, new.mode} != {FILE, PROGRAM}:
        # git applies a change of kind only as a deletion and a creation.
        return _patch(Change(path, old, None), view) + _patch(Change(path, None, new), view)
    header = git_header(path, path, old.mode if old else None, new.mode if new else None)
    before, after = (version.content if version else None for version in (old, new))
    return header + _compared(before, after, path, path, view)


def _compared(before: bytes | str | None, after: bytes | str | None, left: str, right: str, view: View) -> str:
    if before == after:
        return ""
    names = f"{quoted(f'a/{left}')} and {quoted(f'b/{right}')}"
    size = max(len(before or ""), len(after or ""))
    if isinstance(before, str) or isinstance(after, str) or size > MAX_COMPARED_BYTES:
        return f"Files {names} differ, and are too large to compare\n"
    if any(is_binary(narrowed(data)[0]) for data in (before, after) if data):
        return f"Binary files {names} differ\n"
    known_as = [view.known_as(left), view.known_as(right)]
    return unified(before, after, left, right, known_as=known_as) if before or after else ""


def _bounded(patches: Iterable[str]) -> Json:
    text = first_of(patches)
    return {"unified": text, "truncated": is_cut(text)}
