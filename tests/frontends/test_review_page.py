"""The review page, used in Chromium as a person would use it."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browsing import actions_of, chromium, served
from support.project import Project

from planlog._frontends.web.pages import Pages

FIX = """fix = edit(match('app.py', "TRIES = 1"), "TRIES = 3").\nclean = delete(build).\n"""
WAITS = "printf '\\\\033[31m<b>early</b>\\\\n'; until [ -e go ]; do sleep 0.05; done"
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;{{7*7}}"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Any breach of the page's own policy, fault of its script or request to another address fails the test."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url))
    yield page
    page.context.close()
    assert faults == []


@pytest.fixture
def visit(project, page):
    """Serves the page of a plan, a run or the inbox, opens it, and gives the plan's file."""
    project.write("app.py", "import os\nTRIES = 1\n")
    project.write("build/lib/old.o", "old")
    with ExitStack() as servers:

        def visit(plan=None, run=None, **authority):
            file = plan and Path(project.save(plan))
            page.goto(servers.enter_context(served(actions_of(project, file, **authority), run)))
            return file

        yield visit


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def step(page, name):
    return page.get_by_role("article", name=f"Step {name}", exact=True)


def expect_status(page, status):
    expect(page.locator("h1 .pill")).to_have_text(status)


def released(project):
    return [f"{each.effect}@{each.target}" for each in project.operator().releases() if each.state == "active"]


def test_a_plan_is_seen_released_run_and_undone(project, page, visit):
    visit(FIX)
    before = project.snapshot()
    expect(step(page, "fix").locator("del")).to_have_text("TRIES = 1")
    expect(step(page, "fix").locator("ins mark")).to_have_text("3")
    expect(step(page, "fix").locator(".k").first).to_have_text("import")
    expect(step(page, "clean")).to_contain_text("removes 'build/lib/old.o'")
    expect(page.locator(".node.expert_owned")).to_contain_text("edit app.py")
    expect(page.locator(".node.plan_native .word")).to_have_text("held")
    expect(page.get_by_role("button", name="Run")).to_be_disabled()

    press(page, "Release 2 effects")
    assert (released(project), project.snapshot()) == (["edit@app.py", "delete@build"], before)
    press(page, "Run")
    expect_status(page, "completed")
    assert (project.read("app.py"), project.exists("build")) == ("import os\nTRIES = 3\n", False)
    expect(page.locator("#receipts .pill")).to_have_text(["observed"] * 2)

    page.get_by_role("button", name="Undo…").click()
    press(page, "Undo the run")
    expect(page.locator(".node .word")).to_have_text(["undone"] * 2)
    assert project.snapshot() == before


def test_some_steps_are_released_by_keyboard_alone(project, page, visit):
    visit(FIX)
    for key in "jxa":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Release 1 effect")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert released(project) == ["edit@app.py"]
    expect(page.locator(".step .pill")).to_have_text(["held", "released"])
    expect(page.get_by_role("button", name="Run")).to_be_disabled()


def test_a_changed_workspace_releases_nothing_and_shows_the_new_diff(project, page, visit):
    visit(FIX)
    page.get_by_label("Release clean").uncheck()
    project.write("app.py", "import sys\nTRIES = 1\n")
    press(page, "Release 1 effect")
    expect(page.locator("#notice")).to_contain_text(re.compile(r"workspace changed.*Changed:\s+fix\s*$", re.S))
    expect(step(page, "fix")).to_contain_text("import sys")
    expect(step(page, "fix").locator(".flag")).to_have_text("changed")
    assert released(project) == []
    page.get_by_label("Release fix").check()
    press(page, "Release 1 effect")
    assert released(project) == ["edit@app.py"]


def test_a_changed_plan_file_is_not_run_although_it_is_covered(project, page, visit):
    for target in ("build", "app.py"):
        project.operator().release_pair("delete", target)
    visit("delete(build).").write_text("delete('app.py').")
    press(page, "Run")
    expect(page.locator("#notice")).to_contain_text("Nothing was run: the plan file changed")
    assert (project.exists("app.py"), project.exists("build")) == (True, True)


def test_output_and_receipts_show_while_a_run_goes_on_and_it_can_be_stopped(project, page, visit):
    visit(f'{FIX}wait = run([sh, "-c", "{WAITS}"]).')
    press(page, "Release 3 effects")
    press(page, "Run")
    expect(step(page, "wait").locator(".output")).to_have_text("<b>early</b>")
    expect(page.locator(".node .word")).to_have_text(["completed", "completed", "running"])
    expect(page.locator("#receipts .pill")).to_have_text(["observed", "observed", "running"])
    press(page, "Stop")
    expect_status(page, "interrupted")
    project.write("go")
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")


