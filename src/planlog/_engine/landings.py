"""The evidence for a landing: which commands have run on the very files that the workspace will have."""

from collections.abc import Callable

from planlog._core.attempts import Attempt
from planlog._core.changes import files_digest
from planlog._core.drafts import Evidence, Landing, draft_id
from planlog._core.runs import Run
from planlog._engine.ports import Ports


def with_evidence(ports: Ports, landing: Landing) -> Landing:
    draft = ports.here.ledger.of(draft_id(ports.here.workspace.id, landing.draft, landing.token))
    return landing._replace(evidence=tuple(_evidence(landing, attempt) for attempt in draft.latest_commands()))


def refresh_landing(ports: Ports, run: Run) -> None:
    """While a stored landing waits, commands may run in its draft, and the person may change the workspace."""
    landing = run.options.landing
    if landing and run.state and any(run.status_of(step) != "completed" for step in landing.steps):
        landing = landing._replace(outdated=not _still_gives_its_result(ports, landing))
        run.options = run.options._replace(landing=with_evidence(ports, landing))


def moves_shown(run: Run) -> Callable[[str, str, str], str | None]:
    """Gives the diff of a step with an effect and a target, if it is one end of a file that a landing moves."""
    landing = run.options.landing
    diffs, steps = (landing.diffs_of_moves(), set(landing.steps)) if landing else ({}, set())
    return lambda step, effect, target: diffs.get((effect, target)) if step in steps else None


def passed_on_result(ports: Ports, landing: Landing) -> tuple[str, ...]:
    """In any draft of the workspace, or in the workspace itself."""
    evidence = (_evidence(landing, attempt) for attempt in ports.here.ledger.passed_commands())
    return tuple(sorted({each.target for each in evidence if each.current}))


def _evidence(landing: Landing, attempt: Attempt) -> Evidence:
    seen = attempt.seen or {}
    changed = {*(each["path"] for each in seen.get("changed", ())), *seen.get("unsaved", ())}
    count = len(changed.difference(seen.get("ignored", ())))
    current = not landing.outdated and seen.get("ran_on") == landing.result and not count
    return Evidence(attempt.effect.target, seen.get("exit_code"), current, count)


def _still_gives_its_result(ports: Ports, landing: Landing) -> bool:
    changes = ports.here.workspace.changes
    if (present := changes.present_files()) is None:
        return False
    if files_digest(present) == landing.basis:
        return True
    # Some of it may have landed. Each step that is left names the version that it replaces.
    result, own = changes.files_of(landing.result), set(landing.paths)
    others = [{path: state for path, state in files.items() if path not in own} for files in (present, result or {})]
    return result is not None and files_digest(others[0]) == files_digest(others[1])
