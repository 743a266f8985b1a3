import json

import pytest
from support.policies import EDIT, PUSH, TEST, TEST_FIRST, chain, denied, faults, ruling, step

from planlog._core.policies import WHOLE_PLAN, StepFacts
from planlog._kb.policy import MAX_PROOFS, explain, read_policy


def test_a_ruling_names_steps_reasons_and_lines():
    answer = ruling(TEST_FIRST, chain(TEST, EDIT, PUSH, "delete tests", "edit src2/a"))
    assert answer == (((2, "test first", 2), (3, "keep the fixtures", 1)), {1: 5})
    assert denied(TEST_FIRST, chain(EDIT, TEST, "index .", PUSH)) == []
    assert denied(TEST_FIRST, [step(0, EDIT), step(1, TEST), step(2, PUSH, [0, 1])]) == [2]


@pytest.mark.parametrize(
    "body",
    [
        "writes(S, './src//007/')",
        'writes(S, P), under(P, "src/")',
        "writes(S, P), under(P, './')",
        "writes(S, P), overlaps('x/../src/007/deep', P)",
        "writes(S, P), P = './src/007'",
        "writes(S, P), member(P, [other, 'src/007/'])",
        "writes(S, P), kept(file(P)). kept(file('./src/007'))",
        "effect(S, \"delete\", './src/007')",
        "effect(S, _, './src/007')",
        "step(S, _), 007 = '007', 7 \\= 007",
    ],
)
def test_text_is_one_kind_and_paths_are_canonical(body):
    assert denied(f"deny(S, x) :- {body}.", chain("delete src/007")) == [0]


def test_a_command_is_no_path():
    steps = chain("run ./go.sh", "run go.sh", "run src/../../bin/rm -r a/b")
    assert denied("deny(S, x) :- effect(S, run, T), member(T, ['./go.sh']).", steps) == [0]
    assert denied("deny(S, x) :- effect(S, run, T), glob('*rm -r *', T).", steps) == [2]
    assert ruling("issue(S) :- effect(S, _, T), under(T, src).", steps).issued == {}


@pytest.mark.parametrize("text", ["deny(_, x).", "deny(nobody, x).", "deny(f(S), x) :- \\+ step(_, run)."])
@pytest.mark.parametrize("steps", [[], chain(EDIT, EDIT)])
def test_a_denial_of_no_step_denies_the_plan(text, steps):
    assert ruling(text, steps).denials == ((WHOLE_PLAN, "x", 1),)


def test_each_reason_is_given_once():
    text = "deny(S, Why) :- after(S, E), step(E, Why).\ndeny(S, file(P)) :- writes(S, P), P = b.\ndeny(s1, _)."
    reasons = [denial[:2] for denial in ruling(text, chain(TEST, TEST, "edit b")).denials]
    assert reasons == [(0, "no reason given"), (1, "run"), (2, "run"), (2, 'file("b")')]


def test_a_rule_can_ask_about_denials():
    text = "deny(S, x) :- writes(S, a).\nissue(S) :- writes(S, _), \\+ deny(S, _).\nissue(s2)."
    assert ruling(text, chain("edit a", "edit b")).issued == {1: 2}


def test_a_step_is_issued_only_if_each_of_its_effects_is():
    steps = [StepFacts("v", "validate", (("run", "pytest"), ("run", "rm -r src")), (), (), (), ())]
    text = "issue(S) :- safe(S).\nsafe(S) :- effect(S, run, pytest).\n"
    assert ruling(text, steps).issued == {}
    assert ruling(f"{text}issue(S) :- effect(S, run, T), prefix(rm, T).", steps).issued == {0: 1}


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("deny(S, x) :- loop(S).\nloop(S) :- loop(f(S, S)).", 2, "without end"),
        ("issue(s1).\ndeny(S, x) :- step(S, _), \\+ a.\na :- \\+ a.", 3, "without end"),
        ("\ndeny(_, x) :- " + "(true ; true), " * 60 + "fail.", 2, "limit on work"),
        ("deny(_, x) :- inside(_).\ninside(P) :- under(P, src).", 2, "needs text"),
        ("deny(_, x) :- L = [a|L], member(b, L).", 1, "not a whole list"),
        ("deny(_, x) :- grow(a).\ngrow(X) :- grow([X" + ", a" * 20_000 + "]).", 1, "limit on memory"),
    ],
    ids=range(6),
)
def test_a_rule_that_breaks_stops_the_plan_and_leaves_nothing_behind(text, line, words):
    [problem] = faults(ruling, text, chain("delete old"))
    assert (problem.line, words in problem.message) == (line, True)
    assert denied("deny(S, x) :- writes(S, _).", chain(TEST, EDIT)) == [1]


SHAPES = {
    "chain": lambda index: [index - 1],
    "diamonds": lambda index: [index - 1, index - 2] if index % 3 == 0 else [index - index % 3],
    "tangle": lambda index: [index - 2, index - 7],
}


# Walking the plan once for each step would run into the limit on work, so these need no clock.
@pytest.mark.parametrize(("shape", "untested"), [("chain", 3332), ("diamonds", 3333), ("tangle", 3333)])
def test_ten_thousand_steps_stay_within_the_limits(shape, untested):
    kinds = [EDIT, TEST, PUSH]
    steps = [step(at, kinds[at % 3], [other for other in SHAPES[shape](at) if other >= 0]) for at in range(9999)]
    assert len(denied(TEST_FIRST, steps)) == untested


@pytest.mark.parametrize(
    "body", ["reads(R, key), flows(R, S), step(S, create)", "flows(R, S), reads(R, P), secret(P), step(S, create)"]
)
def test_a_long_flow_stays_within_the_limits(body):
    steps = [step(0, "read key")]
    steps += [step(at, "create out" if at % 1000 == 0 else "read key", [at - 1], [at - 1]) for at in range(1, 10_000)]
    text = f"deny(S, leak) :- {body}. secret(key)."
    assert denied(text, steps) == list(range(1000, 10_000, 1000))


def test_a_proof_shows_rules_facts_and_negations():
    text = (
        'issue(S) :- step(S, sync_remote), tested(S).\ntested(S) :-\n  after(S, T), \\+ writes(T, _).\ndeny(_, "no").'
    )
    denial, issuance = explain(read_policy(text, "rules.pl"), chain(TEST, PUSH))
    assert (denial["verdict"], denial["step"], denial["reason"], denial["line"]) == ("deny", None, "no", 4)
    assert (issuance["step"], issuance["rule"]) == ("s2", text.splitlines()[0])
    assert issuance["because"] == [
        {"kind": "fact", "goal": 'step("s2", "sync_remote")'},
        {
            "kind": "rule",
            "goal": 'tested("s2")',
            "line": 2,
            "rule": "tested(S) :-\n  after(S, T), \\+ writes(T, _).",
            "because": [
                {"kind": "fact", "goal": 'after("s2", "s1")'},
                {"kind": "negation", "goal": '\\+writes("s1", _)'},
            ],
        },
    ]


def test_proofs_are_bounded_and_can_be_asked_for_one_step():
    policy = read_policy("deny(S, x) :- step(S, _), down(S).\ndown(s1).\ndown(S) :- after(S, E), down(E).", "rules.pl")
    steps = chain(*[EDIT] * 300)
    assert len(explain(policy, steps)) == MAX_PROOFS
    [proof] = explain(policy, steps, only="s300")
    assert proof["step"] == "s300"
    assert '"omitted"' in json.dumps(proof)
    assert len(json.dumps(proof)) < 5000
