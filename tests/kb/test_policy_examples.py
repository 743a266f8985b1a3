"""The shipped policies, and those in the manual, against the example plans that they carry."""

import re
from pathlib import Path

import pytest

from planlog._api.conformance import example_mismatch
from planlog._core.policies import Policy
from planlog._kb.policy import examples, outline, read_policy

ROOT = Path(__file__).parents[2]
POLICIES = {path.name: path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("examples/policies/*.pl"))}
MANUAL = (ROOT / "docs/policies.md").read_text("utf-8")
POLICIES |= {f"policies.md#{at}": text for at, text in enumerate(re.findall("```planlog-policy\n([^`]*)", MANUAL))}


def mismatches(policy):
    return {each.line: mismatch for each in examples(policy) if (mismatch := example_mismatch(policy, each))}


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_meets_its_own_examples(name):
    policy = read_policy(POLICIES[name], name)
    assert {"rejects"} < {example.expected for example in examples(policy)}
    assert (mismatches(policy), outline(policy).warnings) == ({}, [])


@pytest.mark.parametrize("name", POLICIES)
def test_every_rule_is_needed_by_some_example(name):
    text = POLICIES[name]
    rules = list(re.finditer(r"^(deny|issue)\(.*?\.$", text, re.M | re.S))
    assert rules
    for found in rules:
        switched_off = text[: found.end() - 1] + ", fail" + text[found.end() - 1 :]
        assert mismatches(Policy(switched_off, name)), found[0]


def test_only_under_src_lets_tests_run_and_stops_a_command_that_strays(project):
    project.write(".gitignore", "*.log\n"), project.write("src/a")
    commands = {"touch src/b out.log": "completed", "touch setup.py": "denied"}
    workspace = project.workspace(policy=POLICIES["only_under_src.pl"], releases=[("run", each) for each in commands])
    assert {each: workspace.run(f"run({each.split()}).").status for each in commands} == commands
    assert workspace.run("delete('out.log').").status == "denied"
