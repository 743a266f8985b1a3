"""Check a plan without a workspace."""

from collections.abc import Iterable

from planlog._api.arguments import Pairs, PlanSource, PolicySource, options_of, pairs_of, with_inputs
from planlog._api.knowledge import KNOWLEDGE
from planlog._api.language import parse
from planlog._core.cases import Mode
from planlog._core.effects import Json
from planlog._core.options import Budget
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report, report_of_error
from planlog._core.runs import Run
from planlog._engine.check import check_plan
from planlog._engine.ports import Ports
from planlog._engine.reporting import report_check


def check(
    plan: PlanSource,
    mode: Mode = "execute",
    releases: Pairs = (),
    *,
    capabilities: Iterable[str] | None = None,
    policy: PolicySource | None = None,
    inputs: Json | None = None,
    unconfined: bool = False,
    budget: Budget | None = None,
) -> Report:
    """Whether `releases` cover the plan. No file is touched, so paths are judged by their spelling alone.

    A target that only a workspace can tell, such as the upstream of `sync_remote(push)`, is unknown here.
    """
    try:
        if mode not in ("plan", "execute"):
            raise refusal("invalid_args", f"There is no mode {mode!r}.", "The modes are 'plan' and 'execute'.")
        ports = Ports(KNOWLEDGE, pairs_of(releases))
        options = with_inputs(options_of(capabilities, policy, unconfined, budget), inputs)
        return report_check(ports, check_plan(ports, Run(parse(plan), options), mode))
    except PlanError as error:
        return report_of_error(error)
