"""Ask the knowledge base what in a plan or a release is allowed, but seldom meant."""

from functools import cache

from planlog._core.plan import Plan
from planlog._core.problems import Problem
from planlog._kb.bridge import ask

_MOST = 20


def unawaited(plan: Plan) -> list[tuple[int, int]]:
    """The indices of each push or host's tool, and of a command written before it that it does not wait for."""
    steps = plan.steps
    if plan.is_chain or _outward_ops().isdisjoint({step.op for step in steps}):
        return []
    numbers = {index: number for number, index in enumerate(plan.order, 1)}
    rows = [
        (
            steps[at].op,
            action if isinstance(action := steps[at].args.get("op"), str) else "",
            at,
            [numbers[each] for each in steps[at].requires],
        )
        for at in plan.order
    ]
    return [(plan.order[step - 1], plan.order[command - 1]) for step, command in ask("unawaited_rows", [rows, _MOST])]


def idle_release(effect: str, target: str, kind: str | None, canonical: str) -> Problem | None:
    """Why a standing release covers nothing. `kind` is what lies at its target, `canonical` its plain spelling."""
    why, pair = ask("idle_release_row", [effect, target, kind, canonical]), f"{effect}@{target}"
    if why is None:
        return None
    reason = {
        "pattern": "A target is compared whole, and is never a pattern.",
        "folder": "A folder's release does not cover the files in it.",
        "spelling": f"A plan's target for this path is {canonical}.",
    }[why]
    hint = "Revoke it, and release exact targets as `planlog plan` shows them. For many at once, a policy can `issue`."
    return Problem("idle_release", f"The standing release for {pair} covers nothing. {reason}", hint)


@cache
def _outward_ops() -> frozenset[str]:
    return frozenset(ask("outward_ops", None))
