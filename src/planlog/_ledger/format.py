"""The stored form of each value. Released ledgers hold these keys, so none may be renamed or dropped.

To rename a field, write `key:field`. A new key goes under `optional`, as older rows lack it.
"""

from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Any, Generic, NamedTuple, TypeVar

from planlog._core.attempts import Attempt, Receipt
from planlog._core.drafts import Evidence, FileLine, Landing
from planlog._core.edits import EditAction
from planlog._core.effects import Effect
from planlog._core.expressions import PartialText, as_declared
from planlog._core.options import Budget, RunOptions, Spent
from planlog._core.plan import Obligation, Plan, Step
from planlog._core.policies import Policy
from planlog._core.problems import PlanError, Problem
from planlog._core.pushes import Commit
from planlog._core.releases import Release, Scope
from planlog._core.reports import Check, Shown
from planlog._core.runs import Note, Origin, Run, State

Body = dict[str, Any]
_Value = TypeVar("_Value")


class _Codec(NamedTuple):
    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


class Record(Generic[_Value]):
    """An optional key is left out while its value is empty. `inner` has the form of each value that is not JSON."""

    def __init__(self, kind: type[_Value], keys: str, optional: str = "", **inner: "_Codec | Record[Any]") -> None:
        names = [name.partition(":") for name in f"{keys} {optional}".split()]
        self.kind, self.fields, self._inner = kind, {key: field or key for key, _, field in names}, inner
        self._optional = {name.partition(":")[0] for name in optional.split()}

    def write(self, value: _Value) -> Body:
        body = {}
        for key, field in self.fields.items():
            if (part := getattr(value, field)) or key not in self._optional:
                body[key] = self._inner[key].write(part) if key in self._inner and part is not None else part
        return body

    def read(self, body: Body) -> _Value:
        parts = {}
        for key, field in self.fields.items():
            if key in body or key not in self._optional:
                part = body[key]
                parts[field] = self._inner[key].read(part) if key in self._inner and part is not None else part
        return self.kind(**parts)


def _list_of(item: _Codec | Record[Any]) -> _Codec:
    return _Codec(lambda values: list(map(item.write, values)), lambda bodies: tuple(map(item.read, bodies)))


_LIST, _OBJECT = _Codec(list, tuple), _Codec(dict, dict)
_PROBLEM = _Codec(Problem.to_json, Problem.from_json)
_PROBLEMS = _list_of(_PROBLEM)

POLICY = Record(Policy, "text name")
BUDGET = Record(Budget, "steps model_calls output_bytes seconds")
LANDING = Record(
    Landing,
    "draft token steps files left_out only staying basis result evidence outdated",
    steps=_LIST,
    files=_list_of(Record(FileLine, "path change", optional="added removed note origin rename")),
    left_out=_LIST,
    only=_LIST,
    evidence=_list_of(Record(Evidence, "target exit_code current changed")),
)
OPTIONS = Record(
    RunOptions,
    "grants inputs policy added_policies policy_files unconfined staged budget",
    optional="landing",
    landing=LANDING,
    grants=_list_of(_LIST),
    inputs=_Codec(dict, as_declared),
    policy=POLICY,
    added_policies=_list_of(POLICY),
    policy_files=_LIST,
    budget=BUDGET,
)
SCOPE = Record(Scope, "binding part content pins run", optional="listed", pins=_OBJECT)
COMMIT = Record(Commit, "id subject author diff")
SHOWN = Record(
    Shown,
    "scope unpinned note diff undoable",
    optional="commits",
    commits=_list_of(COMMIT),
    scope=SCOPE,
    unpinned=_LIST,
)
CHECK = Record(Check, "step effect known_target detail passed", optional="reason hint release shown", shown=SHOWN)
STATE = Record(
    State,
    "status summary checks errors warnings home",
    optional="left",
    checks=_list_of(CHECK),
    errors=_PROBLEMS,
    warnings=_PROBLEMS,
)
ACTION = Record(EditAction, "target operation content basis satisfies", satisfies=_LIST)
NOTE = Record(Note, "step status result problems reads action", problems=_PROBLEMS, reads=_LIST, action=ACTION)
EFFECT = Record(Effect, "op name target payload evidence", payload=_OBJECT, evidence=_OBJECT)
ATTEMPT = Record(
    Attempt,
    "id run step part fingerprint release use issuer reads satisfies effect stages",
    reads=_LIST,
    satisfies=_LIST,
    effect=EFFECT,
    stages=_LIST,
)
ORIGIN = Record(Origin, "key", optional="comment file")
RECEIPT = Record(Receipt, "status result problem source", problem=_PROBLEM)
RELEASE = Record(Release, "id workspace effect target issuer created expires uses by_rule scope", scope=SCOPE)
"""Every field that its issuer signs."""

_STAGES_OF_0_1 = ("schema", "capability", "authority", "admission", "dispatch")
"""planlog 0.1 did not store them, and wrote no attempt that had not come this far."""


def run_body(run: Run, key: str | None) -> Body:
    origin = ORIGIN.write(run.origin._replace(key=key))
    family = {"parent": run.parent and run.parent.id, "parent_step": run.parent_step}
    return {"id": run.id, "plan": run.plan.to_json(), "terms": OPTIONS.write(run.options)} | origin | family


def spent_body(spent: Spent) -> Body:
    return {"spent": [spent.model_calls, spent.output_bytes, spent.seconds]}


def read_spent(body: Body) -> Spent:
    calls, output, seconds = body["spent"]
    return Spent(model_calls=calls, output_bytes=output, seconds=seconds)


def with_marks(body: Body) -> Body:
    """JSON has one kind of text, so `partial` lists the way to each that is not whole."""
    return body | {"partial": _ways_to_partial(body)}


def read_marks(body: Body) -> Body:
    if "partial" not in body:
        return body | {"result": as_declared(body.get("result"))}
    for *way, last in body["partial"]:
        holder = body
        for key in way:
            holder = holder[key]
        holder[last] = PartialText(holder[last])
    return body


def _ways_to_partial(value: dict[str, Any] | list[Any] | tuple[Any, ...]) -> list[list[str | int]]:
    ways: list[list[str | int]] = []
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if type(inner) is str or inner is None:
            continue
        if isinstance(inner, PartialText):
            ways.append([key])
        elif isinstance(inner, (dict, list, tuple)):
            ways += [[key, *way] for way in _ways_to_partial(inner)]
    return ways


def read_attempt(body: Body, seq: int, at: int) -> Attempt:
    attempt = ATTEMPT.read({"stages": _STAGES_OF_0_1} | body)
    attempt.seq, attempt.at = seq, at
    return attempt


def read_plan(body: Body, parse: Callable[[Body], Plan]) -> Plan:
    """If the language has come to refuse a stored plan, its run can still be shown, resolved and undone."""
    try:
        return parse(body)
    except PlanError as error:
        if error.errors[0].kind == "setup":
            raise
        faults = error.errors
    index = {step["id"]: at for at, step in enumerate(body["steps"])}
    needs = {entry["step"]: tuple(index[name] for name in entry["requires"]) for entry in body["depends_on"]}
    steps = tuple(Step(it["id"], it["op"], it["args"], it["bind"], needs.get(it["id"], ())) for it in body["steps"])
    order = TopologicalSorter({at: step.requires for at, step in enumerate(steps)}).static_order()
    obligations = tuple(Obligation(entry["step"], entry["satisfies"]) for entry in body["obligations"])
    return Plan(steps, tuple(order), False, obligations, faults=faults)
