"""Bring a workspace's later changes into a draft.

All that is to be done is first written into the journal, so whoever finds an update half done can finish it.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from planlog._adapters.changes.scan import Scan, scan, stored_scan
from planlog._adapters.changes.stamps import is_saved
from planlog._adapters.changes.store import Store
from planlog._adapters.copying import copy_file
from planlog._adapters.drafts.copying import MANY_FILES, Progress, make_folder, sync_copies
from planlog._adapters.drafts.journal import Journal, held_as
from planlog._adapters.drafts.merging import Clash
from planlog._adapters.drafts.opening import ignored_folders
from planlog._adapters.drafts.repositories import mirror_git
from planlog._adapters.drafts.shelf import Draft
from planlog._adapters.drafts.states import (
    FOLDER,
    State,
    differing,
    is_under,
    is_unread,
    lineage,
    same,
    state_at,
)
from planlog._adapters.drafts.work import Work
from planlog._adapters.sandbox.lending import Lent
from planlog._core.changes import READERS, Change, ChangeSet, readers_of
from planlog._core.drafts import Updated
from planlog._disk import entry_at, put_new, remove_empty_folders, scratch_name

_BESIDE = "~workspace"
"""What cannot have markers, such as a binary file, gets the workspace's version beside it under this ending."""
_WRITER = "update"
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def update(work: Work, progress: Progress) -> Updated:
    draft, journal, store = work.draft, work.journal, work.store
    with store.saving():
        present = scan(draft.workspace, store, progress=progress)
        clashes = dict(work.unsettled)
        # Of what an op has changed in an ignored folder, a scan knows nothing.
        unseen = (each for each in work.pending if is_under(each.path, present.unwatched) and each.before != FOLDER)
        journal.moved |= {change.path: change.before for change in unseen}
        paths = differing(work.base, present) | journal.moved.keys()
        passed_over = {path for path in paths if _is_closed(draft.workspace, path, present)}
        changes = ChangeSet.of(_incoming(work, present, paths - passed_over, clashes, passed_over))
        # The base of what was not brought in stays as it was, so that no landing overwrites it.
        bases = {path: work.base_state(path) for path in passed_over}
        journal.update = {
            "changes": changes,
            "outdated": [folder for folder in work.outdated_copies() if folder not in present.folders],
            "made": sorted(present.folders.keys() - work.base.folders.keys()),
            "removed": sorted(work.base.folders.keys() - present.folders.keys()),
            "modes": _chmods(work, present, paths - passed_over),
        }
        journal.moved = {path: _theirs(work, present, path) for path in paths if is_under(path, present.unwatched)}
        journal.moved |= bases
        journal.base, journal.clashes = present.record, clashes
        draft._replace(updating=True).label()
        journal.write(draft, store)
    finish_update(draft, progress)
    return Updated(changes, tuple(sorted(clashes)))


def finish_update(draft: Draft, progress: Progress) -> Draft:
    store = Store(draft.home)
    journal = Journal.read(draft, store)
    if journal.update:
        present, lent = stored_scan(store, journal.base), Lent(draft.roots)
        changes = ChangeSet.of_rows(journal.update["changes"])
        for folder in journal.update["outdated"]:
            lent.take_back(folder)
        for change in changes:
            lent.own(change.path)
        for change in changes:
            if not change.after:
                _remove(draft, change.path)
        remove_empty_folders(draft.root, journal.update["removed"])
        for folder in journal.update["made"]:
            with suppress(OSError), entry_at(draft.root, folder) as entry:
                make_folder(entry.name, present.folders[folder], entry.folder)
        for done, change in enumerate(changes, 1):
            _put(draft, change, store)
            if len(changes) >= MANY_FILES:
                progress(done, len(changes))
        for path, (old, new) in journal.update.get("modes", {}).items():
            _follow_chmod(draft, path, old, new)
        draft, journal.git = mirror_git(draft, present, journal.git)
        lent.lend([folder for folder in ignored_folders(present) if _is_new(draft, folder, lent)], progress)
        sync_copies(draft.folder)
        draft._replace(updating=True).label()
        journal.update = None
        with store.saving():
            journal.write(draft, store)
            bases = (name for name in store.holds() if name.startswith(f"{held_as(draft.token)}/"))
            store.release(*(name for name in bases if store.held_digest(name) != journal.base))
    draft = draft._replace(updating=False)
    draft.label()
    return draft


def _is_closed(root: str, path: str, present: Scan) -> bool:
    state = present.state(path)
    if state is None:
        return is_under(path, present.survey.unreadable)
    return is_unread(state) and not os.access(os.path.join(root, path), os.R_OK)


