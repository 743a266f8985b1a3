"""Put values in the place of expressions, marked so that they can never be taken for part of the plan."""

from collections.abc import Mapping
from typing import Any

from planlog._core.plan import Args, Frozen
from planlog._core.problems import refusal
from planlog._core.syntax.limits import MAX_DEPTH, too_deep


class LateText(str):
    """Text that an expression gave."""


class PartialText(LateText):
    """Text that stands for more than it holds: it was cut, masked or not UTF-8. It must not be written to a file.

    Whoever makes such a text gives it this type, and the ledger keeps the mark.
    """


class LateInteger(int):
    """A whole number that an expression gave."""


class LateObject(Frozen):
    """An object that an expression gave. Whatever its keys, it is data."""


class _Unknown(Exception):
    """An input has no value yet."""


def as_declared(value: Any) -> Any:
    """JSON from a host has no types of ours. Where it has the shape of a result, its flags say what is not whole."""
    if isinstance(value, list):
        return list(map(as_declared, value))
    if not isinstance(value, dict):
        return value
    marked = {key: as_declared(inner) for key, inner in value.items()}
    for key in ("text", "stdout", "stderr", "unified"):
        if isinstance(text := value.get(key), str) and (value.get("truncated") or value.get("lossy", "\ufffd" in text)):
            marked[key] = PartialText(text)
    return marked


def marked_like(original: Any, copy: Any) -> Any:
    """A copy through JSON, with the original's marks: a host may pass on a part of a result."""
    if isinstance(copy, list):
        return list(map(marked_like, original, copy))
    if isinstance(copy, dict):
        return {key: marked_like(original[key], inner) if key in original else inner for key, inner in copy.items()}
    return PartialText(copy) if isinstance(original, PartialText) else copy


def fill(args: Args, values: Mapping[str, Any]) -> tuple[Args, frozenset[str]]:
    """Replace each expression whose inputs all have a value. Also give the keys that still hold an expression."""
    filled, waiting = {}, set()
    for key, value in args.items():
        left: list[object] = []
        filled[key] = _filled(value, values, left)
        if left:
            waiting.add(key)
    return Frozen(filled), frozenset(waiting)


def _filled(value: Any, values: Mapping[str, Any], left: list[object]) -> Any:
    if isinstance(value, tuple | list):
        return tuple(_filled(item, values, left) for item in value)
    if isinstance(value, LateObject) or not isinstance(value, Mapping):
        return value
    if value.keys() != {"expr"}:
        return Frozen({key: _filled(inner, values, left) for key, inner in value.items()})
    try:
        return _late(_evaluated(value["expr"], values), 0)
    except _Unknown:
        left.append(value)
        return value


def _evaluated(expression: Mapping[str, Any], values: Mapping[str, Any]) -> Any:
    ((form, operand),) = expression.items()
    if form == "input":
        if operand not in values:
            raise _Unknown
        return values[operand]
    if form == "field":
        return _field(_evaluated(operand[0], values), operand[1])
    if form == "list":
        return [_evaluated(item, values) for item in operand]
    if form == "object":
        return {key: _evaluated(item, values) for key, item in operand.items()}
    return operand


def _field(whole: Any, key: str | int) -> Any:
    if isinstance(whole, Mapping):
        if isinstance(key, str) and key in whole:
            return whole[key]
        hint = f"Its fields are {', '.join(map(repr, list(whole)[:20]))}." if whole else "It is an empty object."
    elif isinstance(whole, tuple | list):
        if isinstance(key, int) and key < len(whole):
            return whole[key]
        hint = f"It is a list of {len(whole)}, and its items are numbered from 0."
    else:
        hint = "It is a single value, as every --input is. Leave out the field."
    raise refusal("invalid_args", f"The value of an expression has no field {key!r}.", hint)


def _late(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise too_deep()
    if isinstance(value, LateText | bool):
        return value
    if isinstance(value, str):
        return LateText(value)
    if isinstance(value, int):
        return LateInteger(value)
    if isinstance(value, Mapping):
        return LateObject({key: _late(inner, depth + 1) for key, inner in value.items()})
    if isinstance(value, tuple | list):
        return tuple(_late(item, depth + 1) for item in value)
    return value
