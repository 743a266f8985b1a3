"""Reach a Temporal server, send a plan to a workspace's queue, and follow it."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import CancelledError, TerminatedError
from temporalio.service import RPCError

from planlog._core.fingerprints import fingerprint
from planlog._core.plan import Plan
from planlog._core.problems import PlanError, refusal
from planlog._core.reports import Report
from planlog._core.text import byte_size
from planlog._frontends.temporal.messages import WORKFLOW, Standing, Submission

MAX_SUBMISSION_BYTES = 1_000_000
_LOOK_SECONDS = 1.0
_USUAL_ADDRESS = "localhost:7233"
_CONNECT_SECONDS = 20
_HINT = "Check --address and --namespace. `temporal server start-dev` starts a server on this machine."


class Server(NamedTuple):
    """None is what the TEMPORAL_* variables or Temporal's settings file say. TLS and API keys come from those too."""

    address: str | None
    namespace: str | None

    async def connect(self) -> Client:
        try:
            settings = ClientConfig.load_client_connect_config()
            settings["target_host"] = self.address or settings.get("target_host") or _USUAL_ADDRESS
            settings["namespace"] = self.namespace or settings.get("namespace") or "default"
            async with asyncio.timeout(_CONNECT_SECONDS):
                return await Client.connect(**settings)
        except (RuntimeError, ValueError, OSError, RPCError) as error:
            raise unusable(error) from error


def unusable(error: BaseException) -> PlanError:
    cause = str(error).partition("\n")[0][:300] or "it did not answer"
    return refusal("setup", f"Temporal cannot be used: {cause.rstrip('.')}.", _HINT)


class Sent(NamedTuple):
    workflow: str
    served: bool
    """Whether a worker has asked this queue for work in the last minutes."""
    handle: WorkflowHandle[Any, Standing]
    client: Client


async def send(server: Server, queue: str, plan: Plan, submission: Submission) -> Sent:
    if (size := len(json.dumps(asdict(submission)))) > MAX_SUBMISSION_BYTES:
        message = f"The submission has {byte_size(size)}, and at most {byte_size(MAX_SUBMISSION_BYTES)} can be sent."
        raise refusal("limit_exceeded", message, "Split the plan, or use `planlog run` where the workspace is.")
    # The same work joins its open workflow. Other work under that key gets its own, and there a key_conflict.
    work = {"queue": queue, "key": submission.key, "plan": plan.fingerprint, "inputs": submission.inputs}
    name = "planlog-" + fingerprint("submission", work).removeprefix("sha256:")[:24]
    client = await server.connect()
    try:
        handle = await client.start_workflow(
            WORKFLOW,
            submission,
            id=name,
            task_queue=queue,
            result_type=Standing,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )
        return Sent(name, await _is_served(client, queue), handle, client)
    except RPCError as error:
        raise unusable(error) from error


async def follow(sent: Sent, tell: Callable[[Report], None]) -> Report:
    """The run's last report. `tell` hears why it waits, for as long as it does."""
    result, run = asyncio.ensure_future(sent.handle.result()), None
    try:
        while not (await asyncio.wait([result], timeout=_LOOK_SECONDS))[0]:
            if waiting := await waiting_as(sent):
                run = waiting.run
                tell(waiting.to_report())
        return result.result().to_report()
    except WorkflowFailureError as error:
        ended = "cancelled" if isinstance(error.cause, CancelledError | TerminatedError) else f"ended ({error.cause})"
        stopped = refusal("interrupted", f"The workflow was {ended}.", "Submit it with the same key to go on.")
        return Report("interrupted", run=run, errors=stopped.errors)
    except RPCError as error:
        raise unusable(error) from error
    finally:
        result.cancel()


async def waiting_as(sent: Sent) -> Standing | None:
    for pending in (await sent.handle.describe()).raw_description.pending_activities:
        if details := pending.last_failure.application_failure_info.details.payloads:
            standing: Standing = (await sent.client.data_converter.decode(details, [Standing]))[0]
            return standing
    return None


async def _is_served(client: Client, queue: str) -> bool:
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    return bool((await client.workflow_service.describe_task_queue(request)).pollers)
