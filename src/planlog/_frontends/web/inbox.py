"""The inbox: runs that wait for a person, other runs, and releases."""

import hashlib
from typing import NamedTuple

from planlog._core.releases import Release
from planlog._core.runs import RunLine
from planlog._frontends.web.actions import MOST_RELEASES, Actions

_MOST_WAITING = 200
_MOST_PAST = 50


class Inbox(NamedTuple):
    waiting: list[RunLine]
    past: list[RunLine]
    active: list[Release]
    ended: list[Release]
    is_cut: bool

    @property
    def seal(self) -> str:
        rows = [(run.id, run.status) for run in (*self.waiting, *self.past)], [each.id for each in self.active]
        return hashlib.sha256(repr(rows).encode()).hexdigest()


def inbox_of(actions: Actions) -> Inbox:
    """Newest first. What waits or still covers is listed for the whole ledger, and the past for this workspace."""
    operator = actions.operator
    waiting = operator.runs(limit=_MOST_WAITING, everywhere=True, waiting=True)
    listed = {run.id for run in waiting}
    past = [run for run in operator.runs(limit=_MOST_PAST + len(waiting)) if run.id not in listed]
    releases = operator.releases(everywhere=True, limit=MOST_RELEASES)[::-1]
    active = [each for each in releases if each.state == "active"]
    ended = [each for each in releases if each.state != "active" and each.workspace == actions.here]
    is_cut = len(waiting) == _MOST_WAITING or len(releases) == MOST_RELEASES
    return Inbox(waiting, past[:_MOST_PAST], active, ended[:_MOST_PAST], is_cut)
