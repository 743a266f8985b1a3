"""What a person has ticked, unticked and viewed. Each is kept by what a step or diff is, not by where it stands."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from planlog._api.inspection import Inspector
from planlog._frontends.web.page_model import PageModel, digest, key_of
from planlog._frontends.web.recent import Recent

Tick = Literal["ticked", "unticked", "new", "changed"]

_MOST_KEPT = 20_000
_TAKEN_BACK = ("release-stale", "content-unreviewed", "release-revoked")


class _Identity(NamedTuple):
    pairs: str
    what: str
    """Its pairs and their content. A refusal holds for this, whatever becomes of the workspace."""
    exact: str
    """All that is shown of it. A tick holds only for this."""


class _Known(NamedTuple):
    """Of one plan file or run."""

    pairs: set[str]
    ticked: set[str]


class Marks:
    """Refusals and viewed marks are in the home, and outlast the page. Ticks last as long as it is served."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector, self._lock = inspector, threading.Lock()
        self._known: Recent[_Known] = Recent()
        self._offered: Recent[tuple[_Known, Mapping[str, _Identity]]] = Recent()

    def ticks(self, model: PageModel) -> dict[str, Tick]:
        """For each step that has a tick. Those of the first showing start ticked, and no later one does."""
        identities, subject = _identities(model), model.report.run or ""
        taken_back = {check.step: check.detail for check in model.waiting if check.detail in _TAKEN_BACK}
        with self._lock:
            known = self._known.get(subject)
            if known is None and identities:
                first = {each.exact for step, each in identities.items() if step not in taken_back}
                known = self._known.put(subject, _Known({each.pairs for each in identities.values()}, first))
            if known is None:
                return {}
            offered = {check.step: identities[check.step] for check in model.offered}
            self._offered.put(model.seal, (known, {key_of(step): each for step, each in offered.items()}))
            kept = set(self._inspector.marks())
        return {step: _tick(each, known, kept, taken_back.get(step)) for step, each in offered.items()}

    def viewed(self) -> set[str]:
        with self._lock:
            return set(self._inspector.marks())

    def hand_on(self, earlier: str | None, run: str) -> None:
        """A run that was made from the plan file, or from an earlier run, has been seen as far as that has."""
        if known := self._known.get(earlier or ""):
            self._known.put(run, _Known(set(known.pairs), set(known.ticked)))

    def tick(self, seal: str, ticked: Iterable[str], unticked: Iterable[str] | None = None) -> None:
        """The keys are those of the page with this seal. By default, all that it offered besides are unticked."""
        if not (found := self._offered.get(seal)):
            return
        known, offered = found
        yes = {offered[key] for key in ticked if key in offered}
        no = {offered[key] for key in (offered if unticked is None else unticked) if key in offered} - yes
        known.ticked.update(each.exact for each in yes)
        known.ticked.difference_update(each.exact for each in no)
        self.keep([each.what for each in no], [each.what for each in yes])

    def keep(self, added: Iterable[str], dropped: Iterable[str]) -> None:
        with self._lock:
            before, gone = self._inspector.marks(), set(dropped)
            after = [mark for mark in dict.fromkeys([*before, *added]) if mark not in gone]
            if after != before:
                self._inspector.keep_marks(after[-_MOST_KEPT:])


def _tick(step: _Identity, known: _Known, refused: set[str], detail: str | None) -> Tick:
    if step.what in refused:
        return "unticked"
    if step.exact in known.ticked:
        return "ticked"
    return "unticked" if detail == "release-revoked" else "changed" if step.pairs in known.pairs else "new"


def _identities(model: PageModel) -> dict[str, _Identity]:
    """Steps that are alike are numbered from the last, so that the number stays as the run goes on."""
    stated = {}
    for node in reversed(model.nodes):
        if shown := [(check.name, check.shown) for check in node.checks if check.shown]:
            pairs = digest([model.report.workspace, [name for name, _ in shown]])
            what = digest([pairs, [each.scope.content for _, each in shown]])
            stated[node.name] = pairs, what, [(each.scope.pins, each.diff) for _, each in shown]
    alike, later = Counter(what for _, what, _ in stated.values()), Counter[str]()
    identities = {}
    for step, (pairs, what, seen) in stated.items():
        later[what] += 1
        numbered = digest([what, later[what]])[:32]
        identities[step] = _Identity(pairs, numbered, digest([numbered, alike[what], seen]))
    return identities
