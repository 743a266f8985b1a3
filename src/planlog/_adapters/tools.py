"""The adapter for `tool/3`: a function of the host's."""

import json
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from planlog._core.effects import Admitted, Effect, Outcome, Preview
from planlog._core.expressions import as_declared
from planlog._core.plan import Args
from planlog._core.ports import View, Watch
from planlog._core.problems import Problem, refusal

Tool = Callable[[str, Any], Any]


class ToolAdapter:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    def ready(self, args: Args) -> None:
        if isinstance(args["name"], str) and args["name"] not in self._tools:
            known = f"The host's tools are {', '.join(sorted(self._tools))}." if self._tools else ""
            hint = known or "Give it to the Workspace in `tools`, or name a mapping with --tools MODULE:NAME."
            raise refusal("unknown_tool", f"The host has no tool named {args['name']}.", hint)

    def preview(self, args: Args, view: View) -> Preview:
        value = args.get("value")
        note = "" if value is None else json.dumps(value, ensure_ascii=False)
        return Preview({"value": value}, note=note, opaque=True)

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        effect = admitted.effect
        try:
            returned = self._tools[effect.name](effect.target, json.loads(json.dumps(effect.payload["value"])))
            if isinstance(returned, Coroutine):
                returned = _awaited(returned)
        except (Exception, SystemExit) as error:
            message = f"The tool {effect.name} raised {type(error).__name__}: {_as_unicode(str(error))}"
            return Outcome("failed", problem=Problem("tool_failed", message, "Mend the cause, then resume the run."))
        value = _as_data(returned)
        return Outcome("observed", value if isinstance(value, dict) else {"value": value})

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        return None

    def alive(self, attempt: str) -> bool:
        return False


def _awaited(call: Coroutine[Any, Any, Any]) -> Any:
    """An `async def` tool has done nothing until it is awaited."""
    import asyncio

    try:
        return asyncio.run(call)
    finally:
        call.close()


def _as_unicode(text: str) -> str:
    return text.encode(errors="replace").decode()


def _as_data(returned: object) -> Any:
    """The effect has happened, so a result that is not JSON is recorded as its description rather than refused."""
    try:
        text = _as_unicode(json.dumps(returned, allow_nan=False, ensure_ascii=False, default=repr))
        return as_declared(json.loads(text))
    except Exception:
        return object.__repr__(returned)
