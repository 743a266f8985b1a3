"""The Operator that a call describes. It stands apart from `options`, which the MCP server also uses."""

from planlog._api.operator import Operator
from planlog._frontends.cli.options import Call


def operator_of(call: Call) -> Operator:
    return Operator(call.folder, capabilities=call.capabilities, policy=call.policy_file, unconfined=call.unconfined)
