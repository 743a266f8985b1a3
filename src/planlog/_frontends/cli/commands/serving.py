"""The command that serves a workspace to an agent: mcp."""

from functools import partial

import click

from planlog import __version__
from planlog._api.extras import require_extra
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
        from planlog._frontends.cli.operating import operator_of

        reviewer = partial(question_for, operator_of(call))
    asyncio.run(serve(server_of(workspace, call.capabilities, reviewer, __version__)))
    return 0
