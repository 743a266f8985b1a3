"""The frame of a plan in terms: the short form and the graph form."""

from bisect import bisect_right
from functools import partial
from itertools import takewhile

from planlog._core.plan import Obligation
from planlog._core.problems import Position, Problem
from planlog._core.syntax.json_text import Way
from planlog._core.syntax.limits import MAX_FAULTS, MAX_STEPS, too_many_steps
from planlog._core.syntax.quoting import atom
from planlog._core.syntax.raw_plan import RawPlan
from planlog._core.syntax.source import Source, clipped
from planlog._core.syntax.terms import Reading, Term

_LONGEST_COMMENT = 2000
_STEP = "step(a, delete, delete('x'), gone)"
_GRAPH = "plan_graph(steps([...]), depends_on([...]), obligations([...]))"


class _Reader:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source = source
        self._places: dict[str, list[Term]] = {"steps": [], "depends_on": [], "obligations": []}
        self._spans: list[tuple[int, int]] = []
        locators = partial(_locate, source, self._places), partial(_locate_step, source, self._spans)
        self.raw = RawPlan("term", *locators, faults=list(reading.faults))

    def fault(self, term: Term, message: str, hint: str) -> None:
        if len(self.raw.faults) <= MAX_FAULTS:
            self.raw.faults.append(self._source.fault(message, hint, term.start, term.end, "invalid_structure"))

    def with_step(self, fault: Problem) -> Problem:
        """The fault, with the id of the step that it stands in."""
        steps, at = self._places["steps"], (fault.line, fault.column)
        index = bisect_right(steps, at, key=lambda step: self._source.position(step.start)[:2]) - 1
        is_inside = index >= 0 and at <= self._source.position(steps[index].end)[:2]
        return fault._replace(step=self.raw.ids[index]) if is_inside else fault

    def short_form(self, clauses: list[Term]) -> None:
        self._place("steps", clauses)
        self.raw.is_short_form = True
        for number, clause in enumerate(clauses, 1):
            name, op = f"s{number}", clause
            if clause.kind == "pair" and clause.value == "=":
                name, op = self._name(clause.parts[0]) or name, clause.parts[1]
            elif clause.kind == "broken":
                name = clause.value or name
            self.raw.add_step(name, name, self._op(op), op)

    def _place(self, part: str, terms: list[Term]) -> None:
        self._places[part] = terms
        if part == "steps":
            self._spans += [(term.start, term.end) for term in terms]

    def _op(self, term: Term) -> str | None:
        if term.kind == "compound" and term.value == "plan_graph":
            self.fault(term, "A plan_graph is a whole plan, but there is more beside it.", "Keep exactly one plan.")
        elif term.kind in ("compound", "name"):
            return term.value
        elif term.kind == "text" and term.value.lstrip().startswith(("{", "[")):
            self.fault(term, "The plan is JSON written inside a string.", "Remove the quotes around it.")
        elif term.kind not in ("broken", "bare"):
            self.fault(term, "A step is one op with its arguments.", "Write it like delete('x'). or a = read('x').")
        return None

    def _name(self, term: Term) -> str | None:
        if term.is_text and term.value:
            return term.value
        if term.kind != "bare":
            self.fault(term, "A name must be text that is not empty.", "Write a word such as tests, or quote it.")
        return None

    def graph_form(self, graph: Term) -> None:
        readers = {"steps": self._step, "depends_on": self._dependency, "obligations": self._obligation}
        for part in graph.parts:
            if part.value not in readers or not part.is_compound(part.value, 1) or part.parts[0].kind != "list":
                self.fault(part, "This is not a part of a plan_graph, or it is given twice.", f"Write {_GRAPH}.")
                continue
            read = readers.pop(part.value)
            self._place(part.value, [item for item in part.parts[0].parts if read(item)])
        if not self.raw.ids:
            self.raw.dependents, self.raw.requirements, self.raw.obligations = [], [], []
            if not self.raw.faults:
                self.fault(graph, "The plan has no steps.", f"Write plan_graph(steps([{_STEP}])).")

    def _step(self, term: Term) -> bool:
        unnamed = f"#{len(self.raw.ids) + 1}"
        if not term.is_compound("step", 3, 4):
            self.fault(term, "A step is step(Id, Op, Term, Bind).", f"Write it like {_STEP}.")
            name = term.parts[0].value if term.parts and term.parts[0].is_text else unnamed
            self.raw.add_step(name, name, None, term)
            return True
        written, label, op, *bind = term.parts
        name, op_name = self._name(written) or unnamed, self._op(op)
        if op_name and label.kind != "bare" and (not label.is_text or label.value != op_name):
            shown = atom(clipped(op_name))
            self.fault(label, f"The step's term is {shown}(...), but its op says otherwise.", f"Write {shown} here.")
        self.raw.add_step(name, (self._name(bind[0]) or unnamed) if bind else name, op_name, op)
        return True

    def _dependency(self, term: Term) -> bool:
        if not term.is_compound("depends_on", 2) or term.parts[1].kind != "list":
            self.fault(term, "A dependency names a step and a list of steps.", "Write it like depends_on(b, [a]).")
            return False
        step, *needs = (self._name(name) or "" for name in (term.parts[0], *term.parts[1].parts))
        is_sound = bool(step) and all(needs)
        if is_sound:
            self.raw.add_dependency(step, needs)
        return is_sound

    def _obligation(self, term: Term) -> bool:
        named = {part.parts[0].value: part.parts[1] for part in term.parts if part.is_entry}
        if not term.is_compound("obligation", 2) or named.keys() != {"step", "satisfies"}:
            hint = "Write it like obligation(step:a, satisfies:r1)."
            self.fault(term, "An obligation names a step and a requirement.", hint)
            return False
        step, requirement = self._name(named["step"]), self._name(named["satisfies"])
        if step and requirement:
            self.raw.obligations.append(Obligation(step, requirement))
        return bool(step and requirement)


