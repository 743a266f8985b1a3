"""The `locate/1` observation: the one place that a symbol reference names, or all that fit it."""

import re
from contextlib import closing
from typing import NamedTuple

from planlog._adapters.observe.symbols.languages import PARSED
from planlog._adapters.observe.symbols.sources import Sources
from planlog._adapters.observe.symbols.symbol import ReadProlog, Symbol
from planlog._adapters.observe.walk import as_unicode
from planlog._core.effects import Json, with_warnings
from planlog._core.plan import Args
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.text import line_break

MAX_NAME_LENGTH = 1000
MAX_PLACES = 50_000
_LISTED = 10

# Where nothing has the kind that was asked for, these are the same thing under a finer or a neighbouring name.
_ALSO = {
    "method": ("constructor", "property"),
    "class": ("type",),
    "type": ("class", "annotation"),
    "field": ("property",),
    "property": ("field",),
    "predicate": ("rule",),
    "rule": ("predicate",),
}


class _Place(NamedTuple):
    path: str
    line: int
    symbol: Symbol

    def __str__(self) -> str:
        arity = "" if self.symbol.arity is None else f", arity {self.symbol.arity}"
        owner = f" in {self.symbol.owner}" if self.symbol.owner else ""
        return f"{as_unicode(self.path)}:{self.line} ({self.symbol.kind or 'reference'}{owner}{arity})"


class LocateObserver:
    def __init__(self, roots: Roots, read_prolog: ReadProlog) -> None:
        self._roots = roots
        self._read_prolog = read_prolog

    def fit(self, args: Args, view: View) -> Json:
        return self.observe(args, view)

    def observe(self, args: Args, view: View) -> Json:
        wanted = args["symbol"]
        if not 0 < len(wanted["name"]) <= MAX_NAME_LENGTH or not wanted["name"].isprintable():
            message = f"A symbol's name has 1 to {MAX_NAME_LENGTH:,} printable characters."
            raise refusal("invalid_args", message, "Give the bare name, as in locate(main).")
        with closing(Sources(self._roots, view, self._read_prolog)) as sources:
            exact, loose, others = _gather(sources, wanted, MAX_PLACES if wanted.get("all") else _LISTED)
            places = exact or loose
            if wanted.get("all"):
                return _all(sources, wanted, places, others)
            if not places:
                raise _not_found(sources, wanted, others)
        if len(places) > 1:
            raise _ambiguous(wanted["name"], places)
        if doubt := _doubt(places[0]):
            raise PlanError([doubt])
        return _result(places[0], _only_kind(others))


def _gather(sources: Sources, wanted: Json, most: int) -> tuple[list[_Place], list[_Place], list[_Place]]:
    """The places with the name that fit exactly, loosely and not at all: of each, one more than `most`."""
    exact: list[_Place] = []
    loose: list[_Place] = []
    others: list[_Place] = []
    references = wanted.get("occurrence") in ("reference", "any")
    for path, data, symbols in sources.named(wanted["name"], references=references):
        line, counted, mark = 1, 0, line_break(data)
        for symbol in sorted(symbols, key=lambda symbol: symbol.start):
            line, counted = line + data.count(mark, counted, symbol.start), symbol.start
            is_near = fits(wanted, path, symbol, loosely=True)
            group = others if not is_near else exact if fits(wanted, path, symbol, loosely=False) else loose
            if len(group) <= most:
                group.append(_Place(path, line, symbol))
        if len(exact) > most:
            break
    return exact, loose, others


def _all(sources: Sources, wanted: Json, places: list[_Place], others: list[_Place]) -> Json:
    """Whoever asks for all will take the list as whole, so what may be missing from it is warned of."""
    name = wanted["name"]
    if len(places) > MAX_PLACES:
        raise refusal("limit_exceeded", f"{name} fits more than {MAX_PLACES:,} places.", "Narrow the symbol_ref.")
    if places:
        mention = sources.unparsed_mention(name, broken_too=False)
        warnings = [*filter(None, map(_doubt, places)), *([_unparsed(name, mention)] if mention else [])]
    elif (error := _not_found(sources, wanted, others)).errors[0].kind == "unresolved":
        warnings = [*error.errors]
    else:
        raise error
    kind = _only_kind([*places, *others])
    found = [_result(place, kind) for place in places if not _doubt(place)]
    return with_warnings({"places": found}, warnings[:_LISTED])


