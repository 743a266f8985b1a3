"""Put a case to the knowledge base."""

from collections.abc import Sequence
from typing import Any

from planlog._core.cases import Case, Cover, Fault, Row, Verdict, scope_row
from planlog._core.pushes import Sending
from planlog._core.releases import Release, ReleaseState
from planlog._kb.bridge import ask, ask_directly
from planlog._kb.wire import encode, with_pairs_attached

_PAIRS = (Case._fields.index("pairs"), Case._fields.index("vouched"))


def judge(case: Case) -> Verdict:
    request = [*case[:-3], [_release_row(release) for release in case.stored], case.now, case.unconfined]
    members, attached = with_pairs_attached(request, _PAIRS)
    outcome, summary, faults, clumps = ask_directly("judged", encode(members), attached)
    covers: list[Cover] = []
    for count, *cover in clumps:
        covers += [Cover(*cover)] * count
    return Verdict(outcome, summary, [Fault(*fault) for fault in faults], covers)


def was_shown(sending: Sending) -> bool:
    shown: bool = ask("was_shown", sending)
    return shown


def is_granted(capability: str, grants: Sequence[Sequence[str]]) -> bool:
    granted: bool = ask("is_granted", [capability, grants])
    return granted


def release_states(releases: Sequence[Release], now: int) -> list[ReleaseState]:
    """Whether each release is still active, and if not, why. They must be of one workspace, newest first."""
    states: list[ReleaseState] = ask("release_states", [[_release_row(release) for release in releases], now])
    return states


def evaluate(value: object) -> dict[str, Any]:
    """The release predicate: whether every step's `effect` and `target` equal those of a release."""
    fields = value if isinstance(value, dict) else {}
    request = [_text(fields.get("mode")), _pairs(fields.get("steps")), _pairs(fields.get("releases"))]
    passed, summary, checks = ask("evaluate", request)
    return {
        "pass": passed,
        "summary": summary,
        "checks": [
            {"name": name.encode().decode("unicode_escape"), "pass": covered, "detail": detail}
            for name, covered, detail in checks
        ],
    }


def is_malformed(answer: dict[str, Any]) -> bool:
    return answer == evaluate(None)


def _release_row(release: Release) -> Row:
    scope = scope_row(release.scope) if release.scope else None
    left = None if release.uses is None else release.uses - release.used
    standing = (left, release.expires, release.revoked, release.trusted, release.seq)
    return (release.id, release.effect, release.target, scope, *standing)


def _pairs(value: object) -> list[Row | None] | None:
    """Whatever is not of the expected type becomes null, for Prolog to refuse."""
    if not isinstance(value, list):
        return None
    return [(_text(row.get("effect")), _text(row.get("target"))) if isinstance(row, dict) else None for row in value]


def _text(value: object) -> str | None:
    # The escape keeps different texts different, and lets even a lone surrogate cross the bridge.
    return value.encode("unicode_escape").decode() if isinstance(value, str) else None
