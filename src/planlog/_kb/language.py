"""Ask the knowledge base about its language: whether something is a plan, and what plans can say."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from planlog._core.expressions import LateInteger, LateObject, LateText, PartialText, fill
from planlog._core.plan import Args, Plan, Step, frozen
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.syntax.limits import MAX_INTEGER, MAX_KEYS, too_many_keys
from planlog._core.syntax.raw_plan import RawPlan
from planlog._core.syntax.source import all_of
from planlog._core.syntax.terms import Numeral, Term
from planlog._core.teaching.language import Language, Op, Shape
from planlog._kb.bridge import ask, ask_directly, ask_term
from planlog._kb.routing import route
from planlog._kb.wire import encode

_text = json.encoder.encode_basestring


def checked(raw: RawPlan) -> Plan:
    """The plan, or a PlanError with the draft's own faults and all that Prolog finds."""
    verdict, *answer = ask_directly("checked_plan", _request(raw))
    if verdict == "faults" or raw.faults:
        found = [_located(raw, *fault) for fault in answer[0]] if verdict == "faults" else []
        # A word that lacks its quotes has been reported, and what it is taken for meanwhile is no second fault.
        unreadable = {(fault.line, fault.column) for fault in raw.faults if fault.kind == "syntax_error"}
        raise all_of(raw.faults + [fault for fault in found if (fault.line, fault.column) not in unreadable])
    return _plan(raw, *answer)


def ground_arguments(op: str, args: Args) -> Args:
    """Check and normalize arguments that `fill` has put values in."""
    verdict, answer = ask_term("checked_arguments", _value([op, args]))
    if verdict == "faults":
        raise PlanError(Problem(kind, message, hint) for kind, message, hint, *_ in answer)
    # Prolog answers a late object that looks like an expression as a literal, which this marks as data again.
    return fill(args if answer == 0 else frozen(answer), {})[0]


def unordered_writes(plan: Plan, writes: Sequence[tuple[int, str]]) -> list[Problem]:
    """The steps without an order between them that write the same or nested paths. A write is an index and a path."""
    request = [[step.id for step in plan.steps], [step.requires for step in plan.steps], list(writes)]
    return [
        Problem(kind, message, hint, plan.steps[index].id, plan.position_of(index))
        for kind, message, hint, index, _ in ask("write_clashes", request)
    ]


def as_terms(plan: Plan) -> str:
    """The plan in its shortest term spelling."""
    from planlog._core.syntax import layout

    trees = ask("op_trees", [(step.op, step.args) for step in plan.steps])
    return layout.laid_out(layout.clauses(plan, list(map(_printed, trees))))


def _printed(tree: list[Any]) -> Term:
    kind, value, parts = tree
    return Term(kind, encode(value) if kind == "number" else value, tuple(map(_printed, parts)), 0, 0)


def _located(raw: RawPlan, kind: str, message: str, hint: str, index: int | None, way: list[Any]) -> Problem:
    return Problem(kind, message, hint, None if index is None else raw.ids[index], raw.locate(way))


def _plan(raw: RawPlan, normal: list[Any], shape: list[Any] | None, flows: list[Any]) -> Plan:
    count = len(raw.ids)
    if shape is None:
        requires, order, is_chain = [(), *zip(range(count - 1))], range(count), True
    else:
        requires, order, is_chain = list(map(tuple, shape[0])), *shape[1:]
    arguments = [frozen(answer or written) for answer, written in zip(normal, raw.arguments, strict=True)]
    rows = zip(raw.ids, raw.ops, arguments, raw.binds, requires, repeat(()), repeat(()), repeat(False))
    steps = list(map(tuple.__new__, repeat(Step), rows))
    for index, sources, inputs in flows:
        steps[index] = steps[index]._replace(sources=tuple(sources), inputs=tuple(inputs), has_expressions=True)
    return Plan(
        tuple(steps),
        tuple(order),
        is_chain,
        tuple(raw.obligations),
        raw.locate_step,
        comment=raw.comment,
        as_terms=as_terms,
    )


def _request(raw: RawPlan) -> str:
    """Reading it is much of Prolog's work, so binds that are the ids and a chain as written are each sent as null."""
    ids, dependents, requirements = raw.ids, raw.dependents, raw.requirements
    is_chain = raw.is_short_form or (dependents == ids[1:] and requirements == [[name] for name in ids[:-1]])
    dependencies = None if is_chain else list(zip(dependents, requirements, strict=True))
    columns = encode([raw.spelling, ids, None if raw.binds == ids else raw.binds, raw.ops])[:-1]
    obliged = [obligation.step for obligation in raw.obligations]
    return f"{columns},{_arguments(raw)},{encode(dependencies)},{encode(obliged)}]"


def _arguments(raw: RawPlan) -> str:
    if raw.spelling == "term":
        return f"[{','.join(map(wire_term, raw.arguments))}]"
    try:
        return encode(raw.arguments)
    except TypeError:
        return _value(raw.arguments)


def wire_term(term: Term) -> str:
    """The wrappers are described in leaves.pl and term_forms.pl. A functor is a word, as the grammar demands."""
    kind, value, parts, _, _ = term
    if kind == "text":
        return _text(value)
    if kind == "compound":
        return f"'{value}'({','.join(map(wire_term, parts))})"
    if kind == "list":
        return f"[{','.join(map(wire_term, parts))}]"
    if kind == "number":
        is_plain = value.isdigit() and len(value) < 16
        return f"'Spelled'({value},\"{value}\")" if is_plain else _value(Numeral(value))
    if kind == "name" and value in ("true", "false", "null"):
        return f"'Spelled'({value},\"{value}\")"
    if kind == "dict":
        entries = (entry.parts for entry in parts if entry.is_entry)
        members = ",".join(f"{_text(key.value)}: {wire_term(inner)}" for key, inner in entries)
        return f"'Dict'({_text(value)},{{{members}}})"
    if kind == "pair":
        is_word = all(side.kind in ("name", "number") for side in parts)
        word = value.join(side.value for side in parts) if is_word else ""
        return f"'Pair'({_text(value)},{wire_term(parts[0])},{wire_term(parts[1])},{_text(word)})"
    return _text(value)


def _value(value: Any) -> str:
    if isinstance(value, str):
        wrapper = "Partial" if isinstance(value, PartialText) else "Late" if isinstance(value, LateText) else None
        return f"'{wrapper}'({_text(value)})" if wrapper else _text(value)
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_value, value))}]"
    if isinstance(value, Mapping):
        if len(value) > MAX_KEYS:
            raise too_many_keys()
        members = "{" + ",".join(f"{_text(str(key))}: {_value(inner)}" for key, inner in value.items()) + "}"
        return f"'Late'({members})" if isinstance(value, LateObject) else members
    if isinstance(value, Numeral):
        return f"'Spelled'({'huge' if value.value is None else encode(value.value)},{_text(value.spelling)})"
    if (isinstance(value, int) and abs(value) > MAX_INTEGER) or (isinstance(value, float) and not math.isfinite(value)):
        return "'Late'(huge)"
    if value is None or isinstance(value, int | float):
        return f"'Late'({encode(value)})" if isinstance(value, LateInteger) else encode(value)
    raise refusal("invalid_args", f"An expression gave a {type(value).__name__}.", "Give text or JSON data.")


@lru_cache(maxsize=32)
def described(grants: tuple[tuple[str, ...], ...]) -> Language:
    ops, shapes = ask("described", grants)
    return Language([Op(route(name), *examples) for name, *examples in ops], {row[0]: Shape(*row) for row in shapes})
