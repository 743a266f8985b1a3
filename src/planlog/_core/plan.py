"""The one frozen value that every spelling of a plan becomes."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from planlog._core.fingerprints import fingerprint
from planlog._core.problems import Position, Problem

Args = Mapping[str, Any]
"""An op's arguments in their normal form, which is the JSON spelling with every default and alias gone."""
_put = dict.__setitem__


class Step(NamedTuple):
    id: str
    op: str
    """The bare name, such as `edit`."""
    args: Args
    bind: str
    requires: tuple[int, ...] = ()
    """The steps that it directly depends on, by index, ascending."""
    sources: tuple[int, ...] = ()
    """The steps whose results its expressions use, by index, ascending."""
    inputs: tuple[str, ...] = ()
    """The names in its expressions that no step binds, which the caller must supply."""
    has_expressions: bool = False


class Obligation(NamedTuple):
    step: str
    satisfies: str


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """A valid plan. Two plans are equal when their fingerprints are."""

    steps: tuple[Step, ...]
    order: tuple[int, ...]
    """The indices of the steps in the order that they run."""
    is_chain: bool
    """Whether every step depends on the one that runs before it."""
    obligations: tuple[Obligation, ...] = ()
    position_of: Callable[[int], Position | None] = lambda _index: None
    """Where the step with this index was written."""
    faults: tuple[Problem, ...] = ()
    """Empty, except in a stored plan that the language has since come to refuse. Such a plan passes no check."""
    comment: str = ""
    """What its text says before the first step. It is no part of the value."""
    as_terms: Callable[["Plan"], str] = repr
    """Only the knowledge base knows how an op is spelled."""

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint("plan", self._normal_form())

    def to_json(self) -> dict[str, Any]:
        """The JSON spelling, as a value that the caller may change."""
        copy: dict[str, Any] = json.loads(json.dumps(self._normal_form()))
        return copy

    def _normal_form(self) -> dict[str, Any]:
        steps = self.steps
        return {
            "steps": [{"id": step.id, "op": step.op, "args": step.args, "bind": step.bind} for step in steps],
            "depends_on": [
                {"step": step.id, "requires": [steps[index].id for index in step.requires]}
                for step in steps
                if step.requires
            ],
            "obligations": [{"step": step, "satisfies": satisfies} for step, satisfies in self.obligations],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<Plan of {len(self.steps)} steps, {self.fingerprint[:19]}>"

    def __str__(self) -> str:
        return self.as_terms(self)

    def _repr_html_(self) -> str:
        from planlog._core.display import plan_html

        return plan_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"position_of": list(map(self.position_of, range(len(self.steps)))).__getitem__}


class Frozen(dict[str, Any]):
    __slots__ = ()

    def _refuse(self, *_arguments: object, **_keywords: object) -> NoReturn:
        raise TypeError("A plan cannot be changed.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self),)


def frozen(value: Any) -> Any:
    """The value with every plain dict as a Frozen and every list as a tuple."""
    if type(value) is dict:
        copy = Frozen(value)
        for key, inner in value.items():
            if type(inner) is not str:
                _put(copy, key, frozen(inner))
        return copy
    if type(value) is list:
        return tuple(map(frozen, value))
    return value
