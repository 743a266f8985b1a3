"""A patch as rows of two sides, with its syntax coloured and the changed words marked."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Literal, Name, String, _TokenType

from planlog._core.text import counted
from planlog._frontends.patches import Line, Patch
from planlog._frontends.web.likeness import Marks, differences, partners
from planlog._frontends.web.markup import code

ROWS_PER_BLOCK = 50

_CLASSES = {Comment: "c", String: "s", Literal: "n", Keyword: "k", Name.Function: "f", Name.Class: "f", Name.Tag: "k"}
_USUAL_CONTEXT = 3
_GAP = '<span class="gap"></span>'

# A lexer's cost can grow with the square of its input, so it is given small pieces.
_LINES_AT_ONCE = 100
_COLOURED_AT_ONCE = 20_000
_LONGEST_COLOURED_LINE = 500
_COST_OF_A_LEXER = 1000

_Tokens = list[tuple[str, str]]


class Diff(NamedTuple):
    blocks: list[tuple[int, Markup]]
    """Each with its number of rows. The browser lays out only those that are in view. An empty one keeps room."""
    one_sided: bool
    unfinished: bool
    """Whether it went without its colours or its rows, because the painter had spent them."""


class Context(NamedTuple):
    """What is to be shown around the hunks."""

    lines: Sequence[str]
    """The whole file as the patch leaves it."""
    opened: Mapping[int, int]
    """For the gap before each hunk, and after the last, how many of its lines to show at either end."""


class _Gap(NamedTuple):
    number: int
    lines: int | None
    """None where the file's end is not known."""


class Painter:
    """It colours so many characters, and leaves the rest plain. Past so many rows, it only keeps room for a diff."""

    def __init__(self, characters: int, rows: float = math.inf, *, buttons: bool = False) -> None:
        self._left, self._rows_left, self._buttons = characters, rows, buttons

    @property
    def put_some_off(self) -> bool:
        return self._rows_left < 0

    def diff(self, patch: Patch, context: Context | None = None) -> Diff | None:
        if not patch.hunks:
            return None
        one_sided = patch.verb in ("created", "deleted")
        signs = Counter(line.sign for hunk in patch.hunks for line in hunk)
        about = len(patch.hunks) + signs[" "] + max(signs["+"], signs["-"])
        self._rows_left -= about
        if self.put_some_off:
            sizes = [min(about - at, ROWS_PER_BLOCK) for at in range(0, about, ROWS_PER_BLOCK)]
            return Diff([(size, Markup()) for size in sizes], one_sided, True)
        self._left -= _COST_OF_A_LEXER
        lexer = _lexer(patch.path.rpartition("/")[2]) if self._left > 0 else None
        rows: list[str] = []
        for stretch in patch.hunks if one_sided else _stretches(patch.hunks, context):
            if isinstance(stretch, _Gap):
                rows.append(self._gap_row(stretch))
                continue
            before = self._tokens([line.text for line in stretch if line.sign != "+"], lexer)
            after = self._tokens([line.text for line in stretch if line.sign != "-"], lexer)
            rows += _rows(stretch, before, after)
        blocks = [rows[at : at + ROWS_PER_BLOCK] for at in range(0, len(rows), ROWS_PER_BLOCK)]
        return Diff([(len(block), Markup("".join(block))) for block in blocks], one_sided, self._left <= 0)

    def _tokens(self, lines: Sequence[str], lexer: Lexer | None) -> Iterator[_Tokens]:
        for at in range(0, len(lines), _LINES_AT_ONCE):
            some = lines[at : at + _LINES_AT_ONCE]
            size = sum(map(len, some))
            if lexer and self._left > 0 and size <= _COLOURED_AT_ONCE and max(map(len, some)) <= _LONGEST_COLOURED_LINE:
                self._left -= size
                yield from _coloured(some, lexer)
            else:
                yield from ([("", line)] for line in some)

    def _gap_row(self, gap: _Gap) -> str:
        said = "The rest of the file" if gap.lines is None else counted(gap.lines, "unchanged line")
        choices = (("more", "Show more"), ("all", "Show all")) if self._buttons else ()
        buttons = "".join(f'<button type="button" data-open="{how}">{words}</button>' for how, words in choices)
        return f'<div class="hunk" data-gap="{gap.number}"><span>{said}</span>{buttons}</div>'


