"""A draft is a workspace with a folder, an id and runs of its own. This is all that it does otherwise."""

import os
from collections.abc import Mapping
from typing import Any

from planlog._adapters.drafts.shelf import Draft, Shelf, with_clear_errors
from planlog._adapters.drafts.view import OUTWARD_OPS, Disclosing, DraftView
from planlog._adapters.drafts.work import Work
from planlog._api.local import LocalWorkspace
from planlog._core.drafts import draft_of
from planlog._core.fingerprints import fingerprint
from planlog._core.ports import Roots
from planlog._ledger.ledger import SqlLedger


class DraftWorkspace(LocalWorkspace):
    def __init__(self, draft: Draft, roots: Roots, tools: Mapping[str, Any], ledger: SqlLedger) -> None:
        super().__init__(ledger.workspace, roots, tools)
        self.draft, self.owner, self._ledger = draft, (draft_of(self.id) or "?")[0], ledger

    def view(self) -> DraftView:
        return DraftView(self.roots)

    def adapter(self, op: str) -> Any:
        adapter = super().adapter(op)
        return Disclosing(adapter, self.draft.name, self._changes) if op in OUTWARD_OPS else adapter

    def work(self) -> Work:
        return Work(self.draft, self._ledger.attempts(self.id), lambda seq: self._ledger.attempts(self.owner, seq))

    def _changes(self) -> tuple[str, str]:
        with with_clear_errors(f"The draft {self.draft.name} could not be read"):
            work = self.work()
            shown = work.diff()
        left_out = f"(It has also changed {', '.join(shown.left_out[:20])}.)\n" * bool(shown.left_out)
        return fingerprint("draft", [work.now.digest, *(change.digests for change in shown.changed)]), (
            shown.diff + left_out
        )


def usable_draft(shelf: Shelf, name: str) -> Draft:
    """The draft, after finishing an update that was cut short."""
    from planlog._adapters.drafts.updating import finish_update
    from planlog._ledger.home import Home

    draft = shelf.require(name)
    if not draft.updating:
        return draft
    with with_clear_errors(f"The update of the draft {name} could not be finished"):
        with Home(shelf.home, draft.root).workspace_lock():
            return finish_update(shelf.require(name), lambda done, total: None)
