"""The tools on offer. Which ops are among them, and what each may do, is the knowledge base's word."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from mcp.types import Tool, ToolAnnotations

from planlog._api.knowledge import is_granted, routes
from planlog._api.schemas import args_schema, example_args, lesson_for
from planlog._core.problems import PlanError, denial, refusal
from planlog._core.routes import Route
from planlog._frontends.mcp.cutting import size

ROUTE, CHECK, EXECUTE, STATUS, RESUME = "route", "plan_check", "typed_plan_execute", "run_status", "run_resume"
OUTPUT, UPDATE = "run_output", "draft_update"
_OWN = (ROUTE, CHECK, EXECUTE, STATUS, RESUME, OUTPUT, UPDATE)

_INSTRUCTIONS = f"""Work in one folder through plans. Nothing changes until a person has released that exact change.
Put the changes of a task, and the commands that test them, in one plan, so that the person reviews once.
{CHECK} shows a plan's errors and diff, and {EXECUTE} performs it. If a report's status is held, follow its `next`:
give the person its commands, which are not yours to run, and call {RESUME} once they have released the run."""
_INSTRUCTIONS_IN_A_DRAFT = f"""You work in a draft, a private copy of the person's project. Edit files and run commands
there freely. Start each task with {UPDATE}, which brings in what the person has changed since. When the work is done
and its tests have passed, call {EXECUTE} with land true: the person reviews it once, and only then do their files
change. If a reply has `next`, follow it. The commands in it are for the person to type, never for you."""

_Schema = dict[str, Any]
_TYPES: dict[str, type] = {"string": str, "object": dict, "boolean": bool, "integer": int, "array": list}
_PLAN = {"anyOf": [{"type": "string"}, {"type": "object"}]}
_TEXT = {"type": "string"}
_AS_JSON = """The plan as text. An object is read as JSON: {"steps": [{"id", "op", "args"}], "depends_on": \
[{"step", "requires"}]}, in which steps have no order but that."""
_OPTIONS: dict[str, _Schema] = {
    "inputs": {"type": "object", "description": "A value for each input(Name) that no step binds."},
    "staged": {"type": "boolean", "description": "Start although a target depends on an earlier step."},
}
_LANDING: dict[str, _Schema] = {
    "land": {
        "type": "boolean",
        "description": "Put the draft's changes up for review, to reach the real files. `plan` is then optional: "
        "steps to follow in the real workspace, such as a commit and a push.",
    },
    "only": {"type": "array", "items": _TEXT, "description": "With land: just the changes at or under these paths."},
}
_LARGEST_DECLARED = 500_000
_ROOM_FOR_HOST_TOOLS = 400


class Offer(NamedTuple):
    """What the server can do, and where. It shapes the tools and their lesson; it is the workspace that enforces it."""

    capabilities: Sequence[str] | None = None
    host_tools: Sequence[str] = ()
    has_model: bool = False
    reply_limit: int | None = None
    in_draft: bool = False
    folder: str = "."

    @property
    def granted_ops(self) -> list[str]:
        return [row.name for row in routes() if row.route != "host_tool" and self._grants(row.capability)]

    @property
    def granted_host_tools(self) -> list[str]:
        return [name for name in self.host_tools if self._grants(name)]

    @property
    def instructions(self) -> str:
        return _INSTRUCTIONS_IN_A_DRAFT if self.in_draft else _INSTRUCTIONS

    def _grants(self, capability: str) -> bool:
        return is_granted(capability, [] if self.capabilities is None else [self.capabilities])


def catalogue(offer: Offer) -> dict[str, Tool]:
    direct = [_direct(row, offer) for row in routes() if row.direct_tool and row.name in offer.granted_ops]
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
    given = {key: value for key, value in arguments.items() if value is not None}
    return name, _landing_or_plan(name, given) if "land" in known else given


def _landing_or_plan(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Some models fill in every argument, with an empty value for those that they do not mean."""
    meant = {key: value for key, value in given.items() if value or key not in ("plan", *_LANDING)}
    if "only" in meant and "land" not in meant:
        raise refusal("invalid_args", "The argument only is for a landing.", "Set land to true, or leave it out.")
    if not meant.keys() & {"plan", "land"}:
        raise refusal("invalid_args", f"{name} needs the argument plan.", "To land the draft, set land to true.")
    return meant


