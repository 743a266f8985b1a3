"""A row of the op table, as the knowledge base gives it."""

from typing import Any, NamedTuple


class Route(NamedTuple):
    """Who performs an op, and what a caller needs to use it."""

    op: str
    """Name and arity, such as `edit/2`."""
    route: str
    expert: str | None
    effect_class: str
    capability: str
    direct_tool: bool
    summary: str
    result_fields: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.op.partition("/")[0]

    def to_json(self) -> dict[str, Any]:
        fields = ("op", "route", "expert", "effect_class", "capability", "direct_tool")
        return {field: getattr(self, field) for field in fields}
