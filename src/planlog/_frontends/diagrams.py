"""A plan's steps as Mermaid or DOT. Nodes are numbered, so a plan's own words stand only in escaped labels."""

import re
from collections.abc import Iterator, Sequence

from planlog._core.text import visible
from planlog._frontends.outline import Node, shortened

_LONGEST_LINE = 80
_MERMAID_SHAPES = {"plan_native": '["{}"]', "expert_owned": '(["{}"])', "host_tool": '{{{{"{}"}}}}'}
_DOT_SHAPES = {"plan_native": "shape=box", "expert_owned": "shape=box, style=rounded", "host_tool": "shape=hexagon"}

# Mermaid reads a label as Markdown and HTML, and finds `direction TB` anywhere in a line. Only what is inert stays.
_ACTIVE_IN_MERMAID = re.compile(
    r"^[\W_]|^\d(?=\d*[.)])|[^\w ./,=…?-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|(?<=direction) ", re.I
)


def mermaid(nodes: Sequence[Node]) -> str:
    lines = ["flowchart TD"]
    for number, node in enumerate(nodes, 1):
        label = "<br/>".join(_ACTIVE_IN_MERMAID.sub(lambda mark: f"#{ord(mark[0])};", line) for line in _label(node))
        lines.append(f"n{number}{_MERMAID_SHAPES[node.step.route].format(label)}")
    lines += [f"n{earlier} --> n{later}" for earlier, later in _edges(nodes)]
    return "\n  ".join(lines) + "\n"


def dot(nodes: Sequence[Node]) -> str:
    lines = ["digraph plan {", 'node [fontname="sans-serif"];']
    for number, node in enumerate(nodes, 1):
        # Graphviz expands `\N` and `&lt;` even in a quoted string.
        escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in _label(node))
        label = "\\n".join(escaped)
        lines.append(f'n{number} [label="{label}", {_DOT_SHAPES[node.step.route]}];')
    lines += [f"n{earlier} -> n{later};" for earlier, later in _edges(nodes)]
    return "\n  ".join(lines) + "\n}\n"


def _label(node: Node) -> list[str]:
    lines = (f"{node.name}, {node.owner}", " ".join(node.action).rstrip(" "))
    return [visible(shortened(line, _LONGEST_LINE)) for line in lines]


def _edges(nodes: Sequence[Node]) -> Iterator[tuple[int, int]]:
    numbers = {node.name: number for number, node in enumerate(nodes, 1)}
    return ((numbers[earlier], number) for number, node in enumerate(nodes, 1) for earlier in node.after)
