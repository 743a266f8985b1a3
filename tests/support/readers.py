"""What must hold of the readers for any bytes at all. The laws and the fuzzer share it."""

from contextlib import suppress

from planlog._api.language import format_plan, parse, read_json, read_releases
from planlog._core.problems import PlanError

SEEDS = [
    b"% why\nx = read(lines('it''s.txt', 1, 2)). /* more */\ncreate(b, expr(field(input(x), text))).\n",
    b"run(command([chmod, 007, 'a b'], [cwd(src), env('CI', 1), write('/tmp'), timeout(1.5), network])).",
    b"sync_remote(op(push(origin, main), [no_hooks])). diff(revision(remote(o, m)), ref(symbol_ref{name:f, arity:2})).",
    b'tool(t, x, d{a:[-1, true, f(x), k-v], b:expr(object([k-list([literal("\\x41\\\\u00e9")])]))}).',
    b'edit(span(source_span{file:a, start_byte:0, end_byte:1}), insert_after("x")). delegate(t, [tool(read)]).',
    b"plan_graph(steps([step(a, delete, delete(x), r), step(b, index, index(all), b)]),\n"
    b"  depends_on([depends_on(b, [a])]), obligations([obligation(step:a, satisfies:r1)])).",
    b'{"steps": [{"id": "a", "op": "run", "args": {"command": ["a", 1.50], "env": {"A": "b"}}, "bind": "r"},\n'
    b'{"id": "b", "op": "create", "args": {"path":"x", "content": {"expr": {"field": [{"input": "r"}, "stdout"]}}}}],\n'
    b'"depends_on": [{"step": "b", "requires": ["a"]}], "obligations": [{"step": "a", "satisfies": "r1"}]}',
    b'Sure:\n\n  ```prolog\n  create(a, "\n  ```\n  ").\n  ```\nDone.',
    b"release(delete, 'a.txt').\n",
    b'[{"effect": "delete", "target": "a.txt"}]',
]


def hold_readers(data):
    """Each reader gives a value or a located PlanError, and a plan survives being printed."""
    for read in (read_releases, read_json):
        with suppress(PlanError):
            read(data, "input")
    try:
        plan = parse(data)
    except PlanError as error:
        assert error.errors
        for fault in error.errors:
            assert fault.kind != "setup" and fault.message and fault.hint, fault
            assert fault.position or fault.kind == "limit_exceeded", fault
        return
    assert parse(plan.to_json()) == plan
    assert parse(format_plan(plan, "term")) == plan
    printed = format_plan(data)
    assert parse(printed) == plan
    assert format_plan(printed) == printed
