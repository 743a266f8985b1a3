"""What the proxy for named hosts costs: a download on loopback through it, and a command that has no use for it."""

import http.server
import os
import sys
import tempfile
import threading
from pathlib import Path

from measure import Side, compare

import planlog

SIZE = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000_000


class Sender(http.server.SimpleHTTPRequestHandler):
    """As fast as a server can be, which is the hardest case for a proxy."""

    def copyfile(self, source, outputfile):
        self.connection.sendfile(source)

    def log_message(self, *_):
        pass


def side(name: str, folder: Path, argv: list[str], **options: object) -> Side:
    plan = planlog.parse({"steps": [{"id": "a", "op": "run", "args": {"command": argv, **options}}]})
    pairs = [(check.effect, check.target) for check in planlog.check(plan).checks]
    workspace = planlog.Workspace(folder / "work", releases=pairs, home=folder / "home")

    def work() -> None:
        report = workspace.run(plan)
        assert report.passed, report.errors

    work()
    return Side(name, work)


def main(folder: Path) -> None:
    (folder / "work").mkdir()
    (folder / "file").write_bytes(os.urandom(SIZE))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), lambda *given: Sender(*given, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    for way, flags in (("plain HTTP", []), ("CONNECT", ["--proxytunnel"])):
        fetch = ["curl", "-fsS", *flags, "-o", "/dev/null", f"http://{host}/file"]
        proxied, direct = side("proxy", folder, fetch, network=[host]), side("direct", folder, fetch, network=True)
        compare(f"a step that downloads {SIZE // 10**6} MB by {way}", proxied, direct, rounds=15)
    closed, shared = side("no network", folder, ["true"]), side("all of it", folder, ["true"], network=True)
    compare("a step with no network, against one with all of it and so no proxy", closed, shared, rounds=25)
    named = side("named hosts", folder, ["true"], network=[host])
    compare("a step that names hosts and asks for none, against one with no network", named, closed, rounds=25)


with tempfile.TemporaryDirectory() as scratch:
    os.environ["HOME"] = scratch
    main(Path(scratch))
