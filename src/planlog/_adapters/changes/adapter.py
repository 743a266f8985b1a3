"""What the adapters that change files share.

The evidence of each is a path with its digests before and after, so a crashed attempt settles itself.
"""

import errno
import os
import stat
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from planlog._adapters.changes.bytecode import outdate_bytecode
from planlog._adapters.changes.trees import measure
from planlog._adapters.view import Overlay
from planlog._core.changes import ChangeSet, FileState
from planlog._core.effects import ABSENT, Admitted, Effect, Json, Outcome
from planlog._core.plan import Args
from planlog._core.ports import Roots, Watch
from planlog._core.problems import PlanError, Problem, refusal
from planlog._disk import MOVED, overtaken, unchanged

if TYPE_CHECKING:
    from planlog._adapters.changes.store import Store


class FileAdapter(ABC):
    def __init__(self, roots: Roots) -> None:
        self._root, self._home = roots.root, roots.home

    @cached_property
    def _store(self) -> "Store":
        """A preview needs none."""
        from planlog._adapters.changes.store import Store

        return Store(self._home)

    def ready(self, args: Args) -> None:  # noqa: B027
        """Files need nothing of the machine."""

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        evidence = admitted.effect.evidence
        try:
            self._save(admitted.attempt, evidence)
            self._change(admitted.attempt, admitted.effect)
        except OSError as error:
            return self._after_error(admitted.attempt, evidence, error)
        # The next command's scan would miss a file in an ignored folder, and a person's own Python has no scan.
        outdate_bytecode(self._root, [(evidence["path"], False)])
        return Outcome("observed", evidence["result"])

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        [change] = ChangeSet.of_evidence(effect.evidence)
        if self._is(change.path, change.after):
            return Outcome("observed", effect.evidence["result"])
        return Outcome("failed") if self._is(change.path, change.before) else None

    def alive(self, attempt: str) -> bool:
        return False

    @abstractmethod
    def _change(self, attempt: str, effect: Effect) -> None: ...

    def _save(self, attempt: str, evidence: Json) -> None:
        """What is at the path is on disk in the store before anything changes."""
        if evidence["before"] == ABSENT:
            return
        from planlog._adapters.changes.saved import Saved, members_at
        from planlog._adapters.changes.store import StoreError

        path, is_file = evidence["path"], evidence["before"].startswith("sha256:")
        on_disk = os.path.join(self._root, path)
        if self._has_moved(path) or (is_file and os.path.islink(on_disk)):
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        try:
            with self._store.saving():
                members = members_at(on_disk, self._store, clone=evidence["after"] == ABSENT)
                if Saved(members, self._store).digest != evidence["before"]:
                    raise overtaken(path)
                self._store.hold(attempt, members)
        except StoreError as error:
            if error.errno == errno.ENOSPC:
                raise
            message = f"Undo data cannot be kept: {error.strerror}. Nothing was changed."
            hint = f"Check that planlog's home is writable. If {self._store.folder} is damaged, move it away."
            raise refusal("setup", message, hint) from error

    def _after_error(self, attempt: str, evidence: Json, error: OSError) -> Outcome:
        """Say that nothing changed only where that is so."""
        [change] = ChangeSet.of_evidence(evidence)
        intact = self._is(change.path, change.before)
        if intact or isinstance(error, FileExistsError) or error.errno in MOVED:
            raise unchanged(change.path, error) from error
        hint = "Look at it before you go on."
        hint += " `planlog undo` brings back what was there, or says where it is kept." * bool(change.before)
        message = f"The change to {change.path} could not be finished: {error.strerror or error}."
        return Outcome("indeterminate", problem=Problem("unsupported", message, hint))

    def _has_moved(self, path: str) -> bool:
        return Overlay(self._root).resolve(path, follow=False) != path

    def _is(self, path: str, state: FileState | None) -> bool:
        """Whether the path is known to be in this state."""
        with suppress(PlanError, OSError):
            tree = None if self._has_moved(path) else measure(path, Overlay(self._root))
            if tree and not tree.repository and tree.digest == (state.digest if state else ABSENT):
                mode = state and state.mode
                return mode is None or mode == stat.S_IMODE(os.lstat(os.path.join(self._root, path)).st_mode)
        return False
