"""What went wrong, where, and what to do about it."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Position(NamedTuple):
    """A stretch of one line in a user's file. Lines and columns count from 1."""

    line: int
    column: int
    length: int = 1
    excerpt: str = ""
    """The line, or a window of it when it is long."""
    excerpt_column: int = 1
    """The column at which the excerpt starts."""
    file: str | None = None
    """Set when the file is not the plan."""


class Problem(NamedTuple):
    """One error or warning: a kind for programs, a sentence for people, and a hint at the cure."""

    kind: str
    message: str
    hint: str = ""
    step: str | None = None
    position: Position | None = None

    @property
    def line(self) -> int | None:
        return self.position.line if self.position else None

    @property
    def column(self) -> int | None:
        return self.position.column if self.position else None

    def to_json(self) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "kind": self.kind,
            "message": self.message,
            "hint": self.hint,
            "step": self.step,
            "line": self.line,
            "column": self.column,
        }
        return {**shown, "file": self.position.file} if self.position and self.position.file else shown

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Problem":
        position = Position(value["line"], value["column"], file=value.get("file")) if value["line"] else None
        made = Misfit if value.get("misfit") else cls
        return made(value["kind"], value["message"], value["hint"], value["step"], position)


class Misfit(Problem):
    """A warning that the plan does not fit the workspace, so that no release could start it.

    It is no field of `Problem`, because programs unpack those five.
    """

    __slots__ = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"misfit": True}


class PlanError(Exception):
    """A plan, a call or the machine cannot be used. `errors` holds every independent fault that was found."""

    def __init__(self, errors: Iterable[Problem], *, denied: bool = False) -> None:
        self.errors, self.denied = tuple(errors), denied
        super().__init__(self.errors)

    def __str__(self) -> str:
        return "\n".join(one_line(problem) for problem in self.errors)


def refusal(kind: str, message: str, hint: str = "", position: Position | None = None) -> PlanError:
    return PlanError([Problem(kind, message, hint, position=position)])


def denial(kind: str, message: str, hint: str) -> PlanError:
    """What is asked is forbidden, and not just faulty."""
    return PlanError([Problem(kind, message, hint)], denied=True)


def one_line(problem: Problem) -> str:
    place = f"line {problem.line}, column {problem.column}: " if problem.position else ""
    hint = f" ({problem.hint})" if problem.hint else ""
    return f"{place}{problem.kind}: {problem.message}{hint}"
