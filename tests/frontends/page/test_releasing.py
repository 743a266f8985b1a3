"""Releasing and refusing on the page, in Chromium, as a person would."""

import re

from playwright.sync_api import expect
from support.browsing import (
    FIX,
    actions_of,
    expect_accessible,
    expect_status,
    press,
    released,
    saving,
    served,
    step,
    ticked,
)

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;{{7*7}}"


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


def test_a_tool_that_does_not_wait_and_a_release_that_covers_nothing_are_pointed_out(project, page, visit):
    project.operator().release_pair("edit", "src/*")
    test, publish = {"command": ["false"]}, {"name": "publish", "target": "site"}
    visit({"steps": [{"id": "test", "op": "run", "args": test}, {"id": "ship", "op": "tool", "args": publish}]})
    expect(page.locator("#warnings")).to_contain_text("ship This step does not wait for the command test")
    expect(page.locator("#warnings")).to_contain_text("edit@src/* covers nothing")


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


def test_a_child_plans_steps_are_released_under_their_parent(project, page, visit):
    visit('job = delegate("tidy", [tool(delete)]).', experts={"delegate": lambda request: "delete(build)."})
    press(page, "Run")
    expect(step(page, "job/s1")).to_contain_text("delete@build")
    page.get_by_label("Release job/s1").check()
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    expect(page.locator("#receipts [data-field=step]")).to_have_text("job/s1")


def test_a_models_edit_is_shown_before_it_is_written(project, page, visit):
    action = {"target": {"path": "app.py", "match": "TRIES = 1"}, "operation": "replace", "content": "TRIES = 9"}
    visit("""ask = edit('app.py', instruction("try more")).""", experts={"edit": lambda request: action})
    press(page, "Release 1 effect")
    press(page, "Run")
    expect(step(page, "ask").locator("ins mark")).to_have_text("9")
    assert (ticked(page), project.read("app.py")) == ([], "import os\nTRIES = 1\n")
    page.get_by_label("Release ask").check()
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    assert project.read("app.py") == "import os\nTRIES = 9\n"


def test_a_refusal_outlasts_a_release_a_reload_a_new_step_and_the_server(project, page, visit, servers):
    plan = "create(one, x).\ndelete(build).\ncreate(two, x).\n"
    file = visit(plan)
    with saving(page):
        page.get_by_label("Release s2").uncheck()
    page.reload()
    assert ticked(page) == ["s1", "s3"]

    file.write_text("create(first, x).\n" + plan.replace("two, x", "two, y"))
    page.reload()
    assert ticked(page) == ["s2"]
    expect(page.locator(".unticked")).to_have_text(["unticked", "new", "changed"])
    press(page, "Release 1 effect")
    assert (released(project), ticked(page)) == (["create@one"], [])
    expect(page.locator("#release-button")).to_be_disabled()

    servers.close()
    visit(file)
    assert ticked(page) == []
    with saving(page):
        page.get_by_label("Release s3").check()
    page.reload()
    assert ticked(page) == ["s3"]


def test_without_scripts_a_refusal_stays_too_and_twins_are_told_apart(project, browser, servers):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(servers.enter_context(served(actions_of(project, project.save("run([true]). run([true]).")))))
        page.get_by_label("Release s2").uncheck()
        press(page, "Release the ticked steps")
        expect(page.locator(".step .pill")).to_have_text(["released", "held"])
        expect(page.get_by_label("Release s2")).not_to_be_checked()


def test_a_run_is_declined_with_a_reason_by_keyboard(project, page, visit):
    visit()
    run = project.workspace().run(FIX).run
    project.operator().release(run=run, only="fix")
    visit(run=run)
    page.get_by_role("button", name="Decline…").press("Enter")
    page.keyboard.type("keep <b>build</b>: a jar is in it")
    expect_accessible(page)
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect_status(page, "aborted")
    expect(page.locator("#errors")).to_contain_text("declined: keep <b>build</b>: a jar is in it")
    assert released(project) == []
    visit(FIX)
    expect(page.locator("#warnings")).to_contain_text("a jar is in it")
    assert ticked(page) == ["clean"]


def test_a_run_that_no_longer_fits_can_still_be_declined(project, page, visit):
    run = project.workspace().run("create('app.txt', x).").run
    project.write("app.txt")
    visit(run=run)
    expect(page.locator("#errors")).to_contain_text("already_exists")
    page.get_by_role("button", name="Decline…").click()
    page.get_by_label("Reason").fill("too late")
    press(page, "Decline the run")
    expect_status(page, "aborted")


def test_a_notice_is_right_after_a_double_click_and_gone_after_a_reload(project, page, visit):
    visit(FIX)
    first_click = """form => fetch(form.action,
        {method: 'POST', body: new URLSearchParams(new FormData(form)), redirect: 'manual'})"""
    page.locator("#release").evaluate(first_click)
    press(page, "Release 2 effects")
    expect(page.locator("#notice")).to_contain_text("Released 2 effects")
    page.reload()
    assert (page.locator("#notice").count(), len(project.operator().releases())) == (0, 2)
