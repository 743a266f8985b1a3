"""A language model as the expert for instructions and delegation."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from planlog._core.problems import PlanError, refusal
from planlog._core.requests import Request
from planlog._experts.asking import action_format, messages
from planlog._experts.endpoint import AGAIN, Endpoint, Reply, error_text

_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_HINTS = {
    **dict.fromkeys((401, 403), "Nothing was written. Put the endpoint's key in PLANLOG_MODEL_KEY, and resume."),
    404: "Nothing was written. Check the model's name and the URL, which usually ends in /v1.",
    429: "Nothing was written. Wait, then resume the run.",
}


class Model:
    """A model behind any OpenAI-compatible chat endpoint. Give it to a `Workspace` as `model`.

    `key` defaults to $PLANLOG_MODEL_KEY, and `timeout` is the seconds that one answer may take. `options` are further
    fields of each request, such as `temperature` or `max_tokens`.
    """

    def __init__(
        self,
        name: str,
        url: str,
        key: str | None = None,
        *,
        timeout: float = 300,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not (isinstance(name, str) and name and name.isprintable()):
            raise refusal("invalid_args", "The model has no usable name.", "Give the name that its endpoint knows.")
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise refusal("invalid_args", f"The model's timeout is {timeout!r}.", "Give seconds above 0.")
        if not isinstance(key, str | None):
            raise refusal("invalid_args", "The model's key is not text.", "Give a str, or set PLANLOG_MODEL_KEY.")
        self.name = name
        self._options = _copied(options or {})
        self._endpoint = Endpoint(
            url, (os.environ.get("PLANLOG_MODEL_KEY", "") if key is None else key).strip(), timeout
        )
        self._takes_schemas = True

    @property
    def url(self) -> str:
        return self._endpoint.url

    def __repr__(self) -> str:
        return f"<Model {self.name} at {self.url}>"

    def __call__(self, request: Request) -> str:
        """The model's answer as text. Whoever asked checks it."""
        sent = messages(request)
        answer = self._answer_in(self._reply({**self._options, "model": self.name, "messages": sent}, request))
        if self._endpoint.shows_key(answer) and not any(self._endpoint.shows_key(said["content"]) for said in sent):
            raise refusal("tool_failed", "The model's answer holds the key, and was thrown away.", AGAIN)
        return answer

    def _reply(self, body: Mapping[str, Any], request: Request) -> Reply:
        if "prompt" in request.context or not self._takes_schemas:
            return self._endpoint.post(body, request.cancelled)
        reply = self._endpoint.post({**body, "response_format": action_format(request)}, request.cancelled)
        if _may_refuse_schemas(reply):
            reply = self._endpoint.post(body, request.cancelled)
            self._takes_schemas = reply.status != 200
        return reply

    def _answer_in(self, reply: Reply) -> str:
        if reply.status != 200:
            raise self._failure(f"answered with status {reply.status}", reply.body, _HINTS.get(reply.status, AGAIN))
        try:
            choice = json.loads(reply.body)["choices"][0]
            ending, content, refused = choice.get("finish_reason"), *map(choice["message"].get, ("content", "refusal"))
            text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
            answer = _THOUGHTS.sub("", text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("did not answer with a chat completion", reply.body) from None
        if ending in ("length", "content_filter"):
            # Half a plan can still be a plan.
            raise self._failure(f"was cut off before the end of its answer ({ending})", "")
        if not answer.strip():
            raise self._failure("declined" if refused else "gave an empty answer", str(refused or ""))
        return answer.encode(errors="backslashreplace").decode()

    def _failure(self, what: str, body: str, hint: str = AGAIN) -> PlanError:
        said = self._endpoint.without_key(error_text(self._endpoint.without_key(body)))[:300]
        return refusal("tool_failed", f"The model {self.name} {what}" + (f": {said}" if said else "."), hint)


def _may_refuse_schemas(reply: Reply) -> bool:
    named = reply.status != 200 and re.search(r"response_format|json.schema", reply.body, re.IGNORECASE)
    return reply.status in (400, 415, 422, 501) or bool(named)


def _copied(options: Mapping[str, Any]) -> dict[str, Any]:
    try:
        copy: dict[str, Any] = json.loads(json.dumps(dict(options), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise refusal("invalid_args", "The model's options are not JSON data.", "Give a dict of fields.") from error
    if ours := copy.keys() & {"model", "messages", "response_format", "stream"}:
        raise refusal("invalid_args", f"The option {min(ours)} is planlog's to set.", "Leave it out.")
    return copy
