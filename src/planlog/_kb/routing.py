"""The op table, asked for once."""

from collections.abc import Iterable
from functools import cache

from planlog._core.footprints import Meaning
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.routes import Route
from planlog._kb.bridge import ask

_BY_NAME: dict[str, Route] = {}


@cache
def routes() -> tuple[Route, ...]:
    """Every op, in the table's order."""
    return tuple(Route._make([*row, tuple(fields)]) for *row, fields in ask("op_table", []))


def route(op: str) -> Route:
    """The routing of an op, named as `edit/2` or `edit`."""
    try:
        return _BY_NAME[op]
    except KeyError:
        _BY_NAME.update({name: row for row in routes() for name in (row.op, row.name)})
    if op not in _BY_NAME:
        raise _unknown_op(str(op))
    return _BY_NAME[op]


@cache
def meaning(op: str) -> Meaning:
    """The roles of an op's arguments and the form of its target. `op` is its bare name."""
    return _meanings()[op]


@cache
def _meanings() -> dict[str, Meaning]:
    return {fields["op"]: Meaning(**fields) for fields in ask("op_meanings", [])}


@cache
def routing_proof(name: str) -> list[tuple[str, list[str]]]:
    """Sentences on how an op is routed, each with the goals that hold in the knowledge base and say the same."""
    return [(claim, goals) for claim, goals in ask("routing_rows", name)]


def draft_rule(effect: str, target: str) -> tuple[int, str] | None:
    """The line and the text of the clause that issues a pair's release in a draft, if one does."""
    found = ask("draft_rule", [effect, target])
    return (found[0], found[1].rstrip()) if found else None


@cache
def draft_leavers() -> frozenset[str]:
    """The ops whose effects may reach out of a draft."""
    return frozenset(ask("draft_leavers", None))


def check_expert_mapping(ops: Iterable[str]) -> None:
    """Refuse to give an op to an expert unless an expert owns it."""
    names = [route(op).name for op in ops]
    if names and (faults := ask("expert_mapping_faults", names)):
        raise PlanError(Problem(*fault) for fault in faults)


def _unknown_op(op: str) -> PlanError:
    from difflib import get_close_matches

    near = get_close_matches(op.partition("/")[0], [row.name for row in routes()], n=1)
    hint = f"Did you mean {route(near[0]).op}?" if near else f"The ops are {', '.join(row.op for row in routes())}."
    return refusal("unknown_op", f"There is no op {op}.", hint)