def _locate(source: Source, places: dict[str, list[Term]], way: Way) -> Position:
    part, index, *rest = way
    term = places[str(part)][int(str(index))]
    if rest:
        term = _part_named(term, str(rest[0]))
    for turn in rest[1:]:
        term = term.parts[turn] if isinstance(turn, int) and turn < len(term.parts) else term
    end = term.start + len(term.value) if rest == ["op"] and term.kind == "compound" else term.end
    return source.position(term.start, end)


def _locate_step(source: Source, spans: list[tuple[int, int]], index: int) -> Position:
    return source.position(*spans[index])


def _part_named(term: Term, key: str) -> Term:
    """The part of a step, dependency or obligation that this key names in the JSON spelling."""
    if term.is_compound("step", 3, 4):
        return term.parts[{"id": 0, "bind": 3 % len(term.parts)}.get(key, 2)]
    if term.kind == "pair" and term.value == "=":
        return term.parts[key in ("op", "args")]
    return term.parts[key == "requires"] if key in ("step", "requires") else term


def raw_plan_of_terms(source: Source, reading: Reading) -> RawPlan:
    reader, clauses = _Reader(source, reading), reading.clauses
    if len(clauses) == 1 and clauses[0].kind == "compound" and clauses[0].value == "plan_graph":
        reader.graph_form(clauses[0])
    else:
        reader.short_form(clauses)
    if len(reader.raw.ids) > MAX_STEPS:
        raise too_many_steps()
    if not clauses:
        reader.fault(Term("broken", "", (), 0, 0), "The plan is empty.", "Write one step a clause, like index(all).")
    reader.raw.faults = list(map(reader.with_step, reader.raw.faults))
    if clauses and reading.comments:
        reader.raw.comment = _leading_comment(source.text, reading.comments, clauses[0].start)
    return reader.raw


def _leading_comment(text: str, comments: list[tuple[int, int]], end: int) -> str:
    written = "\n".join(text[start:stop] for start, stop in takewhile(lambda span: span[0] < end, comments))
    lines = (line.strip().removesuffix("*/").removeprefix("/*").lstrip("%* ").rstrip() for line in written.split("\n"))
    return "\n".join(lines).strip()[:_LONGEST_COMMENT]
