"""A report as one flat list of steps, and that list as Mermaid or DOT, where a plan's words stand only in labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planlog._core.pushes import Commit
from planlog._core.reports import Check, Report, StepReport
from planlog._core.text import visible

_LONGEST_LINE = 80
_MERMAID_SHAPES = {"plan_native": '["{}"]', "expert_owned": '(["{}"])', "host_tool": '{{{{"{}"}}}}'}
_DOT_SHAPES = {"plan_native": "shape=box", "expert_owned": "shape=box, style=rounded", "host_tool": "shape=hexagon"}

# Mermaid reads a label as Markdown and HTML, and finds `direction TB` anywhere in a line. Only what is inert stays.
_ACTIVE_IN_MERMAID = re.compile(
    r"^[\W_]|^\d(?=\d*[.)])|[^\w ./,=…?-]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|(?<=direction) ", re.I
)


class Node(NamedTuple):
    name: str
    """A child's step has its parent's id before its own."""
    step: StepReport
    after: tuple[str, ...]
    checks: Sequence[Check]

    @property
    def op(self) -> str:
        return self.step.op.partition("/")[0]

    @property
    def owner(self) -> str:
        return f"{self.step.expert} expert" if self.step.expert else self.step.route.replace("_", " ")

    @property
    def commits(self) -> list[Commit]:
        return [commit for check in self.checks if check.shown for commit in check.shown.commits]

    @property
    def action(self) -> tuple[str, str]:
        """Its effect and target if it has just one, and else its op and what that works on."""
        return (self.checks[0].effect, self.checks[0].target) if len(self.checks) == 1 else (self.op, self.step.subject)


def outline(report: Report) -> list[Node]:
    checks: dict[str, list[Check]] = {}
    for check in report.checks:
        checks.setdefault(check.step, []).append(check)
    return list(_nodes(report.steps, None, checks))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _nodes(steps: Sequence[StepReport], parent: str | None, checks: Mapping[str, Sequence[Check]]) -> Iterator[Node]:
    prefix, entry = ("", ()) if parent is None else (f"{parent}/", (parent,))
    for step in steps:
        name = prefix + step.id
        yield Node(name, step, tuple(prefix + earlier for earlier in step.requires) or entry, checks.get(name, ()))
        yield from _nodes(step.steps, name, checks)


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
