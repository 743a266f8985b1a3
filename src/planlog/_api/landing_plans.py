"""Join a landing's ops and the plan that follows them into one plan, and take the two apart again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from planlog._adapters.drafts.landing import Op
from planlog._api.language import parse
from planlog._core.plan import Plan
from planlog._core.runs import Run


def following_of(run: Run, without: Collection[str] = ()) -> Plan | None:
    """What a stored landing was given as `then`, without some steps and those that wait for them."""
    assert run.options.landing is not None
    steps, dropped, plan = run.plan.steps, set(without), run.plan.to_json()
    for step in (steps[index] for index in run.plan.order):
        if any(steps[earlier].id in dropped for earlier in step.requires):
            dropped.add(step.id)
    gone = dropped.union(run.options.landing.steps)
    needs = (
        {**each, "requires": [name for name in each["requires"] if name not in gone]} for each in plan["depends_on"]
    )
    plan["steps"] = [step for step in plan["steps"] if step["id"] not in gone]
    plan["depends_on"] = [each for each in needs if each["requires"] and each["step"] not in gone]
    plan["obligations"] = [each for each in plan["obligations"] if each["step"] not in gone]
    return parse(plan) if plan["steps"] else None


def joined(ops: Sequence[Op], following: Plan | None) -> tuple[Plan | None, tuple[str, ...]]:
    """With the ids of the landing's own steps, which are none that the other plan uses."""
    if not ops:
        return following, ()
    later = following.steps if following else ()
    taken, prefix = {name for step in later for name in (step.id, step.bind, *step.inputs)}, "land"
    while any(name.startswith(prefix) and name[len(prefix) :].isdigit() for name in taken):
        prefix += "_"
    ids = tuple(f"{prefix}{number}" for number in range(1, len(ops) + 1))
    value: dict[str, Any] = following.to_json() if following else {"steps": [], "depends_on": []}
    value["steps"][:0] = [{"id": name, "op": op, "args": args} for name, (op, args) in zip(ids, ops, strict=True)]
    needs = [*zip(ids[1:], ids, strict=False), *((step.id, ids[-1]) for step in later if not step.requires)]
    value["depends_on"] += [{"step": step, "requires": [earlier]} for step, earlier in needs]

    def position_of(index: int) -> Any:
        return following.position_of(index - len(ids)) if following and index >= len(ids) else None

    return replace(parse(value), position_of=position_of), ids
