"""The terminal's review as plain text, for an MCP client to show its user."""

import io

from planlog._api.operator import Operator
from planlog._core.reports import Report
from planlog._core.text import visible
from planlog._frontends.cli.console import Console, Stream
from planlog._frontends.cli.review_view import question, show_review
from planlog._frontends.mcp.asking import Question


def question_for(operator: Operator, held: Report) -> Question | None:
    """About the steps that hold the run. Those that the host vouches for need no yes."""
    review = operator.review(run=held.run)
    holding = {check.step for check in held.checks if not check.passed}
    checks = [check for check in review.releasable if check.step in holding]
    if not checks:
        return None
    text, console = io.StringIO(), Console(as_json=False)
    console.out = console.err = Stream(text)
    show_review(console, console.out, review, checks, None)
    wording = visible(question(checks, review, " and run"))
    console.out.line(wording)
    steps = {check.step for check in checks}
    return Question(held, text.getvalue(), wording, lambda: operator.release(review, only=steps))
