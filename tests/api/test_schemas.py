"""The schema, the grammar and the prompt, held against the reader and against the libraries that consume them."""

import json
import random
import re
from contextlib import suppress
from functools import cache

import jsonschema
import lark
import llguidance
import pytest
from hypothesis import given, settings
from support.plans import plans

import planlog
from planlog._api.language import format_plan
from planlog._api.schemas import args_schema, json_schema, lark_grammar, prompt
from planlog._frontends.cli.app import run

OPS = [route.name for route in planlog.routes()]
EVERY_FORM = """% One of each.
sync_remote(op(push(origin, 'feature/x'), [no_hooks])). sync_remote(fetch).
t = run(command(argv([pytest, '-q', 2, ""]), [cwd(sub), timeout(0.5), env('CI', '1'), write('/tmp/c'), network])).
run(command(make)). index(scope(path(src))). index(all). delete(path("it's é")).
edit(target(match('a.py', "x = \\"1\\"\\n")), content(insert_after(expr(field(input(t), stdout))))).
edit(ref(symbol_ref(symbol_ref{name:main, kind:function, arity:0})), instruction("Go")).
create(b, ''). read(source(lines(a, 1, 9))). read(span(source_span{file:a, start_byte:0, end_byte:4})).
search("TODO", all). locate(main). diff(revision(remote(origin, main)), revision(working)).
validate(spec(fingerprint('sha256:00'))). delegate(task("Look"), caps([tool(read)])).
tool(publish, 'draft-7', [1, _{when:now}]).
create(c, executable("x")). create(d, link(c)). create(e, copy(c)). edit(every(c, x), y). edit(c, mode(plain)).
create(p, stored('sha256:02', owner)).
edit(version(c, 'sha256:00'), executable(stored('sha256:01'))). delete(version(e, 'sha256:00')). read(glob('*.py')).
search(pattern(x, [context(2), limit(5), files]), glob('*.py')). locate(symbol_ref{name:main, all:true}).
sync_remote(push(origin, tag(v1))). run(command([make], [network(['a.org', 'b.org:8443'])])).
"""
GRAPH = """plan_graph(steps([step(find, locate, locate(main), loc),
                  step(look, read, read(span(expr(field(input(loc), span)))), src)]),
           depends_on([depends_on(look, [find])]), obligations([obligation(step:look, satisfies:r1)]))."""


def one_step(op, /, **args):
    return {"steps": [{"id": "a", "op": op, "args": args}]}


def parses(plan):
    with suppress(planlog.PlanError):
        return bool(planlog.parse(plan))
    return False


@cache
def validator(capabilities=None):
    return jsonschema.Draft202012Validator(json_schema(capabilities))


class Bytes:
    """A tokenizer with a token for each byte."""

    eos_token_id, bos_token_id = 256, None
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")
    special_token_ids = (256,)

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


@cache
def decoder(form, capabilities=None):
    tokenizer, made = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes())), llguidance.LLMatcher
    if form == "lark":
        matcher = made(tokenizer, made.grammar_from_lark(lark_grammar(capabilities)), log_level=0)
    else:
        matcher = made(tokenizer, made.grammar_from_json_schema(json_schema(capabilities)), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher


def decodes(text, form="lark", capabilities=None):
    matcher = decoder(form, capabilities).deep_copy()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def test_the_schemas_are_json_schema():
    for schema in (json_schema(), *map(args_schema, OPS)):
        jsonschema.Draft202012Validator.check_schema(schema)
    assert "$ref" not in json.dumps([args_schema(op) for op in OPS])


@settings(max_examples=30)
@given(plans())
def test_the_schema_takes_every_plan(plan):
    written = json.loads(json.dumps(plan))
    validator().validate(written)
    assert parses(written)


@pytest.mark.parametrize(
    "plan",
    [
        one_step("run", command="make", cwd=None),
        one_step("run", command={"argv": ["sleep", 1.5]}),
        one_step("edit", target="a", replacement={"literal": "x"}),
        one_step("create", path="a", literal="x"),
        one_step("locate", symbol="main"),
        one_step("delegate", task="t", caps=["read", "tool(x)"]),
    ],
)
def test_the_schema_takes_the_shorthands(plan):
    assert parses(plan) and validator().is_valid(plan) and decodes(json.dumps(plan), "json")


@pytest.mark.parametrize(
    "plan",
    [
        {"steps": []},
        {**one_step("delete", path="a"), "note": ""},
        one_step("rename", path="a"),
        one_step("delete", path="a", force=True),
        one_step("delete", path=""),
        one_step("run", command="rm -rf x"),
        one_step("run", command=[]),
        one_step("sync_remote", op="push", remote="origin", branch="+main"),
        one_step("create", path="a", content={"insert_after": "x"}),
        one_step("read", source={"path": "a", "lines": [0, 1]}),
    ],
)
def test_the_schema_refuses_what_is_no_plan(plan):
    assert not (parses(plan) or validator().is_valid(plan) or decodes(json.dumps(plan), "json"))


def mutations(value):
    """Each way to drop, add or replace one part."""
    yield from (None, 7, -1, True, "", "word", [], {}, ["word"])
    if isinstance(value, dict):
        yield {**value, "other": "word"}
        for key, inner in value.items():
            yield {name: kept for name, kept in value.items() if name != key}
            yield from ({**value, key: changed} for changed in mutations(inner))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in mutations(value[0]))


