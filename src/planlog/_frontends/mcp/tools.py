"""The tools on offer. Which ops are among them, and what each may do, is the knowledge base's word."""

from collections.abc import Mapping, Sequence
from typing import Any

from mcp.types import Tool, ToolAnnotations

from planlog._api.knowledge import is_granted, routes
from planlog._api.schemas import args_schema, json_schema, prompt
from planlog._core.problems import PlanError, denial, refusal
from planlog._core.routes import Route

ROUTE, CHECK, EXECUTE, STATUS, RESUME = "route", "plan_check", "typed_plan_execute", "run_status", "run_resume"

INSTRUCTIONS = f"""Work in one folder through plans. Nothing changes until a person has released that exact change.
Put the changes of a task, and the commands that test them, in one plan, so that the person reviews once.
{CHECK} shows a plan's errors and diff, and {EXECUTE} performs it. If a report's status is held, follow its `next`:
give the person its commands, which are not yours to run, and call {RESUME} once they have released the run."""

_Schema = dict[str, Any]
_TYPES: dict[str, type] = {"string": str, "object": dict, "boolean": bool}
_RUN = {"type": "string", "description": "A run's id, from an earlier report."}
_OPTIONS = {
    "inputs": {"type": "object", "description": "A value for each input(Name) that no step binds."},
    "staged": {
        "type": "boolean",
        "description": "Start although a target depends on an earlier step, and hold there until it is released.",
    },
}


def catalogue(capabilities: Sequence[str] | None) -> dict[str, Tool]:
    grants = [] if capabilities is None else [capabilities]
    direct = [_direct(row) for row in routes() if row.direct_tool and is_granted(row.capability, grants)]
    return {tool.name: tool for tool in (*_for_plans(capabilities), *direct)}


def check_arguments(tool: Tool, arguments: Mapping[str, Any]) -> None:
    """For the tools that are not ops. A plan and an op's arguments are the knowledge base's to check."""
    known = tool.input_schema["properties"]
    hint = f"Its arguments are {', '.join(known)}."
    for name in tool.input_schema["required"]:
        if arguments.get(name) in (None, ""):
            raise refusal("invalid_args", f"{tool.name} needs the argument {name}.", hint)
    for name, value in arguments.items():
        if name not in known:
            raise refusal("invalid_args", f"{tool.name} has no argument {name}.", hint)
        kinds = [form["type"] for form in known[name].get("anyOf", [known[name]])]
        if value is not None and not isinstance(value, tuple(_TYPES[kind] for kind in kinds)):
            raise refusal("invalid_args", f"The argument {name} must be of the type {' or '.join(kinds)}.", hint)


def no_such_tool(name: str) -> PlanError:
    row = next((row for row in routes() if row.name == name), None)
    if row and row.direct_tool:
        return denial("capability_denied", f"This server does not grant {row.capability}.", "Do without it.")
    hint = f"{row.op} is a step of a plan: use {EXECUTE}." if row else "Use one of the listed tools."
    return refusal("invalid_args", f"There is no tool {name[:100]}.", hint)


def _for_plans(capabilities: Sequence[str] | None) -> list[Tool]:
    lesson, as_json = prompt(capabilities), json_schema(capabilities)
    definitions = {"$defs": as_json.pop("$defs", {})}
    as_json.pop("$schema", None)
    performing = _annotations(observes=_only_observe(capabilities), confined=False)
    observing = _annotations(observes=True)
    # Some clients cut a tool's description short, so the lesson also stands where they do not.
    checked = {"description": lesson, "anyOf": [{"type": "string"}, {"type": "object"}]}
    executed = {"description": "The plan as text, or in its JSON spelling.", "anyOf": [{"type": "string"}, as_json]}
    key = {"type": "string", "description": "The same key returns or continues the same run, and repeats no effect."}
    return [
        Tool(
            name=ROUTE,
            description="Say who performs an op and which capability it needs. Without an op, list them all.",
            input_schema=_object({"op": {"type": "string", "description": "Such as edit or edit/2."}}),
            annotations=observing,
        ),
        Tool(
            name=CHECK,
            description="Check a plan: its errors, its diff and the releases that it lacks. "
            f"Nothing is performed or stored. It takes the same plans as {EXECUTE}.",
            input_schema=_object({"plan": checked, **_OPTIONS}, "plan"),
            annotations=observing,
        ),
        Tool(
            name=EXECUTE,
            description="Check a whole plan, then perform it. If it is held, follow the report's `next`.\n\n" + lesson,
            input_schema=_object({"plan": executed, "key": key, **_OPTIONS}, "plan") | definitions,
            annotations=performing,
        ),
        Tool(
            name=STATUS,
            description="Show how a run stands, with the results of its steps. By default, the workspace's latest.",
            input_schema=_object({"run": _RUN}),
            annotations=observing,
        ),
        Tool(
            name=RESUME,
            description="Go on with a run that was held, was interrupted or failed. "
            "A failed step is tried again, and a completed one never is.",
            input_schema=_object({"run": _RUN}, "run"),
            annotations=performing,
        ),
    ]


def _direct(row: Route) -> Tool:
    observes = row.effect_class == "observation"
    held = "" if observes else " Without a release it is held: follow the report's `next`."
    return Tool(
        name=row.name,
        description=f"{row.summary} The step's result holds {', '.join(row.result_fields)}.{held}",
        input_schema=args_schema(row.op),
        annotations=_annotations(observes=observes),
    )


def _only_observe(capabilities: Sequence[str] | None) -> bool:
    observations = [row.capability for row in routes() if row.effect_class == "observation"]
    return capabilities is not None and all(is_granted(name, [observations]) for name in capabilities)


def _annotations(*, observes: bool, confined: bool = True) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=observes,
        destructive_hint=not observes,
        idempotent_hint=observes,
        open_world_hint=not (observes or confined),
    )


def _object(properties: Mapping[str, Any], *required: str) -> _Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}
