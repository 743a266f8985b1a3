"""The review page of a scratch project, served from this process, and Chromium to look at it."""

import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from planlog._frontends.web.actions import Actions, PlanFile
from planlog._frontends.web.server import Server

FIX = """fix = edit(match('app.py', "TRIES = 1"), "TRIES = 3").\nclean = delete(build).\n"""
PATIENCE = int(os.environ.get("PAGE_PATIENCE", 60_000))

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=PATIENCE)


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
    plan = file and PlanFile(Path(file).name, Path(file).read_bytes, {}, str(file))
    return Actions(project.operator(), lambda draft: project.workspace(draft=draft, **authority), plan)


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


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def confirm(page, opener, name):
    page.get_by_role("button", name=opener).click()
    press(page, name)


@contextmanager
def saving(page):
    """Until the server has kept what is ticked or viewed inside."""
    with page.expect_response("**/marks?*"):
        yield


def come_back(page):
    """To its window, at which the page asks at once what is new."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def step(page, name):
    return page.locator(f'article[aria-label="Step {name}"]')


def ticked(page):
    return page.evaluate("[...document.querySelectorAll('[name=step]:checked')].map(box => box.ariaLabel.slice(8))")


def expect_status(page, status):
    expect(page.locator("h1 .pill")).to_have_text(status)


def expect_accessible(page):
    """By axe-core's rules for WCAG 2.2 AA and its best practices."""
    tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
    found = Axe().run(page, options={"runOnly": tags, "resultTypes": ["violations"]}).response["violations"]
    assert [(rule["id"], rule["nodes"][0]["html"][:200], rule["nodes"][0]["failureSummary"]) for rule in found] == []


def released(project):
    return [f"{each.effect}@{each.target}" for each in project.operator().releases() if each.state == "active"]
