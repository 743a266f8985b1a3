"""Text that stands for more than it holds is never written to a file, however it reaches the step."""

import json

import pytest
from support.project import kinds

import planlog
from planlog._core.expressions import PartialText
from planlog._ledger import format

MATCH = "field(field(field(input(s), matches), 0), text)"
LONG_ERRORS = "s = run([sh, '-c', 'echo whole; head -c 3000000 /dev/zero >&2'])."
TOOLS = {"fetch": lambda target, _: {"text": "half", "id": "7", "truncated": target == "cut"}}


class AfterTheFirstStep(planlog.Watcher):
    ended = False

    def step_ended(self, step):
        self.ended = True

    def cancelled(self):
        return self.ended


@pytest.mark.parametrize("across_a_resume", [False, True])
@pytest.mark.parametrize(
    ("first", "value", "expected"),
    [
        ("s = search(clipped, f).", MATCH, None),
        ("s = search(clipped, f).", "field(field(input(s), matches), 0)", None),
        ("s = search(clipped, f).", f"field(object([other-{MATCH}]), other)", None),
        ("s = search(latin, f).", MATCH, None),
        ("s = search(literal, f).", MATCH, "literal … \ufffd"),
        ("s = read(f).", "input(s)", None),
        (LONG_ERRORS, "field(input(s), stderr)", None),
        (LONG_ERRORS, "field(input(s), stdout)", "whole\n"),
        ("s = run([grep, '-a', latin, f]).", "field(input(s), stdout)", None),
        ("s = tool(fetch, cut, []).", "field(input(s), text)", None),
        ("s = tool(fetch, cut, []).", "field(input(s), id)", "7"),
        ("s = tool(fetch, all, []).", "field(input(s), text)", "half"),
    ],
)
def test_only_whole_text_is_written(project, first, value, expected, across_a_resume):
    project.write("f", b"clipped " + b"x" * 2000 + b"\nlatin \xe9\n" + "literal … \ufffd\n".encode())
    plan = f"{first} create(out, expr({value}))."
    workspace = project.workspace(releases=[*planlog.check(plan).needed], tools=TOOLS)
    report = workspace.run(plan, watcher=AfterTheFirstStep() if across_a_resume else None)
    if report.status == "interrupted":
        report = workspace.resume()
    if expected is None:
        assert (kinds(report), project.exists("out")) == (["invalid_args"], False)
        assert "cut short" in report.errors[0].message
    else:
        assert project.read("out") == expected


def test_a_result_that_a_host_passes_on_as_an_input_keeps_its_flags(project):
    workspace = project.workspace(releases=[("create", "out")])
    report = workspace.run("create(out, expr(input(s))).", inputs={"s": {"text": "half", "truncated": True}})
    assert (kinds(report), project.exists("out")) == (["invalid_args"], False)


def test_a_clipped_match_stays_so_as_an_input_and_is_no_target_for_a_link(project):
    project.write("f", "clipped " + "x" * 2000)
    workspace = project.workspace(releases=[("create", "out")])
    [match] = workspace.run("search(clipped, f).").steps[0].result["matches"]
    reports = [
        workspace.run("create(out, expr(input(m))).", inputs={"m": match["text"]}),
        workspace.run("create(out, expr(field(field(input(m), 0), text))).", inputs={"m": (match,)}),
        workspace.run(f"s = search(clipped, f). create(out, link(expr({MATCH})))."),
    ]
    assert list(map(kinds, reports)) == [["invalid_args"]] * 3 and not (project.root / "out").is_symlink()


def test_a_diff_with_masked_secrets_is_not_written_as_a_patch(project):
    project.write("a/.env", "KEY=one\n"), project.write("b/.env", "KEY=two\n")
    plan = "s = diff('a/.env', 'b/.env'). create(out, expr(field(input(s), unified)))."
    assert kinds(project.workspace(releases=[("create", "out")]).run(plan)) == ["invalid_args"]


def test_a_row_of_0_1_has_no_marks_and_is_read_by_its_flags():
    old = {"result": {"path": "f", "text": "half", "truncated": True}}
    assert [type(value) for value in format.read_marks(old)["result"].values()] == [str, PartialText, bool]
    new = json.loads(json.dumps(format.with_marks(old)))
    assert type(format.read_marks(new)["result"]["text"]) is str


@pytest.mark.parametrize(
    "plan",
    [
        "edit(match('.env', 'DEBUG=0'), 'DEBUG=1').",
        "edit(match('.env', 'DB_PASS=x'), 'DB_PASS=y').",
        "delete('secrets/dev').",
        "diff('.env', '.env.example').",
        "diff('.env.local', '.env.example').",
    ],
)
def test_secrets_are_masked_under_any_name_that_the_plan_has_for_their_file(project, plan):
    for name in ("config/dev", ".env.local"):
        project.write(name, "DB_PASS=madeup\nDEBUG=0\n")
    project.write(".env.example", "DEBUG=0\n")
    (project.root / ".env").symlink_to("config/dev")
    (project.root / "secrets").symlink_to("config")
    workspace = project.workspace(releases=[("edit", "config/dev"), ("delete", "config/dev")])
    shown = str(workspace.run(plan).to_json())
    assert "DB_PASS=***" in shown and "madeup" not in shown
