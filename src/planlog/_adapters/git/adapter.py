"""The adapter for `sync_remote/1`."""

import os

from planlog._adapters.git import incoming, outgoing, preview
from planlog._adapters.git.connection import Connection, Trace
from planlog._adapters.git.program import find_program
from planlog._adapters.git.sending import Correction
from planlog._core.changes import Files
from planlog._core.effects import Admitted, Effect, Json, Outcome, Preview
from planlog._core.plan import Args
from planlog._core.ports import Roots, View, Watch


class SyncAdapter:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots

    def ready(self, args: Args) -> None:
        find_program(self._roots.root)

    def complete(self, args: Args) -> Args:
        """The arguments with the remote and branch that the target names. Raises `PlanError` for a misfit.

        A push from a branch that is not named like its upstream also gains `source`, and one that git would not
        make gains `objection`. The preview needs both.
        """
        return preview.complete(self._roots.root, args)

    def preview(self, args: Args, view: View) -> Preview:
        return preview.preview(args, view, self._roots)

    def unlike(self, evidence: Json, files: Files) -> list[str]:
        """The paths at which the commit that a push would send differs from these files."""
        from planlog._adapters.git.contents import unlike

        return unlike(self._roots, evidence["commit"], files)

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        trace = self._trace(admitted.attempt)
        with trace.held() as lock:
            connection = Connection(self._roots, admitted.effect, watch.cancelled, lock)
            if connection.op == "push":
                outcome = outgoing.push(connection, trace)
                if outcome.status == "observed":
                    Correction(self._roots, admitted.effect).drop()
                return outcome
            return incoming.pull(connection) if connection.op == "pull" else incoming.fetch(connection)

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        if effect.payload["op"] != "push" or self.alive(attempt):
            return None
        return outgoing.settle(Connection(self._roots, effect, lambda: False), self._trace(attempt))

    def alive(self, attempt: str) -> bool:
        return self._trace(attempt).is_held()

    def _trace(self, attempt: str) -> Trace:
        return Trace(os.path.join(self._roots.home, "syncs", attempt))