def _stretches(hunks: Sequence[list[Line]], context: Context | None) -> Iterator[_Gap | list[Line]]:
    """The lines to show, and the gaps between them."""
    shown: list[Line] = []
    old = new = 1
    for number, hunk in enumerate([*hunks, []]):
        end = hunk[0].new if hunk else len(context.lines) + 1 if context else None
        if end is None:
            yield shown
            if all(line.sign == " " for line in shown[-_USUAL_CONTEXT:]):
                yield _Gap(number, None)
            return
        opened = context.opened.get(number, 0) if context else 0
        top = min(new + opened * bool(number), end)
        bottom = max(end - opened * bool(hunk), top)
        lines = context.lines if context else ()
        shown += [Line(" ", at + old - new, at, lines[at - 1]) for at in range(new, top)]
        if top < bottom:
            yield from (shown, _Gap(number, bottom - top))
            shown = []
        shown += [*(Line(" ", at + old - new, at, lines[at - 1]) for at in range(bottom, end)), *hunk]
        if hunk:
            old, new = hunk[-1].old + (hunk[-1].sign != "+"), hunk[-1].new + (hunk[-1].sign != "-")
    yield shown


@lru_cache(maxsize=1024)
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


def _coloured(lines: Sequence[str], lexer: Lexer) -> list[_Tokens]:
    coloured: list[_Tokens] = [[]]
    for _, kind, value in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        first, *rest = value.split("\n")
        coloured[-1].append((_class_of(kind), first))
        coloured += [[(_class_of(kind), piece)] for piece in rest]
    # Some lexers drop or change text. What is shown must be the file's own.
    faithful = ["".join(text for _, text in tokens) for tokens in coloured] == [*lines, ""]
    return coloured[:-1] if faithful else [[("", line)] for line in lines]


@lru_cache(maxsize=256)
def _class_of(kind: _TokenType) -> str:
    return next((name for family, name in _CLASSES.items() if kind[: len(family)] == family), "")


def _rows(lines: Sequence[Line], before: Iterator[_Tokens], after: Iterator[_Tokens]) -> Iterator[str]:
    for same, group in groupby(lines, lambda line: line.sign == " "):
        if same:
            for line in group:
                old, new = _side("span", line.old, line, next(before)), _side("span", line.new, line, next(after))
                yield f'<div class="row same">{old}{new}</div>'
            continue
        for gone, come, alike in _paired(list(group)):
            marks = differences(gone.text, come.text) if gone and come and alike else ([], [])
            old = _side("del", gone.old, gone, next(before), marks[0]) if gone else _GAP
            new = _side("ins", come.new, come, next(after), marks[1]) if come else _GAP
            yield f'<div class="row">{old}{new}</div>'


def _paired(changed: Sequence[Line]) -> Iterator[tuple[Line | None, Line | None, bool]]:
    """Lines that are alike stand side by side, and the others fill the rows between them."""
    gone, come = ([line for line in changed if line.sign == sign] for sign in "-+")
    pairs = partners([line.text for line in gone], [line.text for line in come]) if gone and come else []
    for (last_old, last_new), (old, new) in pairwise([(-1, -1), *pairs, (len(gone), len(come))]):
        yield from ((*pair, False) for pair in zip_longest(gone[last_old + 1 : old], come[last_new + 1 : new]))
        if old < len(gone):
            yield gone[old], come[new], True


def _side(tag: str, number: int, line: Line, tokens: _Tokens, marks: Marks | None = None) -> str:
    runs = [(name, "".join(text for _, text in group)) for name, group in groupby(tokens, lambda token: token[0])]
    html, at = "", 0
    for start, end in marks or ():
        html, at = f"{html}{_html(runs, at, start)}<mark>{_html(runs, start, end)}</mark>", end
    ending = '<span class="unended">no newline at end</span>' if line.unended else ""
    return f'<{tag} data-line="{number}"><code>{html}{_html(runs, at, len(line.text))}{ending}</code></{tag}>'


def _html(runs: _Tokens, start: int, end: int) -> str:
    pieces, at = [], 0
    for name, text in runs:
        if piece := text[max(start - at, 0) : max(end - at, 0)]:
            pieces.append(f'<span class="{name}">{code(piece)}</span>' if name else code(piece))
        at += len(text)
    return "".join(pieces)
