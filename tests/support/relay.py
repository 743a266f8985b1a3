"""A loopback relay to the tests' PostgreSQL server, which loses a connection at a chosen moment."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._awaited, self._fault = [], None
        self._closed = threading.Event()
        self.has_struck = False
        threading.Thread(target=self._accept, daemon=True).start()

    def strike(self, fault, *words):
        """Once planlog has sent these words in turn: lose the `request`, lose the `answer`, or `freeze`."""
        self._awaited, self._fault = [word.encode() for word in words], fault

    def close(self):
        self._closed.set()

    def _accept(self):
        with self._listener:
            while not self._closed.is_set():
                if select.select([self._listener], [], [], 0.05)[0]:
                    threading.Thread(target=self._carry, args=self._listener.accept()[:1], daemon=True).start()

    def _carry(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._port)) as server:
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not self._closed.is_set():
                for source in select.select([client, server], [], [], 0.05)[0]:
                    data = source.recv(1 << 16)
                    if not data or (source is client and self._strikes(data, server)):
                        return
                    (server if source is client else client).sendall(data)

    def _strikes(self, data, server):
        if not self._awaited or self._awaited[0] not in data:
            return False
        del self._awaited[0]
        if self._awaited:
            return False
        self.has_struck = True
        if self._fault == "answer":
            server.sendall(data)
            server.recv(1 << 16)
        elif self._fault == "freeze":
            self._closed.wait()
        return True