def test_unreviewed_content_holds_the_run_for_a_second_look(project, page, visit):
    visit("said = run([echo, hello]).\nsave = create('said.txt', expr(field(input(said), stdout))).")
    expect(page.locator("#cautions")).to_contain_text("Content not known yet: said.txt")
    press(page, "Release 2 effects")
    press(page, "Run")
    expect(step(page, "save").locator("ins")).to_have_text("hello")
    page.get_by_label("Release save").check()
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    assert project.read("said.txt") == "hello\n"


def test_a_wrong_token_shows_nothing(page, visit):
    visit(FIX)
    assert page.goto(page.url[:-1]).status == 403
    assert "app.py" not in page.content()


def test_markup_and_hidden_characters_stay_visible_text(project, page, visit):
    name = f"{MARKUP}\u202e\n.html"
    steps = [{"id": "a", "op": "create", "args": {"path": name, "content": "</code><script>x</script>\x1b\u3164\n"}}]
    visit({"steps": steps})
    shown = f"{MARKUP}\\u202e\\n.html"
    expect(step(page, "a").locator("bdi")).to_have_text(shown)
    expect(step(page, "a").locator("ins")).to_have_text("</code><script>x</script>\\x1b\\u3164")
    expect(page.locator(".node title")).to_have_text(f"a: create {shown}")
    press(page, "Release 1 effect")
    assert released(project) == [f"create@{name}"]
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator("#releases bdi")).to_have_text(shown)
    assert (page.locator("img").count(), "\u202e" in page.content()) == (0, False)


def test_the_inbox_leads_to_a_held_run_and_revokes(project, page, visit):
    visit()
    run = project.workspace().run(FIX).run
    page.get_by_role("link", name="Show what is new").click()
    page.locator("#waiting").get_by_role("link", name=run).click()
    press(page, "Release 2 effects")
    page.get_by_role("link", name="Inbox").click()
    press(page, "Revoke delete@build")
    assert released(project) == ["edit@app.py"]
    page.get_by_role("link", name=run).click()
    expect(step(page, "clean")).to_contain_text("release-revoked")


def test_another_workspaces_run_can_be_released_but_not_run(each_database, project, page, visit):
    other = Project(project.base / "other")
    other.write("logs/a.log")
    run = other.workspace().run("delete(logs).").run
    visit()
    page.get_by_role("link", name=run).click()
    expect(step(page, "s1")).to_contain_text("removes 'logs/a.log'")
    press(page, "Release 1 effect")
    expect(step(page, "s1").locator(".pill")).to_have_text("released")
    expect(page.locator("#actions").get_by_role("button")).to_have_text(["Decline…"])
    assert other.workspace().resume(run).status == "completed"


def test_an_indeterminate_step_is_resolved(project, page, visit):
    plan = "run(command([sleep, 60], [network, timeout(0.1)]))."
    run = project.release_and_run(plan).run
    visit(run=run)
    expect_status(page, "indeterminate")
    press(page, "It was applied")
    expect_status(page, "completed")


def test_a_child_plans_steps_are_released_under_their_parent(project, page, visit):
    visit('job = delegate("tidy", [tool(delete)]).', experts={"delegate": lambda request: "delete(build)."})
    press(page, "Run")
    expect(step(page, "job/s1")).to_contain_text("delete@build")
    page.get_by_label("Release job/s1").check()
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    expect(page.locator("#receipts [data-field=step]")).to_have_text("job/s1")


def test_a_narrow_dark_screen_needs_no_sideways_scrolling(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(FIX + f"create('{'long' * 50}.txt', \"{'wide' * 200}\").")
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(background) != light) == (360, True)
    old, new = (step(page, "fix").locator(side).bounding_box() for side in ("del", "ins"))
    assert old["x"] == new["x"] and old["y"] < new["y"]


def test_a_thousand_steps_and_ten_thousand_lines_are_all_there(project, page, visit):
    project.write("big.py", "".join(f"old_{n} = {n}\n" for n in range(5000)))
    lines = "".join(f"new_{n} = {n}\\n" for n in range(5000))
    visit("".join(f"create('f{n}', \"{n}\").\n" for n in range(999)) + f"edit('big.py', \"{lines}\").")
    assert [page.locator(each).count() for each in (".node", ".step", "del", "ins")] == [1000, 1000, 5000, 5999]
    page.keyboard.press("End")
    expect(page.locator("ins").last).to_contain_text("998")
    expect(page.locator("#release-button")).to_have_text("Release 1,000 effects")


def test_the_written_page_stands_alone_and_has_no_controls(project, page, visit):
    file = project.base / "review.html"
    file.write_text(Pages(actions_of(project, project.save(FIX)), token=None).first(None))
    page.goto(file.as_uri())
    old, new = (step(page, "fix").locator(side).bounding_box() for side in ("del", "ins"))
    assert old["y"] == new["y"] and old["x"] < new["x"]
    assert page.locator("form, button, input, script, a[href]:not([href^='#'])").count() == 0
    assert str(project.base) not in file.read_text()
