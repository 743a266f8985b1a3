"""The blocks of a reStructuredText file, as docutils reads it."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives

from planlog._frontends.conform.blocks import CODE_DIRECTIVES, Block, field_options, words_of

_LITERAL = ("parsed-literal", "raw", "math", "doctest", "testcode", "testoutput")
# docutils would end a line at these, and an editor would not.
_NO_LINE_END = re.compile("[\x1c-\x1e\x85\u2028\u2029]")
_NO_DIRECTIVE = re.compile(r"(?:code[-_ ]?block|sourcecode|code)\s*:*[ \t]*(.*)", re.IGNORECASE)
_LOOKUP = threading.Lock()


def rst_blocks(text: str) -> Iterator[Block]:
    settings = frontend.get_default_settings(Parser)
    # Sphinx's roles are faults to plain docutils, and no concern of ours.
    settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
    settings.line_length_limit = len(text) * settings.tab_width
    document = utils.new_document("doc", settings)
    with _our_directives():
        Parser().parse(_NO_LINE_END.sub(" ", text), document)
    lines = text.split("\n")
    for node in document.findall(nodes.Element):
        if "block" in node:
            yield node["block"]
        elif isinstance(node, nodes.literal_block) and node.line and not isinstance(node.parent, nodes.system_message):
            yield Block(node.line - 1, (), node.astext())
        elif isinstance(node, nodes.comment) and (slip := _NO_DIRECTIVE.match(node.astext())):
            flaw = "is a comment to reStructuredText, as its name is not followed by two colons and a space"
            yield Block(_opening_line(node, slip[0], lines), words_of(slip[1]), flaw=flaw)


def _opening_line(comment: nodes.comment, opening: str, lines: list[str]) -> int:
    """docutils gives a comment the line at which it ends."""
    last = min(comment.line or len(lines), len(lines))
    return next((line for line in range(last, 0, -1) if opening in lines[line - 1]), last)


class _Code(Directive):
    """With no `option_spec`, its one argument is all that stands before the first blank line."""

    has_content, optional_arguments, final_argument_whitespace = True, 1, True

    def run(self) -> list[nodes.Node]:
        info, *header = "".join(self.arguments).split("\n")
        options = [field_options(line) for line in header if not line[:1].isspace()]
        is_code = self.name.lower() in CODE_DIRECTIVES
        words = (*words_of(info), *(word for found in options for word in found or ())) if is_code else ()
        flaw = "needs a blank line before its text" if None in options else ""
        between = max(0, self.content_offset - self.lineno) if self.content else 0
        return [nodes.container(block=Block(self.lineno, words, "\n".join(self.content), flaw, between))]


class _Container(Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        node = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, node)
        return [node]


@contextmanager
def _our_directives() -> Iterator[None]:
    """Any extension's directive may hold a block, and none may read a file. docutils has one lookup per process."""
    reader = threading.current_thread()

    def lookup(name: str, *more: Any) -> Any:
        if threading.current_thread() is not reader:
            return usual(name, *more)
        return _Code if name.lower() in CODE_DIRECTIVES + _LITERAL else _Container, []

    with _LOOKUP:
        usual, directives.directive = directives.directive, lookup  # type: ignore[assignment]
        try:
            yield
        finally:
            directives.directive = usual
