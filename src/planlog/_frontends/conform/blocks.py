"""The code blocks of a Markdown or Org file."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

_ORG_BEGIN = re.compile(r"[ \t]*#\+begin[_ -]?(\w*)(.*)", re.IGNORECASE)
_ORG_VERBATIM = ("src", "example", "comment", "export", "verse")
_ORG_ESCAPE = re.compile(r"^([ \t]*),(?=,*(?:\*|#\+))", re.MULTILINE)
_ORG_SETTINGS = re.compile(r"(?:^|\s)(?::(?!expect\b)|[-+][nrik]\b)(?:(?!\s:?expect\b).)*")
_MAX_NESTING = 100


class Block(NamedTuple):
    line: int
    """The line that opens it, from 1. Its text starts on the next."""
    info: str
    """The words after the opening mark."""
    text: str
    flaw: str = ""
    """Why a reader of the doc would not see it as this block."""


def markdown_blocks(text: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    # Without raw HTML and indented code, a fence also counts right after <details>, and inside an admonition.
    reader = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).disable(["code", "inline"])
    for token in reader.parse(text):
        if token.type != "fence" or token.map is None:
            continue
        line, inside = token.map[0] + 1, token.content.removesuffix("\n").split("\n") if token.content else []
        is_closed = token.map[1] - line > len(inside)
        yield Block(line, token.info.strip(), token.content, "" if is_closed else "is never closed")
        # A fence that is meant to be quoted is shorter than the one around it.
        for number, inner in enumerate(inside, line + 1):
            if inner.startswith(token.markup):
                yield _swallowed(number, inner.lstrip(token.markup[0]).strip(), line)


def org_blocks(text: str) -> Iterator[Block]:
    lines = enumerate(text.split("\n"), 1)
    for line, opening in lines:
        begin = _ORG_BEGIN.fullmatch(opening)
        if not begin:
            continue
        kind = begin[1].lower()
        if kind not in _ORG_VERBATIM or not opening.lstrip().lower().startswith(f"#+begin_{kind}"):
            name = begin[2] if begin[2].strip() else kind
            yield Block(line, name.strip(), "", "does not start with #+begin_src")
            continue
        inside, flaw = [], "is never closed"
        for number, inner in lines:
            if inner.strip().lower() == f"#+end_{kind}":
                flaw = ""
                break
            inside.append(inner)
            if kind == "src" and (nested := _ORG_BEGIN.fullmatch(inner)):
                yield _swallowed(number, nested[2].strip(), line)
        body = _ORG_ESCAPE.sub(r"\1", dedent("\n".join(inside)))
        info = _ORG_SETTINGS.sub("", begin[2]).strip()
        yield Block(line, info, body, flaw if kind == "src" else "does not start with #+begin_src")


def _swallowed(line: int, info: str, outer: int) -> Block:
    return Block(line, info, "", f"stands inside the block of line {outer}, which is not closed before it")
