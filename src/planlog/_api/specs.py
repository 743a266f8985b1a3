"""Read a spec, and give the verify expert its means to observe one."""

from collections.abc import Mapping
from functools import partial

from planlog._core.effects import Outcome
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError
from planlog._core.specs import Spec
from planlog._core.syntax.fences import unwrapped
from planlog._core.syntax.json_text import is_json
from planlog._core.syntax.source import decoded
from planlog._core.syntax.term_parser import read_clauses
from planlog._kb.specs import checked_spec

_FORM = "Write one term, like spec([subject(docs), require(r1, assertion(file_exists, args{path:'README.md'}))])."


def read_spec(data: str | bytes, name: str) -> Spec:
    """The spec in a file, which messages call `name`. A PlanError holds every independent fault."""
    source = unwrapped(decoded(data, name))
    if is_json(source.text):
        raise PlanError([source.fault("A spec has no JSON spelling.", _FORM, 0, kind="invalid_structure")])
    clauses = read_clauses(source)
    if not clauses:
        raise PlanError([source.fault(f"{name} holds no spec.", _FORM, 0, kind="invalid_structure")])
    if len(clauses) > 1:
        message, extra = "A spec is one term, but there is more beside it.", clauses[1]
        raise PlanError([source.fault(message, _FORM, extra.start, extra.end, "invalid_structure")])
    return checked_spec(source, clauses[0])


def verified(spec: Spec, commands: Mapping[str, Outcome], view: View, roots: Roots) -> Outcome:
    """Observe every requirement. `commands` holds what came of the spec's commands, by requirement."""
    from planlog._adapters.observe.symbols.soundness import occurrence, syntax_fault
    from planlog._experts.verify import Verifier
    from planlog._kb.symbols import prolog_fault, prolog_symbols

    return Verifier(
        view,
        commands,
        partial(syntax_fault, prolog_fault=prolog_fault),
        partial(occurrence, roots=roots, view=view, read_prolog=prolog_symbols, prolog_fault=prolog_fault),
    ).verified(spec)
