"""Try what a doc shows or claims. No workspace and no home is touched."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from planlog._adapters.tools import ToolAdapter
from planlog._api.knowledge import KNOWLEDGE
from planlog._api.language import parse
from planlog._api.pure import check
from planlog._core.cases import Mode
from planlog._core.options import RunOptions
from planlog._core.policies import Example, Policy
from planlog._core.problems import PlanError, refusal
from planlog._core.runs import Run
from planlog._core.syntax.source import Source
from planlog._core.syntax.term_parser import read_clauses
from planlog._engine.check import check_plan
from planlog._engine.ports import Ports
from planlog._kb.policy import examples, outline, read_policy, rule
from planlog._kb.routing import route, routes
from planlog._kb.specs import claim_faults

HostTools = Mapping[str, Any] | None
"""None if the doc is checked without them."""


def require_plan(text: str, expected: str | None, caps: list[str] | None, policy: str | None, tools: HostTools) -> None:
    """Raise what keeps the text from being a plan and, if anything is said of its fate, what would refuse it."""
    plan = parse(text)
    if tools is not None:
        for step in plan.steps:
            if route(step.op).route == "host_tool":
                ToolAdapter(tools).ready(step.args)
    if expected is None and caps is None and policy is None:
        return
    # A doc gives no inputs, so each stands for its own name.
    inputs = {name: name for step in plan.steps for name in step.inputs if expected != "dangling_input"}
    mode: Mode = "execute" if expected == "held" else "plan"
    report = check(plan, mode, capabilities=caps, policy=None if policy is None else Path(policy), inputs=inputs)
    if report.errors:
        raise PlanError(report.errors)
    if expected == "held" and report.status != "held":
        message = "This plan should be held, but it needs no release from a person."
        raise refusal("example_mismatch", message, "Mend the block, or what `expect` names.")


def route_keys() -> tuple[str, ...]:
    return tuple(routes()[0].to_json())


def route_of(name: str, tools: HostTools) -> dict[str, Any]:
    """The routing of an op, or of one of the host's tools."""
    if name not in (tools or ()):
        return route(name).to_json()
    [row] = (row for row in routes() if row.route == "host_tool")
    return row._replace(op=name, capability=row.capability.replace("Name", name)).to_json()


def require_claims(text: str, tools: HostTools) -> None:
    """Raise every claim that is malformed or false."""
    source = Source(text, "The block")
    claims = read_clauses(source, indicators=True)
    if not claims:
        raise refusal("invalid_structure", "This block makes no claim.", "Write one, like no_direct_tool(run/1).")
    if faults := claim_faults(source, claims, None if tools is None else list(tools)):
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
