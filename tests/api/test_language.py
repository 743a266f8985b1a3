import copy
import json
import pickle

import pytest
from support.plans import arguments, faults, underlined

from planlog._api.language import format_plan, parse

SPAN = {"file": "a", "start_byte": 0, "end_byte": 2}


@pytest.mark.parametrize(
    ("term", "normal"),
    [
        ("sync_remote(op(pull))", {"op": "pull"}),
        ("sync_remote(op(fetch(up), [no_hooks]))", {"op": "fetch", "remote": "up", "hooks": False}),
        ("run(command(make))", {"command": ["make"]}),
        ("run([seq, 007, 1.50, 0x1F, -3, true, 99999999999999999999])",
         {"command": ["seq", "007", "1.50", "0x1F", "-3", "true", "99999999999999999999"]}),
        ("run(command(argv([a]), [cwd('./'), timeout(600)]))", {"command": ["a"]}),
        ("run(command([a], [network, write(y), env('CI', 1), write('x/'), write(y)]))",
         {"command": ["a"], "network": True, "write": ["x", "y"], "env": {"CI": "1"}}),
        ("index(scope(all))", {"scope": "all"}),
        ("index(path(all))", {"scope": {"path": "all"}}),
        ("index('./all')", {"scope": {"path": "all"}}),
        ("delete('./a//b/')", {"path": "a/b"}),
        ("delete('//a/./../b')", {"path": "/a/../b"}),
        ("'delete'(caf\u00e9)", {"path": "caf\u00e9"}),
        ("edit(target(path(a)), content(literal(b)))", {"target": {"path": "a"}, "content": "b"}),
        ("read(span(source_span{file:'./a', start_byte:0, end_byte:2}))", {"source": {"span": SPAN}}),
        ("read(ref(symbol_ref(symbol_ref{name:f, occurrence:definition})))", {"source": {"ref": {"name": "f"}}}),
        ("diff(revision(branch(b)), head)", {"left": {"revision": {"branch": "b"}}, "right": {"path": "head"}}),
        ("delegate(task(t), caps([tool(search), tool(read)]))", {"task": "t", "caps": ["tool(read)", "tool(search)"]}),
        ("tool(t, x, _{a:[true, 'true', 1.5, f(x), k-1]})",
         {"name": "t", "target": "x", "value": {"a": [True, "true", 1.5, {"f": ["x"]}, {"-": ["k", 1]}]}}),
        ("index(expr(input(p)))", {"scope": {"path": {"expr": {"input": "p"}}}}),
    ],
)  # fmt: skip
def test_terms_come_to_their_normal_form(term, normal):
    assert arguments(term) == normal


def step(op, args):
    return f'{{"steps": [\n{{"id": "s1", "op": "{op}", "args": {args}}}]}}'


@pytest.mark.parametrize(
    ("op", "args", "term"),
    [
        ("edit", '{"target": "a", "replacement": "b"}', "edit(a, b)"),
        ("create", '{"path": "a", "literal": "b"}', "create(a, b)"),
        ("run", '{"command": {"argv": ["sleep", 1.50]}, "cwd": null, "network": false}', "run([sleep, 1.50])"),
        ("read", '{"source": {"path": "a", "lines": [1.0, 2]}}', "read(lines(a, 1, 2))"),
        ("create", '{"path": "a", "content": "\\ud83d\\ude00"}', "create(a, '\\U0001F600')"),
    ],
)
def test_json_aliases_mean_the_same(op, args, term):
    assert parse(step(op, args)) == parse(term)


