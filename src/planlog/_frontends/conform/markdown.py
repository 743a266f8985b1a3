"""The blocks and marked tables of a Markdown file, with what MyST and Quarto add to it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count, takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin

from planlog._frontends.conform.blocks import (
    CODE_DIRECTIVES,
    OPTIONS,
    Block,
    Table,
    field_options,
    is_near,
    swallowed,
    words_of,
)

_MAX_NESTING = 100
_MAX_DIRECTIVES_DEEP = 20
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}(.*)")
_ATTRIBUTES = re.compile(r"\{\s*\.?(.*)\}")
_COLON_CODE = re.compile(rf":+\s*(?:\{{(?:{'|'.join(CODE_DIRECTIVES)}|eval-rst)\}}|\{{?planlog)")
_QUOTING = ("verbatim", "markdown", "raw")
_ROUTES_MARK = re.compile(r"\s*(?:<!--\s*planlog-routes\s*-->|\{/\*\s*planlog-routes\s*\*/\}|%\s*planlog-routes)\s*")


def markdown_parts(text: str, depth: int = 0) -> Iterator[Block | Table]:
    tokens = _reader().parse(text)
    for index, token in enumerate(tokens):
        if token.type in ("fence", "colon_fence"):
            yield from _fenced(token, depth)
        elif token.type == "inline" and token.map:
            yield from _marked_tables(token.map[0], token.content.split("\n"), tokens, index + 2)


@cache
def _reader() -> MarkdownIt:
    # Without raw HTML and indented code, a fence also counts right after <details>, and inside an admonition.
    reader = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING})
    rules = reader.enable("table").disable(["code", "inline"]).use(colon_fence_plugin).block.ruler
    colon_fence = rules.getRules("")[rules.get_active_rules().index("colon_fence")]

    # Other dialects open and close their own things with colons, each in its way. What stands in those is plain text.
    def code_only(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        is_code = _COLON_CODE.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
        return bool(is_code) and colon_fence(state, line, end, silent)

    rules.at("colon_fence", code_only, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    return reader


def _fenced(token: Token, depth: int) -> Iterator[Block | Table]:
    start, end = token.map or (0, 0)
    line, inside = start + 1, token.content.removesuffix("\n").split("\n") if token.content else []
    block = _opened(token.info.strip(), inside)._replace(line=line)
    # A fence that is meant to be quoted is shorter than the one around it.
    lost = [
        swallowed(number, " ".join(_opened(inner.lstrip(token.markup[0]).strip(), []).words), line)
        for number, inner in enumerate(inside, line + 1)
        if inner.startswith(token.markup)
    ]
    if end - line <= len(inside):
        block = block._replace(flaw="is never closed")
    directive = _DIRECTIVE.match(token.info.strip())
    if block.flaw or lost or not directive or directive[1] in CODE_DIRECTIVES + _QUOTING:
        yield from (block, *lost)
    else:
        yield block._replace(text=block.text if "planlog" in directive[1] else "")
        yield from (_moved(part, line) for part in _nested(directive[1], token.content, depth))


def _nested(directive: str, text: str, depth: int) -> Iterator[Block | Table]:
    if directive == "eval-rst":
        from planlog._frontends.conform.rst import rst_blocks

        yield from rst_blocks(text)
    elif depth < _MAX_DIRECTIVES_DEEP:
        yield from markdown_parts(text, depth + 1)


def _opened(info: str, inside: list[str]) -> Block:
    """The block that an opening line and its inside make: plain, a MyST directive, or with Pandoc's attributes."""
    if (directive := _DIRECTIVE.match(info)) and directive[1] in CODE_DIRECTIVES:
        words = words_of(directive[2])
    elif attributes := _ATTRIBUTES.fullmatch(info):
        name, *others = words_of(attributes[1]) or ("",)
        words = (name.rstrip(","), *(word for word in others if is_near(word.partition("=")[0], OPTIONS)))
    elif directive:
        words = (directive[1], *words_of(directive[2]))
    else:
        return Block(0, tuple(word for word in words_of(info) if not word.startswith("title=")), "\n".join(inside))
    if inside[:1] == ["---"] and "---" in inside[1:]:
        header = [f":{line}" for line in inside[: inside.index("---", 1) + 1]]
    else:
        header = list(takewhile(lambda line: field_options(line) is not None, inside))
    options = (word for line in header for word in field_options(line) or ())
    return Block(0, (*words, *options), "\n".join(inside[len(header) :]), header=len(header))


def _marked_tables(before: int, paragraph: list[str], tokens: list[Token], following: int) -> Iterator[Table]:
    for number, line in enumerate(paragraph, 1):
        if _ROUTES_MARK.fullmatch(line):
            is_followed = number == len(paragraph) and following < len(tokens) and tokens[following].tag == "table"
            rows = list(_rows(tokens, following)) if is_followed else []
            yield Table(before + number, rows[0][1] if rows else (), tuple(rows[1:]))


def _rows(tokens: list[Token], start: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    line, cells = 0, list[str]()
    for token in (tokens[index] for index in count(start)):
        if token.type == "table_close":
            return
        if token.type == "tr_open" and token.map:
            line, cells = token.map[0] + 1, []
        elif token.type == "inline":
            cells.append(_plain_text(token.content))
        elif token.type == "tr_close":
            yield line, tuple(cells)


def _plain_text(cell: str) -> str:
    [inline] = _cell_reader().parseInline(cell)
    return "".join(" " if part.type == "html_inline" else part.content for part in inline.children or ()).strip()


@cache
def _cell_reader() -> MarkdownIt:
    return MarkdownIt("commonmark")


def _moved(part: Block | Table, lines: int) -> Block | Table:
    if isinstance(part, Table):
        part = part._replace(rows=tuple((line + lines, cells) for line, cells in part.rows))
    return part._replace(line=part.line + lines)
