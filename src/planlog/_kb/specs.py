"""Specs and a design doc's claims: Prolog says whether a term is one, what a spec demands, and if a claim holds."""

from collections.abc import Sequence

from planlog._core.cases import Fault
from planlog._core.plan import Obligation
from planlog._core.policies import StepFacts
from planlog._core.problems import Problem
from planlog._core.specs import Requirement, Spec
from planlog._core.syntax.limits import MAX_FAULTS
from planlog._core.syntax.source import Source, all_of
from planlog._core.syntax.terms import Term
from planlog._kb.bridge import ask, ask_term
from planlog._kb.language import wire_term
from planlog._kb.wire import encode


def checked_spec(source: Source, term: Term) -> Spec:
    """The spec in its normal form, or a PlanError with every independent fault."""
    verdict, *answer = ask_term("checked_spec", wire_term(term))
    if verdict == "faults":
        raise all_of(placed(source, term, *fault) for fault in answer[0])
    subject, requirements, forbidden = answer
    return Spec(subject, tuple(map(Requirement._make, requirements)), tuple(forbidden))


def spec_faults(
    spec: Spec, validating: int, steps: Sequence[StepFacts], obligations: Sequence[Obligation]
) -> list[Fault]:
    """What the plan does against the spec that its step `validating` names."""
    established = [requirement.id for requirement in spec.requirements if requirement.established]
    if not (established or spec.forbidden or obligations):
        return []
    demands = [[requirement.id for requirement in spec.requirements], established, spec.forbidden]
    return [Fault(*row) for row in ask("spec_faults", [demands, validating, list(steps), list(obligations)])]


def placed(source: Source, term: Term, kind: str, message: str, hint: str, way: Sequence[int]) -> Problem:
    """A fault at the part of the term that these indices lead to."""
    for turn in way:
        term = term.parts[turn] if turn < len(term.parts) else term
    return source.fault(message, hint, term.start, term.end, kind)


def claim_faults(source: Source, claims: Sequence[Term], tools: list[str] | None) -> list[Problem]:
    """One problem for each claim that is malformed or false, in order."""
    request = f"[{encode(tools)},{MAX_FAULTS},[{','.join(map(wire_term, claims))}]]"
    return [
        source.fault(message, hint, claims[index].start, claims[index].end, kind)
        for index, kind, message, hint in ask_term("claim_faults", request)
    ]
