"""The knowledge base's description of the language, narrowed to some capabilities."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planlog._core.routes import Route

Template = Sequence[Any]
"""Kind, name and parts, as prolog/planlog/language/shapes.pl explains them."""


class Shape(NamedTuple):
    """A row of prolog/planlog/language/shapes.pl, which explains the kinds and their parts."""

    name: str
    kind: str
    parts: Sequence[Any]
    """A text has its rule and a pattern. The kind `capabilities` has the names that may be handed on."""
    shorthand: str | None
    aliases: Sequence[Sequence[str]]
    templates: Sequence[Template]
    advice: str | None

    @property
    def members(self) -> dict[str, str]:
        """The shape of each key of an object, the required ones first."""
        return dict([*self.parts[0], *self.parts[1]])

    @property
    def takes_expressions(self) -> bool:
        return self.kind not in ("set", "tuple", "mapping")


class Op(NamedTuple):
    route: Route
    example: str
    example_args: str
    """In the JSON spelling."""

    @property
    def name(self) -> str:
        return self.route.name


class Language(NamedTuple):
    ops: Sequence[Op]
    shapes: Mapping[str, Shape]
    """An op's name is the shape of its arguments."""

    def without_model(self) -> "Language":
        """Without what only a model could fill in: the ops of the planner, and the shapes that hold an instruction."""
        shapes = self.shapes
        gone = {name for name, shape in shapes.items() if shape.kind == "object" and "instruction" in shape.members}

        def narrowed(shape: Shape) -> Shape:
            if shape.kind != "choice":
                return shape
            return shape._replace(parts=[[option for option in shape.parts[0] if option not in gone]])

        ops = [op for op in self.ops if op.route.expert != "agent"]
        return Language(ops, {name: narrowed(shape) for name, shape in shapes.items() if name not in gone})
