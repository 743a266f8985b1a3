"""Working through a large review in Chromium: the tree, the order, marks, keys and context."""
# ruff: noqa: RUF001

import json

import pytest
from playwright.sync_api import expect
from support.browsing import FIX, expect_accessible, expect_status, press, saving, step, ticked
from support.project import Project
from support.repositories import commit, with_remote

from planlog._frontends.cli.app import run as planlog
from planlog._frontends.web import pages

LINES = "".join(f"value_{number} = {number}\n" for number in range(1, 121))


def edits(project, count):
    for number in range(count):
        project.write(f"src/pkg{number % 3}/mod{number:02}.py", LINES)
    return "".join(
        f"""m{number:02} = edit(match('src/pkg{number % 3}/mod{number:02}.py', "value_60 = 60"), "value_60 = 6").\n"""
        for number in range(count)
    )


def order(page):
    return page.evaluate("[...document.querySelectorAll('article:not([hidden]) .id')].map(id => id.textContent)")


def top_of(locator):
    return locator.bounding_box()["y"]


def test_what_deserves_a_look_comes_first(project, page, visit):
    project.write("tests/test_app.py", "assert 1\n")
    project.write("long.py", LINES)
    visit(
        """plain = run([echo, '[network] x']). get = run(command([curl], [env(a, 'b] '), network])).
        suite = edit('tests/test_app.py', "pass\\n"). ci = create('.github/workflows/ci.yml', "on: push").
        link = create(latest, link('app.py')). tool = create('go.sh', executable("ls\\n")).
        drop = delete('long.py').\n"""
        + FIX
    )
    assert order(page) == ["clean", "drop", "tool", "link", "ci", "suite", "get", "fix", "plain"]
    expect(step(page, "drop").get_by_label("Details")).to_have_attribute("aria-expanded", "false")
    titles = ["Deletion:", "Executable:", "Link:", "CI or hook:", "Test:", "Network:", "Cannot be undone:"]
    expect(page.locator("#cautions strong")).to_have_text(titles)


def test_the_tree_counts_filters_and_leads_to_a_file(project, page, visit):
    visit(edits(project, 9) + FIX)
    expect(page.locator("#totals")).to_have_text("11 files +10 −10")
    expect(page.locator("#tree li summary")).to_have_text(["src", "pkg0", "pkg1", "pkg2"])
    page.locator("#tree").get_by_role("link", name="mod07.py +1 −1").click()
    assert top_of(step(page, "m07")) == pytest.approx(0, abs=2)

    page.keyboard.press("/")
    page.keyboard.type("PKG1 mod")
    assert order(page) == ["m01", "m04", "m07"]
    expect(page.locator("#tree a:visible")).to_have_count(3)
    expect(page.locator("#unseen")).to_have_text("The filter hides 8 ticked steps.")
    page.get_by_label("All", exact=True).uncheck()
    assert len(ticked(page)) == 8

    page.get_by_label("Filter").fill("")
    page.get_by_role("button", name="Collapse all").click()
    expect(page.locator(".diff:visible")).to_have_count(0)
    page.get_by_role("button", name="Details of m03").click()
    expect(page.locator(".diff:visible")).to_have_count(1)


def test_a_viewed_mark_survives_a_reload_until_its_diff_changes(project, page, visit):
    visit(edits(project, 2))
    for name in ("m00", "m01"):
        with saving(page):
            step(page, name).get_by_label("Viewed").check()
    project.write("src/pkg1/mod01.py", LINES.replace("value_59", "other_59"))
    page.reload()
    expect(page.locator("#tally")).to_have_text("1 of 2 viewed")
    expect(page.locator("#tree .seen")).to_contain_text(["mod00.py"])
    assert [step(page, name).locator(".diff").is_visible() for name in ("m00", "m01")] == [False, True]


