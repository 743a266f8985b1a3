"""Put a held run's review to the client's user, in whichever way the protocol's version has for that."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolRequestParams, ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from planlog._core.problems import refusal
from planlog._core.reports import Report

LONGEST_REVIEW = 50_000
_MOST_OPEN = 64
_ANSWER = "release"


class Question(NamedTuple):
    held: Report
    review: str
    wording: str
    release: Callable[[], object]
    """Releases just what `review` shows."""

    @property
    def schema(self) -> dict[str, Any]:
        # A box to tick, so that a client which accepts every form as it stands has not said yes.
        box = {"type": "boolean", "title": self.wording, "default": False}
        return {"type": "object", "properties": {_ANSWER: box}, "required": [_ANSWER]}


Reviewer = Callable[[Report], Question | None]
"""The question for a held run, if there is anything to release. Whoever starts the server hands it in."""


def can_be_asked(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def answers_in_the_call(context: ServerRequestContext[Any]) -> bool:
    """In later versions the call ends with the question, and the client makes it again with the answer."""
    return context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS


async def agrees(context: ServerRequestContext[Any], question: Question) -> bool:
    try:
        return _is_yes(await context.session.elicit_form(question.review, question.schema, context.request_id))
    except (MCPError, ValueError):
        return False


class OpenQuestions:
    """They stay in this process. The client gets a token, which is good for one answer in the same call."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[CallToolRequestParams, Question]] = {}

    def put(self, call: CallToolRequestParams, question: Question) -> InputRequiredResult:
        if len(self._open) >= _MOST_OPEN:
            del self._open[next(iter(self._open))]
        token = secrets.token_urlsafe()
        self._open[token] = call, question
        form = ElicitRequestFormParams(message=question.review, requested_schema=question.schema)
        return InputRequiredResult(input_requests={_ANSWER: ElicitRequest(params=form)}, request_state=token)

    def answered(self, call: CallToolRequestParams) -> tuple[Question, bool]:
        asked, question = self._open.pop(call.request_state or "", (None, None))
        if not (asked and question and (asked.name, asked.arguments) == (call.name, call.arguments)):
            hint = "Nothing was released. See how the run stands, and resume it to be asked again."
            raise refusal("invalid_args", "This answer belongs to no open question.", hint)
        return question, _is_yes((call.input_responses or {}).get(_ANSWER))


def _is_yes(answer: object) -> bool:
    return (
        isinstance(answer, ElicitResult) and answer.action == "accept" and (answer.content or {}).get(_ANSWER) is True
    )
