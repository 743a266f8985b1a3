"""What a draft remembers: what it started from, what it has offered for landing, and what of that has landed.

Whether something has landed is read from the workspace's receipts, so it holds however the plan was run, through any
crash, and until the landing is undone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from planlog._adapters.changes.scan import Scan
from planlog._adapters.changes.store import Store
from planlog._adapters.drafts.shelf import Draft
from planlog._adapters.drafts.states import State, is_under
from planlog._core.attempts import UNDO, Attempt
from planlog._core.changes import FileState
from planlog._core.problems import refusal


class Offer(NamedTuple):
    seq: int
    """How long the workspace's ledger was when it was made."""
    result: State
    """What the workspace would get: the draft's file, or a merge."""
    drafted: State


@dataclass
class Journal:
    base: str = ""
    """The scan of the workspace that the draft was opened or last updated from."""
    git: dict[str, str] = field(default_factory=dict)
    """For each git folder, a digest of its refs at that time."""
    moved: dict[str, State] = field(default_factory=dict)
    """Where landings have changed the base since."""
    offers: dict[str, list[Offer]] = field(default_factory=dict)
    landed: dict[str, tuple[str, State]] = field(default_factory=dict)
    """For each attempt that landed a path, the path and its base until then."""
    read_to: int = 0
    """The last attempt of the workspace that has been followed."""
    clashes: dict[str, str] = field(default_factory=dict)
    """Each path that an update could not merge, and the file that shows this while it is unsettled."""
    update: dict[str, Any] | None = None
    """All that is left to do of an update."""
    own_modes: list[str] = field(default_factory=list)
    """The paths that the draft has closed itself, or made again, where the base no longer shows that."""

    @classmethod
    def read(cls, draft: Draft, store: Store) -> Self:
        value = store.held(held_as(draft.token))
        if value is None:
            hint = f"Its files are in {draft.root}. Take what you need, and drop it."
            raise refusal("setup", f"What the draft {draft.name} started from is gone from {store.folder}.", hint)
        journal = cls(**value)
        journal.moved = {path: _state(state) for path, state in value["moved"].items()}
        journal.landed = {attempt: (path, _state(state)) for attempt, (path, state) in value["landed"].items()}
        journal.offers = {
            path: [Offer(seq, _state(result), _state(drafted)) for seq, result, drafted in offers]
            for path, offers in value["offers"].items()
        }
        return journal

    def write(self, draft: Draft, store: Store) -> None:
        with store.saving():
            store.hold_saved(f"{held_as(draft.token)}/{self.base.partition(':')[2]}", self.base)
            store.hold(held_as(draft.token), vars(self))

    def offer(self, path: str, offer: Offer) -> None:
        earlier = self.offers.setdefault(path, [])
        alike = [each for each in earlier if each.result == offer.result]
        if not alike or alike[-1].drafted != offer.drafted:
            earlier.append(offer)

    def follow(self, attempts: Iterable[Attempt], base: Scan) -> None:
        """Move the base along with the workspace's attempts, given in order."""
        for attempt in attempts:
            if attempt.receipt is None:
                break
            self.read_to = attempt.seq
            if attempt.state != "observed":
                continue
            if attempt.effect.op == UNDO:
                if undone := self.landed.pop(attempt.effect.evidence.get("attempt", ""), None):
                    path, earlier = undone
                    self.moved[path] = earlier
                    if earlier is None and is_under(path, base.unwatched):
                        del self.moved[path]  # A scan has no base for what lies in an ignored folder.
            elif offer := self._taken_by(attempt):
                path = attempt.effect.target
                self.landed[attempt.id] = path, self.moved.get(path, base.state(path))
                self.moved[path] = offer.drafted

    def _taken_by(self, attempt: Attempt) -> Offer | None:
        for change in attempt.changes if attempt.changes_file else ():
            for offer in reversed(self.offers.get(change.path, ())):
                if offer.seq < attempt.seq and _fulfils(change.after, offer.result):
                    return offer
        return None


def held_as(token: str) -> str:
    return f"draft/{token}"


def _fulfils(made: State, offered: State) -> bool:
    """An attempt knows a link by another digest than a scan does, and a mode only if it changed it."""
    if made is None or offered is None:
        return made is offered
    if offered.kind == "link":
        return made.kind != "file"
    return made.digest == offered.digest and (made.mode is None or made.executable == offered.executable)


def _state(row: list[Any] | None) -> State:
    return FileState(*row) if row else None
