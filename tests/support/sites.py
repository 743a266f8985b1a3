"""Web servers on loopback."""

import contextlib
import http.server
import io
import os
import shutil
import ssl
import subprocess
import tarfile
import threading
import zipfile

import pytest

from planlog._adapters.sandbox import hosts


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


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def stand_in_resolver(monkeypatch):
    """The only one that the proxy asks. Gives its table."""
    known = {"localhost": ["127.0.0.1"]}

    def resolve(host):
        if host not in known and not host[0].isdigit():
            raise OSError("no such name")
        return known.get(host, [host])

    monkeypatch.setattr(hosts, "resolve", resolve)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return known


def archive_of(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path.read_bytes()


def publish_wheel(folder):
    """Makes the folder a package index, at /simple, that has `answer`."""
    name, facts = "answer-1.0-py3-none-any.whl", "answer-1.0.dist-info"
    (page := folder / "simple/answer").mkdir(parents=True)
    (page / "index.html").write_text(f'<!DOCTYPE html><a href="{name}">{name}</a>')
    with zipfile.ZipFile(page / name, "w") as wheel:
        wheel.writestr("answer.py", "N = 42\n")
        wheel.writestr(f"{facts}/METADATA", "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n")
        wheel.writestr(f"{facts}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{facts}/RECORD", "")
