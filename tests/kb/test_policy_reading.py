import pytest
from support.policies import chain, denied, faults, ruling

from planlog._core.policies import Example, Policy
from planlog._kb.policy import MAX_BRACKETS, MAX_CHARACTERS, examples, read_policy, rule

NO_DELETES = "deny(S, no) :- step(S, delete)."


@pytest.mark.parametrize(
    ("clause", "column", "words"),
    [
        ("deny(S, x) :- efect(S, _, _).", 15, "Did you mean effect(Step, Effect, Target)?"),
        ("words(a, b).", 1, "Nothing uses words/2"),
        ("deny(S, x) :- writes(S).", 15, "Did you mean writes(Step, Path)?"),
        ("deny(S, x) :- step(S, _), \\+ tseted(S). tested(s1).", 30, "tested/1"),
        ("deny(_, x) :- shell('touch x').", 15, "no goal shell/1"),
        ("deny(_, x) :- system:halt.", 15, "no goal"),
        ("deny(S, x) :- step(S, Op), Op == run.", 28, "Write = instead"),
        ("deny(S, x) :- step(S, _), !.", 27, "cannot use !"),
        ("deny(S, G) :- step(S, G), G.", 27, "not a goal"),
        ("denny(S, x) :- step(S, run).", 1, "Did you mean deny(Step, Reason)?"),
        ("allow(S) :- step(S, run).", 1, "Did you mean issue(Step)?"),
        ("deny(S) :- step(S, run).", 1, "wrong number of arguments"),
        ("issue(S, why) :- step(S, run).", 1, "wrong number of arguments"),
        ("Deny(S, x) :- step(S, run).", 4, "small letter"),
        ("user:deny(_, x).", 1, "must start with a name"),
        ("deny(S, x) :- step(S, delet).", 23, "Did you mean delete?"),
        ("deny(S, x) :- step(S, Op), risky(Op). risky(push).", 45, "Did you mean sync_remote?"),
        ("deny(S, x) :- effect(S, creat, _).", 25, "Did you mean create?"),
        ("deny(S, x) :- effect(S, read, _).", 25, "step(S, read)"),
        ("deny(S, x) :- effect(S, run, [rm, x]).", 30, "A command is one text"),
        ("deny(S, x) :- writes(S, app.py).", 25, "Write 'app.py'"),
        ("kept(tests/data).", 6, "Write 'tests/data'"),
        ("deny(S, x) :- writes(S, '../a').", 25, "relative to the workspace"),
        ("deny(S, x) :- writes(S, P), member(P, a).", 39, "needs a list"),
        ("writes(s1, a).", 1, "built in"),
        ("deny(S, x) :- step(S, run)", 26, "no full stop"),
        ("deny(S, x) :- step(S, run).a(b).", 15, "does not end its clause"),
        ("deny(S, \u201cno runs\u201d) :- step(S, run).", 9, "Curly quotes"),
        ("# no runs\ndeny(_, x).", 2, "starts with %"),
        ("/* deny(_, x).", 1, "never closed"),
        (":- op(700, xfx, is_in).", 1, "directive"),
        ("?- halt.", 1, "directive"),
        ("a({|string(X)||text|}).", 1, "quasi-quotations"),
        ("end_of_file.\ndeny(_, x).", 1, "hide the rules"),
        ("'end_of_file'.", 1, "hide the rules"),
        ("\0deny(_, x).", 1, "U+0000"),
        ("% note\u2028deny(_, x).", 7, "U+2028"),
        ("a('\ud800').", 4, "U+D800"),
        ("issue(S) :- \\+ step(S, run).", 21, "before the \\+"),
        ("issue(S) :- effect(T, edit, _).", 7, "release every step"),
        ("issue(S) :- step(S, edit) ; step(_, run).", 7, "release every step"),
        ("deny(S, x) :- \\+ writes(S, a), step(S, edit).", 25, "before the \\+"),
        ("deny(S, x) :- a(S), step(S, run). a(S) :- b(S). b(S) :- \\+ after(S, _).", 17, "a/1 uses it in a \\+"),
        ("deny(S, x) :- writes(S, Path), under(Pth, src).", 38, "Pth has no value"),
        ("rejects(delete(a)).", 1, "not an example plan"),
        ('acepts("delete(a).").', 1, "Did you mean accepts(Plan)?"),
    ],
)
def test_a_fault_is_named_where_it_stands(clause, column, words):
    [problem] = faults(read_policy, f"% é😀\nfine(1).\n{clause}", "rules.pl")
    assert (problem.line, problem.column) == (3, column)
    assert words in f"{problem.message} {problem.hint}"
    assert problem.position.excerpt.isprintable()


