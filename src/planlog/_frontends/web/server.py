"""Serve the page on loopback until the process is asked to end."""

import os
import secrets
import socket
from typing import Self

import uvicorn

from planlog._core.problems import refusal
from planlog._frontends.web.actions import Actions
from planlog._frontends.web.guard import Guard
from planlog._frontends.web.routes import Routes

_LOOPBACK = "127.0.0.1"


class Server:
    """It listens from the moment that it is made, so its address works before `serve` is called."""

    def __init__(self, desk: Actions, run: str | None = None, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            message = f"The page cannot listen on port {port}: {os.strerror(error.errno or 0)}."
            raise refusal("setup", message, "Leave out --port to get one that is free.") from error
        token, port = secrets.token_urlsafe(32), self._socket.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            Guard(Routes(desk, token, run).app, token, port),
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
