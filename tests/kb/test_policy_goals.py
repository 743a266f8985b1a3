"""The goals about commands, routes and numbers, and what planlog says of a rule that may never apply."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.policies import EDIT, PUSH, TEST, chain, denied, faults, ruling

import planlog
from planlog._core.globs import leading_folder, matcher
from planlog._kb.policy import explain, read_policy


def status(rules, plan):
    return planlog.check(plan, "plan", policy=rules).status


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("words(S, [git, push|_])", [0]),
        ("words(S, Words), member('a b', Words)", [1]),
        ("words(S, [push, _, main])", [3]),
        ("words(S, ['['|_])", [2]),
        ("option(S, network)", [0, 1]),
        ("option(S, network), \\+ host(S, _)", [0]),
        ("option(S, hooks)", [3]),
        ("option(S, cwd, './sub/')", [1]),
        ("option(S, env, V), prefix('A=', V), V = 'A=] network=x'", [1]),
        ("host(S, 'db.example.org:8443')", [1]),
        ("host(S, H), glob('*.org', H)", [1]),
        ("""effect(S, run, "[cwd=sub 'env=A=] network=x' network] echo 'a b'")""", [1]),
        ("step(S, Op), plan_native(Op)", [0, 1, 2, 3, 4]),
        ("step(S, Op), op_route(Op, expert_owned)", [5]),
        ("step(S, Op), op_route(Op, host_tool)", []),
    ],
)
def test_a_rule_asks_about_a_commands_parts(body, expected):
    steps = chain(
        "run [network] git push origin",
        "run [cwd=sub 'env=A=] network=x' network=a.example.org,db.example.org:8443] echo 'a b'",
        "run '[' network=a ']'",
        "sync_remote [hooks] push origin main",
        "run ?",
        EDIT,
    )
    assert denied(f"deny(S, x) :- {body}.", steps) == expected


@settings(max_examples=60)
@given(st.lists(st.text(st.sampled_from("a =[]'\"\\\n\u00e9"), max_size=4), min_size=1, max_size=3))
def test_the_words_are_those_that_were_written(words):
    spelled = ", ".join("'" + "".join(f"\\x{ord(each):x}\\" for each in word) + "'" for word in words)
    steps = chain(f"run {shlex.join(words)}", f"run [network] {shlex.join(words)}", f"run {shlex.join([*words, ''])}")
    assert denied(f"deny(S, x) :- words(S, [{spelled}]).", steps) == [0, 1]


def test_a_rule_counts_distinct_values():
    rules = 'deny(_, "at most 2 deletions") :- count(S, (step(S, delete), writes(S, _)), N), N > 2.'
    assert [status(rules, "delete(a). " * count) for count in (2, 3)] == ["planned", "denied"]
    paths = "deny(_, x) :- count(P, writes(_, P), N), N >= 2."
    assert [status(paths, plan) for plan in ("edit(a, x). edit(a, y).", "edit(a, x). edit(b, y).")] == [
        "planned",
        "denied",
    ]
    third = "deny(S, x) :- step(S, edit), count(E, after(S, E), N), N =< 10, 1 < N."
    assert denied(third, chain(*[EDIT] * 13)) == list(range(2, 11))
    [proof] = explain(read_policy(rules, "rules.pl"), chain("delete a", "delete b", "delete c"))
    assert [goal["goal"][:5] for goal in proof["because"]] == ["count", '"3">"']


def test_a_count_of_the_whole_plan_is_made_once():
    rules = "issue(S) :- step(S, edit), count(E, step(E, edit), N), N < 9000."
    assert len(ruling(rules, chain(*[EDIT] * 8000)).issued) == 8000


@pytest.mark.parametrize(
    "helper",
    ["changes(S, x)", "passed_on(S, x)", "host(S, x)", "words(S, x)", "option(S, x)", "ignored(S)", "plan_native(S)",
     "op_route(S, x)", "count(S, x, y)", "hide(S)"],
)  # fmt: skip
def test_a_policys_own_helper_wins_over_a_newer_goal(helper):
    rules = f"deny(S, x) :- step(S, _), {helper}.\n{helper.replace('(S', '(s2')}."
    report = planlog.check("read(s2). read(b).", policy=rules)
    assert ([(error.kind, error.step) for error in report.errors], report.warnings) == ([("policy_denied", "s2")], ())


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("option(S, netwrk)", "one of"),
        ("step(S, Op), op_route(Op, expert)", "expert_owned"),
        ("step(S, _), plan_native(rum)", "Did you mean run?"),
        ("words(S, 'git push')", "gives a list"),
        ("count(S, step(S, delete), N), N > 2, step(S, _)", "in this count"),
        ("step(S, _), count(X, step(_, delete), N), N > 2", "X has no value"),
        ("step(S, _), count(D, step(D, delete), N), N > many", "not a whole number"),
        ("step(S, _), count(D, stp(D, delete), _)", "Did you mean step("),
        ("step(S, _), findall(D, step(D, _), _)", "count(S"),
        ("step(S, _), ignored(P)", "P has no value"),
    ],
)
def test_a_goal_that_could_never_hold_is_refused(body, words):
    problem, *_ = faults(read_policy, f"deny(S, x) :- {body}.", "rules.pl")
    assert words in f"{problem.message} {problem.hint}"


def test_a_comparison_of_what_is_no_number_stops_the_plan():
    assert "whole numbers" in faults(ruling, "deny(S, x) :- step(S, Op), Op > 2.", chain(EDIT))[0].message


def test_until_a_push_is_due_it_is_enough_to_depend_on_the_command():
    rules = 'deny(S, x) :- words(S, [push|_]), \\+ passed_on(S, "pytest -q").'
    assert (denied(rules, chain(TEST, EDIT, PUSH)), denied(rules, chain(PUSH, TEST))) == ([], [0])
    test, push = chain(TEST, PUSH)
    assert denied(rules, [test, push._replace(due=True)]) == [1]
    assert denied(rules, [test, push._replace(due=True, passed=("pytest -q",))]) == []
    assert denied('deny(S, x) :- passed_on(S, "pytest -q").', chain(TEST, "sync_remote pull origin main", EDIT)) == []


def test_a_path_that_one_command_changed_unignored_is_not_ignored():
    first, second = (each._replace(changed=("out",), ignored=("out",)) for each in chain(TEST, TEST))
    rules = "deny(S, x) :- changes(S, P), \\+ ignored(P)."
    assert (denied(rules, [first, second]), denied(rules, [first, second._replace(ignored=())])) == ([], [0, 1])


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("", "changes nothing"),
        ("% deny(S, x) :- step(S, delete).\nkeep(a).", "changes nothing"),
        ("deny(S, x) :- writes(S, P), overlaps(P, '*.log').", "glob('*.log', Path)"),
        ("deny(S, x) :- writes(S, P), kept(D), under(P, D). kept('{a,b}').", "one path"),
        ("deny(S, x) :- reads(S, 'secrets\\\\key').", "backslash"),
        ("deny(S, x) :- reads(S, P), glob('secrets\\\\*', P).", "backslash"),
        ("deny(S, x) :- writes(S, P), under(P, 'tests\\fixtures').", "control character"),
        ("hide('secrets\\token').", "control character"),
        ("deny(S, x) :- writes(S, P), prefix('src/*', P).", "as it stands"),
        ("deny(S, x) :- host(S, H), member(H, ['a.org', 'PyPI.org']).", "lower case"),
        ("deny(S, x) :- host(S, 'https://pypi.org').", "bare name"),
        ("deny(S, x) :- words(S, ['git push'|_]).", "one program"),
        ('deny(S, x) :- effect(S, run, "rm *").', "as it stands"),
        ("deny(S, x) :- host(S, '*.example.org').", "as it stands"),
        ('deny(S, x) :- effect(S, run, "[network=example.org] make").', "host(S, Host)"),
        ("deny(S, x) :- writes(S, 'cafe\u0301').", "Unicode form"),
        ("deny(S, x) :- writes(S, P), glob('\u00e9t\u00e9/*', P).", "Unicode form"),
        ("hide(a). hide(P) :- member(P, [b]).", "hides nothing"),
        ("hide(a). hidden(b).", "hides nothing"),
        ("hide('~/.ssh').", "hides nothing"),
    ],
)
def test_a_rule_that_may_never_apply_is_warned_of(rules, words):
    report = planlog.check("delete('e\u0301te\u0301/x').", "plan", policy=rules)
    [warning] = report.warnings
    assert (report.status, warning.kind, warning.position.file) == ("planned", "ineffective_rule", "policy")
    assert words in f"{warning.message} {warning.hint}"


@pytest.mark.parametrize(
    "rules",
    [
        "hide('*.pem').",
        "deny(S, x) :- writes(S, P), (under(P, 'app/[id]') ; glob('*.log', P) ; under(P, 'caf\u00e9')).",
        """deny(S, "n\u00e3o") :- effect(S, run, T), member(T, ["?", "rm '*'"]).""",
    ],
)
def test_a_sound_rule_is_not(rules):
    assert planlog.check("delete(a).", "plan", policy=rules).warnings == ()


PATTERNS = st.lists(st.sampled_from([*"ab/*?.[]!^-{,}", "**", "**/", "[a-b]", "{a,b/}"]), max_size=6).map("".join)
PATHS = st.lists(st.text("ab-[,", min_size=1, max_size=2), min_size=1, max_size=3).map("/".join)


@settings(max_examples=120)
@given(PATTERNS, st.lists(PATHS, min_size=8, max_size=8))
def test_pythons_patterns_are_prologs(pattern, paths):
    fitting = denied(f"deny(S, x) :- reads(S, P), glob('{pattern}', P).", chain(*(f"read {path}" for path in paths)))
    assert [index for index, path in enumerate(paths) if matcher(pattern)(path)] == fitting
    folder = leading_folder(pattern)
    assert folder == "." or all(f"{paths[index]}/".startswith(f"{folder}/") for index in fitting)
    for path in paths[:2]:
        assert (status(f"hide('{pattern}').", f"read('{path}').") == "denied") == matcher(pattern, below=True)(path)


def test_no_pattern_makes_a_walk_slow():
    assert not matcher("*a" * 30 + "b")("a" * 200) and not matcher("**/a/" * 20 + "b")("a/" * 100 + "c")
    assert "choices" in faults(read_policy, f"hide('{'{a,b}' * 20}').", "rules.pl")[0].message
