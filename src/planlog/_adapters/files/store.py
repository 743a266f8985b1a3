"""Undo data: what an attempt replaced or deleted, kept in the home under the attempt's id."""

import os
from contextlib import AbstractContextManager, suppress

from planlog._adapters.files.disk import Entry, entry_at, put_new, scratch_name
from planlog._adapters.files.trees import copy_tree, remove_tree

_FOLDER = "undo"


class UndoStore:
    def __init__(self, home: str) -> None:
        self._home = home

    def path(self, attempt: str) -> str:
        return os.path.join(self._home, _FOLDER, attempt)

    def has(self, attempt: str) -> bool:
        return os.path.lexists(self.path(attempt))

    def attempts(self) -> list[str]:
        with suppress(FileNotFoundError):
            return sorted(name for name in os.listdir(os.path.join(self._home, _FOLDER)) if not name.startswith("."))
        return []

    def entry(self, attempt: str) -> AbstractContextManager[Entry]:
        return entry_at(self._home, f"{_FOLDER}/{attempt}", make_parents=True)

    def keep_bytes(self, attempt: str, data: bytes) -> None:
        with self.entry(attempt) as entry:
            put_new(entry, data, attempt)

    def keep_copy(self, attempt: str, source: str) -> None:
        """The copy gets its name only when it is whole."""
        with self.entry(attempt) as entry:
            scratch = entry.beside(scratch_name(attempt))
            try:
                copy_tree(source, self.path(scratch.name))
                scratch.move_to(entry)
            finally:
                remove_tree(scratch)
            os.fsync(entry.folder)

    def drop(self, attempt: str) -> None:
        """The data loses its name first, so that an interruption never leaves a part of it to be restored."""
        with self.entry(attempt) as entry:
            scratch = entry.beside(scratch_name(attempt))
            remove_tree(scratch)
            if entry.status():
                entry.move_to(scratch)
                remove_tree(scratch)
