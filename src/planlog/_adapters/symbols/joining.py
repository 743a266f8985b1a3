"""A way round a fault of tree-sitter's Python grammar, which can end a block at a dedented line inside brackets."""

import re

_TOKEN = re.compile(
    rb"""(?P<string> ("{3}|'{3}) (?:\\.|(?!\2)[^\\])*+ \2? | (["']) (?:\\\r\n|\\.|(?!\3)[^\\\n])*+ \3? )
       | (?P<opening> [(\[{] ) | (?P<closing> [)\]}] ) | \#[^\n]* | \\?\r?\n""",
    re.VERBOSE | re.DOTALL,
)


def with_bracketed_lines_joined(source: bytes) -> bytes:
    """Python with spaces for the comments and line breaks inside brackets. No offset moves."""
    joined, depth = bytearray(source), 0
    for token in _TOKEN.finditer(source):
        if token["opening"]:
            depth += 1
        elif token["closing"]:
            depth -= 1
        elif depth > 0 and not token["string"]:
            joined[token.start() : token.end()] = b" " * len(token[0])
    return bytes(joined)
