"""Which commands have passed on the very files that a push sends."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, cast

from planlog._core.attempts import Attempt
from planlog._core.changes import files_digest
from planlog._core.effects import Json
from planlog._engine.ports import Ports, Pusher

_MOST_COMPARED = 20
"""Each comparison reads a commit's whole tree. The newest runs of the commands that the policy names come first."""


class Evidence(NamedTuple):
    passed: tuple[str, ...] = ()
    remark: str = ""
    """Why the likeliest command is not among them."""


def evidence_for(ports: Ports, op: str, sent: Json, named: Collection[str], *, may_commit: bool) -> Evidence:
    """`sent` is the push's own evidence. With `may_commit`, the files as they are now may yet become its commit."""
    workspace, passed, remark = ports.here.workspace, [], ""
    present = workspace.changes.present_files() if may_commit else None
    now = None if present is None else files_digest(present)
    compared: dict[tuple[str, frozenset[str]], list[str] | None] = {}
    for target, ran_on, changed in _passes(ports, named):
        if target in passed:
            continue
        if (ran_on, changed) not in compared and len(compared) < _MOST_COMPARED and ran_on != now:
            compared[ran_on, changed] = _differences(ports, op, sent, ran_on, changed)
        differing = [] if ran_on == now else compared.get((ran_on, changed))
        if differing == []:
            passed.append(target)
        elif differing and target in named and not remark:
            more = f" and {len(differing) - 3:,} more" * (len(differing) > 3)
            remark = (
                f"When `{target}` last passed, these were not as the push has them: {', '.join(differing[:3])}{more}."
            )
    return Evidence(tuple(passed), remark)


def _passes(ports: Ports, named: Collection[str]) -> Iterator[tuple[str, str, frozenset[str]]]:
    for attempt in ports.here.ledger.passed_commands(first=named):
        if attempt.seen and attempt.seen["watched"]:
            yield (
                attempt.effect.target,
                attempt.seen["ran_on"],
                frozenset(changed_by(attempt)) - {*attempt.seen["ignored"]},
            )


def _differences(ports: Ports, op: str, sent: Json, ran_on: str, changed: frozenset[str]) -> list[str] | None:
    """None if what the command ran on has been pruned. A file that it changed counts only if it is sent."""
    workspace = ports.here.workspace
    if (files := workspace.changes.files_of(ran_on)) is None:
        return None
    pusher = cast(Pusher, workspace.adapter(op))
    differing = pusher.unlike(sent, files)
    if differing or changed.isdisjoint(files):
        return differing
    return pusher.unlike(sent, {path: state for path, state in files.items() if path not in changed})


def changed_by(attempt: Attempt) -> list[str]:
    """A command that ran unseen may have changed anything."""
    if attempt.seen and attempt.seen["watched"]:
        return [*(change["path"] for change in attempt.seen["changed"]), *attempt.seen["unsaved"]]
    return ["."] if attempt.seen or (attempt.is_watched and attempt.state == "observed") else []
