"""The review page of a scratch project, served from this process, and Chromium to look at it."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from planlog._frontends.web.actions import Actions, PlanFile
from planlog._frontends.web.server import Server

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium(home):
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None and not shutil.which("apt-get"):
        pytest.skip("Chromium is not on the PATH, and scripts/setup can install it only with apt.")
    assert program, "Chromium is not on the PATH. Run scripts/setup."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=_QUIET, env={**os.environ, "HOME": str(home)}
        )
        yield browser
        browser.close()


def actions_of(project, file=None, **authority):
    plan = file and PlanFile(Path(file).name, Path(file).read_bytes, {})
    return Actions(project.operator(), project.workspace(**authority), plan)


@contextmanager
def served(actions, run=None):
    """Gives the page's address."""
    with Server(actions, run) as server:
        thread = threading.Thread(target=server.serve)
        thread.start()
        try:
            yield server.url
        finally:
            server.stop()
            thread.join()
