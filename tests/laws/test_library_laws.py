"""library(planlog) answers as Python does, on the same plans."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.plans import plans
from support.prolog import asking

import planlog
from planlog._api.language import format_plan
from planlog._core.syntax.quoting import atom
from planlog._core.syntax.source import Source
from planlog._core.syntax.term_parser import read_clauses

ROOT = Path(__file__).parents[2]
RULES = [
    "deny(S, flow) :- reads(R, P), overlaps(P, src), flows(R, S).",
    "deny(S, reading) :- step(S, read), reads(S, a). issue(S) :- step(S, create).",
    "hide(a). hide('*.py').",
    "deny(S, host) :- host(S, 'pypi.org'). issue(S) :- effect(S, run, \"[network] pip\").",
    "deny(_, many) :- count(P, changes(_, P), N), N > 1. issue(S) :- step(S, Op), plan_native(Op).",
    "deny(S, odd) :- ( option(S, cwd, src) ; option(S, unconfined) ; writes(S, P), ignored(P) ).",
]
POLICIES = [None, None, *sorted((ROOT / "examples/policies").glob("*.pl")), *RULES]
PATHS = [
    "a",
    "'./a/'",
    "'src/a.py'",
    "src",
    "'.env'",
    "'../up'",
    "'src/../a'",
    "'.git/config'",
    "'.'",
    "expr(input(given))",
]
ON_A_PATH = [
    "delete({})",
    "edit({}, x)",
    "create({}, x)",
    "read({})",
    "index({})",
    "search(x, {})",
    "create(b, copy({}))",
    "create(b, link({}))",
    "edit(every({}, x), executable(y))",
    "read(glob({}))",
    "run(command([make], [write({})]))",
]
OTHERS = [
    "run([pytest, '-q'])",
    "run(command([make, 7], [cwd(src), env('CI', 1), timeout(5), network]))",
    "run(command([pip], [network(['pypi.org'])]))",
    "run(command([pip], [network(['b.org:8443', 'a.org'])]))",
    "search(pattern(x, [files]), glob('src/**/*.py'))",
    "sync_remote(push(origin, tag(v1)))",
    "run([echo, expr(field(input(s1), text))])",
    "create(out, expr(input(s1)))",
    "delete(expr(field(object([k-literal(a)]), k)))",
    "sync_remote(push(origin, main))",
    "sync_remote(op(push(origin, fix), [hooks]))",
    "sync_remote(push)",
    "tool(publish, 'draft-7', [])",
    "delegate(help, [tool(read), tool(run)])",
    "edit(a, instruction(tidy))",
    "validate('sha256:0')",
    "locate(symbol_ref(symbol_ref{name:main, kind:function}))",
    "rename(a, b)",
    "run('make && make test')",
    "delete(expr(field(literal(a), k)))",
]
steps = st.lists(
    st.builds(str.format, st.sampled_from(ON_A_PATH), st.sampled_from(PATHS)) | st.sampled_from(OTHERS),
    min_size=1,
    max_size=4,
)


@st.composite
def texts(draw):
    terms = draw(steps)
    if draw(st.booleans()):
        return "".join(f"{term}.\n" for term in terms)
    ids = [f"s{number}" for number in range(1, len(terms) + 1)]
    written = [f"step({name}, {term.partition('(')[0]}, {term})" for name, term in zip(ids, terms, strict=True)]
    needs = [
        f"depends_on({name}, [{', '.join(draw(st.sets(st.sampled_from(ids[:at] or ['s2']))))}])"
        for at, name in enumerate(ids)
    ]
    return f"plan_graph(steps([{', '.join(draw(st.permutations(written)))}]), depends_on([{', '.join(needs)}]))."


@pytest.fixture(scope="module")
def ask():
    with asking() as asked:
        yield asked


def as_list(text):
    return f"[{', '.join(text[clause.start : clause.end] for clause in read_clauses(Source(text)))}]"


def agree(ask, text, mode="execute", releases=(), caps=None, policy=None, inputs=None, unconfined=False):
    inputs = inputs or {}
    report = planlog.check(text, mode, releases, capabilities=caps, policy=policy, inputs=inputs, unconfined=unconfined)
    options = [
        f"mode({mode}), unconfined({json.dumps(unconfined)})",
        f"releases([{', '.join(f'release({quoted(effect)}, {quoted(target)})' for effect, target in releases)}])",
        f"inputs([{', '.join(f'{quoted(name)} = {quoted(value)}' for name, value in inputs.items())}])",
        *([] if caps is None else [f"caps([{', '.join(caps)}])"]),
        *([] if policy is None else [f"policy({as_source(policy)})"]),
    ]
    status, checks, errors = ask(
        f"""[Status, Rows, Kinds] :-
        check_plan({as_list(text)}, [{", ".join(options)}], verdict(Status, Checks, Errors)),
        findall([Id, E, T, D], (member(check(S, N, T, D), Checks), atom_string(S, Id), atom_string(N, E)), Rows),
        findall([K, Id], (member(error(K, S, _), Errors), atom_string(S, Id)), Kinds)"""
    )
    assert status == report.status
    assert checks == [[check.step, check.effect, check.target, check.detail] for check in report.checks]
    assert sorted(errors) == sorted([error.kind, error.step or "none"] for error in report.errors)


def agree_somehow(ask, data, text):
    inputs = {name: "src/b" for name in ("given", "Given too") if data.draw(st.integers(0, 5))}
    unconfined, policy = data.draw(st.booleans()), data.draw(st.sampled_from(POLICIES))
    needed = planlog.check(text, inputs=inputs, unconfined=unconfined).needed
    releases = [pair for pair in [*needed, ("delete", "src/a")] if data.draw(st.integers(0, 5))]
    caps = data.draw(st.none() | st.lists(st.sampled_from(["read", "edit", "delete", "run", "publish", "delegate"])))
    mode = data.draw(st.sampled_from(["execute", "execute", "plan"]))
    agree(ask, text, mode, releases, caps, policy, inputs, unconfined)


def as_source(policy):
    return atom(str(policy)) if isinstance(policy, Path) else f"text({quoted(policy)})"


def quoted(text):
    return '"' + "".join(f"\\x{ord(mark):x}\\" for mark in text) + '"'


@pytest.mark.parametrize("policy", RULES)
def test_check_plan_is_planlog_check_on_each_form(ask, policy):
    for term in (*(form.format(path) for form in ON_A_PATH for path in ("a", "'src/a.py'", "'../up'")), *OTHERS):
        agree(ask, f"{term}.", policy=policy)


@settings(max_examples=120)
@given(st.data(), texts())
def test_check_plan_is_planlog_check_on_everyday_plans(ask, data, text):
    agree_somehow(ask, data, text)


@settings(max_examples=60)
@given(st.data(), plans())
def test_check_plan_is_planlog_check_on_awkward_plans(ask, data, plan):
    agree_somehow(ask, data, format_plan(plan, "term"))


def test_every_small_plan_is_valid_and_comes_once(ask):
    options = "steps(3), paths([a, 'a/b']), ops([delete, read, create]), graphs(true), flows(true)"
    found = ask(f"Texts :- findall(T, (small_plan([{options}], P), format(string(T), '~q', [P])), Texts)")
    sizes = [len(re.findall(r"(?:delete|read|create)\(", text)) for text in found]
    assert len(set(found)) == len(found) > 500 and sizes == sorted(sizes)
    invalid = f"small_plan([{options}], P), check_plan(P, [], verdict(invalid, _, _))"
    assert ask(f"N :- aggregate_all(count, ({invalid}), N)") == 0


def test_each_claim_in_the_docs_is_a_true_query(ask):
    pages = (path.read_text() for path in (ROOT / "docs").glob("*.md"))
    blocks = [block for page in pages for block in re.findall(r"```planlog-claims\n(.*?)```", page, re.DOTALL)]
    claims = {block[each.start : each.end] for block in blocks for each in read_clauses(Source(block), indicators=True)}
    assert len(claims) > 20 and [claim for claim in claims if ask(f"[] :- {claim}") != []] == []
    assert ask("Answer :- plan_native(edit/2)") == "failed"


def test_the_boundarys_stages_are_those_of_a_receipt(ask, project):
    project.release_and_run("create(a, x).")
    assert ask("Stages :- boundary(Stages)") == project.answer("receipts")[1][0]["stages"]
