"""What the adapters that change files share.

The evidence of each is a path with its digests before and after, so a crashed attempt settles itself.
"""

from abc import ABC, abstractmethod
from contextlib import suppress

from planlog._adapters.changes.store import UndoStore
from planlog._adapters.changes.trees import measure
from planlog._adapters.view import Overlay
from planlog._core.changes import ChangeSet
from planlog._core.effects import Admitted, Effect, Json, Outcome
from planlog._core.plan import Args
from planlog._core.ports import Roots, Watch
from planlog._core.problems import PlanError, Problem
from planlog._disk import MOVED, unchanged


class FileAdapter(ABC):
    def __init__(self, roots: Roots) -> None:
        self._root = roots.root
        self._store = UndoStore(roots.home)

    def ready(self, args: Args) -> None:  # noqa: B027
        """Files need nothing of the machine."""

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        evidence = admitted.effect.evidence
        try:
            self._change(admitted.attempt, admitted.effect)
        except OSError as error:
            return self._after_error(admitted.attempt, evidence, error)
        return Outcome("observed", evidence["result"])

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        [change] = ChangeSet.of_evidence(effect.evidence)
        state, (before, after) = self._state(change.path), change.digests
        if state == after:
            return Outcome("observed", effect.evidence["result"])
        return Outcome("failed") if state == before else None

    def alive(self, attempt: str) -> bool:
        return False

    @abstractmethod
    def _change(self, attempt: str, effect: Effect) -> None: ...

    def _after_error(self, attempt: str, evidence: Json, error: OSError) -> Outcome:
        """Say that nothing changed only where that is so."""
        path = evidence["path"]
        intact = self._state(path) == evidence["before"]
        if intact and self._store.has(attempt):
            with suppress(OSError):
                self._store.drop(attempt)
        if intact or isinstance(error, FileExistsError) or error.errno in MOVED:
            raise unchanged(path, error) from error
        hint = "Look at it before you go on."
        if self._store.has(attempt):
            hint += f" What was there is kept at {self._store.path(attempt)}."
        message = f"The change to {path} could not be finished: {error.strerror or error}."
        return Outcome("indeterminate", problem=Problem("unsupported", message, hint))

    def _state(self, path: str) -> str | None:
        """The digest of what is at the path, or None if that cannot be told."""
        view = Overlay(self._root)
        try:
            tree = measure(path, view) if view.resolve(path, follow=False) == path else None
        except PlanError:
            return None
        return tree.digest if tree and not tree.repository else None
