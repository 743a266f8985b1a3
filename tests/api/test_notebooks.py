"""Plans and reports cross processes, print, and display."""

import copy
import json
import pickle
from html.parser import HTMLParser

import pytest

import planlog
from planlog._frontends.cli.app import run

PLAN = "% tidy\nold = read('a.txt').\ncreate('b.txt', expr(input(old))).\ndelete('../c')."
MARKUP = "<img src=x onerror=alert(1)>$a$\x1b[2J"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("copied", [pickled, copy.deepcopy])
def test_a_copied_plan_is_the_same_plan_with_the_same_places(copied):
    plan = copied(planlog.parse(PLAN))
    assert plan == planlog.parse(PLAN) == planlog.parse(str(plan))
    assert planlog.check(plan).to_json() == planlog.check(PLAN).to_json() and planlog.check(plan).errors[0].line == 4


def test_every_kind_of_report_and_error_is_pickled_whole(project):
    project.write("a.txt", "a\n")
    workspace = planlog.Workspace(project.root, releases=[("edit", "a.txt"), ("run", "false")])
    plans = ["rename(a, b).", PLAN, "delete('a.txt').", "edit('a.txt', b). run([false])."]
    reports = [*map(workspace.check, plans), *map(workspace.run, plans)]
    assert {report.status for report in reports} == {"invalid", "denied", "held", "covered", "failed"}
    for report in reports:
        assert (pickled(report).to_json(), str(pickled(report))) == (report.to_json(), str(report))
    with pytest.raises(planlog.PlanError) as raised:
        planlog.parse(plans[0])
    assert pickled(raised.value).errors == raised.value.errors


def test_a_plan_prints_as_terms_and_a_report_says_why():
    assert str(planlog.parse({"steps": [{"id": "a", "op": "delete", "args": {"path": "x"}}]})) == "a = delete(x).\n"
    invalid = planlog.check("delet(a).")
    assert all(
        "unknown_op" in shown and "delete" in shown for shown in (str(invalid), repr(invalid), invalid._repr_html_())
    )
    assert str(planlog.check("delete(a).")).split("\n")[1].split() == ["s1", "delete@a", "release-missing"]


def test_a_notebook_shows_a_table_and_the_diff_as_text(project):
    step = {"id": "a", "op": "create", "args": {"path": MARKUP, "content": MARKUP}}
    plan = planlog.parse({"steps": [step]})
    report = planlog.Workspace(project.root).check(plan)
    for page in (Page(plan._repr_html_()), Page(report._repr_html_())):
        assert "table" in page.tags and "img" not in page.tags and MARKUP[:-4] in page.text and "\x1b" not in page.text
    assert f"+{MARKUP[:-4]}" in page.text and "\x1b" not in str(report) + str(plan)


def test_check_takes_the_budget_that_run_takes(project, capsys):
    project.write("a.plan", "index(all). index(all).")
    flags = ["--max-time", "1m", "--max-model-calls", "0", "--max-output-bytes", "9", "--workspace", str(project.root)]
    assert run(["check", str(project.root / "a.plan"), "--max-steps", "1", "--json", *flags]) == 2
    assert json.loads(capsys.readouterr().out)["errors"][0]["kind"] == "budget_exceeded"
    assert planlog.check("index(all). index(all).", budget=planlog.Budget(steps=1)).errors[0].kind == "budget_exceeded"