def test_the_keys_act_on_the_step_in_view(project, page, visit):
    visit(edits(project, 12))
    page.keyboard.press("j")
    expect(step(page, "m00")).to_be_focused()
    step(page, "m07").evaluate("step => scrollBy(0, step.getBoundingClientRect().top + 60)")
    page.keyboard.press("x")
    assert {f"m{number:02}" for number in range(12)} - set(ticked(page)) == {"m07"}
    for key, name in (("j", "m10"), ("k", "m07"), ("k", "m04")):
        page.keyboard.press(key)
        expect(step(page, name)).to_be_focused()
    page.keyboard.press("v")
    expect(step(page, "m04").get_by_label("Viewed")).to_be_checked()


def test_context_opens_as_each_step_leaves_the_file_before_and_after_the_run(project, page, visit):
    project.write("v.py", LINES)
    visit(
        """top = edit(match('v.py', "value_1 = 1\\n"), "a = 0\\nb = 0\\n").
        mid = edit(match('v.py', "value_60 = 60"), c)."""
    )

    def new_side(name):
        return step(page, name).locator(".row > [data-line]:last-child code")

    for _ in ("before", "after"):
        expect(step(page, "mid").locator(".hunk span")).to_have_text(["57 unchanged lines", "The rest of the file"])
        step(page, "mid").get_by_role("button", name="Show more").first.click()
        expect(step(page, "mid").locator(".hunk span")).to_have_text(["37 unchanged lines", "57 unchanged lines"])
        step(page, "mid").get_by_role("button", name="Show all").first.click()
        expect(new_side("mid")).to_have_text(
            ["a = 0", "b = 0", *LINES.split("\n")[1:59], "c", *LINES.split("\n")[60:63]]
        )
        step(page, "top").get_by_role("button", name="Show all").click()
        expect(new_side("top")).to_have_text(["a = 0", "b = 0", *LINES.split("\n")[1:-1]])
        if page.locator("#release-button").count():
            press(page, "Release 2 effects")
            press(page, "Run")
            expect_status(page, "completed")

    project.write("v.py", "all new\n")
    step(page, "mid").get_by_role("button", name="Show all").click()
    expect(step(page, "mid").get_by_role("alert")).to_contain_text("The file has changed since")


def test_context_keeps_secrets_masked(project, page, visit):
    project.write("settings.py", "API_TOKEN=abcdefgh12345678\n" + LINES)
    visit("""edit(match('settings.py', "value_60 = 60"), c).""")
    page.get_by_role("button", name="Show all").first.click()
    expect(page.locator(".row code").first).to_have_text("API_TOKEN=***")


def test_lines_are_paired_by_likeness(project, page, visit):
    project.write("f.py", "total = add(a, b)\nprint(total, end=x)\n")
    visit(r"""edit('f.py', "import maths\ntotal = add(a, c)\nshow(total, end=y)\n").""")
    expect(page.locator("ins mark")).to_have_text(["c", "show", "y"])
    expect(page.locator(".row:has(.gap)")).to_have_text("import maths")


def test_moves_read_as_moves_and_totals_stay_after_the_run(project, page, visit):
    project.write("old.py", LINES)
    project.write("gone.txt", "a\nb\n")
    project.write("logo.png", b"\0\1")
    for number in range(70):
        project.write(f"cache/{number:02}")
    moved = json.dumps(LINES.replace("= 60", "= 6"))
    visit(
        f"""new = create('lib/new.py', {moved}). old = delete('old.py'). delete('gone.txt'). tree = delete(cache).
        copy = create('img/logo.png', copy('logo.png')). delete('logo.png')."""
    )
    for _ in ("before", "after"):
        expect(page.locator("#totals")).to_have_text("73 files +1 −3")
        expect(step(page, "new")).to_contain_text("Moved from old.py.")
        expect(step(page, "new").locator("del, ins")).to_have_text(["value_60 = 60", "value_60 = 6"])
        expect(step(page, "old")).to_contain_text("Moved to lib/new.py.")
        expect(step(page, "copy")).to_contain_text("Moved from logo.png")
        page.get_by_role("button", name="List all 70 files").click()
        expect(step(page, "tree").locator(".removal")).to_contain_text("cache/68 cache/69")
        if page.locator("#release-button").count():
            press(page, "Release 6 effects")
            press(page, "Run")
            expect_status(page, "completed")


