"""The `read` observation: the text of a place, or the entries of a folder or a glob."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import islice

from planlog._adapters.observe.walk import Walk, as_unicode, names_in
from planlog._adapters.view import unreadable
from planlog._core.effects import Json, with_warnings
from planlog._core.expressions import PartialText
from planlog._core.globs import leading_folder
from planlog._core.places import excerpt_to_read, is_whole, place_path
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.text import is_utf8

MAX_READ_BYTES = 1 << 20
MAX_ENTRIES = 100_000


class ReadObserver:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    def fit(self, args: Args, view: View) -> None:
        source = args["source"]
        if "glob" not in source and not _is_folder(source, view):
            excerpt_to_read(source, view.read(place_path(source)))

    def observe(self, args: Args, view: View) -> Json:
        source = args["source"]
        if "glob" in source:
            return self._fitting(source["glob"], view)
        path = place_path(source)
        if _is_folder(source, view):
            return _listing(path, sorted(_entries(path, view)))
        data = excerpt_to_read(source, view.read(path))
        truncated = len(data) > MAX_READ_BYTES
        # The incremental decoder holds back a character that the limit cuts in two.
        text = codecs.getincrementaldecoder("utf-8")("replace").decode(data[:MAX_READ_BYTES], final=not truncated)
        lossy = not is_utf8(data)
        text = PartialText(text) if truncated or lossy else text
        return {"path": path, "text": text, "truncated": truncated, "lossy": lossy}

    def _fitting(self, glob: str, view: View) -> Json:
        walk = Walk(self._roots, view)
        result = _listing(leading_folder(glob), ((path, "file") for path in walk.fitting(glob)))
        return with_warnings(result, [] if result["entries"] else walk.why_none_fits(glob))


def _is_folder(source: Args, view: View) -> bool:
    return is_whole(source) and view.kind(source["path"]) == "folder"


def _entries(path: str, view: View) -> Iterator[tuple[str, str]]:
    folder = "" if path == "." else f"{path}/"
    try:
        names = names_in(folder, view)
    except OSError as error:
        raise unreadable(path, error) from error
    for name in names:
        entry = folder + name.rstrip("/\0")
        if not view.conceals(entry):
            is_link = name.endswith("\0") and view.kind(entry) == "link"
            yield entry, "link" if is_link else "folder" if name.endswith("/") else "file"


def _listing(path: str, entries: Iterable[tuple[str, str]]) -> Json:
    listed = [{"path": as_unicode(entry), "kind": kind} for entry, kind in islice(entries, MAX_ENTRIES + 1)]
    return {"path": path, "entries": listed[:MAX_ENTRIES], "truncated": len(listed) > MAX_ENTRIES}