def fits(wanted: Json, path: str, symbol: Symbol, *, loosely: bool) -> bool:
    kind, arity, owner = wanted.get("kind"), wanted.get("arity"), wanted.get("owner")
    if symbol.kind and wanted.get("occurrence") == "reference":
        return False
    if kind and symbol.kind and symbol.kind != kind and not (loosely and symbol.kind in _ALSO.get(kind, ())):
        return False
    if arity is not None and symbol.arity != arity and (symbol.sound or symbol.arity is not None):
        return False
    if owner is None or owner == symbol.owner:
        return True
    module = path.rpartition(".")[0].removesuffix("/__init__").split("/")
    return loosely and (owner == path or ".".join(["", *module, *symbol.owners]).endswith(f".{owner}"))


def _doubt(place: _Place) -> Problem | None:
    name = place.symbol.name
    if not place.symbol.sound:
        message = f"The definition of {name} at {place} does not parse, so its end is not certain."
        return Problem("unsupported", message, "Name the place with match or lines instead.")
    if as_unicode(place.path) != place.path:
        return Problem("unsupported", f"{name} is at {place}, whose name is not UTF-8.", "Rename the file.")
    return None


def _only_kind(places: list[_Place]) -> str | None:
    """A reference is taken to be of the kind that all the name's definitions have."""
    kinds = {place.symbol.kind for place in places} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def _result(place: _Place, kind: str | None) -> Json:
    symbol = place.symbol
    return {
        "name": symbol.name,
        "kind": symbol.kind or kind,
        "owner": symbol.owner,
        "arity": symbol.arity,
        "span": {"file": place.path, "start_byte": symbol.start, "end_byte": symbol.end},
        "line": place.line,
    }


def _ambiguous(name: str, places: list[_Place]) -> PlanError:
    count = f"more than {_LISTED}" if len(places) > _LISTED else len(places)
    narrowing = [field for field in ("kind", "owner", "arity") if len({getattr(p.symbol, field) for p in places}) > 1]
    if "owner" not in narrowing and len({place.path for place in places}) > 1:
        narrowing.append("owner")
    hint = "No field of symbol_ref tells them apart, so name the place with match or lines instead."
    if narrowing:
        hint = f"Narrow the symbol_ref with {' or '.join(narrowing)}. An owner may also be the path of a file."
    hint += " To list them, locate with all:true."
    return refusal("ambiguous", f"{name} fits {count} places: {_listing(places)}.", hint)


def _not_found(sources: Sources, wanted: Json, others: list[_Place]) -> PlanError:
    from difflib import get_close_matches

    name = wanted["name"]
    what = {"reference": "reference to", "any": "occurrence of"}.get(wanted.get("occurrence", ""), "definition of")
    if others:
        message = f"No {what} {name} fits the symbol_ref. The name is at {_listing(others)}."
        return refusal("unresolved", message, "Change or drop its kind, owner, arity or occurrence.")
    if qualified := re.fullmatch(r"([\w.:]*\w)(?:\.|::?)(\w+)", name):
        hint = f"Give the owner apart: symbol_ref{{name:'{qualified[2]}', owner:'{qualified[1]}'}}."
        return refusal("unresolved", f"There is no {what} {name}.", hint)
    if mention := sources.unparsed_mention(name):
        return PlanError([_unparsed(name, mention)])
    near = get_close_matches(name, sources.names_like(name), n=3)
    hint = f"Did you mean {' or '.join(near)}?" if near else "Files that git ignores are left out. Try search."
    return refusal("unresolved", f"There is no {what} {name}.", hint)


def _unparsed(name: str, mention: str) -> Problem:
    hint = f"Use search, then match or lines. Symbols are read from {PARSED}."
    return Problem("unsupported", f"{name} occurs in {mention}.", hint)


def _listing(places: list[_Place]) -> str:
    return ", ".join(map(str, places[:_LISTED])) + (" and others" if len(places) > _LISTED else "")
