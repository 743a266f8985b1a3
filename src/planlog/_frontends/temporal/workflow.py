"""The workflow: store the run, then take it to its end.

There is no loop. An activity whose run has to wait fails, and Temporal's retries add nothing to the history.
"""

from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy

with workflow.unsafe.imports_passed_through():
    from planlog._frontends.temporal.messages import ADVANCE, STORE, WORKFLOW, Standing, Stored

_RETRY = RetryPolicy(maximum_interval=timedelta(seconds=30))
# Temporal demands a bound. A run's own is the worker's budget.
_LONGEST_ATTEMPT = timedelta(days=365)
_STORE_HEARTBEAT = timedelta(seconds=30)


@workflow.defn(name=WORKFLOW, failure_exception_types=[TypeError])
class PlanWorkflow:
    @workflow.run
    async def run(self, submission: Any) -> Standing:
        stored: Stored = await workflow.execute_activity(
            STORE,
            submission,
            result_type=Stored,
            start_to_close_timeout=_LONGEST_ATTEMPT,
            heartbeat_timeout=_STORE_HEARTBEAT,
            retry_policy=_RETRY,
        )
        if stored.standing.run is None:
            return stored.standing
        standing: Standing = await workflow.execute_activity(
            ADVANCE,
            args=[submission, stored.standing.run],
            result_type=Standing,
            start_to_close_timeout=_LONGEST_ATTEMPT,
            heartbeat_timeout=timedelta(seconds=stored.lost_after),
            retry_policy=_RETRY,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return standing
