"""The frame of a plan in JSON: its steps, dependencies and obligations."""

import json
from collections.abc import Callable, Mapping
from itertools import chain
from operator import itemgetter
from typing import Any

from planlog._core.plan import Obligation
from planlog._core.problems import PlanError, Position, refusal
from planlog._core.syntax.json_shapes import ANY, LIST, NAME, NAMES, TEXT, Frame
from planlog._core.syntax.json_text import Document, Way, read_document
from planlog._core.syntax.limits import MAX_STEPS, too_deep, too_many_steps
from planlog._core.syntax.raw_plan import RawPlan
from planlog._core.syntax.source import Source, all_of

_STEP = '{"id": "a", "op": "delete", "args": {"path": "x"}}'
_PLAN = f'{{"steps": [{_STEP}]}}'
_DEPENDENCY = '{"step": "b", "requires": ["a"]}'
_OBLIGATION = '{"step": "a", "satisfies": "r1"}'


def raw_plan_of_text(source: Source) -> RawPlan:
    document = read_document(source, comments=True)
    return _raw_plan(document, document.locator.position)


def raw_plan_of_value(value: Any) -> RawPlan:
    """JSON that the caller has decoded. It is read from its text, so that both pass the same checks."""
    try:
        document = read_document(Source(json.dumps(value, default=_as_dict)))
    except RecursionError:
        raise too_deep() from None
    except (TypeError, ValueError) as error:
        kind = "limit_exceeded" if "digits" in str(error) else "invalid_structure"
        raise refusal(kind, f"The plan is not JSON data: {str(error).partition(';')[0]}.", f"Pass {_PLAN}.") from None
    except PlanError as error:
        raise PlanError(fault._replace(position=None) for fault in error.errors) from None
    flaws = [(way, flaw._replace(position=None)) for way, flaw in document.flaws]
    return _raw_plan(document._replace(flaws=flaws), lambda _way: None)


def _as_dict(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"it holds a {type(value).__name__}")
    return dict(value)


def _raw_plan(document: Document, locate: Callable[[Way], Position | None]) -> RawPlan:
    raw = RawPlan("json", locate, lambda at: locate(["steps", at]))
    frame = Frame(locate, raw.faults)
    plan = frame.members(document.value, [], _PLAN, {"steps": LIST}, {"depends_on": LIST, "obligations": LIST})
    steps = plan.get("steps", [])
    if len(steps) > MAX_STEPS:
        raise too_many_steps()
    if "steps" in plan and not steps:
        frame.fault(["steps"], "The plan has no steps.", f"Add one, such as {_STEP}.")
    _read_steps(steps, raw, frame)
    _read_dependencies(plan.get("depends_on", []) if steps else [], raw, frame)
    for index, written in enumerate(plan.get("obligations", []) if steps else []):
        sound = frame.members(written, ["obligations", index], _OBLIGATION, {"step": NAME, "satisfies": NAME}, {})
        if len(sound) == 2:
            raw.obligations.append(Obligation(**sound))
    for way, flaw in document.flaws:
        if flaw.kind == "syntax_error":
            raise all_of(flaw for _, flaw in document.flaws if flaw.kind == "syntax_error")
        in_args = len(way) > 3 and way[0] == "steps" and way[2] == "args" and isinstance(way[1], int)
        raw.faults.append(flaw._replace(kind="invalid_args", step=raw.ids[way[1]]) if in_args else flaw)  # type: ignore[index]
    return raw


def _read_steps(steps: list[Any], raw: RawPlan, frame: Frame) -> None:
    # Nearly every plan is sound, and whole columns are tested much faster than one step after another.
    try:
        ids, ops, arguments = (list(map(itemgetter(key), steps)) for key in ("id", "op", "args"))
        binds, other_keys = ids, sum(map(len, steps)) - 3 * len(steps)
        if other_keys:
            binds = [step.get("bind", step["id"]) for step in steps]
            other_keys -= sum(["bind" in step for step in steps])
        if not other_keys and {*map(type, ids + ops + binds)} == {str} and all(ids) and all(binds):
            raw.ids, raw.binds, raw.ops, raw.arguments = ids, binds, ops, arguments
            return
    except (KeyError, TypeError):
        pass
    for index, written in enumerate(steps):
        known = len(raw.faults)
        step = frame.members(written, ["steps", index], _STEP, {"id": NAME, "op": TEXT, "args": ANY}, {"bind": NAME})
        name = step.get("id", f"#{index + 1}")
        raw.faults[known:] = [fault._replace(step=step.get("id")) for fault in raw.faults[known:]]
        raw.add_step(name, step.get("bind", name), step.get("op") if "args" in step else None, step.get("args"))


def _read_dependencies(entries: list[Any], raw: RawPlan, frame: Frame) -> None:
    try:
        steps, needs = (list(map(itemgetter(key), entries)) for key in ("step", "requires"))
        has_both_alone = sum(map(len, entries)) == 2 * len(entries)
        if has_both_alone and {*map(type, needs)} <= {list} and {*map(type, chain(steps, *needs))} <= {str}:
            raw.dependents, raw.requirements = steps, needs
            return
    except (KeyError, TypeError):
        pass
    for index, written in enumerate(entries):
        entry = frame.members(written, ["depends_on", index], _DEPENDENCY, {"step": NAME, "requires": NAMES}, {})
        if len(entry) == 2:
            raw.add_dependency(**entry)
