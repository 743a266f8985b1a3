"""Print a plan: as JSON, or as terms laid out within a width."""

import json
import re
from collections import deque
from collections.abc import Iterable, Sequence

from planlog._core.plan import Plan
from planlog._core.syntax.quoting import atom, quoted
from planlog._core.syntax.terms import Term

_WIDTH = 100
_INDENT = "    "
_BRACKETS = {"compound": ("(", ")"), "list": ("[", "]"), "dict": ("{", "}")}


def laid_out(clauses: Sequence[Term], text: str = "", comments: Sequence[tuple[int, int]] = ()) -> str:
    """With the `text` that the clauses were read from, words and quotes stay as they were written."""
    page = _Page(text, comments)
    for clause in clauses:
        page.put(clause, "", ".")
    page.put_comments(len(text), "")
    return "\n".join(page.lines) + "\n"


class _Page:
    def __init__(self, text: str, comments: Sequence[tuple[int, int]]) -> None:
        self.lines: list[str] = []
        self._text, self._comments = text, deque(comments)
        self._ends_in_comment = False

    def put(self, term: Term, indent: str, tail: str) -> None:
        start, lead = term.start, ""
        while term.kind == "pair":
            self.put_comments(term.parts[1].start, indent)
            lead, term = lead + self._key(term), term.parts[1]
        self.put_comments(term.start, indent)
        line = indent + lead + self._flat(term) + tail
        has_comment = bool(self._comments) and self._comments[0][0] < term.end
        is_roomy = term.value == "plan_graph" or len(line) > _WIDTH
        if term.kind not in _BRACKETS or not (has_comment or (term.parts and is_roomy)):
            self._add(line, start)
            return
        end = term.end
        # Brackets with one thing between them open and close together, as in run([ ... ]).
        while True:
            opening, closing = _BRACKETS[term.kind]
            lead, tail = lead + term.value + opening, closing + tail
            if len(term.parts) != 1 or term.parts[0].kind not in _BRACKETS or not term.parts[0].parts:
                break
            term = term.parts[0]
        self._add(indent + lead, start)
        for number, part in enumerate(term.parts, 1):
            self.put(part, indent + _INDENT, "," if number < len(term.parts) else "")
        self.put_comments(end, indent + _INDENT)
        self._add(indent + tail, 0)

    def put_comments(self, before: int, indent: str) -> None:
        while self._comments and self._comments[0][0] < before:
            start, end = self._comments.popleft()
            comment = _visible(self._text[start:end].rstrip())
            if self.lines and not self._ends_in_comment and not self._breaks_before(start):
                self.lines[-1] += "  " + comment
            else:
                self._add(indent + comment, start)
            self._ends_in_comment = True

    def _add(self, line: str, start: int) -> None:
        if self.lines and self._breaks_before(start) > 1:
            self.lines.append("")
        self.lines.append(line)
        self._ends_in_comment = False

    def _breaks_before(self, end: int) -> int:
        start = end
        while start and self._text[start - 1].isspace():
            start -= 1
        return self._text.count("\n", start, end)

    def _flat(self, term: Term) -> str:
        if term.kind == "pair":
            return self._key(term) + self._flat(term.parts[1])
        if term.kind in _BRACKETS:
            opening, closing = _BRACKETS[term.kind]
            return term.value + opening + ", ".join(map(self._flat, term.parts)) + closing
        written = self._text[term.start : term.end]
        if written and _visible(written) == written:
            return written
        if term.kind == "number":
            return term.value
        return quoted(term.value, '"') if term.kind == "text" and not written.startswith("'") else atom(term.value)

    def _key(self, pair: Term) -> str:
        left, right = pair.parts
        # Without a space, the sign and a minus would be read as one symbol.
        is_negative = right.kind == "number" and right.value.startswith("-")
        return self._flat(left) + (f" {pair.value} " if pair.value == "=" or is_negative else pair.value)


def _visible(text: str) -> str:
    """Text that a terminal shows as it is."""
    return re.sub(r"[^\t\n -~]", lambda found: found[0] if found[0].isprintable() else ascii(found[0])[1:-1], text)


def json_text(plan: Plan) -> str:
    """One step, dependency or obligation to a line."""
    sections = []
    for key, entries in plan.to_json().items():
        lines = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        sections.append(f'  "{key}": [\n{lines}\n  ]' if entries else f'  "{key}": []')
    return re.sub(r"[^\n -~]", _escaped_for_json, "{\n" + ",\n".join(sections) + "\n}\n")


def _escaped_for_json(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1]


def clauses(plan: Plan, ops: list[Term]) -> list[Term]:
    """The short form where it can say everything, and otherwise the graph form."""
    steps = list(zip(plan.steps, ops, strict=True))
    follows = (step.requires == ((index - 1,) if index else ()) for index, step in enumerate(plan.steps))
    if all(follows) and all(step.bind == step.id for step in plan.steps) and not plan.obligations:
        return [op if step.id == f"s{n}" else _pair("=", step.id, op) for n, (step, op) in enumerate(steps, 1)]
    parts = {
        "steps": [_call("step", _name(step.id), _name(step.op), op, _name(step.bind)) for step, op in steps],
        "depends_on": [
            _call("depends_on", _name(step.id), _list(_name(plan.steps[index].id) for index in step.requires))
            for step in plan.steps
            if step.requires
        ],
        "obligations": [
            _call("obligation", _pair(":", "step", _name(step)), _pair(":", "satisfies", _name(requirement)))
            for step, requirement in plan.obligations
        ],
    }
    if not plan.obligations:
        del parts["obligations"]
    return [_call("plan_graph", *(_call(name, _list(items)) for name, items in parts.items()))]


def _name(text: str) -> Term:
    return Term("name", text, (), 0, 0)


def _call(functor: str, *arguments: Term) -> Term:
    return Term("compound", functor, arguments, 0, 0)


def _list(items: Iterable[Term]) -> Term:
    return Term("list", "", tuple(items), 0, 0)


def _pair(sign: str, key: str, value: Term) -> Term:
    return Term("pair", sign, (_name(key), value), 0, 0)
