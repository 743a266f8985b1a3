"""The proof behind a verdict. A node is `{"claim", "holds", "because"}`; `holds` is None for a plain statement."""

from collections.abc import Iterable, Sequence
from typing import Any

from planlog._core.options import RunOptions
from planlog._core.problems import Problem, refusal
from planlog._core.reports import Check
from planlog._core.runs import Run
from planlog._engine.check import PlanCheck, check_plan
from planlog._engine.ports import Ports
from planlog._engine.recovery import as_it_stands
from planlog._engine.reporting import report_check
from planlog._engine.steps import StepPreview
from planlog._kb.policy import explain
from planlog._kb.routing import draft_rule, route, routing_proof
from planlog._kb.verdict import is_granted

Node = dict[str, Any]


def proof_of_op(op: str) -> Node:
    row = route(op)
    because = [_node(claim, None, [_node(goal, None) for goal in goals]) for claim, goals in routing_proof(row.name)]
    return _node(f"{row.op}: {row.summary}", None, because) | row.to_json()


def proof_of_run(ports: Ports, run_id: str, options: RunOptions, step: str | None) -> Node:
    """What is left of a run is judged as `resume` would judge it, with what its steps turned out to do."""
    root = as_it_stands(ports, run_id)[0].root
    root.options = root.options.narrowed(options)
    return proof_of_plan(ports, root, step)


def proof_of_plan(ports: Ports, run: Run, step: str | None) -> Node:
    checked = check_plan(ports, run, "execute")
    report = report_check(ports, checked)
    indices = [index for index, previewed in enumerate(checked.previews) if step in (None, previewed.name)]
    if step is not None and not indices:
        names = ", ".join(previewed.name for previewed in checked.previews[:20])
        raise refusal("invalid_args", f"The plan has no step {step}.", f"Its steps are {names}.")
    checks = _by_step((check.step, check) for check in report.checks)
    problems = _by_step((problem.step, problem) for _, problem in checked.decision.findings)
    rules = _by_step(_rule_nodes(checked, step))
    if ports.local and ports.here.workspace.guard().drafted:
        rules = _with_draft_rule(rules, report.checks)
    because = [*_problem_nodes(problems.get(None, ()), rules.get(None, ())), *rules.get(None, ())]
    for previewed in (checked.previews[index] for index in indices):
        name = previewed.name
        because.append(_step_node(previewed, checks.get(name, ()), problems.get(name, ()), rules.get(name, ())))
    blamed = dict.fromkeys(problem.step for problem in report.errors if problem.step not in (None, step))
    if step is not None and blamed:
        because.append(_node(f"Other steps are at fault: {', '.join(map(str, blamed))}", False))
    verdict = {"status": report.status, "pass": report.passed, "plan": report.plan, "exit": report.exit_code}
    return verdict | _node(f"{report.status}: {report.summary}", report.passed, because)


def _step_node(
    previewed: StepPreview, checks: Sequence[Check], problems: Sequence[Problem], rules: Sequence[Node]
) -> Node:
    row = route(previewed.step.op)
    routing, *_ = routing_proof(row.name)
    capability = f"tool({previewed.effects[0].effect})" if row.route == "host_tool" else row.capability
    because = [_node(f"route: {routing[0]}", None)]
    if not any(problem.kind == "capability_denied" for problem in problems):
        because.append(_capability_node(previewed, capability))
    because += [*_problem_nodes(problems, rules), *rules, *map(_release_node, checks)]
    holds = all(node["holds"] is not False for node in because)
    fields = {"step": previewed.name, "op": row.op, "route": row.route, "capability": capability}
    return _node(f"{previewed.name}: {row.op}", holds, because) | fields


def _capability_node(previewed: StepPreview, capability: str) -> Node:
    grants = previewed.run.options.grants
    granted = is_granted(capability, grants)
    how = "; ".join(f"the host names {', '.join(grant) or 'none'}" for grant in grants) or "the host withholds none"
    return _node(f"capability: {capability} is {'granted' if granted else 'not granted'}", granted, [_node(how, None)])


def _release_node(check: Check) -> Node:
    source = "The host vouches for this pair." if check.release == "host" else f"The release is {check.release}."
    words = [source if check.release else "", check.reason, check.hint]
    return _node(f"release: {check.name} is {check.detail}", check.passed, [_node(w, None) for w in words if w]) | {
        "detail": check.detail,
        "release": check.release,
    }


def _problem_nodes(problems: Sequence[Problem], rules: Sequence[Node]) -> list[Node]:
    unproved = [problem for problem in problems if not (rules and problem.kind == "policy_denied")]
    return [_node(f"{problem.kind}: {problem.message}", False) | {"kind": problem.kind} for problem in unproved]


def _rule_nodes(checked: PlanCheck, only: str | None) -> list[tuple[str | None, Node]]:
    options, nodes = checked.run.options, []
    if any(problem.kind == "invalid_policy" for _, problem in checked.decision.findings):
        return []
    facts = checked.rules.steps if options.policies else []
    for policy in options.policies:
        for proof in explain(policy, facts, only):
            denies = proof["verdict"] == "deny"
            what = f"denies it: {proof['reason']}" if denies else "issues a release"
            because = [_node(proof["rule"], None), *map(_goal_node, proof["because"])]
            node = _node(f"policy: the rule at {proof['file']}:{proof['line']} {what}", not denies, because)
            nodes.append((proof["step"], node | {key: proof[key] for key in ("verdict", "file", "line", "rule")}))
    return nodes


def _with_draft_rule(rules: dict[str | None, list[Node]], checks: Sequence[Check]) -> dict[str | None, list[Node]]:
    """In a draft it alone issues releases, and a policy only denies."""
    nodes = [(step, node) for step, listed in rules.items() for node in listed if node["verdict"] == "deny"]
    for check in checks:
        if rule := check.known_target is not None and draft_rule(check.effect, check.target):
            fields = {"verdict": "issue", "file": "authority/drafts.pl", "line": rule[0], "rule": rule[1]}
            claim = f"draft: the rule at {fields['file']}:{rule[0]} issues a release"
            nodes.append((check.step, _node(claim, True, [_node(rule[1], None)]) | fields))
    return _by_step(nodes)


def _goal_node(goal: Node) -> Node:
    where = f", by the rule on line {goal['line']}" if "line" in goal else ""
    return _node(goal["goal"] + where, None, [_goal_node(inner) for inner in goal.get("because", ())])


def _by_step(pairs: Iterable[tuple[str | None, Any]]) -> dict[str | None, list[Any]]:
    grouped: dict[str | None, list[Any]] = {}
    for step, value in pairs:
        grouped.setdefault(step, []).append(value)
    return grouped


def _node(claim: str, holds: bool | None, because: Sequence[Node] = ()) -> Node:
    return {"claim": claim, "holds": holds, "because": list(because)}
