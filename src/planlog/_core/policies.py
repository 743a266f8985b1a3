"""What a policy is told about a plan, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from planlog._core.problems import Position, Problem


class Policy(NamedTuple):
    """A policy's text, which has been read and found sound. A run stores it, so later edits do not count."""

    text: str
    name: str
    """What messages call it: the file as the user named it."""


class StepFacts(NamedTuple):
    id: str
    op: str
    effects: tuple[tuple[str, str], ...]
    """Pairs of effect and target. A target that is not known yet is `?`."""
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    """Canonical paths. One that is not known yet is left out, and the policy is asked again when it is."""
    requires: tuple[int, ...]
    """The steps that it directly depends on, by index. They stand before it in the list."""
    sources: tuple[int, ...]
    """The steps whose results it directly uses, likewise."""

    # prolog/planlog/policy/facts.pl explains the rest.
    read_as: tuple[str, ...] = ()
    written_as: tuple[str, ...] = ()
    copies: tuple[str, ...] | None = None
    changed: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    passed: tuple[str, ...] = ()
    due: bool = False


class Denial(NamedTuple):
    step: int
    reason: str
    line: int
    """Where the rule starts."""


class Ruling(NamedTuple):
    denials: tuple[Denial, ...]
    issued: Mapping[int, int]
    """For each step that an `issue` rule holds for, the line of the first such rule."""


INEFFECTIVE = "ineffective_rule"
"""The kind of a warning that a rule does less than it seems to."""

WHOLE_PLAN = -1
"""The step of a denial whose rule names no step."""


class Example(NamedTuple):
    """A plan that a policy carries, and what the policy must make of it."""

    line: int
    plan: str
    expected: Literal["accepts", "rejects", "issues", "holds"]
    """`issues` and `holds` are accepted too: with a release issued for every effect, or not for every one."""
    reason: str = ""
    """For `rejects`: words that the reason of some denial must hold."""

    def mismatch(self, steps: Sequence[StepFacts], ruling: Ruling, hidden: Sequence[str] = ()) -> str | None:
        """How the ruling on this example's plan differs from what is expected, if it does.

        `hidden` has the messages for the steps whose paths are protected.
        """
        reasons = [*(denial.reason for denial in ruling.denials), *hidden]
        if self.expected == "rejects":
            if any(self.reason in reason for reason in reasons):
                return None
            return f'It is rejected for another reason: "{reasons[0]}".' if reasons else "No rule rejects it."
        if hidden:
            return f"It is rejected: {hidden[0]}"
        if reasons:
            return f'The rule on line {ruling.denials[0].line} rejects it: "{reasons[0]}".'
        waiting = [step.id for index, step in enumerate(steps) if step.effects and index not in ruling.issued]
        if self.expected == "issues" and waiting:
            return f"No rule issues a release for step {waiting[0]}."
        return "No step of it is left waiting for a release." if self.expected == "holds" and not waiting else None


class Outline(NamedTuple):
    """What can be said of a policy without a plan."""

    examples: Sequence[Example]
    warnings: Sequence[Problem]
    paths: Sequence[str]
    targets: Sequence[str]
    """The texts that it compares with paths, and with targets."""
    foreign: Mapping[str, Position]
    """Those of its texts that are not ASCII, each with its place."""
    hides: Sequence[str]
    asks: frozenset[str]
    """The built-in goals that it uses."""

    @property
    def judges_commands(self) -> bool:
        """Whether it needs to know what commands change."""
        return not self.asks.isdisjoint(("changes", "passed_on"))
