import json

import pytest
from support.plans import faults

from planlog._api.language import parse
from planlog._core.expressions import as_declared, fill
from planlog._kb.language import ground_arguments, unordered_writes

READ = {"path": "a", "text": "hello", "truncated": False, "lossy": False}


def grounded(term, value):
    (step,) = parse(term.replace("V", "expr(input(v))")).steps
    args, waiting = fill(step.args, {"v": as_declared(value)})
    assert not waiting
    return json.loads(json.dumps(ground_arguments(step.op, args)))


@pytest.mark.parametrize(
    ("term", "value", "key", "normal"),
    [
        ("delete(V)", "./a//b", "path", "a/b"),
        ("index(V)", "all", "scope", {"path": "all"}),
        ("create(b, V)", READ, "content", "hello"),
        ("edit(b, insert_after(V))", READ, "content", {"insert_after": "hello"}),
        ("create(b, V)", 3, "content", "3"),
        ("run(V)", ["a b", 1], "command", ["a b", "1"]),
        ("read(lines(a, 1, V))", "12", "source", {"path": "a", "lines": [1, 12]}),
        ("read(span(V))", {"file": "./a", "start_byte": 0, "end_byte": 1}, "source",
         {"span": {"file": "a", "start_byte": 0, "end_byte": 1}}),
        ("tool(t, x, [V])", {"expr": {"input": "v"}}, "value", [{"expr": {"input": "v"}}]),
        ("tool(t, x, V)", {**READ, "truncated": True}, "value", {**READ, "truncated": True}),
        ("delete(expr(field(field(input(v), 1), path)))", [{}, {"path": "p"}], "path", "p"),
    ],
)  # fmt: skip
def test_a_late_value_is_checked_and_normalized(term, value, key, normal):
    assert grounded(term, value)[key] == normal


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("create(b, V)", {"instruction": "do it"}),
        ("edit(b, V)", {"insert_after": "x"}),
        ("create(b, V)", {"expr": {"literal": "x"}}),
        ("create(b, V)", {**READ, "truncated": True}),
        ("create(b, expr(field(input(v), text)))", {**READ, "lossy": True}),
        ("edit(b, insert_before(V))", {**READ, "lossy": True}),
        ("run(V)", "rm -rf x"),
        ("run(V)", {"argv": ["ls"]}),
        ("delete(V)", ""),
        ("delete(V)", "a\0"),
        ("delete(V)", None),
        ("read(V)", {"path": "a"}),
        ("sync_remote(fetch(V))", "--upload-pack=x"),
        ("tool(V, x, [])", "delete"),
        ("tool(t, x, V)", object()),
        ("delete(expr(field(input(v), path)))", "text"),
        ("delete(expr(field(input(v), 2)))", ["a"]),
    ],
)
def test_a_late_value_is_only_ever_data(term, value):
    assert [fault.kind for fault in faults(value, lambda value: grounded(term, value))] == ["invalid_args"]


def test_filling_in_two_rounds_never_evaluates_a_value():
    (step,) = parse("tool(t, expr(input(a)), expr(input(b))).").steps
    trap = {"expr": {"input": "a"}}
    first, waiting = fill(step.args, {"b": trap})
    second, none = fill(ground_arguments("tool", first), {"a": "secret"})
    assert (waiting, none) == ({"target"}, set())
    assert ground_arguments("tool", second) == {"name": "t", "target": "secret", "value": trap}


def test_writes_are_checked_again_with_their_real_paths():
    plan = parse("plan_graph(steps([step(a, delete, delete(link)),\nstep(b, delete, delete(real))])).")
    assert unordered_writes(plan, [(0, "x"), (1, "xy")]) == []
    (fault,) = unordered_writes(plan, [(0, "real/f"), (1, "real")])
    assert (fault.kind, fault.step, fault.line) == ("unordered_writes", "b", 2)
