"""The command that describes the plan language to a model."""

import json

import click

from planlog._frontends.cli.options import Call, command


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
