"""The terminal's review as plain text, for an MCP client to show its user, and what each answer does."""

import io
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from planlog._api.operator import Operator
from planlog._core.problems import PlanError
from planlog._core.releases import Release
from planlog._core.reports import Check, Report
from planlog._core.text import visible
from planlog._frontends.cli.console import Console, Stream
from planlog._frontends.cli.review_view import question, show_review
from planlog._frontends.mcp.asking import Question

_COMMAND = "run"
LEASE_SECONDS = 3600.0
"""A kept command's release lasts so long, and is renewed, so that one which a killed server leaves soon lapses."""


class Dialogs:
    def __init__(self, operator: Callable[[], Operator]) -> None:
        """The operator is made when it is first needed, since its draft may still be opening."""
        self._make_operator, self._lock = operator, threading.Lock()
        self._kept: list[Release] = []

    @cached_property
    def _operator(self) -> Operator:
        return self._make_operator()

    def question_for(self, held: Report) -> Question | None:
        """About the steps that hold the run. Those that the host vouches for need no yes."""
        review = self._operator.review(run=held.run)
        holding = {check.step for check in held.checks if not check.passed}
        checks = [check for check in review.releasable if check.step in holding]
        if not checks:
            return None
        text, console = io.StringIO(), Console(as_json=False)
        console.out = console.err = Stream(text)
        show_review(console, console.out, review, checks, None)
        wording = visible(question(checks, review, " and run"))
        console.out.line(wording)
        release, decline = partial(self._release, review, checks), partial(self._operator.decline, held.run)
        # What follows a landing runs in the real workspace, where an agent with a draft is to have no standing.
        commands = 0 if held.landing else len(_commands(checks))
        return Question(held, text.getvalue(), wording, commands, release, decline)

    def renewal_is_due(self) -> bool:
        return any(release.expires / 1000 - time.time() < LEASE_SECONDS / 2 for release in self._kept)

    def renew(self) -> None:
        """What a person has revoked meanwhile stays so."""
        with self._lock:
            revoked = {release.id for release in self._operator.releases() if release.revoked}
            for old in list(self._kept):
                if old.id not in revoked:
                    self._keep(old.target)
                    self._operator.revoke(old)
                self._kept.remove(old)

    def close(self) -> None:
        with self._lock:
            while self._kept:
                try:
                    self._operator.revoke(self._kept.pop())
                except PlanError as error:
                    # The releases of a draft that was dropped have gone with it.
                    if error.errors[0].kind != "not_found":
                        raise

    def _release(self, review: Report, checks: Sequence[Check], keep_commands: bool) -> None:
        kept = _commands(checks) if keep_commands else []
        if once := {check.step for check in checks if not (kept and check.effect == _COMMAND)}:
            self._operator.release(review, only=once)
        with self._lock:
            for target in kept:
                self._keep(target)

    def _keep(self, target: str) -> None:
        self._kept.append(self._operator.release_pair(_COMMAND, target, ttl=LEASE_SECONDS))


def _commands(checks: Sequence[Check]) -> list[str]:
    return list(dict.fromkeys(check.target for check in checks if check.effect == _COMMAND))
