"""A chat endpoint on loopback that follows a script, and keeps what it was sent."""

import json
import select
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import planlog

SILENCE = object()
"""A reply that never comes."""


class Raw(NamedTuple):
    status: int
    body: str
    headers: tuple = ()


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}
    return Raw(200, json.dumps({"object": "chat.completion", "choices": [choice]}))


def action(path, old, new, operation="replace"):
    target = {"path": path} if old is None else {"path": path, "match": old}
    return json.dumps({"target": target, "operation": operation, "content": new})


class Script(ThreadingHTTPServer):
    """Replies are given in turn, and the last one is repeated. One may be a function of the request's body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.bodies, self.headers, self.paths = [], [], [], []
        self.hung_up = threading.Event()

    def model(self, *replies, **options):
        self.replies += replies
        return planlog.Model("scripted", self.url, **options)

    @property
    def calls(self):
        return len(self.bodies)

    def said(self, call=-1):
        return [message["content"] for message in self.bodies[call]["messages"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.headers.append({name.lower(): value for name, value in self.headers.items()})
        script.paths.append(self.path)
        script.bodies.append(body)
        reply = script.replies[min(script.calls, len(script.replies)) - 1]
        reply = reply(body) if callable(reply) else reply
        if reply is SILENCE:
            if select.select([self.connection], [], [], 60)[0]:
                script.hung_up.set()
            return
        status, text, headers = reply if isinstance(reply, Raw) else completion(reply)
        self.send_response(status)
        for name, value in {"Content-Length": str(len(text.encode())), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted():
    with Script() as script:
        threading.Thread(target=script.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield script
        finally:
            script.shutdown()
