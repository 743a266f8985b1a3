"""The only way out for a command that names its hosts: a proxy outside the sandbox, for plain HTTP and CONNECT."""

import contextlib
import fcntl
import os
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import urlsplit

import h11

from planlog._adapters.sandbox.hosts import Destination, Hosts, Refused, Route
from planlog._adapters.sandbox.port import Traffic

_MOST_CONNECTIONS = 128
_MOST_NOTED = 1000
_CONNECT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_PIPE_BYTES = 1 << 20
_FOR_ONE_HOP = {b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection", b"upgrade"}

_Headers = Iterable[tuple[bytes, bytes]]


class Proxy:
    """It serves the listening socket that is sent to `door`, and ends all its connections when it is left."""

    def __init__(self, hosts: Sequence[str], environment: Mapping[str, str]) -> None:
        self.hosts = Hosts(hosts, environment)
        self._asked: dict[Destination, Refused | None] = {}
        self._faults: dict[Destination, str] = {}
        self._mine, self.door = socket.socketpair()
        self._open: set[socket.socket] = set()
        self._ended, self._lock = False, threading.Lock()
        self._room = threading.Semaphore(_MOST_CONNECTIONS)

    def __enter__(self) -> Self:
        _in_background(self._listen)
        return self

    def __exit__(self, *_: object) -> None:
        self.door.close()
        with self._lock:
            self._ended = True
            for connection in self._open:
                _shut(connection, socket.SHUT_RDWR)

    def traffic(self) -> Traffic:
        asked = dict(sorted(self._asked.copy().items(), key=lambda item: item[0]))
        return Traffic(
            {str(destination): refusal is None for destination, refusal in asked.items()},
            {refusal.needs.entry: str(refusal) for refusal in asked.values() if refusal},
            tuple(self._faults.copy().values()),
        )

    def _listen(self) -> None:
        with self._holding(self._mine):
            _, descriptors, _, _ = socket.recv_fds(self._mine, 1, 1, socket.MSG_CMSG_CLOEXEC)
        for descriptor in descriptors:
            with self._holding(socket.socket(fileno=descriptor)) as listener:
                while self._room.acquire():
                    _in_background(self._serve, listener.accept()[0])

    @contextlib.contextmanager
    def _holding(self, connection: socket.socket) -> Iterator[socket.socket]:
        with connection:
            with self._lock:
                if self._ended:
                    raise ConnectionAbortedError
                self._open.add(connection)
            try:
                yield connection
            finally:
                _shut(connection, socket.SHUT_RDWR)
                with self._lock:
                    self._open.discard(connection)

    def _serve(self, client: socket.socket) -> None:
        """One request. A second on the same connection could name another host."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._room.release)
            stack.enter_context(self._holding(client))
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reader = h11.Connection(h11.SERVER)
            try:
                if not isinstance(request := _next(reader, client), h11.Request):
                    return None
                destination = _destination(request)
            except (h11.ProtocolError, ValueError):
                return _answer(client, HTTPStatus.BAD_REQUEST, "This is a proxy for http:// addresses and CONNECT.")
            try:
                route = self._route(destination, tunnel=request.method == b"CONNECT")
                server = stack.enter_context(self._holding(_connect(route)))
                early = _open_tunnel(server, destination, route) if request.method == b"CONNECT" else b""
            except Refused as refusal:
                return _answer(client, HTTPStatus.FORBIDDEN, str(refusal))
            except (OSError, h11.ProtocolError) as error:
                fault = f"{destination} cannot be reached: {getattr(error, 'strerror', None) or error}."
                self._faults[destination] = fault
                return _answer(client, HTTPStatus.BAD_GATEWAY, fault)
            if request.method == b"CONNECT":
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n" + early)
                server.sendall(reader.trailing_data[0])
                sending = _in_background(_relay, client, server)
            else:
                writer = h11.Connection(h11.CLIENT)
                server.sendall(writer.send(_onward(request, route)) or b"")
                sending = _in_background(_pass_body, reader, client, writer, server)
            try:
                if request.method != b"CONNECT":
                    _pass_head(request, server, client)
                _relay(server, client)
                sending.join()
            finally:
                for connection in (client, server):
                    _shut(connection, socket.SHUT_RDWR)
                sending.join()

    def _route(self, destination: Destination, *, tunnel: bool) -> Route:
        refusal = None
        try:
            return self.hosts.route(destination, tunnel=tunnel)
        except Refused as error:
            refusal = error
            raise
        finally:
            if len(self._asked) < _MOST_NOTED or (refusal is None and destination not in self._asked):
                self._asked[destination] = refusal or self._asked.get(destination)


def _destination(request: h11.Request) -> Destination:
    """From the request's own line. No header has a say."""
    target, tunnel = request.target.decode("ascii"), request.method == b"CONNECT"
    url = urlsplit(f"//{target}" if tunnel else target)
    if url.scheme != ("" if tunnel else "http"):
        raise ValueError(target)
    return Destination.of(url.hostname or "", url.port or (443 if tunnel else 80))


def _connect(route: Route) -> socket.socket:
    """To the very addresses that were judged: a second look-up of the name could give others."""
    error = OSError("it has no address")
    for address in route.addresses:
        try:
            server = socket.create_connection((address, route.port), _CONNECT_SECONDS)
        except OSError as failure:
            error = failure
        else:
            server.settimeout(None)
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return server
    raise error


def _open_tunnel(server: socket.socket, destination: Destination, route: Route) -> bytes:
    """Through the machine's own proxy, if there is one. Gives what has already come through."""
    if not route.proxied:
        return b""
    upstream, name = h11.Connection(h11.CLIENT), str(destination).encode()
    for event in (
        h11.Request(method="CONNECT", target=name, headers=[(b"Host", name), *route.login]),
        h11.EndOfMessage(),
    ):
        server.sendall(upstream.send(event) or b"")
    answer = _next(upstream, server)
    if not isinstance(answer, h11.Response) or answer.status_code // 100 != 2:
        raise OSError(f"the machine's own proxy answered {getattr(answer, 'status_code', 'nothing')}")
    return upstream.trailing_data[0]


def _onward(request: h11.Request, route: Route) -> h11.Request:
    url = urlsplit(request.target.decode("ascii"))
    host, path = url.netloc.rpartition("@")[2], (url.path or "/") + (f"?{url.query}" if url.query else "")
    headers = [(b"Host", host.encode()), *_closing(request.headers.raw_items(), b"host"), *route.login]
    return h11.Request(method=request.method, target=f"http://{host}{path}" if route.proxied else path, headers=headers)


def _pass_body(reader: h11.Connection, client: socket.socket, writer: h11.Connection, server: socket.socket) -> None:
    try:
        while isinstance(event := _next(reader, client), h11.Data | h11.EndOfMessage):
            server.sendall(writer.send(event) or b"")
            if isinstance(event, h11.EndOfMessage):
                break
        _drain(client)
        _shut(server, socket.SHUT_WR)
    except h11.ProtocolError:
        _shut(server, socket.SHUT_RDWR)


def _pass_head(request: h11.Request, server: socket.socket, client: socket.socket) -> None:
    """The answer's head, which must tell the client not to use the connection again."""
    reader = h11.Connection(h11.CLIENT)
    reader.send(h11.Request(method=request.method, target="/", headers=[("Host", "")]))
    while isinstance(answer := _next(reader, server), h11.InformationalResponse | h11.Response):
        final, headers = isinstance(answer, h11.Response), answer.headers.raw_items()
        client.sendall(_head(answer.status_code, answer.reason, _closing(headers) if final else headers))
        if final:
            client.sendall(reader.trailing_data[0])
            return


def _relay(source: socket.socket, sink: socket.socket) -> None:
    try:
        passed = 0
        while passed < _PIPE_BYTES and (data := source.recv(_CHUNK_BYTES)):
            sink.sendall(data)
            passed += len(data)
        if passed >= _PIPE_BYTES:
            _splice(source, sink)
    finally:
        _shut(sink, socket.SHUT_WR)


def _splice(source: socket.socket, sink: socket.socket) -> None:
    """Inside the kernel, with no copy of ours. It takes a large pipe, of which a user may have only a few."""
    out_of, into = os.pipe()
    try:
        with contextlib.suppress(OSError):
            fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        while count := os.splice(source.fileno(), into, _PIPE_BYTES):
            while count:
                count -= os.splice(out_of, sink.fileno(), count)
    finally:
        os.close(out_of)
        os.close(into)


def _next(connection: h11.Connection, source: socket.socket) -> object:
    while (event := connection.next_event()) is h11.NEED_DATA:
        connection.receive_data(source.recv(_CHUNK_BYTES))
    return event


def _closing(headers: _Headers, *without: bytes) -> list[tuple[bytes, bytes]]:
    kept = [(name, value) for name, value in headers if name.lower() not in {*_FOR_ONE_HOP, *without}]
    return [*kept, (b"Connection", b"close")]


def _head(status: int, reason: bytes, headers: _Headers) -> bytes:
    lines = [b"HTTP/1.1 %d %s" % (status, reason), *(b"%s: %s" % header for header in headers)]
    return b"\r\n".join(lines) + b"\r\n\r\n"


def _answer(client: socket.socket, status: HTTPStatus, reason: str) -> None:
    body = f"planlog: {reason}\n".encode()
    headers = _closing([(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body))])
    client.sendall(_head(status, status.phrase.encode(), headers) + body)
    # Closing with a request's body unread would reset the connection, and the answer could be lost.
    _shut(client, socket.SHUT_WR)
    _drain(client)


def _drain(connection: socket.socket) -> None:
    while connection.recv(_CHUNK_BYTES):
        pass


def _shut(connection: socket.socket, how: int) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def _in_background(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    def quietly() -> None:
        # Either side may hang up at any time, and its peer then learns of that by the closed connection.
        with contextlib.suppress(OSError, h11.ProtocolError):
            work(*arguments)

    thread = threading.Thread(target=quietly, name="planlog-proxy", daemon=True)
    thread.start()
    return thread
