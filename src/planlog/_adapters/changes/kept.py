"""Plain copies for people, in the home: what an undo replaced or removed, and the old content of each conflict."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from planlog._adapters.changes.saved import Saved
from planlog._adapters.changes.trees import copy_tree, remove_path, remove_tree, set_aside
from planlog._disk import Entry, entry_at, renamed, scratch_name, sync_path


class Kept:
    def __init__(self, home: str, run: str) -> None:
        self.folder = os.path.join(home, "kept", os.path.basename(run))

    def original(self, path: str) -> str:
        return os.path.join(self.folder, "before", path)

    def keep_original(self, path: str, saved: Saved | None) -> None:
        """With None, nothing was there before the run."""
        self._make_folders(self.original(path))
        remove_path(self.original(path))
        if saved:
            with self._appearing(self.original(path)) as scratch:
                saved.plant(scratch)

    def keep_copy(self, root: str, path: str) -> None:
        with self._appearing(self._free_path(path)) as scratch:
            copy_tree(os.path.join(root, path), scratch)

    def keep_duplicate(self, root: str, path: str) -> None:
        """A copy of a file whose content the store or the ledger has too, so that it need not be synced."""
        kept = self._free_path(path)
        self._make_folders(kept)
        shutil.copy2(os.path.join(root, path), kept, follow_symlinks=False)

    def take(self, root: str, path: str, entry: Entry, attempt: str) -> None:
        """Move it out of the workspace."""
        kept = self._free_path(path)
        self._make_folders(kept)
        with entry_at(*os.path.split(kept)) as destination:
            if not renamed(entry, destination):
                self.keep_copy(root, path)
                remove_tree(set_aside(entry, attempt))
        os.fsync(entry.folder)

    def _free_path(self, path: str) -> str:
        """Nothing that was kept is ever replaced."""
        candidates = (os.path.join(self.folder, "replaced" + f"-{n}" * (n > 1), path) for n in count(1))
        return next(kept for kept in candidates if self._is_free(kept))

    def _is_free(self, kept: str) -> bool:
        if os.path.lexists(kept):
            return False
        while not os.path.lexists(kept):
            kept = os.path.dirname(kept)
        return os.path.isdir(kept) and os.path.realpath(kept) == kept and os.access(kept, os.W_OK)

    @contextmanager
    def _appearing(self, kept: str) -> Iterator[str]:
        """A copy gets its name only when it is whole."""
        self._make_folders(kept)
        scratch = os.path.join(os.path.dirname(kept), scratch_name("copy"))
        remove_path(scratch)
        try:
            yield scratch
            os.rename(scratch, kept)
        finally:
            remove_path(scratch)
        sync_path(os.path.dirname(kept))

    def _make_folders(self, kept: str) -> None:
        parent = os.path.dirname(kept)
        if os.path.realpath(parent) != parent:
            raise OSError(errno.ELOOP, "A kept link is in the way", parent)
        # Closed to others, because it holds copies of private files.
        os.makedirs(os.path.dirname(self.folder), 0o700, exist_ok=True)
        os.makedirs(parent, exist_ok=True)
        os.utime(self.folder)
