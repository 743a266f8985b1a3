"""The tools on offer. Which ops are among them, and what each may do, is the knowledge base's word."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mcp.types import Tool, ToolAnnotations

from planlog._api.knowledge import is_granted, routes
from planlog._api.schemas import args_schema, lesson_for
from planlog._core.problems import PlanError, denial, refusal
from planlog._core.routes import Route

ROUTE, CHECK, EXECUTE, STATUS, RESUME = "route", "plan_check", "typed_plan_execute", "run_status", "run_resume"
OUTPUT = "run_output"
_OWN = (ROUTE, CHECK, EXECUTE, STATUS, RESUME, OUTPUT)

_INSTRUCTIONS = f"""Work in one folder through plans. Nothing changes until a person has released that exact change.
Put the changes of a task, and the commands that test them, in one plan, so that the person reviews once.
{CHECK} shows a plan's errors and diff, and {EXECUTE} performs it. If a report's status is held, follow its `next`:
give the person its commands, which are not yours to run, and call {RESUME} once they have released the run."""

_Schema = dict[str, Any]
_TYPES: dict[str, type] = {"string": str, "object": dict, "boolean": bool, "integer": int, "array": list}
_PLAN = {"anyOf": [{"type": "string"}, {"type": "object"}]}
_TEXT = {"type": "string"}
_AS_JSON = """The plan as text. An object is read as JSON: {"steps": [{"id", "op", "args"}], "depends_on": \
[{"step", "requires"}]}, in which steps have no order but that."""
_OPTIONS = {
    "inputs": {"type": "object", "description": "A value for each input(Name) that no step binds."},
    "staged": {"type": "boolean", "description": "Start although a target depends on an earlier step."},
}
_LARGEST_DECLARED = 500_000


class Offer(NamedTuple):
    """What the server can do. It shapes the tools and their lesson; it is the workspace that enforces it."""

    capabilities: Sequence[str] | None = None
    host_tools: Sequence[str] = ()
    has_model: bool = False
    reply_limit: int | None = None

    @property
    def usable(self) -> list[str]:
        """The names of the ops and of the host's tools that are granted."""
        grants = [] if self.capabilities is None else [self.capabilities]
        ops = [row.name for row in routes() if row.route != "host_tool" and is_granted(row.capability, grants)]
        return ops + [name for name in self.host_tools if is_granted(name, grants)]

    @property
    def instructions(self) -> str:
        return _INSTRUCTIONS


def catalogue(offer: Offer) -> dict[str, Tool]:
    direct = [_direct(row, offer) for row in routes() if row.direct_tool and row.name in offer.usable]
    tools = {tool.name: tool for tool in (*_own(offer), *direct)}
    for tool in tools.values() if offer.reply_limit else ():
        # Without it, Claude Code puts a long result in a file that the agent may have no tool to read.
        tool.meta = {"anthropic/maxResultSizeChars": min(offer.reply_limit or 0, _LARGEST_DECLARED)}
    return tools


def as_own_call(tools: Mapping[str, Tool], name: str, arguments: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """An op's tool is a plan of one step. Plans and the arguments of ops are the knowledge base's to check."""
    if name not in tools:
        raise _no_such_tool(name)
    if name not in _OWN:
        return EXECUTE, {"plan": {"steps": [{"id": "s1", "op": name, "args": arguments}]}}
    known = tools[name].input_schema["properties"]
    hint = f"Its arguments are {', '.join(known) or 'none'}."
    for key in tools[name].input_schema["required"]:
        if arguments.get(key) in (None, ""):
            raise refusal("invalid_args", f"{name} needs the argument {key}.", hint)
    for key, value in arguments.items():
        if key not in known:
            raise refusal("invalid_args", f"{name} has no argument {key[:100]}.", hint)
        kinds = [form["type"] for form in known[key].get("anyOf", [known[key]])]
        if value is not None and type(value) not in [_TYPES[kind] for kind in kinds]:
            raise refusal("invalid_args", f"The argument {key} must be of the type {' or '.join(kinds)}.", hint)
    return name, {key: value for key, value in arguments.items() if value is not None}


def _no_such_tool(name: str) -> PlanError:
    row = next((row for row in routes() if row.name == name), None)
    if row and row.direct_tool:
        return denial("capability_denied", f"This server does not grant {row.capability}.", "Do without it.")
    hint = f"{row.op} is a step of a plan: use {EXECUTE}." if row else "Use one of the listed tools."
    return refusal("invalid_args", f"There is no tool {name[:100]}.", hint)


def _own(offer: Offer) -> list[Tool]:
    # Some clients cut a long description short, and others strip a long schema, so each has half of the lesson.
    ops, details = lesson_for(offer.usable, has_model=offer.has_model)
    observations = [row.name for row in routes() if row.effect_class == "observation"]
    performing = _annotations(observes=set(offer.usable) <= set(observations), confined=False)
    key = {"type": "string", "description": "The same key returns or continues the same run, and repeats no effect."}
    plan = {"description": f"{_AS_JSON}\n\n{details}", **_PLAN}
    untold = {name: {"type": option["type"]} for name, option in _OPTIONS.items()}
    return [
        _tool(ROUTE, "Say who performs an op and which capability it needs, or list all ops.", {"op": _TEXT}),
        _tool(
            CHECK,
            f"Check a plan: its errors, its diff and the releases that it lacks. Nothing is performed or stored. "
            f"It takes what {EXECUTE} takes.",
            {"plan": _PLAN, **untold},
            ["plan"],
        ),
        _tool(
            EXECUTE,
            f"Check a whole plan, then perform it. If it is held, follow the report's `next`.\n\n{ops}",
            {"plan": plan, "key": key, **_OPTIONS},
            ["plan"],
            performing,
        ),
        _tool(STATUS, "Show how a run stands, with its results. By default, the latest.", {"run": _TEXT}),
        _tool(
            RESUME,
            "Go on with a held, interrupted or failed run. A failed step is tried again, a completed one never.",
            {"run": _TEXT},
            ["run"],
            performing,
        ),
        _tool(
            OUTPUT,
            "Read, page by page, a value that was cut from a reply. The reply's `more` has the arguments.",
            {"reply": _TEXT, "path": _TEXT, "offset": {"type": "integer"}},
            ["reply"],
        ),
    ]


def _tool(
    name: str, does: str, arguments: _Schema, required: Sequence[str] = (), annotations: ToolAnnotations | None = None
) -> Tool:
    schema = {"type": "object", "properties": arguments, "required": list(required)}
    annotations = annotations or _annotations(observes=True)
    return Tool(name=name, description=does, input_schema=schema, annotations=annotations)


def _direct(row: Route, offer: Offer) -> Tool:
    observes = row.effect_class == "observation"
    does = f"{row.summary} The step's result holds {', '.join(row.result_fields)}."
    schema = args_schema(row.op, has_model=offer.has_model)
    return Tool(name=row.name, description=does, input_schema=schema, annotations=_annotations(observes=observes))


def _annotations(*, observes: bool, confined: bool = True) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=observes,
        destructive_hint=not observes,
        idempotent_hint=observes,
        open_world_hint=not (observes or confined),
    )
