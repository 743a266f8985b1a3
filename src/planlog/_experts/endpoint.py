"""One exchange with an OpenAI-compatible chat endpoint. The only module that sees the key."""

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from planlog._core.attempts import INTERRUPTED
from planlog._core.problems import PlanError, refusal
from planlog._core.syntax.limits import MAX_BYTES

AGAIN = "Nothing was written. Resume the run to ask again."

_POLL_SECONDS = 0.05
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
# Local servers are often given a placeholder such as "x", which any answer might hold.
_SHORTEST_SECRET = 6


class Reply(NamedTuple):
    status: int
    body: str
    retry_after: str = ""


class Endpoint:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        self.url, self._host, self._query = _address(url)
        self._key, self._timeout = key, timeout
        if not re.fullmatch(r"[ -~]*", key):
            raise refusal("invalid_args", "The model's key has characters that no header can carry.", "Copy it again.")
        if find_spec("httpx2") is None:
            raise refusal("setup", "A model needs the extra `models`.", "Install it: pip install 'planlog[models]'.")

    def __repr__(self) -> str:
        return f"<Endpoint {self.url}>"

    def without_key(self, text: str) -> str:
        if len(self._key) < _SHORTEST_SECRET:
            return re.sub(rf"\b{re.escape(self._key)}\b", "[key]", text) if self._key else text
        return text.replace(self._key, "[key]")

    def shows_key(self, text: str) -> bool:
        """Also behind the escapes of a JSON string, which reading the answer would take off."""
        bare = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", lambda at: chr(int(at[1], 16)) if at[1] else at[2], text)
        return len(self._key) >= _SHORTEST_SECRET and (self._key in text or self._key in bare)

    def post(self, body: Mapping[str, Any], cancelled: Callable[[], bool]) -> Reply:
        """The exchange has a thread of its own, so that `cancelled` is asked on the caller's, which may run a loop."""
        import asyncio
        from concurrent.futures import Future, wait

        done: Future[Reply] = Future()
        unwanted = threading.Event()

        def exchange() -> None:
            try:
                done.set_result(asyncio.run(self._while_wanted(body, unwanted)))
            except BaseException as error:
                done.set_exception(error)

        threading.Thread(target=exchange, name="planlog-model", daemon=True).start()
        deadline = time.monotonic() + self._timeout
        try:
            while not wait([done], _POLL_SECONDS).done:
                if cancelled():
                    raise refusal(INTERRUPTED, "The wait for the model was interrupted.", AGAIN)
                if time.monotonic() > deadline:
                    raise refusal("timeout", f"The model gave no answer within {self._timeout:g} seconds.", AGAIN)
        finally:
            unwanted.set()
        if error := done.exception():
            raise error if isinstance(error, PlanError) else self._unreachable(error)
        return done.result()

    async def _while_wanted(self, body: Mapping[str, Any], unwanted: threading.Event) -> Reply:
        """Cancelling closes the connection, which tells the endpoint to stop writing."""
        import asyncio

        task = asyncio.ensure_future(self._send(body))
        while not (task.done() or unwanted.is_set()):
            await asyncio.wait([task], timeout=_POLL_SECONDS)
        task.cancel()
        return await task

    async def _send(self, body: Mapping[str, Any]) -> Reply:
        import httpx2

        remote = not _LOOPBACK.fullmatch(self._host)
        headers = {"user-agent": "planlog", "accept": "application/json"}
        headers |= {"authorization": f"Bearer {self._key}"} if self._key else {}
        # Loading the certificates is most of the cost of a local call, and plain HTTP has no use for them.
        client = httpx2.AsyncClient(trust_env=remote, verify=remote or self.url.startswith("https:"), timeout=None)
        url, data = f"{self.url}/chat/completions", bytearray()
        async with client, client.stream("POST", url, params=self._query, headers=headers, json=body) as response:
            async for piece in response.aiter_bytes():
                data += piece
                if len(data) > MAX_BYTES:
                    raise refusal("tool_failed", f"The model's reply is over {MAX_BYTES >> 20} MiB.", AGAIN)
        return Reply(response.status_code, data.decode(errors="replace"), response.headers.get("retry-after", ""))

    def _unreachable(self, error: BaseException) -> PlanError:
        why = self.without_key(str(error) or type(error).__name__)[:300]
        hint = "Nothing was written. See that the endpoint is up and the URL right, then resume the run."
        return refusal("tool_failed", f"The model at {self.url} could not be asked: {why}", hint)


def error_text(body: str) -> str:
    """What an error's body says, on one line. Servers differ in where they put it."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        value = body
    for key in ("error", "detail", "message"):
        if isinstance(value, dict) and value.get(key):
            value = value[key]
    return " ".join(str(value).split()).encode(errors="replace").decode()


def _address(url: str) -> tuple[str, str, dict[str, str]]:
    """The base URL, its host and its query. A URL can hold a secret, so a bad one is not repeated."""
    hint = "Write the endpoint's base, such as http://127.0.0.1:8080/v1, and put the key in PLANLOG_MODEL_KEY."
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except (ValueError, TypeError, AttributeError):
        sound = False
    if not sound or not parts.hostname:
        raise refusal("invalid_args", "The model's URL is not an http or https address.", hint)
    if "@" in parts.netloc:
        raise refusal("invalid_args", "The model's URL holds a user name or a password.", hint)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path}", parts.hostname, dict(parse_qsl(parts.query))
