"""A file of the pairs that a host vouches for."""

from planlog._core.problems import Problem
from planlog._core.syntax.json_shapes import TEXT, Frame
from planlog._core.syntax.json_text import is_json, read_document
from planlog._core.syntax.limits import MAX_FAULTS
from planlog._core.syntax.quoting import quoted
from planlog._core.syntax.source import Source, all_of, clipped
from planlog._core.syntax.term_parser import read_terms
from planlog._core.syntax.terms import Term

_PAIR = '{"effect": "delete", "target": "a.txt"}'


def releases_in(source: Source) -> list[tuple[str, str]]:
    pairs, faults = _from_json(source) if is_json(source.text) else _from_terms(source)
    if faults:
        raise all_of(faults)
    return pairs


def _from_json(source: Source) -> tuple[list[tuple[str, str]], list[Problem]]:
    document = read_document(source, comments=True)
    faults = [flaw for _, flaw in document.flaws]
    frame = Frame(document.locator.position, faults)
    if not isinstance(document.value, list):
        frame.fault([], "Releases in JSON are a list.", f"Write [{_PAIR}].")
        return [], faults
    wants = {"effect": TEXT, "target": TEXT}
    read = [frame.members(entry, [index], _PAIR, wants, {}) for index, entry in enumerate(document.value)]
    return [(entry["effect"], entry["target"]) for entry in read if len(entry) == 2], faults


def _from_terms(source: Source) -> tuple[list[tuple[str, str]], list[Problem]]:
    clauses, faults, _ = read_terms(source)
    pairs = []
    for clause in clauses:
        if clause.is_compound("release", 2) and all(part.is_text for part in clause.parts):
            pairs.append((clause.parts[0].value, clause.parts[1].value))
        elif clause.kind not in ("broken", "bare") and len(faults) <= MAX_FAULTS:
            faults.append(_not_a_release(source, clause))
    return pairs, faults


def _not_a_release(source: Source, clause: Term) -> Problem:
    culprit, message, hint = clause, "This is not a release.", "Write it like release(delete, 'a.txt')."
    if clause.is_compound("release", 2):
        culprit = next(part for part in clause.parts if not part.is_text)
        message = "An effect and a target are text, exactly as `planlog plan` shows them."
        hint = "Write it like release(run, 'pytest -q')."
        if culprit.kind in ("number", "pair"):
            hint = f"Write {quoted(clipped(source.text[culprit.start : culprit.end], 200))}."
    elif clause.kind == "text" and clause.value.lstrip().startswith("["):
        message, hint = "The releases are JSON written inside a string.", "Remove the quotes around it."
    return source.fault(message, hint, culprit.start, culprit.end, "invalid_structure")
