"""Landing: a function from a draft's changes to an ordinary plan for its workspace."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from planlog._adapters.changes.scan import Scan, scan
from planlog._adapters.changes.stamps import is_saved
from planlog._adapters.changes.trees import EMPTY_FOLDER, measure
from planlog._adapters.drafts.journal import Offer
from planlog._adapters.drafts.merging import Clash
from planlog._adapters.drafts.offers import offer
from planlog._adapters.drafts.states import (
    FOLDER,
    State,
    differing,
    is_under,
    lineage,
    outermost,
    same,
    state_at,
)
from planlog._adapters.drafts.work import Work
from planlog._adapters.view import Overlay, new_file_mode
from planlog._core.changes import READERS, Change, ChangeSet, FileState, files_digest, readers_of
from planlog._core.drafts import FileLine
from planlog._core.patches import line_counts
from planlog._core.problems import PlanError, refusal

Op = tuple[str, dict[str, Any]]
_MOST_NAMED = 20


class Prepared(NamedTuple):
    ops: list[Op]
    """In the order in which they must be performed."""
    files: tuple[FileLine, ...]
    staying: int
    basis: str
    result: str
    idle: list[str]
    """The paths of `only` at which there is no change."""


def prepare(work: Work, only: Collection[str], seq: int) -> Prepared:
    """The bytes that the ops name are offered to the workspace, whose ledger has `seq` rows."""
    draft, store, wanted = work.draft, work.store, set(only)
    with store.saving():  # From the first merge on, which no prune may take before the journal holds it.
        chosen = [change for change in work.pending if _is_chosen(change.path, wanted)]
        if marked := [pair for pair in work.unsettled.items() if any(_is_chosen(path, wanted) for path in pair)]:
            raise _still_marked(dict(marked))
        _require_whole_swaps(work, chosen)
        present = scan(draft.workspace, store)
        changes, clashes = _merge(work, chosen, present)
        folders = _emptied(work, changes)
        if clashes := sorted({*clashes, *_obstructed(draft.workspace, changes, folders)}):
            hint = f"Bring them together in the draft with `planlog draft update {draft.name}`, and settle them there."
            raise refusal("conflict", f"The draft and the workspace have both changed {_named(clashes)}.", hint)
        drafted = {change.path: change.after for change in chosen}
        if not work.journal.offers:
            work.journal.read_to = seq
        deleted = {change.path for change in changes if _is_deleted_first(change, draft.workspace)}
        for change in changes:
            if change.after and change.path in deleted:
                # If the landing stops in between, what is left to land is the new file.
                work.journal.offer(change.path, Offer(seq, None, None))
            work.journal.offer(change.path, Offer(seq, change.after, drafted[change.path]))
        work.journal.own_modes = sorted({*work.journal.own_modes, *_made_again(work, changes)})
        work.journal.write(draft, store)
    offer(draft.home, draft.workspace, [change.after.digest for change in changes if change.after])
    merges = {change.path for change in changes if not same(change.after, drafted[change.path])}
    private = dict(_private(work, changes, drafted, deleted))
    reached = {path for change in chosen for path in (".", *lineage(change.path))}
    return Prepared(
        list(_ops(work, changes, deleted, folders, private)),
        tuple(_lines(work, changes, merges, private)),
        len(work.pending) - len(chosen),
        present.digest,
        _digest_after(work, present, changes),
        [path for path in only if path not in reached],
    )


def _is_chosen(path: str, only: Collection[str]) -> bool:
    return not only or "." in only or is_under(path, only)


def _require_whole_swaps(work: Work, chosen: Sequence[Change]) -> None:
    """A folder that takes a file's place cannot land in part while the file stays."""
    staying = {change.path for change in work.pending if not change.after} - {change.path for change in chosen}
    for change in chosen if staying else ():
        if change.after and (above := outermost(change.path, staying)):
            message = f"{change.path} cannot land while {above} is a file, which the draft has replaced."
            raise refusal("conflict", message, f"Land all of {above}.")


