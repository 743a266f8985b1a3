"""A report as one flat list of steps, each with its checks and the steps that it waits for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planlog._core.reports import Check, Report, StepReport


class Node(NamedTuple):
    name: str
    """A child's step has its parent's id before its own."""
    step: StepReport
    after: tuple[str, ...]
    checks: Sequence[Check]

    @property
    def op(self) -> str:
        return self.step.op.partition("/")[0]

    @property
    def owner(self) -> str:
        return f"{self.step.expert} expert" if self.step.expert else self.step.route.replace("_", " ")

    @property
    def action(self) -> tuple[str, str]:
        """Its effect and target if it has just one, and else its op and what that works on."""
        return (self.checks[0].effect, self.checks[0].target) if len(self.checks) == 1 else (self.op, self.step.subject)


def outline(report: Report) -> list[Node]:
    checks: dict[str, list[Check]] = {}
    for check in report.checks:
        checks.setdefault(check.step, []).append(check)
    return list(_nodes(report.steps, None, checks))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _nodes(steps: Sequence[StepReport], parent: str | None, checks: Mapping[str, Sequence[Check]]) -> Iterator[Node]:
    prefix, entry = ("", ()) if parent is None else (f"{parent}/", (parent,))
    for step in steps:
        name = prefix + step.id
        yield Node(name, step, tuple(prefix + earlier for earlier in step.requires) or entry, checks.get(name, ()))
        yield from _nodes(step.steps, name, checks)
