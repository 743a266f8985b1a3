"""Facts about made-up plans, for tests of the policy engine."""

import pytest

from planlog._core.policies import StepFacts
from planlog._core.problems import PlanError
from planlog._kb.policy import read_policy, rule

TEST_FIRST = r"""deny(S, "keep the fixtures") :- writes(S, P), overlaps(P, 'tests/fixtures').
deny(S, "test first") :-
    effect(S, sync_remote, T), (prefix("push ", T) ; prefix("[hooks] push ", T)), \+ tested(S).
tested(S) :- after(S, T), effect(T, run, "pytest -q"), \+ (writes(W, _), \+ after(T, W)).
issue(S) :- effect(S, edit, P), under(P, src).
"""
EDIT, TEST, PUSH = "edit src/a", "run pytest -q", "sync_remote push origin main"


def step(index, line, requires=(), sources=()):
    """`line` is an op, a space, and its path or target."""
    op, _, target = line.partition(" ")
    looks = op in ("read", "search")
    effects = () if looks else ((op, target),)
    writes = (target,) if op in ("edit", "create", "delete") else ()
    return StepFacts(f"s{index + 1}", op, effects, (target,) if looks else (), writes, tuple(requires), tuple(sources))


def chain(*lines):
    return [step(index, line, [index - 1] if index else []) for index, line in enumerate(lines)]


def ruling(text, steps):
    return rule(read_policy(text, "rules.pl"), steps)


def denied(text, steps):
    return [denial.step for denial in ruling(text, steps).denials]


def faults(action, *arguments):
    with pytest.raises(PlanError) as caught:
        action(*arguments)
    for problem in caught.value.errors:
        assert (problem.kind, problem.position.file) == ("invalid_policy", "rules.pl")
        assert problem.hint
    return caught.value.errors
