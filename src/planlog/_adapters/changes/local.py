"""What the engine asks about the changes to one workspace. Each part is imported when it is first needed."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from planlog._core.attempts import Attempt
from planlog._core.changes import Files
from planlog._core.effects import Json
from planlog._core.ports import Roots
from planlog._core.problems import PlanError, Problem, refusal

if TYPE_CHECKING:
    from planlog._adapters.changes.store import Store
    from planlog._adapters.changes.undoing import Undoer


class LocalChanges:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    @cached_property
    def store(self) -> "Store":
        from planlog._adapters.changes.store import Store

        return Store(self._roots.home)

    @cached_property
    def unwatched(self) -> Problem | None:
        from planlog._adapters.changes.commands import CommandWatch

        return CommandWatch(self._roots).obstacle()

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        from planlog._adapters.changes.scan import last_scan
        from planlog._adapters.changes.survey import ignored_among

        return ignored_among(self._roots.root, paths, last_scan(self._roots.root, self.store).survey)

    def present_files(self) -> Files | None:
        from planlog._adapters.changes.scan import scan

        with suppress(PlanError):
            now = scan(self._roots.root, self.store, save=False)
            return {path: state for path, state in now.files.items() if path not in now.ignored}
        return None

    def files_of(self, ran_on: str) -> Files | None:
        from planlog._adapters.changes.scan import files_of

        return files_of(self.store, ran_on)

    def stamps_under(self, path: str) -> object:
        from planlog._adapters.changes.saved import statuses
        from planlog._adapters.changes.stamps import stamp_of

        with suppress(OSError):
            return {name: stamp_of(status) for name, status in statuses(os.path.join(self._roots.root, path))}
        return None

    def files_under(self, path: str, deleted_by: str | None) -> list[str]:
        """The files and links in a folder: as it is now, or as an attempt saved it."""
        from planlog._adapters.changes.saved import Saved, statuses

        if deleted_by is None:
            try:
                found = statuses(os.path.join(self._roots.root, path))
                return sorted(path + name for name, status in found if not stat.S_ISDIR(status.st_mode))
            except OSError as error:
                raise refusal("not_found", f"{path} cannot be listed: {error.strerror}.") from error
        if saved := Saved.find(self.store, deleted_by):
            return sorted(path + member.name for member in saved.members if member.state.kind != "folder")
        raise refusal("not_found", f"The undo data for {path} has been pruned.")

    def recover(self, attempt: Attempt) -> Json | None:
        from planlog._adapters.changes.commands import CommandWatch
        from planlog._adapters.changes.restore import RestoreAdapter

        if attempt.is_watched:
            return CommandWatch(self._roots).after_a_crash(attempt.id, attempt.effect.evidence["reach"])
        RestoreAdapter(self._roots).tidy(attempt.id, attempt.effect)
        return None

    def undoer(self, run: str, *, dry_run: bool) -> "Undoer":
        from planlog._adapters.changes.undoing import Undoer

        return Undoer(self._roots, run, dry_run=dry_run)
