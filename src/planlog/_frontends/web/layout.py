"""Where each step and arrow of the graph goes. The order runs from left to right."""

from collections.abc import Sequence
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import groupby
from typing import NamedTuple

from fast_sugiyama import from_edges

from planlog._frontends.outline import Node

WIDTH, HEIGHT = 200, 62
_COLUMN, _ROW, _MARGIN = WIDTH + 36, HEIGHT + 16, 6
_LOOSE_PER_ROW = 5

MOST_STEPS = 2000
_MOST_SEGMENTS = 20_000
"""An arrow has one for each column that it crosses, and the cost of a layout grows with their number."""

_Point = tuple[int, int]
_Edges = tuple[tuple[int, int], ...]


class Drawing(NamedTuple):
    width: int
    height: int
    corners: list[_Point]
    """The top left of each step's box."""
    lines: str
    heads: str
    """Both are SVG paths."""


def drawing(nodes: Sequence[Node]) -> Drawing | None:
    """None for a graph that is too large to be of use."""
    if not 0 < len(nodes) <= MOST_STEPS:
        return None
    index = {node.name: at for at, node in enumerate(nodes)}
    edges = tuple((index[earlier], at) for at, node in enumerate(nodes) for earlier in node.after)
    return _drawn(len(nodes), edges) if _segments(edges) <= _MOST_SEGMENTS else None


def _segments(edges: _Edges) -> int:
    before = {later: [earlier for earlier, _ in group] for later, group in groupby(edges, lambda edge: edge[1])}
    column: dict[int, int] = {}
    for node in TopologicalSorter(before).static_order():
        column[node] = 1 + max((column[earlier] for earlier in before.get(node, ())), default=0)
    return sum(column[later] - column[earlier] for earlier, later in edges)


@lru_cache(maxsize=8)
def _drawn(count: int, edges: _Edges) -> Drawing:
    corners: dict[int, _Point] = {}
    lines: list[str] = []
    top = _MARGIN
    for points, segments in map(_laid_out, _components(edges)):
        here = {node: (_MARGIN + x, top + y) for node, (x, y) in points.items()}
        lines += [_curve(here[earlier], here[later], through=later >= count) for earlier, later in segments]
        corners |= {node: corner for node, corner in here.items() if node < count}
        top = max(y for _, y in here.values()) + _ROW
    for at, node in enumerate([node for node in range(count) if node not in corners]):
        corners[node] = (_MARGIN + at % _LOOSE_PER_ROW * _COLUMN, top + at // _LOOSE_PER_ROW * _ROW)
    entered = (corners[later] for later in dict.fromkeys(later for _, later in edges))
    heads = "".join(f"M{x - 1} {y + HEIGHT // 2}l-8-4v8z" for x, y in entered)
    width = max(x for x, _ in corners.values()) + WIDTH + _MARGIN
    height = max(top - _ROW, *(y for _, y in corners.values())) + HEIGHT + _MARGIN
    return Drawing(width, height, [corners[node] for node in range(count)], "".join(lines), heads)


def _components(edges: _Edges) -> list[_Edges]:
    """The library can find connected components too, but then numbers one's waypoints like another's steps."""
    members: dict[int, set[int]] = {}
    for edge in edges:
        small, large = sorted((members.setdefault(node, {node}) for node in edge), key=len)
        if small is not large:
            large |= small
            members.update(dict.fromkeys(small, large))
    components: dict[int, list[tuple[int, int]]] = {}
    for edge in edges:
        components.setdefault(id(members[edge[0]]), []).append(edge)
    return sorted(map(tuple, components.values()), key=min)


def _laid_out(edges: _Edges) -> tuple[dict[int, _Point], list[tuple[int, int]]]:
    """One component, with its waypoints, which are numbered past every step."""
    steps = sorted({node for edge in edges for node in edge})
    local = {node: at for at, node in enumerate(steps)}
    renumbered = [(local[earlier], local[later]) for earlier, later in edges]
    [(positions, _, _, segments)] = from_edges(
        renumbered, vertex_spacing=_ROW, dummy_vertices=True, ranking_type="up", transpose=False
    )

    def number(node: int | str) -> int:
        return steps[int(node)] if int(node) < len(steps) else MOST_STEPS + int(node)

    across, last = min(x for _, (x, _) in positions), max(y for _, (_, y) in positions)
    points = {number(node): (round((last - y) / _ROW) * _COLUMN, round(x - across)) for node, (x, y) in positions}
    return points, [(number(earlier), number(later)) for earlier, later in segments or ()]


def _curve(start: _Point, end: _Point, *, through: bool) -> str:
    """From the right of one box to the left of the next, and on through a waypoint."""
    left, right, middle = start[0] + WIDTH, end[0] - 8, (start[0] + WIDTH + end[0] - 8) // 2
    high, low = start[1] + HEIGHT // 2, end[1] + HEIGHT // 2
    return f"M{left} {high}C{middle} {high} {middle} {low} {right} {low}" + f"h{WIDTH + 8}" * through