def _incoming(
    work: Work, present: Scan, paths: set[str], clashes: dict[str, str], passed_over: set[str]
) -> Iterator[Change]:
    """The changes to the draft's files. A clash is added to `clashes`, or if both built the file, to `passed_over`."""
    results: dict[str, State] = {}
    for path in sorted(paths):
        base, drafted = (None if state == FOLDER else state for state in (work.base_state(path), work.state(path)))
        theirs = _theirs(work, present, path)
        if same(base, theirs):
            continue
        try:
            results[path] = work.merged(base, drafted, theirs)
        except Clash as clash:
            if (path in present.ignored or path in work.now.ignored) and not work.is_named(path):
                passed_over.add(path)
                continue
            clashes[path] = path if clash.marked else path + _BESIDE
            results[clashes[path]] = clash.marked or theirs or _note(work.store)
    for path, state in results.items():
        if state and (obstacle := _obstacle(work, path, results)):
            clashes[obstacle] = obstacle + _BESIDE
            path = clashes[obstacle] + path.removeprefix(obstacle)
        before = work.state(path)
        if not same(before := None if before == FOLDER else before, state):
            yield Change(path, before, _as_private(state, before), path in present.ignored)


def _as_private(new: State, old: State) -> State:
    """A file of the draft gains no readers by the workspace's content."""
    if new and old and new.mode is not None and old.mode is not None:
        return new._replace(mode=new.mode & READERS[readers_of(old.mode)])
    return new


def _chmods(work: Work, present: Scan, paths: set[str]) -> dict[str, tuple[int, int]]:
    """The old and new mode of what the person has opened or closed to others. What the draft closed is not opened."""
    sides = work.base.folders, work.now.folders, present.folders
    modes = {path: [side[path] for side in sides] for path in set(sides[0]).intersection(*sides)}
    for path in paths:
        states = work.base_state(path), work.now.state(path), present.state(path)
        modes.setdefault(path, [state.mode for state in states if state and state.kind == "file" and state.mode])
    changed = {path: each for path, each in modes.items() if len(each) == len(sides) and (each[0] ^ each[2]) & _OTHERS}
    own = {*work.journal.own_modes, *(path for path, (old, drafted, _) in changed.items() if old & ~drafted & _OTHERS)}
    work.journal.own_modes = sorted(own)
    return {path: (old, new & old if path in own else new) for path, (old, _, new) in changed.items()}


def _follow_chmod(draft: Draft, path: str, old: int, new: int) -> None:
    """Otherwise the next landing would take the difference for the draft's wish, and reverse it."""
    changed = (old ^ new) & _OTHERS
    with suppress(OSError), entry_at(draft.root, path) as entry:
        if (status := entry.status()) and not stat.S_ISLNK(status.st_mode):
            os.chmod(entry.name, stat.S_IMODE(status.st_mode) & ~changed | new & changed, dir_fd=entry.folder)


def _theirs(work: Work, present: Scan, path: str) -> State:
    state = present.state(path) or state_at(work.draft.workspace, path, work.store)
    return None if state == FOLDER else state


def _obstacle(work: Work, path: str, results: dict[str, State]) -> str | None:
    """The draft's file where the path needs a folder, or its folder where the path is."""
    for above in lineage(path)[:-1]:
        if results.get(above, work.state(above)) not in (None, FOLDER):
            return above
    if work.state(path) == FOLDER:
        for above, folders, files in os.walk(os.path.join(work.draft.root, path)):
            inner = os.path.relpath(above, work.draft.root)
            stays = any(results.get(f"{inner}/{name}", FOLDER) for name in files)
            if stays or any(each not in work.base.folders for each in (inner, *(f"{inner}/{x}" for x in folders))):
                return path
    return None


def _note(store: Store) -> State:
    text = b"The workspace has deleted this file.\n"
    return FOLDER._replace(kind="file", digest=store.put(text), mode=0o644, size=len(text))


def _remove(draft: Draft, path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError), entry_at(draft.root, path) as entry:
        if state_at(draft.root, path) != FOLDER:
            entry.unlink()


def _put(draft: Draft, change: Change, store: Store) -> None:
    if change.after is None:
        return
    with entry_at(draft.root, change.path, make_parents=True) as entry:
        scratch = entry.beside(scratch_name(_WRITER))
        scratch.unlink()
        if change.after.kind == "link":
            os.symlink(store.read(change.after.digest), scratch.name, dir_fd=entry.folder)
            scratch.move_to(entry)
        elif is_saved(change.after):
            put_new(entry, store.pieces(change.after.digest), _WRITER, 0o600, replace=True)
            os.chmod(entry.name, (change.after.mode or 0) & 0o777, dir_fd=entry.folder)
        else:
            original = os.path.join(draft.workspace, change.path.replace(_BESIDE, "", 1))
            copy_file(original, os.path.join(draft.root, os.path.dirname(change.path), scratch.name))
            with suppress(FileNotFoundError):
                scratch.move_to(entry)


def _is_new(draft: Draft, folder: str, lent: Lent) -> bool:
    above = os.path.dirname(folder)
    has_room = not above or state_at(draft.root, above) == FOLDER
    return has_room and folder not in lent.folders and not os.path.lexists(os.path.join(draft.root, folder))
