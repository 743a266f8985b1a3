"""A plan that has been read and not yet checked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from planlog._core.plan import Obligation
from planlog._core.problems import Position, Problem
from planlog._core.syntax.json_text import Way


@dataclass(slots=True)
class RawPlan:
    """The steps are held as columns, which is the cheapest form to send to Prolog."""

    spelling: Literal["term", "json"]
    locate: Callable[[Way], Position | None]
    """Finds a part by its way through the JSON spelling, whichever spelling was read."""
    locate_step: Callable[[int], Position | None]
    """Finds a step by its index. The plan keeps this, so it holds on to no term."""
    ids: list[str] = field(default_factory=list)
    binds: list[str] = field(default_factory=list)
    ops: list[str | None] = field(default_factory=list)
    """None for a step that could not be read."""
    arguments: list[Any] = field(default_factory=list)
    """A step's `args`, or its op as a Term."""
    dependents: list[str] = field(default_factory=list)
    requirements: list[list[str]] = field(default_factory=list)
    """The steps that each of the dependents requires."""
    is_short_form: bool = False
    """Each step follows the one before, without saying so."""
    obligations: list[Obligation] = field(default_factory=list)
    faults: list[Problem] = field(default_factory=list)
    comment: str = ""

    def add_step(self, name: str, bind: str, op: str | None, arguments: Any) -> None:
        self.ids.append(name)
        self.binds.append(bind)
        self.ops.append(op)
        self.arguments.append(arguments)

    def add_dependency(self, step: str, requires: list[str]) -> None:
        self.dependents.append(step)
        self.requirements.append(requires)
