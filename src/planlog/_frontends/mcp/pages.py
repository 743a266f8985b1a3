"""Hold each reply to the limit, and keep what was cut so that it can be read in pages."""

import json
import secrets
from typing import Any

from mcp.types import CallToolResult, TextContent

from planlog._core.problems import refusal
from planlog._frontends.mcp.cutting import Cutter, Way, head, size
from planlog._frontends.mcp.tools import OUTPUT, STATUS

WIRE_BYTES = 8_000_000
"""The official TypeScript client closes the connection on a message of over 10 MiB."""
KEPT_CHARACTERS = 64_000_000
_ENVELOPE = 1000
_NEVER_CUT = ("status", "next", "pass", "summary", "run")


class Pages:
    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        # A reply is sent twice, and the copy that is text can be twice as long for its escapes.
        widest = (WIRE_BYTES - _ENVELOPE) // 3
        self._room = min(limit or widest, widest)
        self._kept: dict[str, tuple[dict[str, Any], int]] = {}

    def result(self, value: dict[str, Any], *, is_error: bool = False) -> CallToolResult:
        text = _text(value)
        if (self.limit and size(value) > self.limit) or _passes_the_wire(text):
            text = _text(self._cut(value))
        return CallToolResult(content=[TextContent(text=text)], structured_content=json.loads(text), is_error=is_error)

    def page(self, reply: str, path: str, offset: int) -> CallToolResult:
        text = self._whole(reply, path)
        if not 0 <= offset <= len(text):
            raise refusal("invalid_args", f"The value has {len(text):,} characters.", "Make a call that `more` lists.")
        frame = {"offset": offset, "total": len(text)}
        room = self._room - size(frame | {"text": "", "more": [_call(reply, path, len(text))]})
        part = head(text[offset : offset + self._room], room) or text[offset : offset + 1]
        more = {"more": [_call(reply, path, offset + len(part))]} if offset + len(part) < len(text) else {}
        return self.result(frame | {"text": part} | more)

    def _cut(self, value: dict[str, Any]) -> dict[str, Any]:
        reply = self._keep(value)
        first = {key: value[key] for key in _NEVER_CUT if key in value}
        if size(first) > self._room // 2:
            first.pop("next", None)
        cutter = Cutter(lambda way: size(_call(reply, _pointer(way))) + 2)
        rest = {key: inner for key, inner in value.items() if key not in first}
        rest = cutter.fitted(rest, self._room - size(first | {"more": []}))
        cut = first | {"more": [_call(reply, _pointer(way)) for way in sorted(cutter.cuts, key=_urgency)]} | rest
        # Only a key or a number that is longer than any share can lead here.
        return cut if size(cut) <= self._room else first | {"more": [_call(reply, "")], "truncated": True}

    def _keep(self, value: dict[str, Any]) -> str:
        reply = secrets.token_hex(4)
        self._kept[reply] = value, size(value)
        while len(self._kept) > 1 and sum(taken for _, taken in self._kept.values()) > KEPT_CHARACTERS:
            del self._kept[next(iter(self._kept))]
        return reply

    def _whole(self, reply: str, path: str) -> str:
        if reply not in self._kept:
            hint = f"Call {STATUS} for that run, or check the plan again, and follow the `more` of the new reply."
            raise refusal("not_found", f"This server does not hold the reply {reply[:40]} any more.", hint)
        value: Any = self._kept[reply][0]
        try:
            for name in path.removeprefix("/").split("/") if path else ():
                key = name.replace("~1", "/").replace("~0", "~")
                value = value[key] if isinstance(value, dict) else value[int(key)]
        except (LookupError, TypeError, ValueError):
            message = f"That reply has nothing at {path[:200]}."
            raise refusal("invalid_args", message, "Make a call that `more` lists.") from None
        if isinstance(value, list | tuple):
            return "[\n" + ",\n".join(map(_text, value)) + "\n]\n"
        return value if isinstance(value, str) else _text(value)


def _text(value: Any) -> str:
    # A file's name need not be Unicode, and the transport would end on it.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def _passes_the_wire(text: str) -> bool:
    room = WIRE_BYTES - _ENVELOPE
    return len(text) > room // 8 and len(text.encode()) + len(_text(text).encode()) > room


def _call(reply: str, path: str, offset: int = 0) -> dict[str, Any]:
    return {"tool": OUTPUT, "arguments": {"reply": reply, "path": path} | ({"offset": offset} if offset else {})}


def _pointer(way: Way) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in way)


def _urgency(way: Way) -> bool:
    """The steps' results come first, as they are what the plan asked for."""
    return "result" not in way
