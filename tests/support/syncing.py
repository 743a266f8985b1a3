"""Take one sync through its adapter as the engine does, and loopback servers for it to fail against."""

import http.server
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from planlog._adapters.git.adapter import SyncAdapter
from planlog._adapters.view import Overlay
from planlog._core.effects import Admitted, Effect, Outcome
from planlog._core.ports import Roots
from planlog._core.problems import PlanError

ATTEMPT = "attempt-1"


def adapter(work):
    return SyncAdapter(Roots(str(work), str(work.parent / "home")))


def preview(work, op, certain=True, **args):
    view = Overlay(str(work))
    view.certain = certain
    return adapter(work).preview(adapter(work).complete({"op": op, **args}), view)


def effect(work, op, **args):
    seen = preview(work, op, **args)
    assert seen.misfit is None, seen.misfit
    return Effect("sync_remote", "sync_remote", op, seen.payload, seen.evidence)


def perform(work, admitted_effect, cancelled=lambda: False):
    try:
        return adapter(work).perform(Admitted(ATTEMPT, admitted_effect), SimpleNamespace(cancelled=cancelled))
    except PlanError as error:
        return Outcome("failed", problem=error.errors[0])


def sync(work, op, cancelled=lambda: False, **args):
    return perform(work, effect(work, op, **args), cancelled)


def failure(outcome):
    """The message of a sync that must have failed."""
    assert (outcome.status, outcome.problem.kind) == ("failed", "sync_failed"), outcome
    assert outcome.problem.hint
    return outcome.problem.message


@contextmanager
def refusing_server():
    """The address of a server that asks every caller for a login and accepts none."""

    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
