"""What stands around a definition: its whole statement, and the decorators and comments that go with it."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from tree_sitter import Node

from planlog._adapters.observe.symbols.parsing import parse, with_plain_endings
from planlog._adapters.observe.symbols.symbol import Symbol
from planlog._adapters.observe.symbols.syntax import DECORATIONS, last_token

_STATEMENT_PARTS = re.compile(
    r"(expression|export)_statement|((lexical|variable|ambient|field)_)?declaration|variable_declarator"
    r"|assignment(_expression)?|type_definition|decorated_definition|enum_constant|enumerator|enum_variant"
)
_HOLDS_A_SEQUENCE = re.compile(
    r"module|program|source_file|translation_unit|compound_statement|object|ERROR|(preproc|switch)_\w+"
    r"|\w*(block|_body|_list|_type|_declarations|_parameters)|(const|var|type)_declaration"
)
_PARTED_BY_COMMAS = frozenset(("object", "enum_body", "enum_variant_list", "enumerator_list", "formal_parameters"))
_LINE_COMMENTS = {"python": b"#", "prolog": b"%"}
_DOC_COMMENT = re.compile(rb"///(?![/ ]*(?:/|<reference))|/\*\*(?![*/]| <module>)|%[!%] +\w")
_ABOUT_THE_FILE = re.compile(rb"#!|//!|/\*!|#.*coding[:=]|/// <reference|// *@(?:ts-(?:no)?check|flow)|/\*\* <module>")
_NOTICE = re.compile(rb"Copyright\b|SPDX-|@license\b|@file(?:overview)?\b")
_PROLOG_DECLARATION = rb":- *(?:dynamic|table|det|discontiguous|multifile|meta_predicate|public)\b.*?\b%b[/(].*\."


class _Piece(NamedTuple):
    start: int
    kind: Literal["comment", "decoration"]


class Surroundings:
    """`start` and `end` are those of the statement. `text` is the file with a line feed for each lone CR."""

    def __init__(self, language: str, data: bytes, symbol: Symbol) -> None:
        self.text, self._language = with_plain_endings(data), language
        self.start, self.end = symbol.start, symbol.end
        self._nodes: list[Node] = []
        self._before: Callable[[int], _Piece | None] = partial(_prolog_piece, self.text, symbol.name)
        if language != "prolog":
            root = parse(language, data)
            self._before = partial(_parsed_piece, root, self.text, symbol.name, language)
            self._nodes = _statement(root.descendant_for_byte_range(symbol.start, symbol.end) or root)
            if len(self._nodes) > 1:
                self.start, self.end = self._nodes[-1].start_byte, last_token(self._nodes[-1]).end_byte

    @property
    def is_shared(self) -> bool:
        """Whether its statement declares other names too."""
        if not self._nodes:
            return False
        own, *outer = self._nodes
        if own.type == "assignment":
            sides = own.child_by_field_name("left"), own.child_by_field_name("right"), own.parent
            return any(side and (side.type == "assignment" or "pattern" in side.type) for side in sides)
        if own.type.endswith("_specifier"):
            return any(node.child_by_field_name("declarator") for node in outer)
        names = max(len(own.children_by_field_name(field)) for field in ("name", "declarator"))
        return names > 1 or (own.type == "variable_declarator" and bool(outer))

    @property
    def is_in_a_sequence(self) -> bool:
        """Whether something else can stand beside it, which is not so in a call or under a bare `if`."""
        return self._holder is None or _HOLDS_A_SEQUENCE.fullmatch(self._holder.type) is not None

    @property
    def lacks_a_comma(self) -> bool:
        holder = self._holder.type if self._holder else ""
        is_listed = holder in _PARTED_BY_COMMAS or (holder, self._language) == ("field_declaration_list", "rust")
        following = self._nodes[-1].next_sibling if is_listed else None
        while following and following.is_extra:
            following = following.next_sibling
        return is_listed and not (following and following.type == ",")

    @property
    def group(self) -> Node | None:
        """The `const (…)`, `var (…)` or `type (…)` of Go that it is in."""
        holder = self._holder.parent if self._holder and self._holder.type == "var_spec_list" else self._holder
        return holder if self._language == "go" and holder and holder.type.endswith("_declaration") else None

    def widen_to(self, node: Node) -> None:
        self._nodes, self.start, self.end = [node], node.start_byte, last_token(node).end_byte

    def line_start(self, offset: int) -> int:
        return self.text.rfind(b"\n", 0, offset) + 1 or len(codecs.BOM_UTF8) * self.text.startswith(codecs.BOM_UTF8)

    def starts_a_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def indentation(self, offset: int) -> bytes:
        before = self.text[self.line_start(offset) : offset]
        return before[: len(before) - len(before.lstrip(b" \t"))]

    def lead(self) -> int:
        """Where the first of its decorators, attributes, overloads and comments starts.

        A comment is its own unless an empty line parts them. A doc comment may stand over one such gap.
        """
        first = certain = at = self.start
        gaps, depth = 0, len(self.indentation(self.start))
        while (end := self._past_last_word(at)) and (piece := self._before(end)):
            comment = self.text[piece.start : end]
            gaps += self.text.count(b"\n", end, at) > 1
            if piece.kind == "decoration":
                first = certain = piece.start
                gaps = 0
            elif _ABOUT_THE_FILE.match(comment):
                break
            elif _NOTICE.search(comment) and not _DOC_COMMENT.match(self.text, first):
                return first if gaps else certain
            elif b"\n" not in self.text[end:first]:
                first = piece.start
            elif not self.starts_a_line(piece.start) or len(self.indentation(piece.start)) > depth:
                gaps += 2
            elif gaps == 0 or (gaps == 1 and _DOC_COMMENT.match(comment) and not _NOTICE.search(comment)):
                first = piece.start
            at = piece.start
        return first

    def tail(self) -> int:
        """Where its last word or comment ends. Comments below it are its own while they are indented further."""
        mark, indentation = re.escape(_LINE_COMMENTS.get(self._language, b"//")), self.indentation(self.start)
        remark = rb"/\*(?s:.*?)\*/|" * (self._language != "python") + mark + rb"[^\r\n]*"
        # A comment with code behind it is that code's.
        on_its_line = rb"(?:[ \t]*;|\s*,)?(?:(?:[ \t]*(?>%b))+(?=[ \t]*\r?$))?" % remark
        below = rb"(?:\s*\n%b[ \t]+%b[^\r\n]*)*" % (re.escape(indentation), mark)
        found = re.compile(on_its_line + below, re.MULTILINE).match(self.text, self.end)
        return found.end() if found else self.end

    @property
    def _holder(self) -> Node | None:
        return self._nodes[-1].parent if self._nodes else None

    def _past_last_word(self, offset: int) -> int:
        while offset and self.text[offset - 1] in b" \t\r\n\f":
            offset -= 1
        return offset


def _statement(node: Node) -> list[Node]:
    """A definition, and the parts of its statement around it, innermost first."""
    is_bare_name = not node.child_count and node.parent and node.parent.byte_range == node.byte_range
    nodes = [node.parent if node.parent and is_bare_name else node]
    while (outer := nodes[-1].parent) and _STATEMENT_PARTS.fullmatch(outer.type):
        nodes.append(outer)
    return nodes


def _parsed_piece(root: Node, text: bytes, name: str, language: str, end: int) -> _Piece | None:
    """The comment or decoration that ends at an offset."""
    for node in _nodes_that_end(root, text, end):
        if node.type in ("comment", "line_comment", "block_comment"):
            # In Rust a doc comment is an attribute.
            binds = language == "rust" and node.child_by_field_name("outer")
            return _Piece(node.start_byte, "decoration" if binds else "comment")
        if node.type in DECORATIONS or node.type == "attribute_item":
            return _Piece(node.start_byte, "decoration")
        named = node.child_by_field_name("name") if node.type in ("function_signature", "method_signature") else None
        if named and named.text == name.encode():
            return _Piece(_statement(node)[-1].start_byte, "decoration")
    return None


def _nodes_that_end(root: Node, text: bytes, end: int) -> Iterator[Node]:
    node = root.descendant_for_byte_range(end - 1, end)
    if node and node.type == ";" and node.prev_sibling and node.prev_sibling.type == "method_signature":
        node = node.prev_sibling
    # Some comments take in the end of their line.
    while node and (node.end_byte <= end or text[end : min(node.end_byte, end + 1000)].isspace()):
        yield node
        node = node.parent


def _prolog_piece(text: bytes, name: str, end: int) -> _Piece | None:
    """Prolog's reader gives no comments, so these are known by how their lines start."""
    line = text[text.rfind(b"\n", 0, end) + 1 : end].removeprefix(codecs.BOM_UTF8).lstrip()
    if line.startswith(b"%"):
        return _Piece(end - len(line), "comment")
    if line.endswith(b"*/") and (start := text.rfind(b"/*", 0, end - 2)) >= 0:
        return _Piece(start, "comment")
    if re.match(_PROLOG_DECLARATION % re.escape(name.encode()), line):
        return _Piece(end - len(line), "decoration")
    return None
