"""Reading a spec, and what it demands of a plan."""

import pytest
from support.project import kinds

from planlog._api.specs import read_spec
from planlog._core.problems import PlanError

EXISTS = "assertion(file_exists, args{path:f})"
ESTABLISHED = f"require(r1, {EXISTS}, [established])"


def spec(*forms):
    return f"spec([{', '.join(forms)}])."


def wanting(assertion):
    return spec(f"require(r1, assertion({assertion}))")


def graph(steps, needs=(), obligations=()):
    listed = ", ".join(f"step({name}, {op.partition('(')[0]}, {op})" for name, op in steps.items())
    edges = ", ".join(f"depends_on({later}, [{earlier}])" for later, earlier in needs)
    owed = ", ".join(f"obligation(step:{step}, satisfies:{requirement})" for step, requirement in obligations)
    return f"plan_graph(steps([{listed}]), depends_on([{edges}]), obligations([{owed}]))."


def test_a_fingerprint_follows_the_meaning_and_not_the_layout():
    plain = wanting("command_succeeds, args{argv:[sleep, '1'], write:[a, b]}")
    dressed = """Here it is:\r\n```prolog\r\nspec([ % why\r\n require("r1", assertion(command_succeeds,
        args{write:['./b/', a], timeout:600, network:false, argv:["sleep", 1]}), [])])\r\n```\r\n"""
    assert read_spec(dressed.encode("utf-16"), "a").fingerprint == read_spec(plain, "b").fingerprint
    variants = [spec(form) for form in (ESTABLISHED, f"require(r1, {EXISTS})", f"optional(r1, {EXISTS})")]
    assert len({read_spec(text, "a").fingerprint for text in variants}) == 3


def test_a_command_takes_the_options_of_run():
    text = wanting("command_succeeds, args{argv:make, cwd:'./sub/', env:_{'CI':1}, timeout:5, network:true}")
    [requirement] = read_spec(text, "a").requirements
    assert requirement.command == {"command": ["make"], "cwd": "sub", "env": {"CI": "1"}, "timeout": 5, "network": True}


@pytest.mark.parametrize(
    "text, culprit, words",
    [
        ("", "", "holds no spec"),
        ('{"spec": []}', "{", "no JSON spelling"),
        ("delete(a).", "delete(a)", "one term"),
        (spec(ESTABLISHED) + " spec([]).", "spec([])", "more beside it"),
        (spec("subject(a)"), "spec([subject(a)])", "says nothing"),
        (spec("subject(a)", "subject(b)", ESTABLISHED), "subject(b)", "already has a subject"),
        (spec(ESTABLISHED, f"optional('r1', {EXISTS})"), "'r1'", "Two requirements"),
        (spec("requires(r1, x)"), "requires(r1, x)", "like require("),
        (spec("invariant(no_delete)"), "invariant(no_delete)", "only invariant"),
        (spec(f"require(r1, {EXISTS}, [establish])"), "[establish]", "[established]"),
        (spec("require(r1, file_exists(f))"), "file_exists(f)", "assertion(Kind, Args)"),
        (spec(f"require(1, {EXISTS})"), "1", "Quote it"),
        (wanting("file_exist, args{path:f}"), "file_exist", "Did you mean file_exists?"),
        (wanting("f(x), args{path:f}"), "f(x)", "no assertion"),
        (wanting("file_exists, [f]"), "[f]", "args{path:"),
        (wanting("file_exists, args{pth:f}"), "pth", "Did you mean path?"),
        (wanting("file_exists, args{path:f, 'path':g}"), "'path'", "twice"),
        (wanting("file_exists, args{path:a/b}"), "a/b", "'a/b'"),
        (wanting("file_exists, args{path:expr(input(p))}"), "expr(input(p))", "must be"),
        (wanting("file_contains, args{path:f}"), "args{path:f}", "needs the key text"),
        (wanting("file_contains, args{path:f, text:''}"), "''", "empty"),
        (wanting("parses_as, args{path:f, language:cobol}"), "cobol", "command_succeeds"),
        (wanting("symbol_exists, args{symbol:symbol_ref{name:f, kind:funktion}}"), "funktion", "function"),
        (wanting("symbol_exists, args{symbol:_{name:_{expr:x}}}"), "_{expr:x}", "must be"),
        (wanting("command_succeeds, args{argv:'pytest -q'}"), "'pytest -q'", "[pytest, '-q']"),
        (wanting("command_succeeds, args{argv:[]}"), "[]", "argv:[pytest"),
        (wanting("command_succeeds, args{argv:[a], unconfined:true}"), "unconfined", "no key"),
        (spec("invariant(forbidden_effect(delet))"), "delet", "Did you mean delete?"),
        (spec("invariant(forbidden_effect('delete/1'))"), "'delete/1'", "Did you mean delete?"),
        (spec("invariant(forbidden_effect(push))"), "push", "Did you mean sync_remote?"),
        (spec("invariant(forbidden_effect(read))"), "read", "not an effect"),
        (spec("invariant(forbidden_effect([run]))"), "[run]", "not an effect"),
        (spec("invariant(forbidden_effect(tool(delete)))"), "tool(delete)", "without tool"),
        (
            spec("require(r1, assertion(command_succeeds, args{argv:a}))", "invariant(forbidden_effect(run))"),
            "invariant(forbidden_effect(run))",
            "No plan could pass",
        ),
    ],
)
def test_a_fault_is_shown_where_it_stands(text, culprit, words):
    with pytest.raises(PlanError) as caught:
        read_spec(text, "a.spec")
    [fault] = caught.value.errors
    assert text[fault.column - 1 :][: fault.position.length] == culprit
    assert words in f"{fault.message} {fault.hint}"
    assert fault.hint and fault.position.file == "a.spec"


