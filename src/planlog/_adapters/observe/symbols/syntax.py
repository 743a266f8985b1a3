"""Symbols from tree-sitter's syntax trees.

What a language defines is said in queries/LANGUAGE.scm, with these captures:

    @function, @class ...   a definition of that kind; of two patterns with the same @name, the later one wins
    @scope                  no definition, but the owner of those inside it
    @name, @parameters      its name, and the list that gives its arity
    @declarator             in C, the nest that holds both
    @owner                  its owner, where that does not enclose it
    @whole                  a wrapper such as `export`, which belongs to the span of the one definition in it

`(#set! in "class")` keeps a match only directly in a class, and `(#set! outside "function")` only outside functions.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from planlog._adapters.observe.symbols.parsing import definitions_query, is_hopeless, parse
from planlog._adapters.observe.symbols.symbol import Symbol

_PARTS = frozenset(("name", "parameters", "declarator", "owner"))
_CALLABLE = frozenset(("function", "method", "constructor", "property"))
DECORATIONS = frozenset(("decorator", "annotation", "marker_annotation"))
_NOT_PARAMETERS = frozenset(("keyword_separator", "positional_separator", "attribute_item", "receiver_parameter"))
_MACRO_CODE = re.compile(rb"""\A(?>"(?>\\.|[^"\\])*+"|'(?>\\.|[^'\\])*+'|(?!//).)*+""", re.DOTALL)
"""The body of a C macro up to a `//` comment, which the grammar counts as part of it."""
_NONE: list[Node | None] = [None]
_MAX_DEPTH = 1000
_MAX_OWNERS = 16


class _Match(NamedTuple):
    kind: str
    node: Node
    name: Node
    parameters: Node | None
    owner: Node | None
    settings: dict[str, str | None]
    pattern: int


def symbols(language: str, data: bytes, uses_of: str | None) -> list[Symbol]:
    root = parse(language, data)
    if is_hopeless(root):
        return []
    matches, wrappers = _matches(definitions_query(language), root)
    uses = _uses(root, data, uses_of) if uses_of else ()
    return list(_in_context(matches, wrappers, list(uses), root.has_error))


def _matches(query: Query, root: Node) -> tuple[list[_Match], dict[int, Node]]:
    cursor = QueryCursor(query)
    cursor.set_max_start_depth(_MAX_DEPTH)
    matches, wrappers, open_function = [], {}, (0, 0)
    patterns: dict[int, tuple[str, dict[str, str | None]]] = {}
    for pattern, captures in cursor.matches(root):
        if "whole" in captures:
            inside = [child for child in captures["whole"][0].named_children if not _is_trimming(child)]
            if len(inside) == 1:
                wrappers[inside[0].id] = captures["whole"][0]
            continue
        if pattern not in patterns:
            kind = next(capture for capture in captures if capture not in _PARTS and capture[0] != "_")
            patterns[pattern] = kind, query.pattern_settings(pattern)
        kind, settings = patterns[pattern]
        node = captures[kind][0]
        # Most matches are a function's own variables. `_in_context` would drop them too, at several times the cost.
        if kind != "field":
            open_function = node.byte_range if kind in _CALLABLE else (0, 0)
        elif open_function[0] < node.start_byte < open_function[1] and settings.get("outside") == "function":
            continue
        name, parameters = captures.get("name", _NONE)[0], captures.get("parameters", _NONE)[0]
        if "declarator" in captures:
            name, parameters = _declared(captures["declarator"][0])
        if name and not name.is_missing:
            parameters = parameters if kind != "field" and kind != "type" else None
            matches.append(_Match(kind, node, name, parameters, captures.get("owner", _NONE)[0], settings, pattern))
    return matches, wrappers


def _in_context(matches: list[_Match], wrappers: dict[int, Node], uses: list[Node], broken: bool) -> Iterator[Symbol]:
    """One pass in the order of the text, with the stack of definitions that are open."""
    events: list[tuple[int, int, int, _Match | Node]] = [(use.start_byte, 1, 0, use) for use in uses]
    events += [(match.node.start_byte, -match.node.end_byte, -match.pattern, match) for match in matches]
    around: list[tuple[_Match, tuple[str, ...]]] = []
    named = set()
    for start, _, _, event in sorted(events, key=lambda event: event[:3]):
        while around and around[-1][0].node.end_byte <= start:
            around.pop()
        outer, owners = around[-1] if around else (None, ())
        if isinstance(event, Node):
            if start not in named:
                yield Symbol(_text(event), None, owners, _argument_count(event), start, event.end_byte)
        elif event.name.start_byte not in named and _applies(event.settings, outer):
            owners = (*owners, _type_name(event.owner)) if event.owner else owners
            name = _type_name(event.name) if event.kind == "scope" else _text(event.name)
            if _repeats_typedef(event, name, outer):
                named.add(event.name.start_byte)
                continue
            if event.kind != "scope":
                named.add(event.name.start_byte)
                yield _definition(event, name, owners, wrappers, broken)
            if event.kind != "field":
                around.append((event, (*owners, name)[-_MAX_OWNERS:]))


