"""The blocks of an Org file."""

import re
from collections.abc import Iterator
from textwrap import dedent

from planlog._frontends.conform.blocks import OPTIONS, Block, is_near, swallowed, words_of

_BEGIN = re.compile(r"[ \t]*#\+begin[_ -]?(\w*)(.*)", re.IGNORECASE)
_HEADER = re.compile(r"[ \t]*#\+headers?:(.*)", re.IGNORECASE)
_VERBATIM = ("src", "example", "comment", "export", "verse")
_ESCAPE = re.compile(r"^([ \t]*),(?=,*(?:\*|#\+))", re.MULTILINE)
_SWITCH = re.compile(r"[-+][nrikl]")
_NO_SOURCE = "does not start with #+begin_src"


def org_blocks(text: str) -> Iterator[Block]:
    lines, headers = enumerate(text.split("\n"), 1), []
    for line, opening in lines:
        if header := _HEADER.fullmatch(opening):
            headers.append(header[1])
        elif begin := _BEGIN.fullmatch(opening):
            yield from _block(line, begin, headers, lines)
        if not (header or opening.lstrip().lower().startswith(("#+name:", "#+caption:"))):
            headers = []


def _block(line: int, begin: re.Match[str], headers: list[str], rest: Iterator[tuple[int, str]]) -> Iterator[Block]:
    kind = begin[1].lower()
    if kind not in _VERBATIM or not begin[0].lstrip().lower().startswith(f"#+begin_{kind}"):
        yield Block(line, words_of(begin[2]) or (kind,), flaw=_NO_SOURCE)
        return
    inside, flaw = [], "is never closed"
    for number, inner in rest:
        if inner.strip().lower() == f"#+end_{kind}":
            flaw = ""
            break
        inside.append(inner)
        if kind == "src" and (nested := _BEGIN.fullmatch(inner)):
            yield swallowed(number, nested[2], line)
    body = _ESCAPE.sub(r"\1", dedent("\n".join(inside)))
    words = tuple(_without_settings(words_of(" ".join([begin[2], *headers]))))
    yield Block(line, words, body, flaw if kind == "src" else _NO_SOURCE)


def _without_settings(words: tuple[str, ...]) -> Iterator[str]:
    """`:expect cycle` becomes `expect=cycle`, and Org's own switches and header arguments go."""
    is_theirs, rest = False, iter(words)
    for word in rest:
        if word.startswith(":") and is_near(word[1:], OPTIONS):
            yield f"{word[1:]}={next(rest, '')}"
        elif word.startswith(":") or _SWITCH.fullmatch(word):
            is_theirs = True
        elif not is_theirs or is_near(word.partition("=")[0], OPTIONS):
            yield word
