"""Serve the page on loopback, only to whoever was given the address, and only requests made from the page itself."""

import os
import secrets
import socket
from typing import Self

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from planlog._core.problems import refusal
from planlog._frontends.web.actions import Actions
from planlog._frontends.web.pages import content_policy
from planlog._frontends.web.routes import Routes

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, a browser would give the Origin of the page's own forms as `null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """It listens from the moment that it is made, so its address works before `serve` is called."""

    def __init__(self, actions: Actions, run: str | None = None, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            message = f"The page cannot listen on port {port}: {os.strerror(error.errno or 0)}."
            raise refusal("setup", message, "Leave out --port to get one that is free.") from error
        # Connections inherit it. Without it, each answer's body waits 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token, port = secrets.token_urlsafe(32), self._socket.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            _Guard(Routes(actions, token, run).app, token, port),
            ws="none",
            lifespan="on",
            log_config=None,
            log_level="error" if os.environ.get("PLANLOG_DEBUG") else "critical",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()


class _Guard:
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
