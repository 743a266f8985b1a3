"""Syntax trees from tree-sitter, and how far a broken one can be trusted."""

import importlib
import os
import re
from functools import cache

from tree_sitter import Language, Node, Parser, Query

_QUERIES = {"javascript": ("ecmascript", "javascript"), "typescript": ("ecmascript", "typescript")}
_QUERIES["tsx"] = _QUERIES["typescript"]
_MAX_LOOSE_TOKENS = 10_000
_PYTHON_TOKEN = re.compile(
    rb"""(?P<string> ("{3}|'{3}) (?>\\.|(?!\2)[^\\])*+ \2? | (["']) (?>\\\r\n|\\.|(?!\3)[^\\\n])*+ \3? )
       | (?P<opening> [(\[{] ) | (?P<closing> [)\]}] ) | \#[^\n]* | \\?\r?\n""",
    re.VERBOSE | re.DOTALL,
)


@cache
def _grammar(language: str) -> Language:
    if language in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())


@cache
def definitions_query(language: str) -> Query:
    source = ""
    for name in _QUERIES.get(language, (language,)):
        with open(os.path.join(os.path.dirname(__file__), "queries", f"{name}.scm"), encoding="utf-8") as file:
            source += file.read()
    return Query(_grammar(language), source)


def may_hide(language: str, data: bytes, name: str) -> bool:
    """Whether a syntax error may keep a definition of the name from being seen."""
    root = parse(language, data)
    # Python has no closing brace at which the parser could find its feet again.
    if root.has_error and (language == "python" or is_hopeless(root)):
        return True
    doubtful = (node if node.is_error else node.child_by_field_name("name") for node in _broken(root))
    return any(node and name.encode() in (node.text or b"") for node in doubtful)


def parse(language: str, data: bytes) -> Node:
    parser, source = Parser(_grammar(language)), with_plain_endings(data)
    root = parser.parse(source).root_node
    if language == "python" and root.has_error:
        second = parser.parse(_with_bracketed_lines_joined(source)).root_node
        return root if second.has_error else second
    return root


def with_plain_endings(data: bytes) -> bytes:
    """The grammars do not take a lone CR for the end of a line. No offset moves."""
    return re.sub(rb"\r(?!\n)", b"\n", data) if b"\r" in data else data


def errors(language: str, data: bytes) -> list[Node]:
    """The innermost ones, in the order of the text."""
    innermost = (node for node in _broken(parse(language, data)) if not any(each.has_error for each in node.children))
    return sorted(innermost, key=lambda node: node.start_byte)


def _broken(root: Node) -> list[Node]:
    """The errors, and the nodes around them."""
    broken = [root] if root.has_error else []
    for node in broken:
        broken += [child for child in node.children if child.has_error]
    return broken


def is_hopeless(root: Node) -> bool:
    """A query takes quadratic time over the loose tokens of an error."""
    return any(node.is_error and node.child_count > _MAX_LOOSE_TOKENS for node in _broken(root))


def _with_bracketed_lines_joined(source: bytes) -> bytes:
    """Python with spaces for the comments and line breaks inside brackets. No offset moves.

    The grammar can end a block at a line inside brackets that is indented less than the block.
    """
    joined, depth = bytearray(source), 0
    for token in _PYTHON_TOKEN.finditer(source):
        if token["opening"]:
            depth += 1
        elif token["closing"]:
            depth -= 1
        elif depth > 0 and not token["string"]:
            joined[token.start() : token.end()] = b" " * len(token[0])
    return bytes(joined)
