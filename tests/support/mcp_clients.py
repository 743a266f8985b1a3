"""The official MCP client, connected to planlog over stdio or within the test's process."""

import asyncio
import functools
import os
from concurrent.futures import Future
from contextlib import asynccontextmanager

import mcp
from mcp.client.stdio import stdio_client
from mcp.types import ElicitResult
from support.project import PLANLOG

from planlog._frontends.cli.dialog import Dialogs
from planlog._frontends.mcp.server import server_of
from planlog._frontends.mcp.tools import Offer

YES = ElicitResult(action="accept", content={"release": True})
KEEP = ElicitResult(action="accept", content={"release": False, "keep_commands": True})


def awaited(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), 180))

    return run


@asynccontextmanager
async def over_stdio(project, *flags, **options):
    """The server starts beside the workspace, and its stderr goes to `server.log` there."""
    arguments = [*PLANLOG[1:], "mcp", "--workspace", str(project.root), *flags]
    server = mcp.StdioServerParameters(command=PLANLOG[0], args=arguments, env=dict(os.environ), cwd=project.base)
    with open(project.base / "server.log", "w") as log:
        async with mcp.Client(stdio_client(server, errlog=log), **options) as client:
            yield client


def in_process(project, *, ask=False, authority=None, limit=None, draft=None, opening=None, **options):
    authority = authority or {}
    if opening is None:
        (opening := Future()).set_result(project.workspace(**authority, draft=draft))
    reviewer = Dialogs(lambda: project.operator(draft=draft)) if ask else None
    tools = list(authority.get("tools", ()))
    offer = Offer(authority.get("capabilities"), tools, False, limit, draft is not None, str(project.root))
    return mcp.Client(server_of(opening, offer, reviewer, "0"), **options)


async def call(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).structured_content


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


class Person:
    """Gives one answer to every question, and may do something else first."""

    def __init__(self, answer=YES, meanwhile=lambda: None):
        self.shown, self.fields, self._answer, self._meanwhile = [], [], answer, meanwhile

    async def __call__(self, context, question):
        self.shown.append(question.message)
        self.fields.append(list(question.requested_schema["properties"]))
        self._meanwhile()
        return self._answer