def _merge(work: Work, chosen: Sequence[Change], present: Scan) -> tuple[ChangeSet, list[str]]:
    """The changes as the workspace would have to make them now, and the paths where it cannot."""
    changes, clashes = [], []
    for change in chosen:
        now = present.state(change.path) or work.present_state(change)
        try:
            changes.append(change._replace(before=now, after=work.merged(change.before, change.after, now)))
        except Clash:
            clashes.append(change.path)
    return ChangeSet.of(change for change in changes if not same(change.before, change.after)), clashes


def _emptied(work: Work, changes: ChangeSet) -> list[str]:
    """The folders that the draft has removed and the deletions leave empty, innermost first."""
    root, gone = work.draft.workspace, {change.path for change in changes if not change.after}
    kept = {folder for change in changes if change.after for folder in lineage(change.path)[:-1]}
    above = {folder for path in gone for folder in lineage(path)[:-1]}
    above |= {change.path for change in changes if not change.before or change.before == FOLDER}
    above = {folder for folder in above - gone - kept if work.state(folder) != FOLDER}
    candidates = above | {folder for folder in work.base.folders if is_under(folder, above)}
    emptied = []
    for folder in sorted(candidates, reverse=True):
        if state_at(root, folder) == FOLDER and all(f"{folder}/{x}" in gone for x in os.listdir(f"{root}/{folder}")):
            gone.add(folder)
            emptied.append(folder)
    return emptied


def _obstructed(root: str, changes: ChangeSet, emptied: Sequence[str]) -> Iterator[str]:
    """The new files that the workspace has a folder in the place of, or a file in the place of a folder for."""
    gone = {*emptied, *(change.path for change in changes if not change.after)}
    for change in changes:
        for path in lineage(change.path) if change.after and not change.before else ():
            absolute = os.path.join(root, path)
            if path in gone or not os.path.lexists(absolute):
                break
            if path == change.path or os.path.islink(absolute) or not os.path.isdir(absolute):
                yield change.path


def _made_again(work: Work, changes: ChangeSet) -> Iterator[str]:
    """The folders of the base that a landing has to make. They get the usual mode, which nobody has chosen."""
    above = {folder for change in changes if change.after for folder in lineage(change.path)[:-1]}
    return (folder for folder in above & work.base.folders.keys() if state_at(work.draft.workspace, folder) != FOLDER)


def _private(
    work: Work, changes: ChangeSet, drafted: Mapping[str, State], deleted: Collection[str]
) -> Iterator[tuple[str, str]]:
    """The files that would gain readers by landing, each with those that it is to have.

    What the draft only inherited closed, and the person has opened since, stays open.
    """
    root, workspace, own = work.draft.root, work.draft.workspace, set(work.journal.own_modes)

    @cache
    def shut_out(folder: str) -> int:
        """Folders do not land, so a file loses the read bits of those whom only the draft's folders keep away."""
        if not folder:
            return 0
        opened = ~os.lstat(os.path.join(root, folder)).st_mode
        if state_at(workspace, folder) == FOLDER:
            opened &= os.lstat(os.path.join(workspace, folder)).st_mode
            opened &= 0o777 if folder in own else work.base.folders.get(folder, 0o777)
        return (opened & 0o011) << 2 | shut_out(os.path.dirname(folder))

    origins, olds = changes.moves(), {change.path: change.before for change in changes}
    for path, before, after, _ in changes:
        if after and after.kind == "file":
            origin = origins.get(path, path)
            inherited = _mode(None if origin in own else work.base_state(origin))
            closed = inherited & ~_mode(drafted[path]) | shut_out(os.path.dirname(path))
            mode = _mode(olds[origin]) & ~closed
            unasked = _mode(None if path in deleted else before)
            if unasked & ~mode & 0o044 and (readers := readers_of(mode)):
                yield path, readers


def _mode(state: State) -> int:
    return 0o777 if state is None or state.mode is None else state.mode


