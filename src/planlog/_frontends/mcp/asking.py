"""Put a held run's review to the client's user, in whichever way the protocol's version has for that."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolRequestParams, ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from planlog._core.problems import refusal
from planlog._core.reports import Report

LONGEST_REVIEW = 50_000
_LONGEST_REASON = 2000
_MOST_OPEN = 64
_ONCE, _KEEP, _REASON = "release", "keep_commands", "reason"


class Answer(NamedTuple):
    yes: bool = False
    keep_commands: bool = False
    reason: str = ""
    unheard: str = ""
    """Why there is no answer of a person's, if there is none."""


class Question(NamedTuple):
    held: Report
    review: str
    wording: str
    commands: int
    """How many of its effects are commands, which can be released for the life of the server."""
    release: Callable[[bool], object]
    """Releases just what `review` shows, and is told whether to keep the commands released."""
    decline: Callable[[str], Report]

    @property
    def schema(self) -> dict[str, Any]:
        # Boxes to tick, so that a client which accepts every form as it stands has not said yes.
        fields: dict[str, Any] = {_ONCE: {"type": "boolean", "title": self.wording, "default": False}}
        if self.commands:
            these = "this command" if self.commands == 1 else f"these {self.commands} commands"
            fields[_KEEP] = {
                "type": "boolean",
                "title": f"Release, and do not ask about {these} again while this server runs",
                "description": "The same words may then run again, whatever the files hold by then.",
                "default": False,
            }
        fields[_REASON] = {"type": "string", "title": "Or decline, and tell the agent why"}
        return {"type": "object", "properties": fields, "required": [_ONCE]}

    def answer_in(self, result: object) -> Answer:
        if not isinstance(result, ElicitResult):
            return Answer(unheard="The client gave no answer to the dialog")
        if result.action == "cancel":
            return Answer(unheard="The dialog was closed without an answer")
        given, accepted = result.content or {}, result.action == "accept"
        keep = accepted and self.commands > 0 and given.get(_KEEP) is True
        reason = given[_REASON] if isinstance(given.get(_REASON), str) else ""
        return Answer(keep or (accepted and given.get(_ONCE) is True), keep, str(reason).strip()[:_LONGEST_REASON])


class Reviewer(Protocol):
    """The person's side of the dialog. Whoever starts the server hands it in."""

    def question_for(self, held: Report) -> Question | None:
        """None if there is nothing to release."""

    def renewal_is_due(self) -> bool: ...

    def renew(self) -> None:
        """Keep up the releases that were given for the life of the server."""

    def close(self) -> None:
        """Revoke them."""


def can_be_asked(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def answers_in_the_call(context: ServerRequestContext[Any]) -> bool:
    """In later versions the call ends with the question, and the client makes it again with the answer."""
    return context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS


async def ask(context: ServerRequestContext[Any], question: Question) -> Answer:
    try:
        result = await context.session.elicit_form(question.review, question.schema, context.request_id)
    except (MCPError, ValueError) as error:
        return Answer(unheard=f"The client failed to put the question ({' '.join(str(error).split())[:200]})")
    return question.answer_in(result)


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
        return InputRequiredResult(input_requests={_ONCE: ElicitRequest(params=form)}, request_state=token)

    def answered(self, call: CallToolRequestParams) -> tuple[Question, Answer]:
        asked, question = self._open.pop(call.request_state or "", (None, None))
        if not (asked and question and (asked.name, asked.arguments) == (call.name, call.arguments)):
            hint = "Nothing was released. See how the run stands, and resume it to be asked again."
            raise refusal("invalid_args", "This answer belongs to no open question.", hint)
        return question, question.answer_in((call.input_responses or {}).get(_ONCE))
