"""The edit action: what the write expert yields, and the bytes that it leads to."""

import re
from typing import Any, Literal, NamedTuple

from planlog._core.places import Extent, extent, is_whole, place_path, searchable, sought_text, with_crlf
from planlog._core.plan import Args
from planlog._core.problems import refusal
from planlog._core.text import is_utf8, line_break

Operation = Literal["replace", "insert_before", "insert_after", "delete_block"]
INSERTIONS: tuple[Operation, ...] = ("insert_before", "insert_after")


class EditAction(NamedTuple):
    target: Args
    """A place with its path resolved."""
    operation: Operation
    content: str | Args
    """Text, or in the JSON spelling one of the forms that say more: executable, mode, stored, link and copy."""
    basis: str
    """The digest of the file that the action was made for."""
    satisfies: tuple[str, ...] = ()
    """The requirements of a spec that the plan says this step establishes."""

    @property
    def path(self) -> str:
        return place_path(self.target)

    def payload(self) -> dict[str, Any]:
        return {"target": self.target, "operation": self.operation, "content": self.content, "basis": self.basis}


def edited(place: Args, operation: Operation, content: str, before: bytes) -> bytes:
    """The file after an edit. Every byte outside the place stays, and so does the encoding."""
    data, encoding = searchable(place, before)
    if not content.isascii() and not is_utf8(data):
        message = f"{place_path(place)} is not UTF-8, so text beyond ASCII cannot be written in its encoding."
        raise refusal("unsupported", message, "Keep the content to ASCII, or convert the file with a command first.")
    new = b"" if operation == "delete_block" else content.encode()
    if _wants_crlf(place, operation, new, data):
        new = with_crlf(new)
    after = (_everywhere if "every" in place else _at_one_place)(place, operation, new, data)
    return after.decode().encode(encoding) if encoding else after


def _at_one_place(place: Args, operation: Operation, new: bytes, data: bytes) -> bytes:
    found = extent(place, data)
    if found.found_with_crlf:
        new = with_crlf(new)
    if "lines" in place and new:
        new = _as_whole_lines(new, operation, found, data)
    start = found.end if operation == "insert_after" else found.start
    end = found.start if operation == "insert_before" else found.end
    # Slices of the bytes themselves would each be another copy of a large file.
    return b"".join((memoryview(data)[:start], new, memoryview(data)[end:]))


def _everywhere(place: Args, operation: Operation, new: bytes, data: bytes) -> bytes:
    """A file with both kinds of line ending may hold the text in both forms."""
    extent(place, data)
    as_written = place["every"].encode()
    changed = {
        old: old * (operation == "insert_after") + text + old * (operation == "insert_before")
        for old, text in ((with_crlf(as_written), with_crlf(new)), (as_written, new))
    }
    if len(changed := {old: text for old, text in changed.items() if old in data}) == 1:
        return data.replace(*changed.popitem())
    return re.sub(b"|".join(map(re.escape, changed)), lambda found: changed[found[0]], data)


def _wants_crlf(place: Args, operation: Operation, new: bytes, data: bytes) -> bool:
    """Whether line feeds would mix the endings of a CRLF file. An edit that names endings itself is left alone."""
    replaces_all = operation == "replace" and is_whole(place)
    names_endings = b"\r" in new or any(mark in sought_text(place) for mark in "\r\n")
    return not (replaces_all or names_endings) and 0 < data.count(b"\r\n") == data.count(b"\n")


def _as_whole_lines(new: bytes, operation: Operation, found: Extent, data: bytes) -> bytes:
    """Content for a range of lines must not run into its neighbours."""
    mark = line_break(data)
    ended = data.endswith(mark, found.start, found.end)
    crlf = data.endswith(b"\r\n", found.start, found.end) if ended else b"\r\n" in data
    ending = b"\r\n" if crlf else mark
    if operation == "insert_after" and not ended:
        return ending + new
    if (ended or operation == "insert_before") and not new.endswith((b"\n", mark)):
        return new + ending
    return new
