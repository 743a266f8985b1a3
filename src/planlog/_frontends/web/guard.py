"""Let through only the requests of whoever was given the address, made from the page itself."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from planlog._frontends.web.assets import content_policy

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, a browser would give the Origin of the page's own forms as `null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token travels in the address. A cookie would also be sent to every other port of this machine."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._headers = _HEADERS | {"Content-Security-Policy": content_policy(served=True)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        objection = None if scope["type"] == "lifespan" else self._objection(Request(scope))
        answer = PlainTextResponse(f"Refused: {objection}\n", 403) if objection else self._app
        await answer(scope, receive, send_with_headers)

    def _objection(self, request: Request) -> str | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return "the page answers only as 127.0.0.1 or localhost, on its own port."
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            return "the request does not come from the page itself."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "the token is missing or wrong. Open the whole address that `planlog review` printed."
        return None
