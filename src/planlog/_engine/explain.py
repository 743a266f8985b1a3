"""A check for each effect pair: whether it is covered, and in words why not."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from planlog._core.attempts import Attempt
from planlog._core.cases import Cover, Detail
from planlog._core.releases import HOST, START, Release
from planlog._core.reports import Check, Shown
from planlog._core.text import timestamp
from planlog._engine.case import Decision
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview

_PINNED = {
    "draft": "The draft {}",
    "remote": "The address or a push option of the remote {}",
    "commit": "The commit to push to {}",
    "branch": "The branch that is checked out",
}
_HINTED_CHECKS = 20
_COMPARED_RELEASES = 200


class Explainer:
    def __init__(self, ports: Ports, decision: Decision, issuers: Mapping[str, str]) -> None:
        self._ports, self._decision, self._issuers = ports, decision, issuers
        self._hints_left = _HINTED_CHECKS

    def checks(self, previews: Sequence[StepPreview], *, show: bool) -> Iterator[Check]:
        covers = iter(self._decision.verdict.covers)
        for previewed in previews:
            progress = previewed.run.progress.get(previewed.step.id)
            if progress and (previewed.settled or previewed.spec):
                yield from (performed(previewed.name, attempt) for attempt in progress.attempts.values())
            for planned in previewed.effects:
                check = self.check(previewed, planned, next(covers))
                yield check._replace(shown=_shown(self._ports, previewed, planned)) if show else check

    def check(self, previewed: StepPreview, planned: PlannedEffect, cover: Cover) -> Check:
        detail, passed, release, pin, issuer = cover
        check = Check(previewed.name, planned.effect, planned.target, detail, passed, release=release)
        if issuer == "draft":
            return check._replace(reason="The draft rule issues it: the effect cannot reach out of the draft.")
        if issuer:
            return check._replace(reason=f"The rule at {self._issuers[previewed.name]} issues it.")
        if detail == "exact-release":
            return check._replace(release=release or HOST)
        if detail == "target-unknown":
            hint = "Start a new run with --staged. It holds at this step until its exact pair is released."
            hint = "" if previewed.run.root.options.staged else hint
            return check._replace(reason="Its target is not known until an earlier step has run.", hint=hint)
        if planned.checked_as:
            return check._replace(reason=f"Its target was {planned.checked_as} when the run was checked.")
        if detail == "release-missing" and self._ports.local and self._ports.here.workspace.guard().drafted:
            reason = "It can reach out of the draft, so it needs a release that was made for this draft."
            return check._replace(reason=reason, hint=self._near_miss(check))
        if detail == "content-unreviewed" and planned.shown_by:
            return check._replace(reason="It would send changes that its review did not show.")
        if detail == "release-missing":
            return check._replace(reason="No release names exactly this pair.", hint=self._near_miss(check))
        return check._replace(reason=_reason(detail, self._decision.stored[release], pin)) if release else check

    def _near_miss(self, check: Check) -> str:
        self._hints_left -= 1
        if self._hints_left < 0 or not self._neighbours:
            return ""
        if check.name in self._neighbours:
            return "It was released in a review of another plan, step or inputs, which covers nothing else."
        from difflib import get_close_matches

        near = get_close_matches(check.name[:200], [name[:200] for name in self._neighbours], n=1, cutoff=0.8)
        return f"{near[0]} is released, but a neighbour never covers." if near else ""

    @cached_property
    def _neighbours(self) -> list[str]:
        """The released pairs that this plan has no use for."""
        here = self._ports.local
        used = {cover.release for cover in self._decision.verdict.covers}
        stored = here.ledger.live_releases(_COMPARED_RELEASES) if here else []
        pairs = [(release.effect, release.target) for release in stored if release.id not in used]
        return [f"{effect}@{target}" for effect, target in (*self._ports.vouched[:_COMPARED_RELEASES], *pairs)]


def performed(step: str, attempt: Attempt) -> Check:
    return Check(step, attempt.effect.name, attempt.effect.target, "exact-release", True, release=attempt.release)


def _shown(ports: Ports, previewed: StepPreview, planned: PlannedEffect) -> Shown:
    scope, preview = previewed.scope(planned), planned.preview
    if preview is None:
        return Shown(scope, undoable=bool(previewed.footprint.writes))
    # What an earlier step has yet to make cannot be pinned for its own step, but nobody else may make it meanwhile.
    followed = {*preview.unpinned, *preview.followed}
    scope = scope._replace(pins={START * (name in followed) + name: pin for name, pin in scope.pins.items()})
    commits = preview.outgoing.commits if preview.outgoing else ()
    if preview.watched and ports.here.workspace.changes.unwatched:
        preview = preview._replace(note=f"{preview.note}, not watched", undoable=False)
    undoable = preview.undoable or bool(previewed.footprint.writes)
    return Shown(scope, preview.unpinned, preview.note, preview.diff, undoable, commits)


def _reason(detail: Detail, release: Release, pin: str | None) -> str:
    if pin:
        kind, _, name = pin.removeprefix(START).partition(":")
        what = _PINNED.get(kind, "{}").format(name)
        return f"{what} has changed since the review."
    spent = "Its release is used up." if release.used == release.uses else "Earlier steps take the uses that are left."
    return {
        "release-expired": f"Its release expired at {timestamp(release.expires)}.",
        "release-revoked": "Its release was revoked.",
        "release-spent": spent,
        "release-invalid": "Its release is not signed by a key that is trusted here.",
        "release-stale": "What it would do is no longer what the review showed.",
        "content-unreviewed": "Its content was not known at the review.",
    }[detail]
