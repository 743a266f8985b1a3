"""Indent new code as the definition beside it is."""

from planlog._adapters.observe.symbols.parsing import parse

_STRINGS = frozenset(("string", "template_string", "string_literal", "raw_string_literal"))


def indented(text: str, indentation: str, language: str) -> str:
    """Text that starts at the margin is moved in. If its later lines are in place already, only the first moves."""
    lines = text.split("\n")
    filled = [at for at, line in enumerate(lines) if line.strip()]
    if not indentation or not filled or lines[filled[0]][0] in " \t":
        return text
    quoted = _rows_in_strings(text, language)
    first, *later = (at for at in filled if at not in quoted)
    is_in_place = all(lines[at].startswith(indentation) for at in later)
    if is_in_place and later and language == "python" and _opens_a_block(lines[first]):
        is_in_place = lines[later[0]].removeprefix(indentation)[0] in " \t"
    for at in [first] if is_in_place else [first, *later]:
        lines[at] = indentation + lines[at]
    return "\n".join(lines)


def _opens_a_block(line: str) -> bool:
    return any(code.rstrip().endswith(":") for code in (line, line.partition("  #")[0]))


def _rows_in_strings(text: str, language: str) -> set[int]:
    """The lines that start inside a string, whose value must not change. A docstring's may."""
    rows: set[int] = set()
    nodes = [] if language == "prolog" else [parse(language, text.encode())]
    for node in nodes:
        first, last = node.start_point.row, node.end_point.row
        if node.type not in _STRINGS:
            nodes += node.named_children if first < last else ()
        elif not (language == "python" and node.parent and node.parent.type == "expression_statement"):
            rows.update(range(first + 1, last + 1))
    return rows
