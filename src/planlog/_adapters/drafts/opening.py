"""Make a draft, and free one."""

import os
from contextlib import suppress

from planlog._adapters.changes.scan import LAST_SCAN, Scan, scan
from planlog._adapters.changes.store import Store
from planlog._adapters.drafts.copying import Progress, copy_watched, sync_copies
from planlog._adapters.drafts.journal import Journal, held_as
from planlog._adapters.drafts.merging import clear_merges
from planlog._adapters.drafts.repositories import git_entries, mirror_git
from planlog._adapters.drafts.shelf import Draft, Shelf, leftovers, unlabel, with_clear_errors
from planlog._adapters.folders import remove_tree
from planlog._adapters.git.folders import git_folders
from planlog._adapters.paths import within
from planlog._adapters.sandbox.lending import Lent
from planlog._core.problems import refusal

DROPPED = "dropped/"
"""With a draft's token, the name under which the store holds what its stored landings need, until that is pruned."""


def open_draft(shelf: Shelf, name: str, progress: Progress, *, trial: bool = False) -> Draft:
    if found := shelf.find(name):
        return found
    if within(shelf.workspace, shelf.home):
        raise refusal("protected_path", "The workspace lies in planlog's home, and can have no draft.", "Move either.")
    with with_clear_errors(f"The draft {name} could not be made"), shelf.locked():
        store = Store(shelf.home)
        try:
            clear_leftovers(shelf.folder, store)
            return shelf.find(name) or _made(shelf.new(name, trial=trial), store, progress)
        except BaseException:
            with suppress(OSError):
                clear_leftovers(shelf.folder, store)
            raise


def drop_draft(shelf: Shelf, draft: Draft) -> None:
    """Its index of symbols goes as well, and what dead processes have left on the shelf."""
    from planlog._adapters.observe.symbols.store import location

    with with_clear_errors("The draft's folder could not be removed"), shelf.locked():
        unlabel(draft)
        remove_tree(location(draft.roots))
        clear_leftovers(shelf.folder, Store(shelf.home))


def ignored_folders(scanned: Scan) -> list[str]:
    return sorted(scanned.unwatched - {*git_entries(scanned), *scanned.survey.unreadable})


def _made(draft: Draft, store: Store, progress: Progress) -> Draft:
    before = scan(draft.workspace, store, progress=progress)
    copy_watched(before.folders, before.contents, draft.workspace, draft.root, progress)
    if git_folders(draft.folder):
        # Neither git nor the ignore rules may look past this for a repository that the home lies in.
        open(os.path.join(draft.folder, ".git"), "x").close()
    Lent(draft.roots).lend(ignored_folders(before), progress)
    draft, refs = mirror_git(draft, before, {})
    # The base is what was really copied. Only what was saved in the workspace meanwhile has to be read again.
    raced = {change.path for change in scan(draft.workspace, store, last=before).changes_since(before)}
    known = {path: state for path, state in before.files.items() if path not in raced}
    with store.saving():
        Journal(scan(draft.root, store, known=known).record, refs).write(draft, store)
    sync_copies(draft.folder)  # A copy that a power cut had emptied would land as an edit.
    draft.label()
    return draft


def clear_leftovers(shelf: str, store: Store) -> None:
    """The caller holds the shelf's lock."""
    clear_merges(store.home)
    for folder in leftovers(shelf):
        token = os.path.basename(folder)
        # The files first, since the store cannot be written on a full disk.
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            remove_tree(os.path.join(folder, name))
        if names := [name for name in store.holds() if name.startswith((held_as(token), LAST_SCAN + folder))]:
            with store.saving():
                if journal := store.held_digest(held_as(token)):
                    store.hold_saved(DROPPED + token, journal)
                store.release(*names)
        remove_tree(folder)
