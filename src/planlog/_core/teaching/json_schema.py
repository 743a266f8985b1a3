"""JSON Schemas for the JSON spelling. They keep to the keywords that constrained decoders know: no `not`, no `if`."""

from typing import Any

from planlog._core.syntax.limits import MAX_STEPS
from planlog._core.teaching.language import Language, Shape

Schema = dict[str, Any]

_NAME: Schema = {"type": "string", "minLength": 1}
_ONE_WORD = r'^[^\x00 \t\n\r|&;<>$`*\]"]+$'


def plan_schema(language: Language) -> Schema:
    """Every form that the reader takes, with its shorthands and expressions."""
    writer = _EveryForm(language)
    steps = [
        {
            "description": op.route.summary,
            **_object(
                {"id": _NAME, "op": {"const": op.name}, "args": writer.defined(op.name)}, {"bind": _or_null(_NAME)}
            ),
        }
        for op in language.ops
    ]
    dependency = _object({"step": _NAME, "requires": _array(_NAME)})
    obligation = _object({"step": _NAME, "satisfies": _NAME})
    plan = _object(
        {"steps": {**_array({"anyOf": steps}), "minItems": 1, "maxItems": MAX_STEPS}},
        {"depends_on": _or_null(_array(dependency)), "obligations": _or_null(_array(obligation))},
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "plan",
        "description": "Steps have no order but that of depends_on. A step's result is bound to its id, or to bind.",
        **plan,
        "$defs": {**writer.definitions, **_expressions()},
    }


def arguments_schema(language: Language, op: str) -> Schema:
    """The keys and types of the normal form, short enough for a list of tools. It takes more than the reader does."""
    return _sketch(_NormalForm(language).defined(op))


def _sketch(schema: Schema) -> Schema:
    """Objects among which there is a choice become one, with the keys of all."""
    if "anyOf" in schema:
        options = [_sketch(option) for option in schema["anyOf"]]
        objects = [option for option in options if "properties" in option]
        keys: dict[str, list[Schema]] = {}
        for key, inner in (member for option in objects for member in option["properties"].items()):
            keys[key] = _distinct([*keys.get(key, ()), inner])
        merged = [{"type": "object", "properties": {key: _any_of(*keys[key]) for key in keys}}] if objects else []
        return _any_of(*_distinct([option for option in options if option not in objects]), *merged)
    kept = {key: schema[key] for key in ("type", "enum", "required") if schema.get(key)}
    if "properties" in schema:
        kept["properties"] = {key: _sketch(inner) for key, inner in schema["properties"].items()}
    return kept | ({"items": _sketch(schema.get("items", {}))} if schema.get("type") == "array" else {})


def _distinct(schemas: list[Schema]) -> list[Schema]:
    return [schema for at, schema in enumerate(schemas) if schema not in schemas[:at]]


class _NormalForm:
    def __init__(self, language: Language) -> None:
        self._shapes = language.shapes

    def value(self, name: str) -> Schema:
        return self.defined(name)

    def optional(self, name: str) -> Schema:
        return self.value(name)

    def defined(self, name: str) -> Schema:
        shape = self._shapes[name]
        match shape.kind, *shape.parts:
            case "object", _, _:
                required, optional = shape.parts
                wanted = {key: self.value(inner) for key, inner in required}
                return _object(wanted, {key: self.optional(inner) for key, inner in optional})
            case "choice", options:
                return _any_of(*map(self.defined, options))
            case "list", item, least:
                return {**_array(self.value(item)), "minItems": least}
            case "set", item:
                return _array(self.value(item))
            case "tuple", items:
                return _tuple(*map(self.value, items))
            case "mapping", item:
                return {"type": "object", "additionalProperties": self.value(item)}
        return self._leaf(shape)

    def _leaf(self, shape: Shape) -> Schema:
        match shape.kind, *shape.parts:
            case "text", rule, _:
                return {"type": "string"} if rule in ("any", "argument") else dict(_NAME)
            case "words", words:
                return {"type": "string", "enum": list(words)}
            case "capabilities", names:
                return {"type": "string", "enum": [*(f"tool({name})" for name in names), *names]}
            case "integer", least:
                return {"type": "integer", "minimum": least}
            case ("seconds",):
                return {"type": "number", "exclusiveMinimum": 0}
            case ("boolean",):
                return {"type": "boolean"}
            case ("data",):
                return {}
        raise ValueError(f"no schema for a shape of the kind {shape.kind}")


class _EveryForm(_NormalForm):
    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self.definitions: dict[str, Schema] = {}

    def value(self, name: str) -> Schema:
        if name not in self.definitions:
            self.definitions[name] = {}
            shape, schema = self._shapes[name], self.defined(name)
            if shape.takes_expressions and shape.kind != "data":
                self.definitions[name] = _any_of(schema, _ref("expr"))
            else:
                self.definitions[name] = schema
        return _ref(name)

    def optional(self, name: str) -> Schema:
        return _or_null(self.value(name))

    def defined(self, name: str) -> Schema:
        shape, normal = self._shapes[name], super().defined(name)
        match shape.kind, *shape.parts:
            case "object", _, _:
                alone = [self.defined(shape.members[shape.shorthand])] if shape.shorthand else []
                return _any_of(normal, *(_renamed(normal, key, alias) for alias, key in shape.aliases), *alone)
            case "list", _, _:
                word = {"type": "string", "pattern": _ONE_WORD}
                return _any_of(normal, word, _object({"argv": _any_of(normal, _ref("expr"))}))
            case "text", "any", _:
                return _any_of(normal, _object({"literal": self.value(name)}))
            case "text", rule, str(pattern):
                text = {"type": "string", "pattern": f"^{pattern}$"}
                return _any_of(text, {"type": "number"}) if rule == "argument" else text
        return normal


def _expressions() -> dict[str, Schema]:
    inner, key = _ref("expression"), _any_of({"type": "string"}, {"type": "integer", "minimum": 0})
    forms = {
        "input": _NAME,
        "field": _tuple(inner, key),
        "literal": {},
        "list": _array(inner),
        "object": {"type": "object", "additionalProperties": inner},
    }
    late = "A value that is known later: an input, or the result of a step that this one depends on."
    return {
        "expr": {"description": late, **_object({"expr": inner})},
        "expression": _any_of(*(_object({name: form}) for name, form in forms.items())),
    }


def _object(required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    properties = {**required, **(optional or {})}
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _renamed(schema: Schema, key: str, alias: str) -> Schema:
    properties = {alias if name == key else name: inner for name, inner in schema["properties"].items()}
    required = [alias if name == key else name for name in schema["required"]]
    return {**schema, "properties": properties, "required": required}


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _tuple(*items: Schema) -> Schema:
    alike = all(item == items[0] for item in items)
    listed = _array(items[0]) if alike else {"type": "array", "prefixItems": list(items)}
    return {**listed, "minItems": len(items), "maxItems": len(items)}


def _any_of(*options: Schema) -> Schema:
    flat = [inner for option in options for inner in (option["anyOf"] if option.keys() == {"anyOf"} else [option])]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}


def _or_null(schema: Schema) -> Schema:
    return _any_of(schema, {"type": "null"})


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}
