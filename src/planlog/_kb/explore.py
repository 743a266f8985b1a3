"""Follow Prolog's search for a hole in a policy. It pauses for each report, so other questions are not kept waiting."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from planlog._core.policies import Policy
from planlog._core.problems import refusal
from planlog._kb.bridge import ask


class Space(NamedTuple):
    """What the plans are made of."""

    words: Mapping[str, Sequence[str]]
    """The paths, commands, branches and so on, by their kind."""
    moves: int
    """How many different steps those give."""
    order: str
    """`sets` if no rule asks about order, `chains`, or `graphs` if steps may also be left without an order."""
    flows: bool


class Exploration(NamedTuple):
    space: Space
    plan: str | None
    tried: int
    searched: int
    """Every plan of up to this many steps was tried."""
    timed_out: bool = False

    def to_json(self) -> dict[str, Any]:
        found = {"pass": True} if self.plan is None else {"pass": False, "plan": self.plan}
        space = {**self.space.words, "order": self.space.order, "flows": self.space.flows, "steps": self.searched}
        return {**found, "tried": self.tried, "timed_out": self.timed_out, "searched": space}


def explore(
    policy: Policy, against: Policy, steps: int, seconds: float, progress: Callable[[int, int], None]
) -> Exploration:
    """`progress` is told the length of the plans that are being tried, and how many were so far."""
    key = secrets.token_hex(8)
    ask("exploration_started", [key, [policy.name, policy.text], [against.name, against.text], steps, seconds])
    try:
        words, *rest = _event(key)[1:]
        space = Space(dict(words), *rest)
        while (event := _event(key))[0] == "progress":
            progress(*event[1:])
    finally:
        ask("exploration_ended", key)
    outcome, length, tried, plan = event
    return Exploration(space, plan, tried, steps if outcome == "none" else length - 1, outcome == "timeout")


def _event(key: str) -> list[Any]:
    event: list[Any] = ask("exploration_event", key)
    if event[0] == "unsound":
        raise refusal("invalid_policy", event[1], "A run under this policy would stop with the same fault.")
    return event
