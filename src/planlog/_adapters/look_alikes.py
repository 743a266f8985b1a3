"""Find the name that was meant, when a path is not there. Names can differ in ways that no screen shows."""

import os
import unicodedata
from itertools import islice

_MOST_NAMES = 20_000
_MOST_COMPARED = 500
_PLAIN_MARKS = {"Pd": "-", "Pi": "'", "Pf": "'"}


def near_name(folder: str, path: str) -> str:
    """A hint that names an existing path like this one, or nothing. No link is followed."""
    meant, names = "/" * path.startswith("/"), [name for name in path.split("/") if name]
    for name in names:
        parent = os.path.join(folder, meant)
        if os.path.islink(parent.rstrip("/")):
            return ""
        found = name if os.path.lexists(os.path.join(parent, name)) else _nearest(parent, name)
        if found is None:
            return ""
        meant = os.path.join(meant, found)
    if meant == path or not names:
        return ""
    if _as_seen(meant) != _as_seen(path) or (meant.isascii() and path.isascii()):
        return f"Did you mean '{_escaped(meant, beyond_ascii=False)}'?"
    meant, path = (_escaped(each, beyond_ascii=True) for each in (meant, path))
    return f"Did you mean '{meant}'? It only looks like the '{path}' that was written."


def _nearest(folder: str, name: str) -> str | None:
    from difflib import get_close_matches

    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in islice(entries, _MOST_NAMES))
    except OSError:
        return None
    by_look = {_as_seen(each): each for each in reversed(names)}
    look = _as_seen(name[:300])
    if look in by_look:
        return by_look[look]
    near = get_close_matches(look, by_look, n=1, cutoff=0.85) if len(names) <= _MOST_COMPARED else []
    return by_look[near[0]] if near else None


def _as_seen(name: str) -> str:
    """Without case, spaces, accents and invisible characters, and with plain dashes and quotes."""
    if name.isascii() and name.isprintable():
        return name.lower().replace(" ", "").replace('"', "'")
    marks = ((mark, unicodedata.category(mark)) for mark in unicodedata.normalize("NFKD", name).casefold())
    return "".join(_PLAIN_MARKS.get(kind, mark) for mark, kind in marks if kind[0] not in "CMZ").replace('"', "'")


def _escaped(path: str, *, beyond_ascii: bool) -> str:
    """As it can be written between quotes in a plan."""

    def spelled(mark: str) -> str:
        if mark.isprintable() and (mark.isascii() or not beyond_ascii):
            return "\\" + mark if mark in "\\'" else mark
        return f"\\u{ord(mark):04x}" if ord(mark) <= 0xFFFF else f"\\U{ord(mark):08x}"

    return "".join(map(spelled, path))
