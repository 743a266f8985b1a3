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

_GOOD_ENDINGS = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed")
_END_OF_THOUGHTS = "</think>"
_OPEN_ATOM = re.compile(r"[(,\[] ?'[^']*$")
_LEAST_TOKEN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,4}|\w{1,16}|\n\W*")
"""What takes a token at least, whatever the model: a few Han, kana or Hangul signs, a word, or the end of a line."""
_FEWEST_TOKENS_CUT = 1000
"""No context is smaller, so a low count for a shorter prompt is a placeholder."""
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
        reply = self._reply({**self._options, "model": self.name, "messages": sent}, request)
        answer = self._answer_in(reply)
        self._require_whole_prompt(json.loads(reply.body).get("usage"), [said["content"] for said in sent])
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
            raise self._failure(f"answered with status {reply.status}", reply.body, _hint(reply))
        try:
            choice = json.loads(reply.body)["choices"][0]
            ending = choice.get("finish_reason", "stop")
            content, refused = map(choice["message"].get, ("content", "refusal"))
            text = "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""
            answer = _without_thoughts(text)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("did not answer with a chat completion", reply.body) from None
        if str(ending).lower() not in _GOOD_ENDINGS or choice.get("error"):
            # Half a plan can still be a plan.
            why = self._endpoint.without_key(str(ending or "no finish reason"))[:40]
            said = json.dumps(choice["error"]) if choice.get("error") else ""
            raise self._failure(f"was cut off before the end of its answer ({why})", said)
        if not answer.strip():
            raise self._failure("declined" if refused else "gave an empty answer", str(refused or ""))
        return answer.encode(errors="backslashreplace").decode()

    def _require_whole_prompt(self, usage: Any, sent: list[str]) -> None:
        """Some endpoints cut a long prompt and say nothing."""
        counts = [usage.get(key) for key in ("prompt_tokens", "cache_read_input_tokens")] if type(usage) is dict else []
        read = sum(count for count in counts if type(count) is int)
        least = sum(1 for text in sent for _ in _LEAST_TOKEN.finditer(text))
        if 0 < read < least and least >= _FEWEST_TOKENS_CUT:
            hint = "Nothing was written. Give the model a larger context (Ollama: OLLAMA_CONTEXT_LENGTH), and resume."
            raise self._failure(f"read {read:,} tokens of a prompt of over {least:,}, so it was cut", "", hint)

    def _failure(self, what: str, body: str, hint: str = AGAIN) -> PlanError:
        said = self._endpoint.without_key(error_text(self._endpoint.without_key(body)))[:300]
        return refusal("tool_failed", f"The model {self.name} {what}" + (f": {said}" if said else "."), hint)


def _without_thoughts(text: str) -> str:
    """A chat template may write the opening tag itself. A lone closing tag in quotes is the answer's own text."""
    thoughts, tag, answer = text.partition(_END_OF_THOUGHTS)
    if thoughts.lstrip().startswith("<think>"):
        return answer
    last_line = re.sub(r"\\.", "", thoughts.rpartition("\n")[2])
    is_quoted = last_line.count('"') % 2 or _OPEN_ATOM.search(last_line)
    return answer if tag and not is_quoted else text


def _hint(reply: Reply) -> str:
    if re.fullmatch(r"[\w ,:.]{1,40}", wait := reply.retry_after, re.ASCII):
        until = f"{wait} seconds" if wait[0].isdigit() else f"until {wait}"
        return f"Nothing was written. The endpoint asks you to wait {until} (Retry-After). Then resume the run."
    return _HINTS.get(reply.status, AGAIN)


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
