"""Put a design doc's claims to the knowledge base."""

from collections.abc import Sequence

from planlog._core.attempts import STAGES
from planlog._core.problems import Problem
from planlog._core.syntax.limits import MAX_FAULTS
from planlog._core.syntax.source import Source
from planlog._core.syntax.terms import Term
from planlog._kb.bridge import ask_term
from planlog._kb.language import wire_term
from planlog._kb.wire import encode


def claim_faults(source: Source, claims: Sequence[Term]) -> list[Problem]:
    """One problem for each claim that is malformed or false, in order."""
    request = f"[{encode(STAGES)},{MAX_FAULTS},[{','.join(map(wire_term, claims))}]]"
    return [
        source.fault(message, hint, claims[index].start, claims[index].end, kind)
        for index, kind, message, hint in ask_term("specs/claims", "claim_faults", request)
    ]
