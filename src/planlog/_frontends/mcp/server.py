"""Serve over stdio until the client goes away."""

import asyncio
import signal
import sys
from concurrent.futures import Future
from contextlib import redirect_stdout
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.types import ListToolsResult, PaginatedRequestParams

from planlog._api.wiring import keeping_connections
from planlog._api.workspace import Workspace
from planlog._frontends.mcp.asking import Reviewer
from planlog._frontends.mcp.calls import Calls
from planlog._frontends.mcp.tools import Offer, catalogue

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def server_of(opening: Future[Workspace], offer: Offer, reviewer: Reviewer | None, version: str) -> Server[Any]:
    """Calls wait for the workspace and the handshake does not, as a client gives up on a server that starts slowly."""
    tools = catalogue(offer)

    async def list_tools(context: ServerRequestContext[Any], page: PaginatedRequestParams | None) -> ListToolsResult:
        return ListToolsResult(tools=list(tools.values()))

    answer, told = Calls(opening, offer, tools, reviewer).answer, offer.instructions
    return Server("planlog", version=version, instructions=told, on_list_tools=list_tools, on_call_tool=answer)


async def serve(server: Server[Any], reviewer: Reviewer | None) -> None:
    """When stdin closes or a signal comes, runs are interrupted and waited for, so that they can be resumed."""
    async with stdio_server() as (incoming, outgoing):
        # The transport has moved the file descriptor, but what waits in Python's buffer would come out at exit.
        with redirect_stdout(sys.stderr):
            serving = server.run(incoming, outgoing, server.create_initialization_options())
            await _until_signalled(asyncio.create_task(serving), reviewer)


async def _until_signalled(serving: "asyncio.Task[None]", reviewer: Reviewer | None) -> None:
    loop, received = asyncio.get_running_loop(), []

    def at_end() -> None:
        if reviewer:
            reviewer.close()

    def stop(number: int) -> None:
        received.append(number)
        for each in _SIGNALS:
            loop.remove_signal_handler(each)
            signal.signal(each, signal.SIG_DFL)
        serving.cancel()
        # A client's next signal may be SIGKILL, long before a run has stopped.
        at_end()

    for number in _SIGNALS:
        loop.add_signal_handler(number, stop, number)
    try:
        with keeping_connections():
            await asyncio.wait([serving])
    finally:
        at_end()
    if received:
        # The thread that reads stdin cannot be stopped, so an ordinary exit would wait for the client.
        signal.raise_signal(received[0])
    serving.result()
