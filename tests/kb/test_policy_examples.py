"""The shipped policies, and the one in the manual, against the example plans that they carry."""

import re
from pathlib import Path

import pytest

from planlog._api.language import parse
from planlog._core.footprints import UNKNOWN, footprint, lexically
from planlog._core.policies import Policy, StepFacts
from planlog._kb.policy import examples, read_policy, rule

ROOT = Path(__file__).parents[2]
POLICIES = {path.name: path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("examples/policies/*.pl"))}
POLICIES["policies.md"] = re.search("```prolog\n(.*?)```", (ROOT / "docs/policies.md").read_text("utf-8"), re.S)[1]


def facts(plan_text):
    steps = []
    for step in parse(plan_text).steps:
        late = frozenset(name for name, value in step.args.items() if "'expr'" in repr(value))
        seen = footprint(step.op, step.args, late, lexically)
        effects = ((seen.effect, seen.target or UNKNOWN),) if seen.effect else ()
        steps.append(StepFacts(step.id, step.op, effects, seen.reads, seen.writes, step.requires, step.sources))
    return steps


def mismatches(policy):
    found = {}
    for example in examples(policy):
        steps = facts(example.plan)
        if mismatch := example.mismatch(steps, rule(policy, steps)):
            found[example.line] = mismatch
    return found


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_meets_its_own_examples(name):
    policy = read_policy(POLICIES[name], name)
    assert {"rejects"} < {example.expected for example in examples(policy)}
    assert mismatches(policy) == {}


@pytest.mark.parametrize("name", POLICIES)
def test_every_rule_is_needed_by_some_example(name):
    text = POLICIES[name]
    rules = list(re.finditer(r"^(deny|issue)\(.*?\.$", text, re.M | re.S))
    assert rules
    for found in rules:
        switched_off = text[: found.end() - 1] + ", fail" + text[found.end() - 1 :]
        assert mismatches(Policy(switched_off, name)), found[0]
