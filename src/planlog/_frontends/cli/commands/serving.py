"""Commands for agents: mcp and schema."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from planlog import __version__
from planlog._api.health import require_extra
from planlog._core.problems import refusal
from planlog._frontends.cli.options import AUTHORITY, BUDGET, MODEL, RELEASES, Call, Count, command

if TYPE_CHECKING:
    from concurrent.futures import Future

    from planlog._api.workspace import Workspace

_REPLY_LIMIT_IN_A_DRAFT = 40_000
_SECONDS_TO_OPEN = 3.0


@command(AUTHORITY, RELEASES, MODEL, BUDGET)
@click.option("--draft", metavar="NAME", help="Have the agent work in this draft, which is opened if there is none.")
@click.option("--ask", is_flag=True, help="Have the client show a held run's review to its user. A yes releases it.")
@click.option(
    "--reply-limit",
    metavar="N",
    type=Count(1000),
    help="Cut a reply at N characters; the agent can read on. Default: 40,000 with --draft, and otherwise 8 MB.",
)
def mcp(call: Call, ask: bool, reply_limit: int | None) -> int:
    """Serve this workspace to an agent, over MCP on stdin and stdout.

    With --draft the agent edits and tests without questions, and you review its work once. The options fix the agent's
    authority. No tool releases, revokes or resolves: a held plan comes back with the command that a person types.

    \b
      claude mcp add planlog -- planlog mcp --draft agent --ask
      planlog mcp --workspace ~/src/app --caps read,search,locate,diff,edit --policy rules.pl
    """
    require_extra("mcp")
    if "-" in call.releases:
        raise refusal("invalid_args", "--releases cannot read stdin, which carries the protocol.", "Name a file.")
    if call.capabilities == []:
        raise refusal("invalid_args", "These capabilities grant no op.", "Name at least one, such as read.")
    if ask and call.reviewers_only:
        hint = "Leave out --ask, and have a reviewer release held runs."
        raise refusal("invalid_args", "A yes is signed with this home's key, which --reviewers-only distrusts.", hint)
    folder, opening = _opening(call)
    import asyncio
    from concurrent.futures import wait

    from planlog._frontends.cli.dialog import Dialogs
    from planlog._frontends.mcp.server import serve, server_of
    from planlog._frontends.mcp.tools import Offer

    if wait([opening], _SECONDS_TO_OPEN).done:
        opening.result()
    in_draft, dialogs = call.draft is not None, Dialogs(call.operator) if ask else None
    limit = reply_limit or (_REPLY_LIMIT_IN_A_DRAFT if in_draft else None)
    offer = Offer(call.capabilities, list(call.host_tools or ()), call.model is not None, limit, in_draft, folder)
    asyncio.run(serve(server_of(opening, offer, dialogs, __version__), dialogs))
    return 0


def _opening(call: Call) -> "tuple[str, Future[Workspace]]":
    """The options are checked at once. A draft is opened meanwhile, as copying a large one can take minutes."""
    from concurrent.futures import ThreadPoolExecutor

    plain = replace(call, draft=None).open_workspace()
    worker = ThreadPoolExecutor(1)
    opening = worker.submit(lambda: plain if call.draft is None else call.open_workspace(opening=True))
    worker.shutdown(wait=False)
    return plain.path, opening


@command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "lark", "prompt"]),
    default="json",
    help="A JSON Schema (the default), a grammar for constrained decoding, or a short prompt.",
)
@click.option("--caps", metavar="NAMES", multiple=True, help="Describe only these ops and tools: read,search.")
def schema(call: Call, form: str) -> int:
    """Describe the plan language, for a model that is to write plans.

    With --json, a grammar or a prompt is printed as one JSON string.

    \b
      planlog schema > plan.schema.json
      planlog schema --format lark --caps read,edit,publish
      planlog schema --format prompt --caps read,search
    """
    from planlog._api import schemas

    described = {"json": schemas.json_schema, "lark": schemas.lark_grammar, "prompt": schemas.prompt}[form]
    value = described(call.capabilities)
    if call.console.as_json:
        call.console.json(value)
    else:
        call.console.out.text(value if isinstance(value, str) else json.dumps(value, indent=2))
    return 0