def test_independent_faults_are_reported_together():
    found = faults(read_policy, "deny(S) :- step(S, run).\nissue(S) :- stepp(S, a).\na :- step(_, rn).", "rules.pl")
    assert [problem.line for problem in found] == [1, 2, 3]


def test_a_directive_never_takes_effect(tmp_path):
    faults(read_policy, f":- shell('touch {tmp_path}/x').\n:- op(700, xfx, is_in).", "rules.pl")
    assert not (tmp_path / "x").exists()
    assert "cannot be read" in faults(read_policy, "a(x is_in y).", "rules.pl")[0].message


def test_a_policy_that_skipped_reading_is_still_checked():
    assert faults(rule, Policy("issue(_) :- halt.", "rules.pl"), chain("delete a"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "% only a comment, ending in end_of_file",
        "unused(a). unused(X) :- step(X, Singleton).",
        "deny(S, x) :- effect(S, publish, _).",
        "deny(S, x) :- step(S, tool), effect(S, push, _).",
        "deny(S, x) :- step(S, run), shell(S). shell(S) :- writes(S). writes(S) :- writes(S, _).",
        "deny(S, x) :- step(S, Op), in(Op, [run, edit]). in(X, [X|_]). in(X, [_|Xs]) :- in(X, Xs).",
        "deny(S, x) :- step(S, _), holds(S). holds(nothing).",
    ],
)
def test_what_the_language_allows_is_read(text):
    assert ruling(text, chain("delete a")) == ((), {})


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_line_endings_hide_no_rule(ending):
    text = ending.join(["\ufeff% note", "", NO_DELETES])
    assert ruling(text, chain("delete a")).denials == ((0, "no", 3),)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("%" * (MAX_CHARACTERS + 1), "characters"),
        ("a(" * 200_000, "brackets"),
        ("a(" * MAX_BRACKETS + "x" + ")" * MAX_BRACKETS + ".", "levels deep"),
        ("a(" + "1-" * 100_000 + "1).", "levels deep"),
        ("a :- " + "\\+ " * 100_000 + "a.", "goals"),
        ("a(" + "9" * 500_000 + ").", "one word"),
    ],
    ids=range(6),
)
def test_a_policy_past_a_limit_is_refused(text, words):
    [problem] = faults(read_policy, text, "rules.pl")
    assert words in problem.message
    assert len(problem.position.excerpt) <= 160


def test_a_long_table_of_facts_is_fine():
    table = "".join(f"kept('./data/{number}').\n" for number in range(3000))
    assert denied(f"{table}deny(S, x) :- writes(S, P), kept(P).", chain("delete data/2999", "delete data/3000")) == [0]


def test_examples_come_with_their_lines():
    policy = read_policy(f'{NO_DELETES}\naccepts("read(a).").\n\nrejects("read(a).\n delete(a).", no).', "rules.pl")
    assert examples(policy) == [Example(2, "read(a).", "accepts"), Example(4, "read(a).\n delete(a).", "rejects", "no")]


@pytest.mark.parametrize(
    ("line", "met"),
    [("delete a", {"rejects"}), ("edit a", {"accepts", "issues"}), ("run ls", {"accepts", "holds"})],
)
def test_an_example_says_whether_it_is_met(line, met):
    steps = chain(line)
    answer = ruling(f"{NO_DELETES} issue(S) :- writes(S, _).", steps)
    kinds = ("accepts", "rejects", "issues", "holds")
    assert {kind for kind in kinds if Example(1, "", kind).mismatch(steps, answer) is None} == met
    assert Example(1, "", "rejects", "another reason").mismatch(steps, answer)
