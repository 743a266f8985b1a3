"""Try what a doc shows or claims. No workspace and no home is touched."""

from planlog._api.knowledge import KNOWLEDGE
from planlog._api.language import parse
from planlog._api.pure import check
from planlog._core.options import RunOptions
from planlog._core.policies import Example, Policy
from planlog._core.problems import PlanError, refusal
from planlog._core.runs import Run
from planlog._core.syntax.source import Source
from planlog._core.syntax.term_parser import read_clauses
from planlog._engine.check import check_plan
from planlog._engine.ports import Ports
from planlog._kb.policy import examples, outline, read_policy, rule
from planlog._kb.specs import claim_faults


def require_plan(text: str, *, judged: bool) -> None:
    """Raise what keeps the text from being a plan. `judged` adds what mode plan says of it, such as a denial."""
    plan = parse(text)
    if judged and (errors := check(plan, "plan").errors):
        raise PlanError(errors)


def require_claims(text: str) -> None:
    """Raise every claim that is malformed or false."""
    source = Source(text, "The block")
    claims = read_clauses(source, indicators=True)
    if not claims:
        raise refusal("invalid_structure", "This block makes no claim.", "Write one, like no_direct_tool(run/1).")
    if faults := claim_faults(source, claims):
        raise PlanError(faults)


def policy_with_examples(text: str, name: str) -> tuple[Policy, list[Example]]:
    policy = read_policy(text, name)
    return policy, examples(policy)


def example_mismatch(policy: Policy, example: Example) -> str | None:
    """How the policy's ruling differs from what the example expects. It is told the facts that a run would tell it."""
    checked = check_plan(Ports(KNOWLEDGE, ()), Run(parse(example.plan), RunOptions(policy=policy)), "plan")
    protected = [fault.message for fault in checked.decision.verdict.faults if fault.kind == "protected_path"]
    hidden = protected if outline(policy).hides else []
    return example.mismatch(checked.rules.steps, rule(policy, checked.rules.steps), hidden)
