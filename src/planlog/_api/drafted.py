"""A draft is a workspace with a folder, an id and runs of its own. This is all that it does otherwise."""

from collections.abc import Mapping
from typing import Any

from planlog._adapters.drafts import updating
from planlog._adapters.drafts.shelf import Draft, Shelf, with_clear_errors
from planlog._adapters.drafts.view import Disclosing, DraftView
from planlog._adapters.drafts.work import Work
from planlog._adapters.sandbox.lending import Lent
from planlog._api.local import LocalWorkspace
from planlog._core.drafts import draft_of
from planlog._core.fingerprints import fingerprint
from planlog._core.ports import Roots
from planlog._kb.routing import draft_leavers
from planlog._ledger.home import Home
from planlog._ledger.ledger import SqlLedger


class DraftWorkspace(LocalWorkspace):
    def __init__(self, draft: Draft, roots: Roots, tools: Mapping[str, Any], ledger: SqlLedger) -> None:
        super().__init__(ledger.workspace, roots, tools)
        self.draft, self.owner, self._ledger = draft, (draft_of(self.id) or "?")[0], ledger

    def view(self) -> DraftView:
        return DraftView(self.roots)

    def adapter(self, op: str) -> Any:
        adapter = super().adapter(op)
        return Disclosing(adapter, self.draft.name, self._changes) if op in draft_leavers() else adapter

    def work(self) -> Work:
        return Work(self.draft, self._ledger.attempts(of_files=True), self._ledger.of(self.owner).attempts)

    def _changes(self) -> tuple[str, str]:
        with with_clear_errors(f"The draft {self.draft.name} could not be read"):
            work = self.work()
            shown, lent = work.diff(), Lent(self.roots)
            unshown = [[path, work.now.contents.get(path) or lent.mark(path)] for path in shown.left_out]
        left_out = f"(It has also changed {', '.join(shown.left_out[:20])}.)\n" * bool(shown.left_out)
        facts = [work.now.digest, *(change.digests for change in shown.changed), *unshown]
        return fingerprint("draft", facts), shown.diff + left_out


def usable_draft(home: str, workspace: str, name: str, *, finish_update: bool) -> Draft:
    """The draft, after finishing an update that was cut short."""
    shelf = Shelf(home, workspace)
    draft = shelf.require(name)
    if not (draft.updating and finish_update):
        return draft
    failure = f"The update of the draft {name} could not be finished"
    with with_clear_errors(failure), Home(home, draft.root).workspace_lock():
        return updating.finish_update(shelf.require(name), lambda done, total: None)