def _ops(
    work: Work, changes: ChangeSet, deleted: Collection[str], emptied: Sequence[str], private: Mapping[str, str]
) -> Iterator[Op]:
    """What goes makes room first. Every op that replaces something names its version."""
    for path, before, _, _ in changes:
        if before and path in deleted:
            basis = before.digest if before.kind == "file" else measure(path, Overlay(work.draft.workspace)).digest
            yield "delete", {"path": path, "basis": basis}
    for folder in emptied:
        yield "delete", {"path": folder, "basis": EMPTY_FOLDER}
    for path, before, after, _ in changes:
        if after and before and path not in deleted:
            yield from _edits(path, before, after, private.get(path))
        elif after and after.kind == "link":
            yield "create", {"path": path, "content": {"link": os.fsdecode(work.store.read(after.digest))}}
        elif after:
            yield "create", {"path": path, "content": _content(after, private.get(path), executable=after.executable)}


def _is_deleted_first(change: Change, root: str) -> bool:
    """An edit takes only a file that can be read whole and has one name, and gives only a file."""
    path, old, new, _ = change
    if old and new and old.kind == new.kind == "file" and is_saved(old):
        return os.lstat(os.path.join(root, path)).st_nlink > 1
    return old is not None


def _edits(path: str, before: FileState, after: FileState, readers: str | None) -> Iterator[Op]:
    """The content comes last, since the path counts as landed once it has that."""
    place, gains = {"path": path, "basis": before.digest}, after.executable and not before.executable
    is_written = before.digest != after.digest or readers is not None
    if before.executable != after.executable and not (gains and is_written):
        yield "edit", {"target": place, "content": {"mode": "executable" if gains else "plain"}}
    if is_written:
        yield "edit", {"target": place, "content": _content(after, readers, executable=gains)}


def _content(state: FileState, readers: str | None, *, executable: bool) -> dict[str, Any]:
    stored = {"stored": state.digest} | ({"readers": readers} if readers else {})
    return {"executable": stored} if executable else stored


def _lines(work: Work, changes: ChangeSet, merges: Collection[str], private: Mapping[str, str]) -> Iterator[FileLine]:
    shown, usual = ChangeSet(change._replace(ignored=False) for change in changes), new_file_mode(executable=False)
    moves, ignored = shown.moves(), {change.path for change in changes if change.ignored}
    for change, diff in shown.diffs(work.read, authored=True):
        path, before, after, _ = change
        notes = {
            f"from {moves.get(path)}": path in moves,
            "merged": path in merges,
            "ignored": path in ignored,
            "private": path in private and (before or usual & ~READERS[private[path]]),
            "link": after and after.kind == "link",
            "executable": after and after.executable and not (before and before.executable),
            "no longer executable": before and after and before.executable and not after.executable,
            "not shown": diff.startswith("("),
        }
        note = ", ".join(note for note, holds in notes.items() if holds)
        if path in moves:
            yield FileLine(path, "moved", 0, 0, note, moves[path], diff)
        else:
            yield FileLine(path, change.verb, *line_counts(diff), note)


def _digest_after(work: Work, present: Scan, changes: ChangeSet) -> str:
    """Of the files that the workspace will have. A draft cannot hide its change to one by having it ignored."""
    now, landed = work.now, {change.path: change.after for change in changes}
    others = {}
    for path in differing(present, now) | landed.keys():
        counts = path in now.contents and path not in now.ignored
        if not counts and path in present.contents and path not in present.ignored:
            counts = path in landed or not same(present.state(path), work.state(path))
        others[path] = landed.get(path, present.state(path)) if counts else None
    if all(same(state, None if path in now.ignored else now.state(path)) for path, state in others.items()):
        return now.digest
    files = {path: state for path, state in now.files.items() if path not in now.ignored} | others
    return files_digest({path: state for path, state in files.items() if state})


def _still_marked(signs: dict[str, str]) -> PlanError:
    paths, beside = list(signs), [sign for path, sign in signs.items() if sign != path]
    hint = "Edit the conflict markers out in the draft." * (len(beside) < len(paths))
    if beside:
        hint += f" The workspace's version is in the draft as {_named(beside)}: take what you need, and delete that."
    return refusal("conflict", f"The draft has not settled its clash over {_named(paths)}.", hint.strip())


def _named(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(paths[:_MOST_NAMED]) + more
