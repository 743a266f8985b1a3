"""Undo data: what an attempt replaced or deleted, kept in the home under the attempt's id."""

import os
from contextlib import AbstractContextManager, suppress

from planlog._adapters.changes.trees import copy_tree, remove_tree
from planlog._core.problems import refusal
from planlog._disk import Entry, entry_at, put_new, scratch_name, sync_path

_FOLDER = "undo"


class UndoStore:
    def __init__(self, home: str) -> None:
        self._home = home

    def path(self, attempt: str) -> str:
        return os.path.join(self._home, _FOLDER, attempt)

    def has(self, attempt: str) -> bool:
        return os.path.lexists(self.path(attempt))

    def attempts(self) -> list[str]:
        """All that have data, or a part of it that an interruption left."""
        with suppress(FileNotFoundError):
            return sorted({name.removeprefix(scratch_name("")) for name in os.listdir(self.path(""))})
        return []

    def entry(self, attempt: str) -> AbstractContextManager[Entry]:
        folder = os.path.join(self._home, _FOLDER)
        if not os.path.isdir(folder):
            try:
                os.makedirs(self._home, mode=0o700, exist_ok=True)
                # Closed to others, because it holds copies of private files.
                os.makedirs(folder, mode=0o700, exist_ok=True)
                sync_path(self._home)
            except OSError as error:
                message = f"Undo data cannot be kept in {folder}: {error.strerror}. Nothing was changed."
                raise refusal("setup", message, "Check that planlog's home is writable and has room.") from error
        return entry_at(os.path.realpath(folder), attempt)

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
