"""Warnings of what is allowed, but seldom meant."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from planlog._core.problems import PlanError, Problem
from planlog._core.runs import Run
from planlog._engine.ports import Ports
from planlog._engine.steps import StepPreview

_RECENT_RELEASES = 500


def of_plan(ports: Ports, root: Run, previews: Sequence[StepPreview]) -> Iterator[Problem]:
    for run in root.family():
        pairs = ports.knowledge.unawaited(run.plan)
        to_do = {seen.index: seen for seen in previews if seen.run is run and not seen.settled} if pairs else {}
        for step, command in pairs:
            if step in to_do and run.status_of(name := run.plan.steps[command].id) != "completed":
                message = f"This step does not wait for the command {run.prefix}{name}, so it runs even if that fails."
                hint = f"To make it wait, list {name} among what {to_do[step].step.id} requires, in depends_on."
                yield to_do[step].placed(Problem("unawaited_command", message, hint))
    if not ports.local:
        return
    effects = [(seen, planned.preview) for seen in previews for planned in seen.effects]
    yield from (seen.placed(each) for seen, preview in effects if preview for each in preview.warnings)
    with suppress(PlanError):  # Planning needs no ledger, so it must not fail for want of one.
        for effect, target in ports.here.ledger.standing_pairs(_RECENT_RELEASES) if effects else ():
            yield from of_release(ports, effect, target)


def of_release(ports: Ports, effect: str, target: str) -> list[Problem]:
    view, kind, canonical = ports.here.workspace.view(), None, target
    with suppress(PlanError, UnicodeError):
        canonical = view.resolve(target, follow=False)
        kind = view.kind(canonical)
    problem = ports.knowledge.idle_release(effect, target, kind, canonical.encode(errors="replace").decode())
    return [problem] if problem else []
