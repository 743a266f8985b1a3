"""Each assertion, observed on a real workspace."""

import os

import pytest
from support.project import kinds

from planlog._adapters.view import Overlay
from planlog._api.specs import read_spec, verified
from planlog._core.effects import Outcome
from planlog._core.ports import Roots

SAMPLES = {
    "python": ("def f():\n    return '\\d'\n", "def f():\nreturn 1\n"),
    "javascript": ("const a = <b/>;\n", "function f( {\n"),
    "typescript": ("let a: number = 1;\n", "let a: = ;\n"),
    "tsx": ("const a: B = <b/>;\n", "const a = <b>;\n"),
    "go": ("package a\nfunc f() {}\n", "package a\nfunc f() {\n"),
    "rust": ("fn f() {}\n", "fn f() { let = ; }\n"),
    "c": ("int f(void) { return 1; }\n", "int f(void) { return 1 }\n"),
    "java": ("class A {}\n", "class A { void f( }\n"),
    "prolog": (":- op(700, xfx, ~>).\n:- halt.\na ~> b.\n", "a.\n% note\nb :- c"),
    "json": ('{"a": [1, 2e400]}', '{"a": NaN}'),
    "toml": ("[a]\nb = 1\n", "a = 1\na = 2\n"),
}
SHELL = "command_succeeds, args{argv:[sh, 'check.sh']}"


def spec(assertion, form="require"):
    return f"spec([subject(t), {form}(r1, assertion({assertion}))])."


def observed(project, assertion, commands=()):
    root = str(project.root.resolve())
    outcome = verified(read_spec(spec(assertion), "a"), dict(commands), Overlay(root), Roots(root, str(project.home)))
    [row] = outcome.result["requirements"]
    assert outcome.result["passed"] == (row["status"] == "passed") == (outcome.problem is None)
    return row


def status(project, assertion):
    return observed(project, assertion)["status"]


def presence(project, symbol="gone"):
    return tuple(status(project, f"symbol_{kind}, args{{symbol:{symbol}}}") for kind in ("exists", "absent"))


@pytest.mark.parametrize(
    "path, exists, absent",
    [
        ("file", "passed", "failed"),
        ("link", "passed", "failed"),
        ("nothing", "failed", "passed"),
        ("file/below", "failed", "passed"),
        ("folder", "failed", "failed"),
        ("dangling", "failed", "failed"),
        ("pipe", "failed", "failed"),
        ("loop/a", "unobserved", "unobserved"),
        ("../outside", "unobserved", "unobserved"),
    ],
)
def test_files_exist_or_are_absent(project, path, exists, absent):
    project.write("file")
    project.write("folder/a")
    os.mkfifo(project.root / "pipe")
    for link, to in {"link": "file", "dangling": "nothing", "loop": "loop"}.items():
        (project.root / link).symlink_to(to)
    assert status(project, f"file_exists, args{{path:'{path}'}}") == exists
    assert status(project, f"file_absent, args{{path:'{path}'}}") == absent


@pytest.mark.parametrize("data", [b"x\na.\nb", b"x\r\na.\r\nb", "x\na.\nb".encode("utf-16"), b"\xe9\na.\nb"])
def test_text_is_found_as_it_is_written_in_any_encoding(project, data):
    project.write("f", data)
    assert "line 2" in observed(project, 'file_contains, args{path:f, text:"a.\\nb"}')["detail"]
    assert status(project, 'file_contains, args{path:f, text:"x.a"}') == "failed"


@pytest.mark.parametrize("language", SAMPLES)
def test_a_language_tells_sound_from_broken(project, language):
    for text, expected in zip(SAMPLES[language], ("passed", "failed"), strict=True):
        project.write("f", text)
        assert status(project, f"parses_as, args{{path:f, language:{language}}}") == expected


def test_a_syntax_error_has_its_line(project):
    for language, line in (("python", 2), ("go", 2), ("prolog", 3), ("toml", 2)):
        project.write("f", SAMPLES[language][1])
        assert f"line {line}" in observed(project, f"parses_as, args{{path:f, language:{language}}}")["detail"]


