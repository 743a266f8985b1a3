"""Copy a file, a link or a whole folder inside the workspace, with its bytes and modes."""

import os
from collections.abc import Mapping

from planlog._adapters.changes.saved import Saved, members_at
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.trees import measure, remove_tree
from planlog._adapters.view import Overlay
from planlog._core.changes import FileState
from planlog._disk import Entry, move_without_overwriting, overtaken, scratch_name


def play_copy(source: str, path: str, contents: Mapping[str, str], view: Overlay) -> dict[str, FileState]:
    """Give the files and links that it makes, by their old paths. `contents` is the source's `contents_under`."""
    files = {}
    for old, label in sorted(contents.items()):
        new = path + old.removeprefix(source)
        if label == "folder":
            view.make_folder(new)
        else:
            files[old] = view.copy(old, new, None if label.startswith("link:") else label)
    return files


def put_copy(root: str, source: str, entry: Entry, path: str, digest: str, attempt: str, store: Store) -> None:
    """It appears whole, and only if it has the digest that was admitted."""
    original, scratch = os.path.join(root, source), entry.beside(scratch_name(attempt))
    beside = os.path.join(os.path.dirname(path), scratch.name)
    if Overlay(root).resolve(source, follow=False) != source:
        raise overtaken(source)
    try:
        # With the old times, make and its like could take a copy for older than what was built before it.
        members = [member._replace(written=0) for member in members_at(original)]
        Saved(members, store, plain=original).plant(os.path.join(root, beside))
        if measure(beside, Overlay(root)).digest != digest:
            raise overtaken(source)
        move_without_overwriting(scratch, entry)
    finally:
        remove_tree(scratch)
    os.fsync(entry.folder)