def _applies(settings: dict[str, str | None], outer: _Match | None) -> bool:
    place = None if outer is None else "function" if outer.kind in _CALLABLE else outer.kind
    return settings.get("in", place) == place and settings.get("outside", "") != place


def _repeats_typedef(match: _Match, name: str, outer: _Match | None) -> bool:
    """C's `typedef struct node {...} node;` is one definition."""
    return bool(outer and outer.node.type == "type_definition" and match.kind == "type" and _text(outer.name) == name)


def _definition(match: _Match, name: str, owners: tuple[str, ...], wrappers: dict[int, Node], broken: bool) -> Symbol:
    node = match.node
    while node.id in wrappers:
        node = wrappers[node.id]
    last = last_token(node)
    closed = broken and last.type == "}" and not last.is_missing and _has_braces(node)
    sound = not broken or closed or not (node.has_error or _error_follows(node))
    arity = _parameter_count(match.parameters) if match.parameters else None
    end = last.end_byte
    if last.type == "preproc_arg":
        end = last.start_byte + len(_MACRO_CODE.findall(last.text or b"")[0].rstrip())
    return Symbol(name, match.kind, owners, arity, _first_word(node), end, sound)


def _has_braces(node: Node) -> bool:
    """In Python a last `}` closes a dictionary, and says nothing of where the definition ends."""
    body = node.child_by_field_name("body")
    return node.type not in ("function_definition", "class_definition") or (body is not None and body.type != "block")


def _error_follows(node: Node) -> bool:
    following = node.next_sibling
    return following is not None and following.is_error and following.start_point[1] > node.start_point[1]


def _is_trimming(node: Node) -> bool:
    return node.type in DECORATIONS or (node.is_extra and not node.is_error)


def _first_word(node: Node) -> int:
    """Decorators and annotations stay outside the span, in every language."""
    for child in node.children:
        for part in child.children if child.type == "modifiers" else (child,):
            if not _is_trimming(part):
                return part.start_byte
    return node.start_byte


def last_token(node: Node) -> Node:
    """The grammars count comments that follow a block's last statement as part of the block."""
    last = node.descendant_for_byte_range(node.end_byte - 1, node.end_byte) if node.end_byte else None
    if last and not (node.has_error or last.child_count or last.is_extra) and last.end_byte == node.end_byte:
        return last
    while True:
        children = (node.child(at) for at in reversed(range(node.child_count)))
        last = next((child for child in children if child and _is_solid(child)), None)
        if last is None:
            return node
        node = last


def _is_solid(node: Node) -> bool:
    return node.is_missing or (node.end_byte > node.start_byte and not _is_trimming(node))


def _parameter_count(parameters: Node) -> int:
    if parameters.type == "identifier":
        return 1
    listed = [one for one in parameters.named_children if not one.is_extra and one.type not in _NOT_PARAMETERS]
    if parameters.type != "parameter_list":
        return len(listed)
    # C writes `(void)` for none, and Go `(a, b int)` for two.
    if len(listed) == 1 and listed[0].text == b"void":
        return 0
    return sum(len(one.children_by_field_name("name")) or 1 for one in listed)


def _declared(node: Node) -> tuple[Node | None, Node | None]:
    """The name at the heart of a C declarator, and the parameters nearest to it."""
    parameters = None
    while node.type.endswith("declarator") and node.named_child_count:
        parameters = node.child_by_field_name("parameters") or parameters
        inner = (child for child in node.named_children if child.type.endswith(("declarator", "identifier")))
        node = node.child_by_field_name("declarator") or next(inner, node.named_children[0])
    return (node if node.child_count == 0 else None), parameters


def _type_name(node: Node) -> str:
    """`Stack`, from the likes of `*Stack[T]` and `&'a crate::Stack<T>`."""
    while inner := node.child_by_field_name("type") or node.child_by_field_name("name") or _pointee(node):
        node = inner
    return _text(node)


def _pointee(node: Node) -> Node | None:
    return node.named_children[-1] if node.type == "pointer_type" else None


def _uses(root: Node, source: bytes, name: str) -> Iterator[Node]:
    for found in re.finditer(rb"(?<!\w)" + re.escape(name.encode()) + rb"(?!\w)", source):
        node = root.descendant_for_byte_range(*found.span())
        if node and node.byte_range == found.span() and "identifier" in node.type:
            yield node


def _argument_count(name: Node) -> int | None:
    """For `f(a)` and `x.f(a)`, the call is the name's parent or the one above."""
    node = name
    while (parent := node.parent) and parent.end_byte == name.end_byte:
        node = parent
    arguments = parent.child_by_field_name("arguments") if parent else None
    if arguments is None or node.next_sibling != arguments:
        return None
    return _parameter_count(arguments) if arguments.type in ("arguments", "argument_list") else 1


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