@pytest.mark.parametrize("language, data", [("json", "[" * 200_000), ("c", " " * (5 << 20))], ids=["deep", "large"])
def test_a_file_past_a_limit_is_unobserved(project, language, data):
    project.write("f", data)
    assert status(project, f"parses_as, args{{path:f, language:{language}}}") == "unobserved"


def test_symbols_are_definitions_unless_the_reference_says_otherwise(project):
    project.write("a.py", "def twice(): gone()\nclass A:\n    def twice(self): pass\n")
    project.write("notes.md", "def gone(): pass")
    project.write("other.py", "def broken(:\n")
    assert presence(project, "twice") == ("passed", "failed")
    assert presence(project, "symbol_ref{name:twice, kind:class}") == ("failed", "passed")
    assert presence(project) == ("failed", "passed")
    assert presence(project, "symbol_ref{name:gone, occurrence:any}") == ("passed", "failed")


@pytest.mark.parametrize(
    "name, data",
    [
        ("a.rb", "def gone\nend\n"),
        ("a.py", "x = (\ndef gone(: pass\n"),
        ("a.pl", "a :- b\ngone.\n"),
        ("bin/tool", "#!/usr/bin/env python\ndef gone(): pass\n"),
        ("big.py", "\n" * (5 << 20) + "def gone(): pass\n"),
    ],
    ids=lambda value: value[:8],
)
def test_a_file_that_could_hide_a_symbol_passes_neither_assertion(project, name, data):
    project.write(name, data)
    assert presence(project) == ("unobserved", "unobserved")
    project.write("z.py", "def gone(): pass\n".encode("utf-16"))
    assert presence(project) == ("passed", "failed")


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
@pytest.mark.parametrize("locked", ["src", "src/a.py"])
def test_what_cannot_be_read_could_hide_a_symbol(project, locked):
    project.write("src/a.py")
    (project.root / locked).chmod(0)
    try:
        assert presence(project) == ("unobserved", "unobserved")
    finally:
        (project.root / locked).chmod(0o700)


@pytest.mark.parametrize("commands", [{}, {"r1": Outcome("observed")}])
def test_a_command_whose_end_nobody_saw_is_no_pass(project, commands):
    assert observed(project, SHELL, commands)["status"] == "unobserved"


def validate(project, text, target="sh check.sh"):
    workspace = project.workspace(unconfined=True, releases=[("run", f"[unconfined] {target}")])
    return workspace, workspace.run(f"validate('{project.operator().freeze(text)}').")


def test_a_failed_command_is_named_and_runs_again_on_resume(project):
    project.write("check.sh", "echo tried; test -f mended")
    workspace, report = validate(project, spec(SHELL))
    [row] = report.steps[0].result["requirements"]
    assert (kinds(report), row["status"], row["exit_code"], row["stdout"]) == (["spec_unmet"], "failed", 1, "tried\n")
    assert "r1" in report.errors[0].message
    project.write("mended")
    assert workspace.resume(report.run).status == "completed"
    assert [receipt["status"] for receipt in project.operator().receipts()] == ["failed", "observed"]


def test_an_optional_requirement_reports_without_failing(project):
    project.write("check.sh", "exit 3")
    _, report = validate(project, spec(SHELL, "optional"))
    result = report.steps[0].result
    assert (report.status, result["passed"], result["requirements"][0]["status"]) == ("completed", True, "failed")


@pytest.mark.parametrize(
    "args, target, expected",
    [("argv:nowhere", "nowhere", "failed"), ("argv:[sleep, 60], timeout:0.1", "sleep 60", "unobserved")],
)
def test_a_command_that_never_starts_or_never_ends_is_no_pass(project, args, target, expected):
    _, report = validate(project, spec(f"command_succeeds, args{{{args}}}"), target)
    assert (kinds(report), report.steps[0].result["requirements"][0]["status"]) == (["spec_unmet"], expected)


def test_a_spec_cannot_look_outside_the_workspace(project):
    _, report = validate(project, spec("file_exists, args{path:'../a'}"))
    assert (report.status, kinds(report)) == ("denied", ["outside_workspace"])
