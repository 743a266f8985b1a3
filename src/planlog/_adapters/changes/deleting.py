"""Take a tree out of the workspace at one stroke."""

import errno
import os
from contextlib import suppress

from planlog._adapters.changes.saved import Saved, is_as_saved, plain_folder
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.trees import remove_path, remove_tree, set_aside
from planlog._disk import entry_at, move_without_overwriting, overtaken, renamed, scratch_name


def delete_saved(root: str, path: str, attempt: str, store: Store) -> None:
    """It is taken apart in the home where it can be, so that nothing that resists is left in the workspace."""
    saved = Saved.find(store, attempt)
    assert saved is not None
    with entry_at(root, path) as entry, entry_at(_made(plain_folder(store.home)), scratch_name(attempt)) as in_home:
        if not is_as_saved(saved.members, os.path.join(root, path)):
            raise overtaken(path)
        if renamed(entry, in_home):
            os.fsync(entry.folder)
            doomed = os.path.join(plain_folder(store.home), in_home.name)
            # Somebody may have saved a file in between.
            if not is_as_saved(saved.members, doomed):
                move_without_overwriting(in_home, entry)
                raise overtaken(path)
            with suppress(OSError):
                remove_path(doomed)
        else:
            remove_tree(set_aside(entry, attempt))
            os.fsync(entry.folder)


def move_into_home(root: str, path: str, attempt: str, home: str) -> None:
    with entry_at(root, path) as entry, entry_at(_made(plain_folder(home)), attempt) as in_home:
        if not renamed(entry, in_home):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        os.fsync(in_home.folder)
        os.fsync(entry.folder)


def _made(folder: str) -> str:
    # Closed to others, because it holds private files.
    os.makedirs(folder, 0o700, exist_ok=True)
    return folder