def _no_such_tool(name: str) -> PlanError:
    row = next((row for row in routes() if row.name == name), None)
    if row and row.direct_tool:
        return denial("capability_denied", f"This server does not grant {row.capability}.", "Do without it.")
    hint = f"{row.op} is a step of a plan: use {EXECUTE}." if row else "Use one of the listed tools."
    return refusal("invalid_args", f"There is no tool {name[:100]}.", hint)


def _own(offer: Offer) -> list[Tool]:
    # Some clients cut a long description short, and others strip a long schema, so each has half of the lesson.
    hosts = offer.granted_host_tools
    named = hosts[: sum(taken <= _ROOM_FOR_HOST_TOOLS for taken in accumulate(size(name) + 1 for name in hosts))]
    ops, details = lesson_for([*offer.granted_ops, *named], has_model=offer.has_model, in_draft=offer.in_draft)
    if named != hosts:
        ops += f"\nThe host has {len(hosts)} tools for tool(NAME, TARGET, VALUE), and {ROUTE} lists them."
    observations = [row.name for row in routes() if row.effect_class == "observation"]
    performing = _annotations(observes={*offer.granted_ops, *hosts} <= set(observations), confined=False)
    key = {"type": "string", "description": "The same key returns or continues the same run, and repeats no effect."}
    plan = {"description": f"{_AS_JSON}\n\n{details}", **_PLAN}
    options, required = (_OPTIONS | _LANDING, []) if offer.in_draft else (_OPTIONS, ["plan"])
    untold = {
        name: {word: option[word] for word in option if word != "description"} for name, option in options.items()
    }
    lands = " It works in your draft, until you set land." * offer.in_draft
    update = _tool(
        UPDATE,
        "Bring the person's later changes into your draft. Where both changed the same lines, the file gets conflict "
        "markers, for you to settle.",
        {},
        annotations=_annotations(observes=False),
    )
    return [
        _tool(ROUTE, "Say who performs an op and which capability it needs, or list all ops.", {"op": _TEXT}),
        _tool(
            CHECK,
            f"Check a plan: its errors, its diff and the releases that it lacks. Nothing is performed or stored. "
            f"It takes what {EXECUTE} takes.",
            {"plan": _PLAN, **untold},
            required,
        ),
        _tool(
            EXECUTE,
            f"Check a whole plan, then perform it.{lands} If it is held, follow the report's `next`.\n\n{ops}",
            {"plan": plan, "key": key, **options},
            required,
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
        *[update] * offer.in_draft,
    ]


def _tool(
    name: str, does: str, arguments: _Schema, required: Sequence[str] = (), annotations: ToolAnnotations | None = None
) -> Tool:
    schema = {"type": "object", "properties": arguments, "required": list(required)}
    annotations = annotations or _annotations(observes=True)
    return Tool(name=name, description=does, input_schema=schema, annotations=annotations)


def _direct(row: Route, offer: Offer) -> Tool:
    observes = row.effect_class == "observation"
    does = f"{row.summary} Gives {', '.join(row.result_fields)}. For example: {example_args(row.op)}"
    schema = args_schema(row.op, has_model=offer.has_model)
    return Tool(name=row.name, description=does, input_schema=schema, annotations=_annotations(observes=observes))


def _annotations(*, observes: bool, confined: bool = True) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=observes,
        destructive_hint=not observes,
        idempotent_hint=observes,
        open_world_hint=not (observes or confined),
    )
