"""One attempt's dealings with its remote, which is checked to be the one that was previewed."""

import fcntl
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from planlog._adapters.git import exposure, failures, names
from planlog._adapters.git.program import Git
from planlog._adapters.git.repository import Repository
from planlog._adapters.process.child import Ended, Limits
from planlog._core.effects import Effect, Outcome
from planlog._core.ports import Roots
from planlog._core.problems import PlanError, Problem, refusal

TRANSFER_SECONDS = 600.0
_CONTACT_SECONDS = 10.0
_CONTACT_VARIABLE = "PLANLOG_CONNECT_TIMEOUT"


class Trace:
    """The file that an attempt leaves in the home if planlog dies. git keeps it locked for as long as git goes on."""

    def __init__(self, path: str) -> None:
        self._path = path

    @contextmanager
    def held(self) -> Iterator[int]:
        """A descriptor that holds the lock, here and in any process that inherits it."""
        try:
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            lock = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            message = f"planlog's home cannot be written: {error.strerror}."
            raise refusal("setup", message, "Check its permissions and free space.") from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield lock
        finally:
            os.close(lock)
            with suppress(OSError):
                os.unlink(self._path)

    def is_held(self) -> bool:
        try:
            with open(self._path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def note_before(self, commit: str | None) -> None:
        """Keep where the remote's branch stood, which nobody can ask once it has moved. Losing it is harmless."""
        with suppress(OSError), open(self._path, "w", encoding="ascii") as file:
            file.write(commit or "")

    def before(self) -> str | None:
        with suppress(OSError, ValueError), open(self._path, encoding="ascii") as file:
            return file.read() or None
        return None


class Connection:
    def __init__(self, roots: Roots, effect: Effect, cancelled: Callable[[], bool], lock: int | None = None) -> None:
        self.op: str = effect.payload["op"]
        self.remote: str = effect.payload["remote"]
        self.branch: str = effect.payload.get("branch", "")
        self.evidence = effect.evidence
        self._named = {"branch": None, "tag": effect.payload["tag"]} if "tag" in effect.payload else {}
        self.cancelled = cancelled
        self.repository = Repository(roots.root)
        self._urls = self.repository.urls(self.remote, self.op)
        if names.pin(self._urls, self.repository.push_options if self.op == "push" else ()) != effect.evidence.get(
            "url"
        ):
            message = f"The URL or a push option of {self.remote} has changed since this step was checked."
            raise refusal("sync_failed", message, "Review the step again.")
        # The lock is git's stdin, which git hands to no daemon: it is held exactly as long as git runs.
        self.git = Git(roots.root, hooks=bool(effect.payload.get("hooks")), online=True, stdin=lock)
        if not self.git.hooks:
            exposure.require_none(roots, self.repository, self._urls, self.op)

    @property
    def addresses(self) -> list[str]:
        """How to ask each repository that a push goes to. By its name, a remote is asked at its fetch URL."""
        return [self.remote] if self._urls == self.repository.urls(self.remote, "fetch") else self._urls

    def contact(self, *words: str, git: Git | None = None) -> Ended:
        """Run a command that changes nothing, to learn within seconds whether the remote will talk to us."""
        self.require_wanted()
        seconds = _contact_seconds()
        ended = (git or self.git).run(*words, limits=Limits(seconds, cancelled=self.cancelled))
        if ended.stop == "timeout":
            hint = f"Check the network. For a slow remote, set {_CONTACT_VARIABLE} to more seconds."
            raise refusal("sync_failed", f"The remote {self.remote} did not answer within {seconds:g} seconds.", hint)
        return self.require(ended)

    def transfer(self, *words: str, git: Git | None = None) -> Ended:
        self.require_wanted()
        return (git or self.git).run(*words, limits=Limits(TRANSFER_SECONDS, cancelled=self.cancelled))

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
        return Outcome("observed", {**result, **self._named, **more})


def _contact_seconds() -> float:
    try:
        seconds = float(os.environ.get(_CONTACT_VARIABLE) or _CONTACT_SECONDS)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise refusal("setup", f"{_CONTACT_VARIABLE} is not a positive number.", "Set it to a number of seconds.")
    return min(seconds, TRANSFER_SECONDS)
