"""Read and print plans, and read the files that go with them."""

from collections.abc import Mapping
from typing import Any, Literal

from planlog._core.plan import Plan
from planlog._core.syntax.fences import unwrapped
from planlog._core.syntax.json_plans import raw_plan_of_text, raw_plan_of_value
from planlog._core.syntax.json_text import is_json, plain, read_document
from planlog._core.syntax.raw_plan import RawPlan
from planlog._core.syntax.source import all_of, decoded
from planlog._core.syntax.term_parser import read_terms
from planlog._core.syntax.term_plans import raw_plan_of_terms
from planlog._kb import language
from planlog._kb.bridge import warm


def parse(source: str | bytes | Mapping[str, Any] | Plan) -> Plan:
    """A plan from text or bytes in any spelling, or from decoded JSON. A PlanError holds every independent fault."""
    if isinstance(source, Plan):
        return source
    warm()
    return language.checked(_raw_plan(source))


def _raw_plan(source: str | bytes | Mapping[str, Any]) -> RawPlan:
    if not isinstance(source, str | bytes):
        return raw_plan_of_value(source)
    text = unwrapped(decoded(source))
    return raw_plan_of_text(text) if is_json(text.text) else raw_plan_of_terms(text, read_terms(text))


def format_plan(source: str | bytes | Mapping[str, Any] | Plan, to: Literal["term", "json"] | None = None) -> str:
    """A valid plan laid out afresh, by default in its own spelling. Terms that stay terms keep their comments."""
    from planlog._core.syntax import layout

    if isinstance(source, str | bytes) and to != "json" and not is_json((text := unwrapped(decoded(source))).text):
        reading = read_terms(text)
        language.checked(raw_plan_of_terms(text, reading))
        return layout.laid_out(reading.clauses, text.text, reading.comments)
    plan = parse(source)
    return language.as_terms(plan) if to == "term" else layout.json_text(plan)


def read_releases(data: bytes | str, name: str) -> list[tuple[str, str]]:
    """The pairs of effect and target in `release/2` clauses or a JSON list. `name` is what messages call the file."""
    from planlog._core.syntax.releases import releases_in

    return releases_in(unwrapped(decoded(data, name)))


def read_json(data: bytes | str, name: str) -> Any:
    """One JSON value, without repeated keys, comments or text that is not Unicode."""
    document = read_document(decoded(data, name))
    if document.flaws:
        raise all_of(flaw for _, flaw in document.flaws)
    return plain(document.value)
