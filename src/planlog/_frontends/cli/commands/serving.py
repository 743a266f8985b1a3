"""Commands for agents: mcp and schema."""

import json
from functools import partial

import click

from planlog import __version__
from planlog._api.health import require_extra
from planlog._core.problems import refusal
from planlog._frontends.cli.options import AUTHORITY, BUDGET, MODEL, RELEASES, Call, command


@command(AUTHORITY, RELEASES, MODEL, BUDGET)
@click.option("--ask", is_flag=True, help="Have the client show a held run's review to its user. A yes releases it.")
def mcp(call: Call, ask: bool) -> int:
    """Serve this workspace to an agent, over MCP on stdin and stdout.

    The options fix the agent's authority. No tool releases, revokes or resolves: a held plan comes back with the
    command that a person types.

    \b
      claude mcp add planlog -- planlog mcp --ask
      planlog mcp --workspace ~/src/app --caps read,search,locate,diff,edit --policy rules.pl
    """
    require_extra("mcp")
    if "-" in call.releases:
        raise refusal("invalid_args", "--releases cannot read stdin, which carries the protocol.", "Name a file.")
    if ask and call.reviewers_only:
        hint = "Leave out --ask, and have a reviewer release held runs."
        raise refusal("invalid_args", "A yes is signed with this home's key, which --reviewers-only distrusts.", hint)
    import asyncio

    from planlog._frontends.mcp.server import serve, server_of

    workspace, reviewer = call.open_workspace(), None
    if ask:
        from planlog._frontends.cli.dialog import question_for

        reviewer = partial(question_for, call.operator())
    asyncio.run(serve(server_of(workspace, call.capabilities, reviewer, __version__)))
    return 0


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
