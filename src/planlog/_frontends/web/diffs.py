"""A unified diff as rows of two sides, with its syntax coloured and the changed words marked."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Keyword, Literal, Name, String, _TokenType

from planlog._frontends.web.markup import code

_HUNK = re.compile(r"^(@@ -(\d+)\S* \+(\d+)\S* @@)\n", re.MULTILINE)
_WORDS = re.compile(r"\w+|.", re.DOTALL)
_CLASSES = {Comment: "c", String: "s", Literal: "n", Keyword: "k", Name.Function: "f", Name.Class: "f", Name.Tag: "k"}

# A lexer's cost can grow with the square of its input, so it is given small pieces, and only so many for a page.
_COLOURED_PER_PAGE = 200_000
_COLOURED_AT_ONCE = 20_000
_LONGEST_COLOURED_LINE = 500
_LEXERS_PER_PAGE = 200
_ROWS_PER_BLOCK = 100

_Tokens = list[tuple[str, str]]


class Line(NamedTuple):
    sign: str
    old: int
    new: int
    text: str
    unended: bool = False


class Diff(NamedTuple):
    blocks: list[Markup]
    """The browser lays out only the blocks that are in view."""
    added: int
    removed: int
    one_sided: bool


class Painter:
    """Paints the diffs of one page. No line is ever left out, as a release pins all of them."""

    def __init__(self) -> None:
        self._left, self._lexers_left = _COLOURED_PER_PAGE, _LEXERS_PER_PAGE

    def diff(self, unified: str, path: str) -> Diff | None:
        header, *pieces = _HUNK.split(unified)
        if not pieces:
            return None
        self._lexers_left -= 1
        lexer = _lexer(path.rpartition("/")[2]) if self._lexers_left >= 0 else None
        one_sided = not {"--- /dev/null", "+++ /dev/null"}.isdisjoint(header.split("\n"))
        rows: list[str] = []
        signs: list[str] = []
        for title, old, new, body in zip(*[iter(pieces)] * 4, strict=True):
            lines = _lines(body, int(old), int(new))
            signs += [line.sign for line in lines]
            rows += [] if one_sided else [f'<div class="hunk">{code(title)}</div>']
            before = self._tokens([line.text for line in lines if line.sign != "+"], lexer)
            after = self._tokens([line.text for line in lines if line.sign != "-"], lexer)
            rows += _rows(lines, before, after)
        blocks = [Markup("".join(rows[at : at + _ROWS_PER_BLOCK])) for at in range(0, len(rows), _ROWS_PER_BLOCK)]
        return Diff(blocks, signs.count("+"), signs.count("-"), one_sided)

    def _tokens(self, lines: Sequence[str], lexer: Lexer | None) -> Iterator[_Tokens]:
        for at in range(0, len(lines), _ROWS_PER_BLOCK):
            some = lines[at : at + _ROWS_PER_BLOCK]
            size = sum(map(len, some))
            if lexer and size <= min(self._left, _COLOURED_AT_ONCE) and max(map(len, some)) <= _LONGEST_COLOURED_LINE:
                self._left -= size
                yield from _coloured(some, lexer)
            else:
                yield from ([("", line)] for line in some)


@lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


def _lines(body: str, old: int, new: int) -> list[Line]:
    lines: list[Line] = []
    for line in body.removesuffix("\n").split("\n"):
        if line.startswith("\\"):
            lines[-1] = lines[-1]._replace(unended=True)
        else:
            lines.append(Line(line[:1], old, new, line[1:]))
            old, new = old + (line[:1] != "+"), new + (line[:1] != "-")
    return lines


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
        stretch = list(group)
        if same:
            for line in stretch:
                old, new = _side("span", line.old, line, next(before)), _side("span", line.new, line, next(after))
                yield f'<div class="row same">{old}{new}</div>'
            continue
        for gone, come in zip_longest(*([line for line in stretch if line.sign == sign] for sign in "-+")):
            head, tail = _shared_ends(gone.text, come.text) if gone and come else (0, 0)
            old = _side("del", gone.old, gone, next(before), head, tail) if gone else '<span class="gap"></span>'
            new = _side("ins", come.new, come, next(after), head, tail) if come else '<span class="gap"></span>'
            yield f'<div class="row">{old}{new}</div>'


def _shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters two lines share at their start and at their end, in whole words."""
    if max(len(old), len(new)) > _COLOURED_AT_ONCE:
        return 0, 0
    left, right = _WORDS.findall(old), _WORDS.findall(new)
    head = _shared_start(left, right)
    tail = _shared_start(left[len(head) :][::-1], right[len(head) :][::-1])
    return sum(map(len, head)), sum(map(len, tail))


def _shared_start(left: list[str], right: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False))]


def _side(tag: str, number: int, line: Line, tokens: _Tokens, head: int = 0, tail: int = 0) -> str:
    end = len(line.text) - tail
    if (head or tail) and head < end:
        html = f"{_html(tokens, 0, head)}<mark>{_html(tokens, head, end)}</mark>{_html(tokens, end, len(line.text))}"
    else:
        html = _html(tokens, 0, len(line.text))
    ending = '<span class="unended">no newline at end</span>' if line.unended else ""
    return f'<{tag} data-line="{number}"><code>{html}{ending}</code></{tag}>'


def _html(tokens: _Tokens, start: int, end: int) -> str:
    pieces, at = [], 0
    for name, group in groupby(tokens, lambda token: token[0]):
        text = "".join(value for _, value in group)
        if piece := code(text[max(start - at, 0) : max(end - at, 0)]):
            pieces.append(f'<span class="{name}">{piece}</span>' if name else piece)
        at += len(text)
    return "".join(pieces)
