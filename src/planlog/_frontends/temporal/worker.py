"""Serve the workspaces that were named at launch, each on a task queue of its own."""

import asyncio
import signal
from collections.abc import Callable, Mapping
from datetime import timedelta

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from planlog._api.workspace import Workspace
from planlog._core.reports import Report
from planlog._frontends.temporal.activities import BEAT_SECONDS, Activities, Pace
from planlog._frontends.temporal.messages import task_queue
from planlog._frontends.temporal.submitting import Server, unusable
from planlog._frontends.temporal.workflow import PlanWorkflow

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


async def serve(
    server: Server,
    queue: str,
    workspaces: Mapping[str, Workspace],
    pace: Pace,
    ready: Callable[[], None],
    tell: Callable[[Report], None],
) -> None:
    """Until a signal, after which each run finishes its step. A second signal is as safe as a crash."""
    client = await server.connect()
    await _require_namespace(client)
    workers = [
        _worker(client, task_queue(queue, name), Activities(workspace, queue, pace, tell))
        for name, workspace in workspaces.items()
    ]
    loop, signalled = asyncio.get_running_loop(), asyncio.Event()
    for number in _SIGNALS:
        loop.add_signal_handler(number, signalled.set)
    running = [asyncio.create_task(worker.run()) for worker in workers]
    ready()
    await asyncio.wait([*running, asyncio.create_task(signalled.wait())], return_when=asyncio.FIRST_COMPLETED)
    for number in _SIGNALS:
        loop.remove_signal_handler(number)
        signal.signal(number, signal.SIG_DFL)
    await asyncio.gather(*(worker.shutdown() for worker, task in zip(workers, running, strict=True) if not task.done()))
    for outcome in await asyncio.gather(*running, return_exceptions=True):
        if outcome is not None:
            raise unusable(outcome) from outcome


async def _require_namespace(client: Client) -> None:
    try:
        await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
    except RPCError as error:
        if error.status in (RPCStatusCode.NOT_FOUND, RPCStatusCode.UNAUTHENTICATED):
            raise unusable(error) from error


def _worker(client: Client, queue: str, activities: Activities) -> Worker:
    return Worker(
        client,
        task_queue=queue,
        workflows=[PlanWorkflow],
        activities=[activities.store, activities.advance],
        # A second run would only find the workspace busy.
        max_concurrent_activities=1,
        # The history is short. Without a cache, a waiting run costs no memory and is tied to no worker.
        max_cached_workflows=0,
        # A cancellation comes as the answer to a heartbeat.
        max_heartbeat_throttle_interval=timedelta(seconds=2 * BEAT_SECONDS),
    )