def test_the_schema_and_the_reader_agree_on_damaged_arguments():
    differences = []
    for step in json.loads(format_plan(EVERY_FORM, "json"))["steps"]:
        form = validator().schema["properties"]["steps"]["items"]["anyOf"][OPS.index(step["op"])]
        for args in mutations(step["args"]):
            damaged = {**step, "args": args}
            if (parsed := parses({"steps": [damaged]})) != validator().evolve(schema=form).is_valid(damaged):
                differences.append((step["op"], parsed, args))
    # What one value says about another is left to the reader.
    assert [(op, parsed, args) for op, parsed, args in differences if parsed or not needs_the_reader(op, args)] == []


def needs_the_reader(op, args):
    if op == "sync_remote":
        return ("branch" in args or "tag" in args) and args.get("remote") is None
    if op == "read":
        return "span" in args["source"] and args["source"]["span"]["start_byte"] > args["source"]["span"]["end_byte"]
    return op == "run" and (args["command"][0] == "" or args.get("network") == [])


def test_an_ops_own_schema_takes_its_normal_form_and_needs_its_keys():
    steps = [step for step in json.loads(format_plan(EVERY_FORM, "json"))["steps"] if "expr" not in json.dumps(step)]
    assert {step["op"] for step in steps} == set(OPS)
    schemas = {op: jsonschema.Draft202012Validator(args_schema(op)) for op in OPS}
    for step in steps:
        assert schemas[step["op"]].is_valid(step["args"]) and not schemas[step["op"]].is_valid({})


@pytest.mark.parametrize("text", [EVERY_FORM, GRAPH, "delete(a)", "\ndelete(a).\n\n% Done.\n"])
def test_the_grammar_takes_plans_as_written_and_as_formatted(text):
    assert parses(text) and decodes(text) and decodes(format_plan(planlog.parse(text), "term"))


def test_lark_reads_the_grammar_too():
    reader = lark.Lark(lark_grammar())
    assert reader.parse("edit(match(a, b), c). run([make]).")
    with pytest.raises(lark.UnexpectedInput):
        reader.parse("rename(a, b).")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "rename(a, b).",
        "delete(X).",
        "delete(a, b).",
        "delete('').",
        "delete (a).",
        "delete(logs/007).",
        "delete(a).delete(b).",
        'run("rm -rf x").',
        "run([]).",
        "sync_remote(push(origin, '+main')).",
        "read(lines(a, 0, 1)).",
        "edit(a, ",
        ":- shell(x).",
        "plan_graph(steps([step(a, read, delete(x), a)])).",
    ],
)
def test_the_grammar_refuses_what_is_no_plan(text):
    assert not parses(text) and not decodes(text)


def sampled(matcher, chance):
    """What a model without any sense would write under the grammar. It grows ever fonder of closing things."""
    written = bytearray()
    while not matcher.is_accepting() and len(written) < 400:
        allowed = [byte for byte, bias in enumerate(matcher.compute_logit_bias()[:127]) if bias and byte not in b"%\t"]
        marks = [byte for byte in allowed if byte in b"'\"()[]},"]
        written.append(chance.choice(marks if marks and chance.random() < 0.6 else allowed))
        assert matcher.consume_token(written[-1])
    return written.decode() if matcher.is_accepting() else None


@pytest.mark.parametrize("op", OPS)
def test_whatever_the_grammar_lets_a_model_write_is_read_as_that_op(op):
    chance, read = random.Random(op), 0
    for _ in range(25):
        matcher = decoder("lark").deep_copy()
        matcher.consume_tokens(list(f"{op}(".encode()))
        if rest := sampled(matcher, chance):
            try:
                read += planlog.parse(f"{op}({rest}").steps[0].op == op
            except planlog.PlanError as error:
                assert {problem.kind for problem in error.errors} == {"invalid_args"}, rest
    assert read >= 12


def test_capabilities_narrow_all_three():
    granted = ("read", "tool(spawn_agent)", "publish")
    for text, allowed in {
        "read(a).": True,
        "tool(publish, x, []).": True,
        "delegate(t, [tool(read), tool(publish)]).": True,
        "delete(a).": False,
        "tool(retract, x, []).": False,
        "delegate(t, [tool(delete)]).": False,
    }.items():
        assert (planlog.check(text, mode="plan", capabilities=granted).status == "planned") == allowed
        assert validator(granted).is_valid(json.loads(format_plan(text, "json"))) == allowed
        assert decodes(text, "lark", granted) == allowed
    assert [step.op for step in planlog.parse(examples(granted)).steps] == ["read", "delegate", "tool"]


def examples(capabilities):
    return re.search(r"(?ms)^% .*?\n$", prompt(capabilities))[0]


@pytest.mark.parametrize("capabilities", [None, ["delegate", "it's"], ["search"]])
def test_the_prompts_examples_are_a_plan_that_the_capabilities_allow(capabilities):
    text = examples(capabilities)
    assert "capability" not in str(planlog.check(text, mode="plan", capabilities=capabilities).errors)
    assert decodes(text, "lark", capabilities and tuple(capabilities))
    assert capabilities or [step.op for step in planlog.parse(text).steps] == OPS


def test_the_prompt_explains_what_a_command_can_reach_and_drafts():
    assert all(words in prompt() for words in ("write(PATH) opens", "has no network", "server and its client", "draft"))
    assert "draft" not in prompt(["read"])


def test_the_command(capsys):
    def printed(*words):
        return run(["schema", *words]), capsys.readouterr().out

    assert printed("--format", "lark", "--caps", "read") == (0, lark_grammar(["read"]))
    assert json.loads(printed()[1]) == json_schema()
    assert json.loads(printed("--format", "prompt", "--json")[1]) == prompt()
    code, text = printed("--caps", "", "--json")
    assert (code, json.loads(text)["errors"][0]["kind"]) == (2, "invalid_args")
