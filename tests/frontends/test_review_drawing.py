"""Diffs, the graph's layout, and the graph as text."""

import json
import re
from html import unescape
from itertools import combinations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from planlog._core.diffs import unified
from planlog._core.reports import StepReport
from planlog._frontends.cli.app import run as planlog
from planlog._frontends.outline import Node
from planlog._frontends.patches import patches_of
from planlog._frontends.web import layout
from planlog._frontends.web.diffs import Painter
from planlog._frontends.web.markup import plain

LINES = st.lists(
    st.sampled_from(["", "x = 1", "x = '<b>'", '"""', "-- a", "++ b", "@@ -1 +1 @@", "\\", "a\r", "\u202e"])
)


@settings(max_examples=60)
@given(LINES, LINES, st.sampled_from(["a.py", "a.md", "a.html", "a"]))
def test_each_side_of_a_diff_shows_that_files_own_lines(old, new, name):
    diff = next(iter(patches_of(unified("\n".join(old).encode(), "\n".join(new).encode(), name))), None)
    html = "".join(block for _, block in Painter(10_000).diff(diff).blocks) if diff else ""
    html = html.replace('<span class="unended">no newline at end</span>', "")
    assert bool(diff) == ("\n".join(old) != "\n".join(new))
    for tag, lines in (("del", old), ("ins", new)):
        found = re.findall(f'<{tag} data-line="(\\d+)">(.*?)</{tag}>', html)
        assert [unescape(re.sub("<.*?>", "", text)) for _, text in found] == [
            plain(lines[int(n) - 1]) for n, _ in found
        ]
    assert not diff or diff.added - diff.removed == sum(
        sign * len(re.findall(".*\n|.+", "\n".join(lines))) for sign, lines in ((1, new), (-1, old))
    )


def nodes_of(count, edges):
    step = StepReport("", "run/1", "plan_native")
    return [Node(str(at), step, tuple(str(a) for a, b in sorted(edges) if b == at), ()) for at in range(count)]


@settings(max_examples=60)
@given(st.sets(st.sampled_from(list(combinations(range(12), 2))), max_size=25))
@example({(0, 4), (5, 11), (2, 7), (7, 10), (1, 8), (5, 7), (7, 9), (1, 7), (6, 10), (9, 11)})
def test_boxes_never_overlap_and_arrows_point_right(edges):
    drawing = layout.drawing(nodes_of(12, edges))
    corners = drawing.corners
    assert all(corners[a][0] + layout.WIDTH < corners[b][0] for a, b in edges)
    assert all(abs(x - u) > layout.WIDTH or abs(y - v) > layout.HEIGHT for (x, y), (u, v) in combinations(corners, 2))
    assert all(0 <= x <= drawing.width - layout.WIDTH and 0 <= y <= drawing.height - layout.HEIGHT for x, y in corners)


def test_a_graph_past_the_limits_is_not_drawn():
    assert layout.drawing(nodes_of(layout.MOST_STEPS + 1, ())) is None
    assert layout.drawing(nodes_of(60, list(combinations(range(60), 2)))) is None


def test_a_deletion_lists_the_top_of_a_large_tree(project):
    for number in range(100):
        project.write(f"out/cache/{number}")
    project.write("out/precious\n.txt")
    lines = project.workspace().plan("delete(out).").diff.splitlines()
    assert (len(lines), lines[-2:]) == (42, ["  removes 'out/precious\\n.txt'", "  and 62 more"])


@pytest.fixture
def graph(project, capsys):
    def graph(plan, *options):
        code = planlog(["graph", project.save(plan), "--workspace", str(project.root), *options])
        return code, capsys.readouterr().out

    return graph


def test_a_graph_tells_routes_apart_and_keeps_the_order(graph):
    plan = "end = create(a, hi). run([ls])."
    assert graph(plan)[1].splitlines() == [
        "flowchart TD",
        '  n1(["end, write expert<br/>create a"])',
        '  n2["s2, plan native<br/>run ls"]',
        "  n1 --> n2",
    ]
    assert json.loads(graph(plan, "--format", "dot", "--json")[1])["text"].splitlines()[2:] == [
        '  n1 [label="end, write expert\\ncreate a", shape=box, style=rounded];',
        '  n2 [label="s2, plan native\\nrun ls", shape=box];',
        "  n1 -> n2;",
        "}",
    ]
    assert graph("delete(") == (2, "")


def test_a_name_stays_inside_its_label(graph):
    plan = {"steps": [{"id": "a", "op": "delete", "args": {"path": '"]<b>`&lt;\\N\n\u202e direction LR'}}]}
    [label] = re.fullmatch(r'flowchart TD\n  n1\["a, plan native<br/>([\w #;]*)"\]\n', graph(plan)[1]).groups()
    assert "direction LR" not in label
    assert unescape(label.replace("#", "&#")) == 'delete "]<b>`&lt;\\N\\n\\u202e direction LR'
    assert r'delete \"]<b>`&amp;lt;\\N\\n\\u202e direction LR", shape' in graph(plan, "--format", "dot")[1]
