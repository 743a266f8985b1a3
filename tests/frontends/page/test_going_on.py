"""A run's page in Chromium: output, retries, undo and what to do next."""

from playwright.sync_api import expect
from support.browsing import FIX, confirm, expect_accessible, expect_status, press, released, step

from planlog._frontends.cli.app import run as planlog

WAITS = "printf '\\\\033[31m<b>early</b>\\\\n'; until [ -e go ]; do sleep 0.05; done"


def test_output_shows_as_it_comes_and_survives_a_stop_and_a_retry(project, page, visit):
    visit(f'{FIX}wait = run([sh, "-c", "{WAITS}"]).')
    press(page, "Release 3 effects")
    press(page, "Run")
    expect(step(page, "wait").locator(".output")).to_have_text("<b>early</b>")
    expect(page.locator(".node .word")).to_have_text(["completed", "completed", "running"])
    expect(page.locator("#receipts .pill")).to_have_text(["observed", "observed", "running"])
    press(page, "Stop")
    expect_status(page, "interrupted")
    expect(step(page, "wait").locator(".output")).to_have_text("<b>early</b>")
    project.write("go")
    press(page, "Release 1 effect")
    press(page, "Resume")
    expect_status(page, "completed")
    expect(step(page, "wait").locator(".output")).to_have_text(["<b>early</b>"] * 2)
    expect(step(page, "wait").locator("summary")).to_have_text("Output of attempt 1 (stopped)")


def test_a_failed_run_comes_first_opens_at_its_end_and_is_named_by_its_plan(project, page, visit, capsys):
    plan = f"{FIX}test = run([sh, '-c', 'seq 300; exit 1']).\n"
    file = visit(plan)
    press(page, "Release 3 effects")
    press(page, "Run")
    expect_status(page, "failed")
    frame, text = (page.locator("article").first.locator(each).bounding_box() for each in (".output", ".output pre"))
    assert text["y"] < frame["y"] and 0 < frame["y"] + frame["height"] - text["y"] - text["height"] < 20
    expect_accessible(page)

    page.get_by_role("link", name="Plan").click()
    expect(page.locator("#earlier")).to_contain_text("has failed. Go on there")
    file.write_text(plan.replace("exit 1", "exit 0"))
    page.locator("#earlier a").click()
    expect(page.locator("#file-changed")).to_contain_text(f"{file.name} has changed since this run started")
    for options in ([], ["--json"]):
        planlog(["resume", *options, "--workspace", str(project.root)])
        assert "has changed since this run started" in "".join(capsys.readouterr())


def test_a_finished_plan_asks_before_it_runs_again(project, page, visit):
    plan = """edit('app.py', insert_after("x"))."""
    project.operator().release_pair("edit", "app.py")
    visit(plan)
    press(page, "Run")
    expect_status(page, "completed")
    page.get_by_role("link", name="Plan").click()
    expect(page.locator("#earlier")).to_contain_text("This plan has run already")
    assert project.read("app.py").count("x") == 1
    confirm(page, "Run again…", "Run it again")
    expect_status(page, "completed")
    assert project.read("app.py").count("x") == 2


def test_undo_warns_of_conflicts_first_and_the_page_keeps_them(project, page, visit):
    run = project.release_and_run(FIX).run
    project.write("app.py", "mine")
    visit(run=run)
    page.get_by_role("button", name="Undo…").click()
    expect(page.get_by_role("dialog")).to_contain_text("app.py has changed since the run")
    press(page, "Undo the run")
    page.reload()
    expect(page.locator("#conflicts")).to_contain_text("app.py has changed since the run")
    assert (project.read("app.py"), project.exists("build/lib/old.o")) == ("mine", True)


def test_an_indeterminate_step_is_resolved_and_abandoning_asks(project, page, visit):
    plan = "run(command([sleep, 60], [network, timeout(0.1)])). create(after, x)."
    visit(run=project.release_and_run(plan).run)
    page.get_by_role("button", name="Abandon…").click()
    page.keyboard.press("Enter")
    expect_status(page, "indeterminate")
    confirm(page, "Abandon…", "Abandon the run")
    expect_status(page, "aborted")
    assert released(project) == []

    visit(run=project.release_and_run(plan).run)
    press(page, "It was applied")
    press(page, "Resume")
    expect_status(page, "completed")
