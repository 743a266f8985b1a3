"""One attempt's dealings with its remote, which is checked to be the one that was previewed."""

import math
import os
from collections.abc import Callable

from planlog._adapters.git import exposure, failures, urls
from planlog._adapters.git.child import Bounds, Ended
from planlog._adapters.git.program import Git
from planlog._adapters.git.repository import Repository
from planlog._core.effects import Effect, Outcome
from planlog._core.problems import PlanError, Problem, refusal

TRANSFER_SECONDS = 600.0
_CONTACT_SECONDS = 10.0
_CONTACT_VARIABLE = "PLANLOG_CONNECT_TIMEOUT"


class Connection:
    def __init__(self, root: str, effect: Effect, cancelled: Callable[[], bool], lock: int | None = None) -> None:
        self.op: str = effect.payload["op"]
        self.remote: str = effect.payload["remote"]
        self.branch: str = effect.payload.get("branch", "")
        self.evidence = effect.evidence
        self.cancelled = cancelled
        self.repository = Repository(root)
        self._urls = self.repository.urls(self.remote, self.op)
        if urls.pin(self._urls) != effect.evidence.get("url"):
            message = f"The URL of {self.remote} has changed since this step was checked."
            raise refusal("sync_failed", message, "Review the step again.")
        # The lock is git's stdin, which git hands to no daemon: it is held exactly as long as git runs.
        self.git = Git(root, hooks=bool(effect.payload.get("hooks")), online=True, stdin=lock)
        if not self.git.hooks:
            exposure.require_none(self.repository, self._urls, self.op)

    def contact(self, *words: str) -> Ended:
        """Run a command that changes nothing, to learn within seconds whether the remote will talk to us."""
        self.require_wanted()
        seconds = _contact_seconds()
        ended = self.git.run(*words, bounds=Bounds(seconds, cancelled=self.cancelled))
        if ended.stop == "timeout":
            hint = f"Check the network. For a slow remote, set {_CONTACT_VARIABLE} to more seconds."
            raise refusal("sync_failed", f"The remote {self.remote} did not answer within {seconds:g} seconds.", hint)
        return self.require(ended)

    def transfer(self, *words: str) -> Ended:
        self.require_wanted()
        return self.git.run(*words, bounds=Bounds(TRANSFER_SECONDS, cancelled=self.cancelled))

    def require_wanted(self) -> None:
        if self.cancelled():
            raise PlanError([failures.interrupted(self.op)])

    def require(self, ended: Ended) -> Ended:
        if not ended.ok:
            raise PlanError([self.explain(ended)])
        return ended

    def explain(self, ended: Ended) -> Problem:
        return failures.explain(ended, self.op, self.remote, self._urls)

    def observed(self, before: str | None, after: str | None, **more: object) -> Outcome:
        result = {"op": self.op, "remote": self.remote, "branch": self.branch, "before": before, "after": after}
        return Outcome("observed", {**result, **more})


def _contact_seconds() -> float:
    try:
        seconds = float(os.environ.get(_CONTACT_VARIABLE) or _CONTACT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise refusal("setup", f"{_CONTACT_VARIABLE} is not a positive number.", "Set it to a number of seconds.")
    return min(seconds, TRANSFER_SECONDS)
