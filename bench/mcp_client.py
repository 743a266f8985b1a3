"""An MCP client of a few lines, so that what is measured is the server."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

PLANLOG = [sys.executable, "-m", "planlog", "mcp"]


class Client:
    """It says yes to every dialog, and keeps what it was shown and told."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self._server, self._sent = server, 0
        self.questions: list[str] = []
        self.replies: list[str] = []

    def call(self, tool: str, **arguments: Any) -> dict[str, Any]:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        self.replies.append(result["content"][0]["text"])
        return result["structuredContent"]

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        self._sent += 1
        self.send(id=self._sent, method=method, params=params)
        while "method" in (message := json.loads(self._server.stdout.readline())):
            if message["method"] == "elicitation/create":
                self.questions.append(message["params"]["message"])
                self.send(id=message["id"], result={"action": "accept", "content": {"release": True}})
        return message["result"]

    def send(self, **message: Any) -> None:
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()


@contextmanager
def connected(command: Sequence[Any]) -> Iterator[Client]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        client, me = Client(server), {"name": "bench", "version": "0"}
        client.request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {"elicitation": {}}, "clientInfo": me}
        )
        client.send(method="notifications/initialized")
        yield client
