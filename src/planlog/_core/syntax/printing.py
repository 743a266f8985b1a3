"""A plan as JSON text, or as the clauses of its term spelling."""

import json
import re
from collections.abc import Iterable

from planlog._core.plan import Plan
from planlog._core.syntax.terms import Term


def json_text(plan: Plan) -> str:
    """One step, dependency or obligation to a line."""
    sections = []
    for key, entries in plan.to_json().items():
        lines = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        sections.append(f'  "{key}": [\n{lines}\n  ]' if entries else f'  "{key}": []')
    return re.sub(r"[^\n -~]", _visible, "{\n" + ",\n".join(sections) + "\n}\n")


def _visible(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1]


def clauses(plan: Plan, ops: list[Term]) -> list[Term]:
    """The short form where it can say everything, and otherwise the graph form."""
    steps = list(zip(plan.steps, ops, strict=True))
    follows = (step.requires == ((index - 1,) if index else ()) for index, step in enumerate(plan.steps))
    if all(follows) and all(step.bind == step.id for step in plan.steps) and not plan.obligations:
        return [op if step.id == f"s{n}" else _pair("=", step.id, op) for n, (step, op) in enumerate(steps, 1)]
    parts = {
        "steps": [_call("step", _name(step.id), _name(step.op), op, _name(step.bind)) for step, op in steps],
        "depends_on": [
            _call("depends_on", _name(step.id), _list(_name(plan.steps[index].id) for index in step.requires))
            for step in plan.steps
            if step.requires
        ],
        "obligations": [
            _call("obligation", _pair(":", "step", _name(step)), _pair(":", "satisfies", _name(requirement)))
            for step, requirement in plan.obligations
        ],
    }
    if not plan.obligations:
        del parts["obligations"]
    return [_call("plan_graph", *(_call(name, _list(items)) for name, items in parts.items()))]


def _name(text: str) -> Term:
    return Term("name", text, (), 0, 0)


def _call(functor: str, *arguments: Term) -> Term:
    return Term("compound", functor, arguments, 0, 0)


def _list(items: Iterable[Term]) -> Term:
    return Term("list", "", tuple(items), 0, 0)


def _pair(sign: str, key: str, value: Term) -> Term:
    return Term("pair", sign, (_name(key), value), 0, 0)
