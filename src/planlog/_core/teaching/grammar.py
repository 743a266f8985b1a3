"""A Lark grammar for the short form and the graph form, with no priority, template or look-around."""

import json
import re

from planlog._core.teaching.language import Language, Shape, Template

_FRAME = r"""// A plan as terms. Names, order and values that must agree with each other are checked when it is read.
start: GAP? (clause (STOP clause)* | graph) (STOP | ".")?
clause: (NAME "=")? op
graph: "plan_graph(" "steps(" "[" step ("," step)* "]" ")" ("," dependencies)? ("," obligations)? ")"
dependencies: "depends_on(" "[" (dependency ("," dependency)*)? "]" ")"
dependency: "depends_on(" TEXT "," "[" (TEXT ("," TEXT)*)? "]" ")"
obligations: "obligations(" "[" (obligation ("," obligation)*)? "]" ")"
obligation: "obligation(" "step" ":" TEXT "," "satisfies" ":" TEXT ")"
"""
_VALUES = r"""
expr: "expr(" expression ")"
expression: "input(" TEXT ")" | "field(" expression "," (TEXT | COUNT) ")" | "literal(" value ")"
    | "list(" "[" (expression ("," expression)*)? "]" ")"
    | "object(" "[" (TEXT "-" expression ("," TEXT "-" expression)*)? "]" ")"
value: TEXT | EMPTY | NUMBER | expr | "[" (value ("," value)*)? "]"
    | TAG (TEXT ":" value ("," TEXT ":" value)*)? "}"

NAME: /[a-z][A-Za-z0-9_]*/
TEXT: NAME | /'([^'\\\x00-\x1f]|''|\\[nrt\\'"])+'/ | /"([^"\\\x00-\x1f]|""|\\[nrt\\'"])+"/
WORD: NAME | /'\w[\w.\/-]*'/ | /"\w[\w.\/-]*"/
HOST: /'[a-z0-9-]+(\.[a-z0-9-]+)*(:[1-9][0-9]{0,3})?'/
EMPTY: "''" | "\"\""
TAG: (NAME | "_") "{"
POSITIVE: /[1-9][0-9]{0,14}/
COUNT: "0" | POSITIVE
NUMBER: "-"? COUNT /\.[0-9]{1,9}/?
SECONDS: POSITIVE /\.[0-9]{1,9}/? | /0\.[0-9]{0,8}[1-9]/
STOP: /\.[ \n]/ GAP?
GAP: (/[ \t\n]/ | COMMENT)+
COMMENT: /%[^\n\r\x00]*\n/
%ignore COMMENT
%ignore /[ \t\n]+/
"""
_TEXTS = {
    "any": 'TEXT | EMPTY | "literal(" (TEXT | EMPTY) ")"',
    "argument": "TEXT | EMPTY | NUMBER",
    "host": "HOST",
    **dict.fromkeys(("git_name", "tool_name", "capability"), "WORD"),
}


def grammar(language: Language) -> str:
    writer = _Rules(language)
    rules = {op.name: writer.rule(op.name, late=False) for op in language.ops}
    steps = (f'"{name}" "," {rule}' for name, rule in rules.items())
    lines = [f'step: "step(" TEXT "," ({" | ".join(steps)}) "," TEXT ")"', f"op: {' | '.join(rules.values())}", ""]
    lines += [f"{name}: {body}" for name, body in writer.bodies.items()]
    return _FRAME + "\n".join(lines) + "\n" + _VALUES


class _Rules:
    def __init__(self, language: Language) -> None:
        self._shapes = language.shapes
        self.bodies: dict[str, str] = {}

    def rule(self, name: str, *, late: bool = True) -> str:
        """The name of a shape's rule. `late` lets an expression stand for it."""
        shape, rule = self._shapes[name], f"a_{name}"
        if rule not in self.bodies:
            self.bodies[rule] = ""
            self.bodies[rule] = self._body(shape)
        takes = late and shape.takes_expressions and shape.kind != "data" and not self._takes_one_inside(shape)
        return f"({rule} | expr)" if takes else rule

    def _takes_one_inside(self, shape: Shape) -> bool:
        options = [self._shapes[name] for name in shape.parts[0]] if shape.kind == "choice" else [shape]
        return any(option.shorthand for option in options)

    def _body(self, shape: Shape) -> str:
        match shape.kind, *shape.parts:
            case "object", _, _:
                return " | ".join(self._written(template, shape) for template in shape.templates)
            case "choice", options:
                return " | ".join(self.rule(option, late=False) for option in options)
            case "list", item, _:
                return f'"[" {self.rule(item)} ("," {self.rule(item)})* "]" | WORD'
            case "set", item:
                return f'"[" {self.rule(item)} ("," {self.rule(item)})* "]"'
            case "tuple", items:
                return ' "," '.join(map(self.rule, items))
            case "text", rule, _:
                return _TEXTS.get(rule, "TEXT")
            case (("words" | "capabilities"), words):
                return " | ".join(spelling for word in words for spelling in _spellings(word))
            case "integer", least:
                return "POSITIVE" if least else "COUNT"
        return {"seconds": "SECONDS", "data": "value", "boolean": '"true" | "false"'}[shape.kind]

    def _written(self, template: Template, shape: Shape) -> str:
        kind, name, parts = template
        inner = [self._written(part, shape) for part in parts]
        match kind:
            case "key":
                return self.rule(shape.members[name])
            case "each":
                whole = self._shapes[shape.members[name]]
                return ('WORD "," ' if whole.kind == "mapping" else "") + self.rule(whole.parts[0])
            case "dict":
                required, optional = ([f'"{key}" ":" {self.rule(at)}' for key, at in keys] for keys in shape.parts)
                return " ".join([f'"{name}{{"', ' "," '.join(required), *(f'("," {key})?' for key in optional), '"}"'])
            case "call":
                return " ".join([f'"{name}("', ' "," '.join(inner), '")"'])
            case "optional":
                return f'("{name}(" {inner[0]} ")" | {inner[0]})'
            case "either":
                return f"({' | '.join(inner)})"
            case "list":
                item = f"({' | '.join(inner)})"
                return f'"[" ({item} ("," {item})*)? "]"'
        return f'"{name}"'


def _spellings(word: str) -> list[str]:
    """As literals of the grammar. A host's tool may have any name, so this one is escaped twice."""
    quoted = [mark + word.replace("\\", "\\\\").replace(mark, f"\\{mark}") + mark for mark in "'\""]
    bare = [word] if re.fullmatch(r"[a-z][A-Za-z0-9_]*", word) else []
    return [json.dumps(spelling, ensure_ascii=False) for spelling in (*bare, *quoted)]
