"""Drafts and their landings in Chromium."""
# ruff: noqa: RUF001

import os

import pytest
from playwright.sync_api import expect
from support.browsing import (
    actions_of,
    confirm,
    expect_accessible,
    expect_status,
    press,
    saving,
    served,
    step,
)
from support.drafts import LINES, Drafting, files_in, sh
from support.project import Project

from planlog._frontends.web.pages import Pages


@pytest.fixture
def draft(project, visit):
    project.write(".gitignore", "*.log\n")
    project.write("notes.txt", LINES)
    project.write("art/logo.png", b"\0\1")
    return Drafting(project, "fix")


def cards(page):
    return page.locator("article .what")


def test_a_landing_leads_with_its_files_and_evidence_and_lands_in_one_go(project, page, visit, draft):
    draft.sh("sed -i s/1/3/ app.py; sed -i 2d notes.txt; mv art/logo.png .; rmdir art; date > test.log")
    draft.sh("grep -q 3 app.py")
    before = files_in(project.root)
    visit(run=draft.workspace.land("ship = create(shipped, x).").run)
    expect(page.locator("h1")).to_contain_text("Landing fix")
    expect(page.locator("#tree a")).to_have_text(["app.py+1 −1", "logo.png", "notes.txt−1", "shipped+1"])
    expect(page.locator("#evidence li")).to_contain_text(["on exactly these files", "changed 4 files"])
    expect(page.locator("#left-out li")).to_have_text("test.log")
    expect(page.locator("#emptied")).to_contain_text("art")
    expect(cards(page)).to_have_text(["edited app.py", "moved logo.png", "edited notes.txt", "ship create@shipped"])
    expect(step(page, "logo.png")).to_contain_text("Moved from art/logo.png")
    exported = Pages(actions_of(project), token=None).first(project.operator().status().run)
    assert all(part in exported for part in ("on exactly these files", "test.log", "art/logo.png", "TRIES"))
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect_accessible(page)

    page.keyboard.press("a")
    expect(page.get_by_role("button", name="Land 3 files and run 1 step")).to_be_focused()
    page.keyboard.press("Enter")
    expect_status(page, "completed")
    expect(page.locator("#totals")).to_have_text("4 files +2 −2")
    expect(cards(page)).to_have_count(4)
    assert (draft.pending(), project.exists("shipped"), project.exists("art")) == ({}, True, False)
    confirm(page, "Undo…", "Undo the run")
    assert files_in(project.root) == before


def test_a_part_lands_with_evidence_of_its_own_and_the_rest_stays_refused(project, page, visit, draft):
    draft.sh("sed -i s/1/3/ app.py; rm notes.txt; mv art/logo.png art/new.png")
    draft.sh("true")
    project.operator().release_pair("delete", "notes.txt")
    whole = draft.workspace.land("keep = create(kept, x). ship = create(shipped, x). create(later, x).").run
    visit(run=whole)
    for box in ("Land notes.txt", "Release ship"):
        with saving(page):
            page.get_by_label(box).uncheck()
    press(page, "Go on with the ticked part")
    expect(cards(page)).to_have_text(["moved art/new.png", "edited app.py", "keep create@kept"])
    expect(page.locator("#evidence li").first).to_contain_text("on other files")
    expect(page.locator("#staying")).to_have_text("The draft keeps 1 other change.")
    assert "Not wanted: notes.txt, the step ship" in project.operator().status(whole).errors[0].message
    [standing] = project.operator().releases()
    project.operator().revoke(standing)

    press(page, "Land 2 files and run 1 step")
    expect_status(page, "completed")
    assert (draft.pending(), project.exists("shipped")) == ({"notes.txt": "deleted"}, False)
    visit(run=draft.workspace.land().run)
    expect(page.get_by_label("Land notes.txt")).not_to_be_checked()
    expect(page.locator("#release-button")).to_be_disabled()


def test_a_draft_is_listed_with_its_diff_and_landed_from_there(project, page, visit, draft):
    draft.run("edit(lines('notes.txt', 10, 10), \"ten\").")
    project.write("notes.txt", LINES.replace("line 20", "mine"))
    visit()
    expect(page.locator("#drafts tbody tr")).to_contain_text("edited notes.txt")
    page.get_by_role("link", name="fix").click()
    expect(page.locator("ins")).to_have_text("ten")
    page.get_by_role("button", name="Show all").first.click()
    expect(page.locator(".row code").first).to_have_text("line 1")
    with saving(page):
        page.get_by_label("Viewed").check()
    expect_accessible(page)

    draft.run("create(more, x).")
    press(page, "Land…")
    expect(page.locator("#notice")).to_contain_text("the draft changed after the page was shown")
    press(page, "Land…")
    expect(page.locator("#cautions")).to_contain_text("Merged: notes.txt")
    expect(page.locator("#evidence")).to_contain_text("No command has run in the draft")
    expect(page.locator("#tally")).to_have_text("1 of 2 viewed")
    page.get_by_role("link", name="Inbox").click()
    expect(page.locator("#waiting .title")).to_have_text("Landing fix: 2 files")

    page.go_back()
    project.write("unrelated")
    press(page, "Land 2 files")
    expect(page.locator("#notice")).to_contain_text("Nothing has landed: the workspace changed")
    assert not project.exists("more")


def test_a_command_that_reaches_out_of_a_draft_is_released_with_the_drafts_diff(project, page, visit, draft):
    draft.sh("sed -i s/1/3/ app.py; date > a.log")
    visit(run=draft.workspace.run(sh("touch fetched", network=True)).run)
    expect(page.locator(".folder")).to_have_text("project, draft fix")
    expect(step(page, "sh")).to_contain_text("It runs on the draft's changes to 1 file.")
    expect(step(page, "sh")).to_contain_text("a.log")
    expect(step(page, "sh").locator("ins")).to_have_text("TRIES = 3")
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    assert ("fetched" in draft.pending(), project.exists("fetched")) == (True, False)


@pytest.mark.parametrize("each_database", ["postgres"], indirect=True)
def test_a_landing_is_released_from_elsewhere_with_every_step_listed(each_database, project, page, servers, draft):
    draft.sh("mv art/logo.png .; rmdir art")
    run = draft.workspace.land().run
    page.goto(servers.enter_context(served(actions_of(Project(project.base / "other")), run)))
    expect(page.locator("#evidence li")).to_contain_text("changed 2 files")
    expect(cards(page)).to_contain_text(["delete@art", "delete@art/logo.png", "moved logo.png"])
    press(page, "Release 3 effects")
    assert project.workspace().resume(run).status == "completed"


def test_a_landing_of_many_files_is_worked_through_and_landed(project, page, visit, draft):
    count = int(os.environ.get("LANDING_FILES", 201))
    draft.sh(f"mkdir made; cd made; for n in $(seq {count}); do echo $n > $n; done")
    visit(run=draft.workspace.land().run)
    page.get_by_label("Filter").fill(f"made/{count}")
    expect(page.locator("article:visible ins")).to_have_text(str(count))
    page.locator("#release-button").click()
    expect_status(page, "completed")
    expect(page.locator("main")).to_contain_text("planlog receipts run-")
    assert (len(os.listdir(project.root / "made")), page.locator("#receipts").count()) == (count, 0)
