"""How a step can depart from its review where no pin tells: by what it sends, or while its run waited."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from planlog._core.attempts import UNDO
from planlog._core.changes import ABSENT
from planlog._core.effects import Effect
from planlog._core.problems import PlanError
from planlog._core.releases import START, Release, slot
from planlog._core.runs import Run
from planlog._engine.ports import Ports
from planlog._engine.preview import Previewer
from planlog._engine.steps import PlannedEffect, StepPreview


def unshown(ports: Ports, previewed: StepPreview, planned: PlannedEffect, stored: Iterable[Release]) -> list[str]:
    """The reviewed releases of a push that would now send more than their reviews showed.

    Past a step that may yet commit or reset, it is too early to say.
    """
    outgoing = planned.preview and planned.preview.outgoing
    if not outgoing or not previewed.certain or planned.target is None:
        return []
    own = slot(planned.effect, planned.target, previewed.scope(planned))
    reviews = {release.id: release.scope.listed for release in stored if release.scope and release.slot == own}
    planned.shown_by = planned.shown_by or {}
    for listed in set(reviews.values()) - planned.shown_by.keys():
        sendings = outgoing.beyond(listed, partial(_reviewed_file_ops, ports, previewed.run.root))
        planned.shown_by[listed] = all(map(ports.knowledge.was_shown, sendings))
    return [release for release, listed in reviews.items() if not planned.shown_by[listed]]


def _reviewed_file_ops(ports: Ports, root: Run) -> list[Effect]:
    """A file op that a reviewed release covered did exactly what its review showed."""
    done = [attempt for _, attempt in root.family_attempts() if attempt.changes_file and attempt.state == "observed"]
    releases = ((attempt, ports.here.ledger.release(attempt.release)) for attempt in done)
    return [attempt.effect for attempt, release in releases if release and release.kind == "reviewed"]


def disturbed(
    ports: Ports, previewed: StepPreview, planned: PlannedEffect, stored: Mapping[str, list[str]]
) -> list[str]:
    """Of the pins that only the run's own steps may change, those that are not as it left them, or not known to be."""
    root = previewed.run.root
    if not stored or planned.target is None:
        return []
    scope = previewed.scope(planned)
    left = (root.state.left if root.state else {}).get(previewed.run.prefix + planned.key, {})
    followed = stored.get(slot(planned.effect, planned.target, scope), ())
    if root.driven:
        return [name for name in followed if name in root.disturbed]
    if not left and _ran_commands_unwatched(ports, root):
        return []
    return [name for name in followed if left.get(name) != scope.pins.get(name, ABSENT)]


def _ran_commands_unwatched(ports: Ports, root: Run) -> bool:
    """planlog 0.1 kept no record of what commands left, and its reviews accepted whatever was there."""
    tried = (attempt for _, attempt in root.family_attempts() if attempt.effect.op != UNDO)
    return {attempt.is_watched for attempt in tried if ports.knowledge.meaning(attempt.effect.op).is_command} == {False}


@contextmanager
def waiting(ports: Ports, root: Run, followed: Iterable[str]) -> Iterator[None]:
    """While a run waits for a model or a remote, no change to a file is its own."""
    stamps_under = ports.here.workspace.changes.stamps_under
    before = {name: stamps_under(name.partition(":")[2]) for name in followed}
    try:
        yield
    finally:
        root.disturbed |= {name for name, stamps in before.items() if stamps_under(name.partition(":")[2]) != stamps}


def followed_pins(stored: Iterable[Release]) -> dict[str, list[str]]:
    """By slot, the pins that the run's own steps may change."""
    found: dict[str, list[str]] = {}
    for release in stored:
        if release.scope and (
            names := [name.removeprefix(START) for name in release.scope.pins if name.startswith(START)]
        ):
            found.setdefault(release.slot, []).extend(names)
    return found


def as_it_is_left(ports: Ports, root: Run) -> dict[str, dict[str, str]]:
    """Those pins for each effect that is still to do, as a run stops. One that is missing is not as it left it."""
    try:
        previews = list(Previewer(ports).over(root))
    except PlanError:
        return {}
    effects = [(seen, planned, planned.target) for seen in previews for planned in seen.effects if planned.target]
    wanted = {seen.run.prefix + each.key: (each.effect, target, seen.scope(each)) for seen, each, target in effects}
    followed = followed_pins(ports.here.ledger.candidates({slot(*each): each for each in wanted.values()}))
    return {
        key: {name: each[2].pins.get(name, ABSENT) for name in followed[slot(*each)] if name not in root.disturbed}
        for key, each in wanted.items()
        if slot(*each) in followed
    }
