"""The terms under which a plan is checked and run. A run keeps them, and they can only become narrower."""

from typing import NamedTuple, Self, TypeVar

from planlog._core.drafts import Landing
from planlog._core.effects import NOTHING, Json
from planlog._core.policies import Policy

_Limit = TypeVar("_Limit", int, float)


class Budget(NamedTuple):
    """What a run and its children may use together. None is no limit."""

    steps: int | None = None
    model_calls: int | None = None
    output_bytes: int | None = None
    """What commands print, and what observations return."""
    seconds: float | None = None
    """Wall time while running. Time spent held does not count."""


class Spent(NamedTuple):
    model_calls: int = 0
    output_bytes: int = 0
    seconds: float = 0


class RunOptions(NamedTuple):
    grants: tuple[tuple[str, ...], ...] = ()
    """Lists of capabilities. One is granted only if every list has it, so no list at all grants everything."""
    inputs: Json = NOTHING
    policy: Policy | None = None
    added_policies: tuple[Policy, ...] = ()
    """Those that were given on a resume. They can deny, but not issue."""
    policy_files: tuple[str, ...] = ()
    """Absolute paths, which no step may change."""
    unconfined: bool = False
    staged: bool = False
    budget: Budget = Budget()
    landing: Landing | None = None

    @property
    def policies(self) -> tuple[Policy, ...]:
        return (self.policy, *self.added_policies) if self.policy else self.added_policies

    def narrowed(self, other: "RunOptions") -> Self:
        texts = {policy.text for policy in self.policies}
        mine, theirs = self.budget, other.budget
        return self._replace(
            grants=tuple(dict.fromkeys(self.grants + other.grants)),
            added_policies=self.added_policies + tuple(new for new in other.policies if new.text not in texts),
            policy_files=tuple(dict.fromkeys(self.policy_files + other.policy_files)),
            budget=Budget(
                _lower(mine.steps, theirs.steps),
                _lower(mine.model_calls, theirs.model_calls),
                _lower(mine.output_bytes, theirs.output_bytes),
                _lower(mine.seconds, theirs.seconds),
            ),
        )


def _lower(one: _Limit | None, other: _Limit | None) -> _Limit | None:
    return min((limit for limit in (one, other) if limit is not None), default=None)