@pytest.mark.parametrize(
    ("source", "kind", "culprit", "told"),
    [
        ("run([ls, --all]).", "syntax_error", "--all", "'--all'"),
        ("read(my-notes.md).", "syntax_error", "my-notes.md", "'my-notes.md'"),
        ("delete(src/*.pyc).", "syntax_error", "src/*.pyc", "'src/*.pyc'"),
        ("delete(\u00c9cole).", "syntax_error", "\u00c9cole", "variable"),
        ("locate(symbol_ref{name:Main}).", "syntax_error", "Main", "'Main'"),
        ("delete(\u2018a b\u2019).", "syntax_error", "\u2018", "curly quote"),
        ("delete(a\u200b).", "syntax_error", "\u200b", "zero width space"),
        ("run([a, b,]).", "syntax_error", ",", "trailing comma"),
        ("delete(a)\ndelete(b).", "syntax_error", ")", "full stop"),
        ("delete(a).delete(b).", "syntax_error", ".", "needs a space"),
        ("# tidy up\ndelete(a).", "syntax_error", "#", "%"),
        ('search("\\d+", all).', "syntax_error", "\\d", "\\\\d"),
        ("delete('a).\ndelete('b').", "syntax_error", "'a).", "not closed"),
        ("delete(a). /* b", "syntax_error", "/*", "never closed"),
        ("tool(t, x, _{[]:1}).", "syntax_error", "[]:1", "key:value"),
        ("serch(a, all).", "unknown_op", "serch", "search?"),
        ("run(git, status).", "unknown_op", "run", "1 argument, not 2"),
        ("tool(publish, draft-7, []).", "invalid_args", "draft-7", "'draft-7'"),
        ("tool(spawn_agent, x, []).", "invalid_args", "spawn_agent", "capability"),
        ("run('git status -s').", "invalid_args", "'git status -s'", "[git, status, '-s']"),
        ("run([a, 'b\\0\\']).", "invalid_args", "'b\\0\\'", "NUL"),
        ("run(command([a], [timeout(1), timeout(2)])).", "invalid_args", "2", "twice"),
        ("sync_remote(push(origin, '+main')).", "invalid_args", "'+main'", "git name"),
        ("read(lines(a, 5, 4)).", "invalid_args", "4", "backwards"),
        ("create(a, insert_after(b)).", "invalid_args", "insert_after(b)", "instruction"),
        ("r = run([a]). create(b, expr(field(input(r), output))).", "invalid_args", "output", "stdout"),
        ("r = run([a]). create(b, expr(input(r))).", "invalid_args", "r", "field(E, Key)"),
        ("create(b, expr(input(r))). r = read(a).", "dangling_input", "r", "before"),
        ("delete(a). s1 = delete(b).", "duplicate_step_id", "s1", "by position"),
        ("plan_graph(steps([step(a, read, read(x), r), step(b, read, read(y), r)])).", "duplicate_bind", "r", "Step a"),
        ("plan_graph(steps([step(a, edit, read(x), r)])).", "invalid_structure", "edit", "Write read"),
        ("plan_graph(steps([step(find, read, read(x))]), depends_on([depends_on(find, [fnd])])).",
         "unknown_dependency", "fnd", "find?"),
        ("plan_graph(steps([step(a, read, read(x))]), obligations([obligation(step:b, satisfies:r)])).",
         "unknown_dependency", "step:b", "ids are a"),
        (step("delete", '{"path": "a", "path": "b"}'), "invalid_args", '"path"', "twice"),
        (step("edit", '{"target": "a", "content": "b", "replacement": "c"}'), "invalid_args", '"replacement"', "twice"),
        (step("run", '{"command": ["a"], "timeot": 3}'), "invalid_args", '"timeot"', "timeout?"),
        (step("run", '{"command": "[\\"ls\\"]"}'), "invalid_args", '"[\\"ls\\"]"', "inside a string"),
        (step("run", '{"command": ["a", null]}'), "invalid_args", "null", "Item 2"),
        (step("delete", '"{}"'), "invalid_args", '"{}"', "inside a string"),
        (step("delete", '{"path": "\\ud83d"}'), "syntax_error", '"\\ud83d"', "surrogate"),
        (step("delete", '{"path": "a",}'), "syntax_error", ",", "trailing comma"),
        (step("delete", "{\u201cpath\u201d: 1}"), "syntax_error", "\u201c", "curly quote"),
        (step("run", '{"command": ["a"], "network": True}'), "syntax_error", "True", "Write true"),
        (step("run", '{"command": ["a"], "timeout": NaN}'), "syntax_error", "N", "not a JSON number"),
        ('{"steps": "[]"}', "invalid_structure", '"[]"', "inside a string"),
        ('{"steps": []}', "invalid_structure", "[]", "no steps"),
    ],
)  # fmt: skip
def test_a_fault_is_underlined_and_explained(source, kind, culprit, told):
    (fault,) = faults(source)
    assert (fault.kind, underlined(fault)) == (kind, culprit)
    assert told in f"{fault.message} {fault.hint}"


def test_independent_faults_come_together_in_the_order_of_the_text():
    found = faults("delte(a).\nread(A.md).\nrun([a,]).\ndelete('').\nx = read(a).\nx = read(b).\n")
    assert [(fault.line, fault.kind, fault.step) for fault in found] == [
        (1, "unknown_op", "s1"),
        (2, "syntax_error", "s2"),
        (3, "syntax_error", "s3"),
        (4, "invalid_args", "s4"),
        (6, "duplicate_step_id", "x"),
    ]


def test_each_cycle_names_its_path():
    steps = [{"id": name, "op": "index", "args": {"scope": "all"}} for name in "tabcd"]
    needs = [{"step": name, "requires": [need]} for name, need in ("ta", "ab", "bc", "ca", "dd")]
    paths = [fault.message.partition(": ")[2] for fault in faults({"steps": steps, "depends_on": needs})]
    assert paths == ["a -> b -> c -> a.", "d -> d."]


def test_a_step_knows_its_sources_inputs_and_place():
    plan = parse("r = read(a).\nindex(all).\n  create(expr(input(name)), expr(input(r))).")
    assert plan.steps[2][4:] == ((1,), (0,), ("name",), True)
    assert (plan.is_chain, plan.position_of(2)[:2]) == (True, (3, 3))
    assert parse(plan) is plan


def test_arguments_cannot_be_changed_but_can_be_copied():
    args = parse(step("run", '{"command": ["a"], "env": {"A": "b"}}')).steps[0].args
    with pytest.raises(TypeError):
        args["env"]["A"] = "c"
    assert args["command"] == ("a",)
    assert copy.deepcopy(args) == pickle.loads(pickle.dumps(args)) == args


@pytest.mark.parametrize("value", [None, 3, [], {"steps": {1, 2}}, {"steps": [b"x"]}])
def test_python_values_that_are_no_plan(value):
    assert [(fault.kind, fault.position) for fault in faults(value)] == [("invalid_structure", None)]


def test_formatting_keeps_comments_quotes_and_blank_lines():
    messy = "% head\n\n\n\nx=read( 'a' ) . % after\n/* own */\nrun([a, % why\n 007,\"b\"\n% last\n])\n% foot"
    tidy = "% head\n\nx = read('a').  % after\n/* own */\n"
    tidy += 'run([\n    a,  % why\n    007,\n    "b"\n    % last\n]).\n% foot\n'
    assert format_plan(messy) == format_plan(tidy, "term") == tidy
    assert json.loads(format_plan(messy, "json")) == parse(messy).to_json()


def test_formatting_escapes_what_a_terminal_would_obey():
    source = "% \x1b[2J\ncreate(a, '\x1b[2J\u202e\x9b')."
    for spelling in ("term", "json"):
        printed = format_plan(source, spelling)
        assert printed.replace("\n", "").isprintable()
        assert parse(printed) == parse(source)
