"""The stored form of each value. Released ledgers hold these keys, so none may be renamed or dropped."""

from typing import Any

from planlog._core.attempts import Attempt, Receipt
from planlog._core.edits import EditAction
from planlog._core.effects import Effect
from planlog._core.options import Budget, RunOptions
from planlog._core.policies import Policy
from planlog._core.problems import Problem
from planlog._core.releases import Release, Scope
from planlog._core.reports import Check, Shown
from planlog._core.runs import Note, State

Body = dict[str, Any]

_RELEASE_FIELDS = ("id", "workspace", "effect", "target", "issuer", "created", "expires", "uses", "by_rule")
_ATTEMPT_FIELDS = ("id", "run", "step", "part", "fingerprint", "release", "use", "issuer")


def options_body(options: RunOptions) -> Body:
    return options._asdict() | {
        "inputs": dict(options.inputs),
        "policy": options.policy and options.policy._asdict(),
        "added_policies": [policy._asdict() for policy in options.added_policies],
        "budget": options.budget._asdict(),
    }


def read_options(body: Body) -> RunOptions:
    return RunOptions(
        tuple(map(tuple, body["grants"])),
        body["inputs"],
        body["policy"] and Policy(**body["policy"]),
        tuple(Policy(**policy) for policy in body["added_policies"]),
        tuple(body["policy_files"]),
        body["unconfined"],
        body["staged"],
        Budget(**body["budget"]),
    )


def state_body(state: State) -> Body:
    return state._asdict() | {
        "checks": [_check_body(check) for check in state.checks],
        "errors": [problem.to_json() for problem in state.errors],
        "warnings": [problem.to_json() for problem in state.warnings],
    }


def read_state(body: Body) -> State:
    checks, errors, warnings = tuple(map(_read_check, body["checks"])), body["errors"], body["warnings"]
    return State(body["status"], body["summary"], checks, _problems(errors), _problems(warnings), body["home"])


def note_body(note: Note) -> Body:
    problems = [problem.to_json() for problem in note.problems]
    return note._asdict() | {"problems": problems, "action": note.action and note.action._asdict()}


def read_note(body: Body) -> Note:
    action = body["action"] and EditAction(**body["action"] | {"satisfies": tuple(body["action"]["satisfies"])})
    return Note(body["step"], body["status"], body["result"], _problems(body["problems"]), tuple(body["reads"]), action)


def attempt_body(attempt: Attempt) -> Body:
    effect = attempt.effect
    return {field: getattr(attempt, field) for field in (*_ATTEMPT_FIELDS, "reads", "satisfies")} | {
        "effect": effect._asdict() | {"payload": dict(effect.payload), "evidence": dict(effect.evidence)}
    }


def read_attempt(body: Body, seq: int, at: int) -> Attempt:
    return Attempt(
        **{field: body[field] for field in _ATTEMPT_FIELDS},
        effect=Effect(**body["effect"]),
        reads=tuple(body["reads"]),
        satisfies=tuple(body["satisfies"]),
        seq=seq,
        at=at,
    )


def receipt_body(receipt: Receipt) -> Body:
    return receipt._asdict() | {"problem": receipt.problem and receipt.problem.to_json()}


def read_receipt(body: Body) -> Receipt:
    return Receipt(
        body["status"], body["result"], body["problem"] and Problem.from_json(body["problem"]), body["source"]
    )


def release_body(release: Release) -> Body:
    """Every field that its issuer signs."""
    fields = {field: getattr(release, field) for field in _RELEASE_FIELDS}
    return fields | {"scope": release.scope and _scope_body(release.scope)}


def read_release(body: Body) -> Release:
    return Release(**{field: body[field] for field in _RELEASE_FIELDS}, scope=body["scope"] and Scope(**body["scope"]))


def _scope_body(scope: Scope) -> Body:
    return scope._asdict() | {"pins": dict(scope.pins)}


def _check_body(check: Check) -> Body:
    shown = check.shown and check.shown._asdict() | {"scope": _scope_body(check.shown.scope)}
    return {
        key: value for key, value in (check._asdict() | {"shown": shown}).items() if key in Check._fields[:5] or value
    }


def _read_check(body: Body) -> Check:
    if shown := body.get("shown"):
        body["shown"] = Shown(**shown | {"scope": Scope(**shown["scope"]), "unpinned": tuple(shown["unpinned"])})
    return Check(**body)


def _problems(bodies: list[Body]) -> tuple[Problem, ...]:
    return tuple(map(Problem.from_json, bodies))
