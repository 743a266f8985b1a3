from contextlib import ExitStack
from pathlib import Path

import pytest
from support.browsing import PATIENCE, actions_of, chromium, served


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture(scope="package")
def tab(browser):
    """A new tab costs more than most tests. Each test's server has another port, so they share no storage."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
    return page, faults


@pytest.fixture
def page(tab):
    """Any breach of the page's own policy, fault of its script or request to another address fails the test."""
    page, faults = tab
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    faults.clear()
    yield page
    assert faults == []


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def visit(project, page, servers):
    """Serves the page of a plan, a run or the inbox, opens it, and gives the plan's file."""
    project.write("app.py", "import os\nTRIES = 1\n")
    project.write("build/lib/old.o", "old")

    def visit(plan=None, run=None, **authority):
        file = plan if isinstance(plan, Path) else plan and Path(project.save(plan))
        page.goto(servers.enter_context(served(actions_of(project, file, **authority), run)))
        return file

    return visit
