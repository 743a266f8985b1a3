"""Find what looks like a block of ours where no reader saw one, so that it is not passed over in silence."""

import re
from collections.abc import Container, Iterator

from planlog._core.problems import Position, Problem
from planlog._frontends.conform.files import DOCS, is_doc

_OPENING = (
    r"(?:```|~~~|:::|\.\.[ \t]+[\w-]{0,20}(?:code|highlight)[\w-]{0,20}[ \t]*::?|#\+begin[_ -]?\w{0,20}|:language:"
    r"|\[source,|<code[^>\n]{0,80}language-|\\begin\{minted\})"
    r"""[ \t{."']{0,9}(?:[\w-]{1,20}\}[ \t]{0,9})?planlog\b"""
)
_MARK = r"(?:<!--|\.\.|#)[ \t]*planlog[-_]rout"
_IN_A_DOC = re.compile(rf"[\s>*+|-]{{0,80}}(?:<pre>)?(?:{_OPENING}|{_MARK})", re.IGNORECASE)
_ELSEWHERE = re.compile(rf"{_OPENING}|planlog-(?:claims|spec|policy|routes)\b", re.IGNORECASE)
_EXCERPT_WIDTH = 160


def stray_blocks(path: str, lines: list[str], read: Container[int]) -> Iterator[Problem]:
    """In a doc that was checked. `read` has the lines that its reader took for code blocks or marks."""
    for number, line in enumerate(lines, 1):
        if number not in read and _IN_A_DOC.match(line):
            hint = "Write it as this kind of doc writes a code block. A table is checked in Markdown only."
            message = "This looks like a block of planlog's, but it is not read as one, so it is not checked."
            yield Problem("unsupported", message, hint, position=whole_line(path, number, line))


def passed_over(path: str, text: str) -> Iterator[Problem]:
    """In a file that was not checked. The first such block speaks for all."""
    if "planlog" in text.lower() and (found := _ELSEWHERE.search(text)):
        number = text.count("\n", 0, found.start()) + 1
        why = "it lies where the search does not go" if is_doc(path) else "planlog does not read this kind of file"
        hint = "Name it to have it checked." if is_doc(path) else f"Move the block to a doc: {', '.join(DOCS)}."
        position = whole_line(path, number, text.split("\n", number)[number - 1])
        message = f"{path} names a block of planlog's and is not checked: {why}."
        yield Problem("unsupported", message, hint, position=position)


def whole_line(path: str, number: int, line: str) -> Position:
    excerpt = line[:_EXCERPT_WIDTH].rstrip()
    indent = len(excerpt) - len(excerpt.lstrip())
    return Position(number, indent + 1, max(1, len(excerpt) - indent), excerpt, 1, path)
