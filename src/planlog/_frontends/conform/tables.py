"""Hold a doc's table of routes against the knowledge base's."""

import re
from collections.abc import Iterator, Mapping

from planlog._api import conformance
from planlog._api.conformance import HostTools
from planlog._core.problems import PlanError, Problem
from planlog._core.syntax.source import clipped
from planlog._frontends.conform.blocks import Table, is_near

_SPELLINGS: Mapping[object, tuple[str, ...]] = {
    True: ("yes", "true", "y", "✓", "✔", "✅"),
    False: ("no", "false", "n", "✗", "✘", "❌", "", "_", "\N{EN DASH}", "\N{EM DASH}"),
    None: ("", "none", "null", "n/a", "_", "\N{EN DASH}", "\N{EM DASH}"),
}
_MEND = "Mend the doc, or the knowledge base if the doc is right. `planlog route` shows the table."


def table_faults(table: Table, tools: HostTools) -> Iterator[tuple[int, Problem]]:
    """Each fault, with its line."""
    known, columns = conformance.route_keys(), [_folded(name) for name in table.header]
    if complaint := _complaint(table, columns, known):
        yield table.line, Problem("invalid_structure", *complaint)
        return
    for line, cells in table.rows:
        for op in re.findall(r"[^\s,]+", cells[columns.index("op")]) or [""]:
            try:
                truth = conformance.route_of(op, tools)
            except PlanError as error:
                yield from ((line, fault) for fault in error.errors)
                continue
            for column, cell in zip(columns, cells, strict=True):
                if column in known and column != "op" and not _agrees(cell, truth[column], op):
                    said = clipped(cell) if cell else "empty"
                    message = f"The {column} of {op} is {_worded(truth[column])}, but its cell is {said}."
                    yield line, Problem("false_claim", message, _MEND)


def _complaint(table: Table, columns: list[str], known: tuple[str, ...]) -> tuple[str, str] | None:
    hint = f"Name one column op, and at least one more as {', '.join(key for key in known if key != 'op')}."
    if not table.rows:
        return "No table with a row follows this mark.", "Put the mark on the line before the table."
    if "op" not in columns or len(set(columns) & set(known)) < 2:
        return "This table has no columns to check.", hint
    if slips := [column for column in columns if column not in known and is_near(column, known)]:
        return f"The column {clipped(slips[0])} is not checked, and is named almost like one that is.", hint
    return None


def _agrees(cell: str, truth: str | bool | None, op: str) -> bool:
    if not isinstance(truth, str):
        return _folded(cell) in _SPELLINGS[truth]
    # A row for several ops can write their capabilities as one.
    return _folded(cell.replace("(Op)", f"({op.partition('/')[0]})")) == _folded(truth)


def _folded(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.lower())


def _worded(truth: str | bool | None) -> str:
    return truth if isinstance(truth, str) else "none" if truth is None else _SPELLINGS[truth][0]
