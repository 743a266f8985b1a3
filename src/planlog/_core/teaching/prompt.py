"""A short lesson in the short form. It teaches no op that is not granted."""

from planlog._core.teaching.language import Language, Op, Shape, Template

_OPENING = """\
Write a plan: steps as Prolog terms, one to a line, each ending with a full stop. They are performed in order.
A plan is data, with no variables, rules, loops or conditions. Put text and paths in quotes, with \\n, \\', \\" and \\\\
as escapes. Paths are relative to the workspace and stay inside it."""
_RESULTS = """\
To use a result, name its step, as in `first = STEP.` A later step may then have expr(field(input(first), KEY)) in
place of a value, where KEY is one of those that the op gives."""
_EFFECTS = """\
Nothing is changed until every change in the plan has been released for its exact target. So do only what the task
needs, and write each target out."""


def lesson(language: Language) -> str:
    if not language.ops:
        return "No op is granted, so no plan can be written.\n"
    forms = _Forms(language)
    ops = "\n".join(_op_lines(op, forms) for op in language.ops)
    advice = [shape.advice for shape in language.shapes.values() if shape.advice]
    parts = [_OPENING, f"These are the only ops, each with an example:\n{ops}"]
    parts += ["\n".join([*forms.definitions(), *advice]), _RESULTS]
    if any(op.route.effect_class != "observation" for op in language.ops):
        parts.append(_EFFECTS)
    return "\n\n".join(filter(None, parts)) + "\n"


def _op_lines(op: Op, forms: "_Forms") -> str:
    gives = f" Gives {', '.join(op.route.result_fields)}." if op.route.result_fields else ""
    return f"% {forms.of(op.name)}: {op.route.summary}{gives}\n{op.example}."


class _Forms:
    """Templates as a person would write them down: without the optional wrappers, and with capitals for values."""

    def __init__(self, language: Language) -> None:
        self._shapes = language.shapes
        self._meanings: dict[str, str] = {}

    def definitions(self) -> list[str]:
        """Of the capitals that have been used so far."""
        return [f"{name.upper()} is {meaning}" for name, meaning in self._meanings.items()]

    def of(self, name: str) -> str:
        shape = self._shapes[name]
        if shape.kind == "choice":
            return " | ".join(map(self.of, shape.parts[0]))
        if shape.kind in ("words", "capabilities"):
            return " | ".join(shape.parts[0])
        return " or ".join(self._written(template, shape) for template in shape.templates) or "TEXT"

    def _written(self, template: Template, shape: Shape) -> str:
        kind, name, parts = template
        inner = [self._written(part, shape) for part in parts]
        match kind:
            case "key":
                return self._value(shape.members[name], name)
            case "each":
                whole = self._shapes[shape.members[name]]
                return "NAME, VALUE" if whole.kind == "mapping" else self._value(whole.parts[0], whole.parts[0])
            case "dict":
                keys = (f"{key}:{self._value(value, key)}" for key, value in shape.members.items())
                optional = ", of which only the first is needed" if shape.parts[1] else ""
                return f"{name}{{{', '.join(keys)}}}{optional}"
            case "call":
                return f"{name}({', '.join(inner)})"
            case "list":
                return f"[{' | '.join(inner)}, ...]"
            case "either" if name != shape.name:
                self._meanings[name] = " | ".join(inner)
                return str(name).upper()
            case "either" | "optional":
                return " | ".join(inner)
        return str(name)

    def _value(self, name: str, key: str) -> str:
        shape = self._shapes[name]
        if shape.kind == "tuple":
            return ", ".join(self._value(item, item) for item in shape.parts[0])
        if shape.kind == "list":
            return "[WORD, ...]"
        if shape.kind in ("choice", "object", "words", "capabilities"):
            if name not in self._meanings:
                self._meanings[name] = ""
                self._meanings[name] = self.of(name)
            return name.upper()
        plain = {"path": "PATH", "file_text": "TEXT", "seconds": "SECONDS", "count": "N"}
        return plain.get(name) or {"git_name": "NAME", "committed": "SHA"}.get(key, key.upper())