def test_a_push_shows_its_commits_and_a_command_what_it_changed(project, page, visit):
    project.root = with_remote(project.base / "repositories").work
    made = [commit(project.root, name, "new\n")[:10] for name in ("a.txt", ".husky/pre-push")]
    visit("send = sync_remote(push). tidy = run([sh, '-c', 'echo tidy > a.txt; touch made']).")
    expect(step(page, "send").locator(".commits li")).to_contain_text([f"{made[0]} Write a.txt", made[1]])
    expect(step(page, "send").locator(".inner ins")).to_have_text(["new", "new"])
    expect(step(page, "send").locator("> header .flag")).to_have_text(["CI or hook", "push", "cannot be undone"])
    press(page, "Release 2 effects")
    press(page, "Run")
    expect_status(page, "completed")
    expect(step(page, "tidy").locator(".inner .pair")).to_have_text(["edited a.txt", "created made"])
    expect(step(page, "tidy").locator("ins")).to_have_text("tidy")


def test_a_narrow_dark_screen_keeps_the_name_in_sight_and_needs_no_sideways_scrolling(page, visit):
    visit(FIX + f"long = create('{'long' * 50}.txt', {json.dumps('wide' * 200 + LINES)}).")
    expect_accessible(page)
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    for width in (1280, 800, 360):
        page.set_viewport_size({"width": width, "height": 700})
        step(page, "long").locator("ins").nth(90).scroll_into_view_if_needed()
        assert top_of(step(page, "long").locator("header")) == pytest.approx(0, abs=1)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    old, new = (step(page, "fix").locator(side).bounding_box() for side in ("del", "ins"))
    assert (old["x"] == new["x"], old["y"] < new["y"], page.evaluate(background) != light) == (True, True, True)
    page.evaluate("scrollTo(0, 0)")
    expect_accessible(page)


def test_the_later_diffs_of_a_large_review_come_as_they_are_reached_or_all_at_once(page, visit, servers, monkeypatch):
    monkeypatch.setattr(pages, "_ROWS_AT_FIRST", 100)
    text = json.dumps("".join(f"import module_{number}\n" for number in range(40)))
    visit("".join(f"create('f{number:02}.py', {text}).\n" for number in range(45)))
    assert (page.locator(".step").count(), step(page, "s45").locator("ins").count()) == (45, 0)
    page.locator("#tree a").last.click()
    expect(step(page, "s45").locator("ins .k")).to_have_count(40)
    assert top_of(step(page, "s45")) == pytest.approx(0, abs=2)
    page.get_by_label("Filter").fill("f2")
    expect(step(page, "s21").locator("ins .k")).to_have_count(40)
    expect(step(page, "s21")).to_be_in_viewport()
    page.get_by_role("link", name="load every diff now").click()
    expect(page.locator("ins")).to_have_count(45 * 40)

    page.goto(page.url.removesuffix("&whole=1"))
    servers.close()
    page.locator("#tree a").nth(25).click()
    expect(step(page, "s26").locator(".block")).to_have_attribute("data-fault", "planlog does not answer.")


def test_an_export_stands_alone_with_its_date_and_workspace(project, page, visit):
    other, out = Project(project.base / "other"), project.base / "review.html"
    other.root = other.root.rename(other.base / "billing")
    theirs = other.workspace().run("create(secret_plan, x).").run
    other.operator().release_pair("run", "secret command")
    ours = project.workspace().run(FIX).run

    def export(*arguments):
        assert planlog(["review", *arguments, "--html", str(out), "--workspace", str(project.root)]) == 0
        page.goto(out.as_uri())
        assert page.locator("form, button, input, script, a[href]:not([href^='#'])").count() == 0
        assert str(project.base) not in out.read_text()
        return page.locator(".folder").inner_text()

    assert export() == "project"
    assert (ours in page.content(), theirs in page.content(), "secret" in page.content()) == (True, False, False)
    assert export("--run", theirs) == "billing"
    assert export(project.save(FIX)) == "project"
    expect(page.locator(".top time")).to_contain_text("20")
    old, new = (step(page, "fix").locator(side).bounding_box() for side in ("del", "ins"))
    assert old["y"] == new["y"] and old["x"] < new["x"]
    expect_accessible(page)
