"""Web servers on loopback."""

import contextlib
import http.server
import ssl
import subprocess
import threading


class _Quiet(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_request(self, *_):
        self.server.seen.append((self.requestline, self.headers))

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextlib.contextmanager
def serving(folder, certificate=None):
    """Gives the files in a folder, and echoes what is posted. `host` is its address, and `seen` its requests."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), lambda *given: _Quiet(*given, directory=str(folder)))
    server.seen, server.host = [], f"127.0.0.1:{server.server_port}"
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def certificate_for(name, path):
    """A file with a key and a certificate that it has signed."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1".split()  # noqa: SIM905
    subject = "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"
    subprocess.run(
        ["openssl", "req", "-x509", *key, *subject, "-keyout", path, "-out", path], check=True, capture_output=True
    )
    return str(path)
