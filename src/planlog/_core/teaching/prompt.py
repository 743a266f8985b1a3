"""A short lesson in the short form. It teaches no op that is not granted."""

from typing import NamedTuple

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
_COMMANDS = """\
A command can write only the workspace and /tmp, and has no network. write(PATH) opens one more path to it, and network
the network; name the hosts if you can. Each is part of the target that a person must release, so ask only when needed.
Whatever a command starts ends with it, and it has a localhost of its own. So start a server and its client as one:
run([sh, '-c', "python3 -m http.server 8000 & sleep 1; python3 client.py"])."""
_DRAFT = """\
a draft, a private copy of the workspace. There, changes and commands need no release, except a
command with network or write(PATH), and a host's tool. Nothing reaches the real files until the draft is landed, which
a person reviews once, seeing which commands passed on exactly those files. So run the tests after your last change.
Only files land, not commits, and a draft cannot sync: commit and push in the steps that follow the landing."""
_NAME_OF_SHAPE = {
    "path": "PATH", "file_text": "TEXT", "seconds": "SECONDS", "count": "N", "amount": "N", "digest": "DIGEST",
    "boolean": "true",
}  # fmt: skip
_NAME_OF_KEY = {
    "git_name": "NAME", "committed": "SHA", "match": "TEXT", "every": "TEXT", "link": "PATH", "pattern": "REGEX",
}  # fmt: skip


class Lesson(NamedTuple):
    ops: str
    details: str


def lesson(language: Language, in_draft: bool | None) -> Lesson:
    """`in_draft` is None where that is not known."""
    if not language.ops:
        return Lesson("No op is granted, so no plan can be written.", "")
    forms = _Forms(language)
    ops = "\n".join(_op_lines(op, forms) for op in language.ops)
    advice = [shape.advice for shape in language.shapes.values() if shape.advice]
    details = ["\n".join([*forms.definitions(), *advice]), _RESULTS]
    if "command" in language.shapes:
        details.append(_COMMANDS)
    if any(op.route.effect_class != "observation" for op in language.ops):
        details += {
            False: [_EFFECTS],
            True: [f"You work in {_DRAFT}"],
            None: [_EFFECTS, f"You may be given {_DRAFT}"],
        }[in_draft]
    opening = f"{_OPENING}\n\nThese are the only ops, each with an example:\n{ops}"
    return Lesson(opening, "\n\n".join(filter(None, details)))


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
        if shape.kind == "set":
            return f"[{shape.parts[0].upper()}, ...]"
        if shape.kind == "choice" and "boolean" in shape.parts[0]:
            # An option that is only true is written as a bare word, which has its own template.
            return " | ".join(self._value(option, key) for option in shape.parts[0] if option != "boolean")
        if shape.kind in ("choice", "object", "words", "capabilities"):
            if name not in self._meanings:
                self._meanings[name] = ""
                self._meanings[name] = self.of(name)
            return name.upper()
        return _NAME_OF_SHAPE.get(name) or _NAME_OF_KEY.get(key, key.upper())