def test_independent_faults_come_together():
    with pytest.raises(PlanError) as caught:
        read_spec("spec([\nrequire(a, b),\ninvariant(forbidden_effect(edti)),\nfoo\n]).", "a")
    assert [fault.line for fault in caught.value.errors] == [2, 3, 4]


@pytest.fixture
def validating(project):
    return lambda *forms: f"validate('{project.operator().freeze(spec(*forms))}')"


@pytest.mark.parametrize(
    "effect, step, denied",
    [
        ("delete", "delete(a)", True),
        ("delete", "create(a, '')", False),
        ("publish", "tool(publish, a, [])", True),
        ("publish", "tool(announce, a, [])", False),
        ("tool(push)", "tool(push, a, [])", True),
        ("tool", "tool(announce, a, [])", True),
    ],
)
def test_an_invariant_covers_the_whole_plan_and_is_reported_once(project, validating, effect, step, denied):
    check = validating(f"invariant(forbidden_effect({effect}))")
    report = project.workspace().plan(f"{check}. {check}. {step}.")
    assert [(fault.kind, fault.step) for fault in report.errors] == [("forbidden_effect", "s3")] * denied


def test_an_invariant_covers_the_commands_of_another_spec(project, validating):
    other = validating("require(r1, assertion(command_succeeds, args{argv:[touch, x]}))")
    plan = f"{validating('invariant(forbidden_effect(run))')}. {other}."
    assert kinds(project.workspace().plan(plan)) == ["forbidden_effect"]


def test_an_invariant_covers_a_child_plan(project, validating):
    project.write("a")
    workspace = project.workspace(releases=[("delete", "a")], experts={"delegate": lambda _: "delete(a)."})
    report = workspace.run(f"delegate(tidy, [tool(delete)]). {validating('invariant(forbidden_effect(delete))')}.")
    assert kinds(report) == ["forbidden_effect"] and project.exists("a")


@pytest.mark.parametrize(
    "needs, obligations, kind, words",
    [
        (["vw"], [("w", "r1")], None, ""),
        (["vr", "rw"], [("r", "r1"), ("w", "r1")], None, ""),
        (["vw"], [], "dropped_obligation", "no step has an obligation"),
        (["vw"], [("w", "r2")], "dropped_obligation", "no step has an obligation"),
        (["vr"], [("w", "r1")], "dropped_obligation", "depends_on(v, [w])"),
        (["wv"], [("w", "r1")], "dropped_obligation", "does not depend on step w"),
        (["vr", "vw"], [("r", "r1")], "dropped_obligation", "not an effect step"),
        (["vw"], [("v", "r1")], "dropped_obligation", "not an effect step"),
        (["vw"], [("w", "r1"), ("w", "r11")], "foreign_spec_reference", "Did you mean r1?"),
    ],
)
def test_an_established_requirement_needs_an_effect_step_before_it(
    project, validating, needs, obligations, kind, words
):
    steps = {"w": "create(f, '')", "r": "search(x, all)", "v": validating(ESTABLISHED)}
    report = project.workspace().plan(graph(steps, needs, obligations))
    assert kinds(report) == ([kind] if kind else [])
    assert all(words in f"{fault.message} {fault.hint}" for fault in report.errors)


def test_each_spec_of_a_plan_has_its_own_obligations(project, validating):
    steps = {"w": "create(f, '')", "u": validating(ESTABLISHED), "v": validating(ESTABLISHED.replace("r1", "r2"))}
    assert project.workspace().plan(graph(steps, ["uw", "vw"], [("w", "r1"), ("w", "r2")])).passed


def test_a_fingerprint_that_was_never_frozen_is_foreign(project):
    assert kinds(project.workspace().plan(f"validate('sha256:{'0' * 64}').")) == ["foreign_spec_reference"]


def test_freezing_prints_just_the_fingerprint_and_can_be_repeated(project):
    text = spec(ESTABLISHED)
    assert project.command("spec", "freeze", "-", input=text).stdout == project.operator().freeze(text) + "\n"
    assert project.snapshot() == {}


@pytest.mark.parametrize(
    ("word", "denied"),
    [("external_effect", ["s1", "s2", "s3"]), ("plan_native", ["s1"]), ("expert_owned", ["s2"]), ("host_tool", ["s3"])],
)
def test_an_invariant_on_a_class_or_a_route_forbids_its_effects(project, word, denied):
    frozen = project.operator().freeze(f"spec([invariant(forbidden_effect({word}))]).")
    report = project.workspace().plan(f"delete(a). create(b, x). tool(t, c, []). read(b). validate('{frozen}').")
    assert [error.step for error in report.errors if error.kind == "forbidden_effect"] == denied


def test_an_invariant_on_a_class_without_effects_is_refused(project):
    with pytest.raises(PlanError, match="observation"):
        project.operator().freeze("spec([invariant(forbidden_effect(observation))]).")
