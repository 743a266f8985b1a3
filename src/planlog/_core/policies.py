"""What a policy is told about a plan, and what it answers."""

from collections.abc import Mapping
from typing import NamedTuple


class Policy(NamedTuple):
    """A policy's text, which has been read and found sound. A run stores it, so later edits of the file do not count."""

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


class Denial(NamedTuple):
    step: int
    reason: str
    line: int
    """Where the rule starts."""


class Ruling(NamedTuple):
    denials: tuple[Denial, ...]
    issued: Mapping[int, int]
    """For each step that an `issue` rule holds for, the line of the first such rule."""
