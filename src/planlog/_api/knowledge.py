"""The knowledge base, for the engine and the front ends. Policies and specs load only for a plan that has them."""

from collections.abc import Sequence

from planlog._core.cases import Fault
from planlog._core.plan import Obligation
from planlog._core.policies import Outline, Policy, StepFacts
from planlog._core.specs import Spec
from planlog._engine.ports import Knowledge, StatedPlan
from planlog._kb.cautions import idle_release, unawaited
from planlog._kb.language import ground_arguments, unordered_writes
from planlog._kb.routing import meaning, route, routes
from planlog._kb.verdict import evaluate, is_granted, is_malformed, judge, was_shown

__all__ = ["KNOWLEDGE", "evaluate", "is_granted", "is_malformed", "route", "routes"]


def _outline(policy: Policy) -> Outline:
    from planlog._kb.policy import outline

    return outline(policy)


def _stated(steps: Sequence[StepFacts]) -> StatedPlan:
    from planlog._kb import policy

    return policy.StatedPlan(steps)


def _spec_faults(
    spec: Spec, validating: int, steps: Sequence[StepFacts], obligations: Sequence[Obligation]
) -> list[Fault]:
    from planlog._kb.specs import spec_faults

    return spec_faults(spec, validating, steps, obligations)


KNOWLEDGE = Knowledge(
    route,
    meaning,
    judge,
    ground_arguments,
    unordered_writes,
    _outline,
    _stated,
    _spec_faults,
    was_shown,
    unawaited,
    idle_release,
)
