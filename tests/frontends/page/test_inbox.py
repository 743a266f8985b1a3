"""The inbox in Chromium: what waits, what still covers, and what is new."""

import re
import shutil

from playwright.sync_api import expect
from support.browsing import FIX, actions_of, come_back, expect_accessible, expect_status, press, released, step
from support.project import Project
from support.waiting import wait_until

from planlog._frontends.cli.app import run as planlog
from planlog._frontends.web import inbox


def row(page, run):
    return page.locator("tr", has=page.get_by_role("link", name=run))


def test_rows_say_what_each_run_is_and_one_leads_to_the_next(each_database, project, page, visit, capsys):
    other = Project(project.base / "other")
    other.write("logs/a.log")
    afar = other.workspace().run("delete(logs).").run
    listing = project.workspace().run("run([ls]).").run
    removal = project.workspace().run("% Start afresh.\n% Really.\nrun([rm, '-rf', 'app.py']).", key="job-7").run
    project.operator().release(run=listing)
    visit()
    expect(row(page, removal)).to_contain_text(re.compile(r"held\s+Start afresh.\s+run@rm -rf app.py.*key job-7", re.S))
    expect(row(page, listing)).to_contain_text(re.compile(r"released\s+run@ls"))
    expect(row(page, afar)).to_contain_text(str(other.root))
    planlog(["runs", "--waiting", "--workspace", str(project.root)])
    listed = capsys.readouterr().out
    assert re.search(r"held .* run rm -rf app.py\s+Start afresh.\s+key job-7\n.*released .* run ls", listed)
    if each_database == "sqlite":
        expect_accessible(page)

    page.get_by_role("link", name=removal).click()
    expect(page.locator("#comment")).to_have_text("Start afresh. Really.")
    page.get_by_role("link", name="Next waiting run").click()
    expect(step(page, "s1")).to_contain_text("removes 'logs/a.log'")
    press(page, "Release 1 effect")
    expect(step(page, "s1").locator(".pill")).to_have_text("released")
    expect(page.locator("#actions").get_by_role("button")).to_have_text(["Decline…"])
    assert other.workspace().resume(afar).status == "completed"


def test_a_run_killed_in_another_workspace_waits_and_is_closed_when_that_is_gone(project, page, visit):
    other = Project(project.base / "other")
    plan = "run([sh, '-c', 'echo so far; touch started; sleep 60'])."
    other.operator().release(plan)
    with other.start("run", other.save(plan)) as process:
        try:
            wait_until(lambda: other.exists("started"))
            visit()
            expect(page.locator("#running .pill")).to_have_text("running")
        finally:
            process.kill()
    shutil.rmtree(other.root)
    come_back(page)
    page.get_by_role("link", name="Show what is new").click()
    page.locator("#waiting a").click()
    expect_status(page, "indeterminate")
    expect(page.locator(".output")).to_have_text("so far")
    page.get_by_role("button", name="Decline…").click()
    page.get_by_label("Reason").fill("its folder is gone")
    press(page, "Decline the run")
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_an_old_standing_release_shows_and_its_twin_is_named(project, page, visit, monkeypatch):
    monkeypatch.setattr(inbox, "_MOST_ACTIVE", 3)
    twins = [project.operator().release_pair("run", "make").id for _ in range(2)]
    project.release_and_run("".join(f"create(f{number}, x).\n" for number in range(5)))
    visit()
    expect(page.locator("#releases .pair")).to_have_text(["run@make"] * 2)
    with page.expect_navigation():
        page.locator("tr", has_text=twins[0]).get_by_role("button").click()
    expect(page.locator("#notice")).to_contain_text(f"still released by {twins[1]}")
    press(page, "Revoke run@make")
    expect(page.locator("#notice")).to_contain_text("No other release names this pair")
    assert released(project) == []


def test_a_poll_lists_no_run_until_something_happens(project, monkeypatch):
    actions, listings = actions_of(project), []
    listing = actions.inspector.open_runs
    monkeypatch.setattr(actions.inspector, "open_runs", lambda *a, **k: listings.append(a) or listing(*a, **k))
    taker, first = inbox.PulseTaker(actions.inspector), project.workspace().run("run([ls]).").run
    assert [taker.pulse().waiting for _ in range(3)] == [[first]] * 3
    project.operator().decline(first, "no")
    assert (taker.pulse().waiting, len(listings)) == ([], 2)


def test_a_new_hold_and_a_lost_server_are_said_on_any_page(project, page, visit, servers):
    visit(FIX)
    project.workspace().run("run([rm, 'app.py']).")
    expect(page.get_by_role("status").filter(has_text="Waiting")).to_have_text("Waiting: run rm app.py")
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    servers.close()
    come_back(page)
    expect(page.get_by_role("alert")).to_contain_text("planlog does not answer")
    expect(page).to_have_title(re.compile(r"^\(no answer\) "))
