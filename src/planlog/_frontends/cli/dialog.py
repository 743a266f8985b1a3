"""The terminal's review as plain text, for an MCP client to show its user, and what each answer does."""

import io
from collections.abc import Sequence
from functools import partial

from planlog._api.operator import Operator
from planlog._core.releases import Release
from planlog._core.reports import Check, Report
from planlog._core.text import visible
from planlog._frontends.cli.console import Console, Stream
from planlog._frontends.cli.review_view import question, show_review
from planlog._frontends.mcp.asking import Question

_COMMAND = "run"


class Dialogs:
    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        self._kept: list[Release] = []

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
        return Question(held, text.getvalue(), wording, len(_commands(checks)), release, decline)

    def close(self) -> None:
        """Revoke what was released for the life of the server."""
        while self._kept:
            self._operator.revoke(self._kept.pop())

    def _release(self, review: Report, checks: Sequence[Check], keep_commands: bool) -> None:
        kept = _commands(checks) if keep_commands else []
        if once := {check.step for check in checks if not (kept and check.effect == _COMMAND)}:
            self._operator.release(review, only=once)
        for target in kept:
            self._kept.append(self._operator.release_pair(_COMMAND, target))


def _commands(checks: Sequence[Check]) -> list[str]:
    return list(dict.fromkeys(check.target for check in checks if check.effect == _COMMAND))
