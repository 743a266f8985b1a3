"""`planlog conform` and its pytest plugin."""

import json
import subprocess
import sys

import pytest

from planlog._frontends.cli.app import run
from planlog._frontends.conform.checks import survey

FALSE = "no_direct_tool(read/1)."
POLICY = 'deny(S, "keep") :- writes(S, a).\nrejects("delete(a).").\n'


@pytest.fixture
def faults(project, monkeypatch):
    monkeypatch.chdir(project.root)

    def of(text, name="a.md"):
        project.write(name, text)
        errors = survey([name]).errors
        assert all(fault.hint and fault.position.file == name for fault in errors if fault.kind != "not_found")
        return errors

    return of


def fenced(info, text):
    return f"```{info}\n{text}\n```\n"


def test_every_kind_of_claim_can_hold(faults):
    claims = """plan_native([run/1, index/1, delete/1, sync_remote/1]). expert_owned('edit/2', write).
        expert_ops(write, [create/2, edit/2]). host_tool(tool/3). direct_tool(read/1). no_direct_tool(run/1).
        direct_tools([edit/2, create/2, read/1, search/2, locate/1, diff/2]). effect_class(read/1, observation).
        capability(delegate/2, tool(spawn_agent)).
        boundary([schema, capability, authority, admission, dispatch, observe])."""
    assert faults(fenced("planlog-claims", claims)) == []


@pytest.mark.parametrize(
    "claim, kind, words",
    [
        (
            "plan_native([run/1, index/1, edit/2, delete/1])",
            "false_claim",
            "doc: sync_remote/1. Extra in the doc: edit/2",
        ),
        ("plan_native([run/1, run/1, index/1, delete/1, sync_remote/1])", "false_claim", "Listed twice: run/1"),
        ("expert_ops(write, [edit/2])", "false_claim", "Missing from the doc: create/2"),
        ("expert_ops(nobody, [])", "false_claim", "expert named nobody"),
        ("direct_tools([])", "false_claim", "Missing from the doc: edit/2"),
        ("expert_owned(run/1, write)", "false_claim", "is plan-native"),
        ("expert_owned(edit/2, agent)", "false_claim", "the write expert"),
        ("host_tool(read/1)", "false_claim", "retrieval"),
        ("direct_tool(validate/1)", "false_claim", "not a direct tool"),
        ("effect_class(index/1, observation)", "false_claim", "external_effect"),
        ("capability(delegate/2, tool(delegate))", "false_claim", "tool(spawn_agent)"),
        ("boundary([capability, schema, authority, admission, dispatch, observe])", "false_claim", "in order"),
        ("no_direct_tool(rum/1)", "unknown_op", "Did you mean run/1?"),
        ("no_direct_tool(run/2)", "unknown_op", "Did you mean run/1?"),
        ("no_direct_tool(run)", "unknown_op", "Did you mean run/1?"),
        ("no_direct_tol(run/1)", "invalid_structure", "Did you mean no_direct_tool?"),
        ("plan_native(run/1)", "invalid_structure", "plan_native(["),
        ("halt", "invalid_structure", "no claim"),
        ("[a]", "invalid_structure", "no claim"),
        ("expert_owned(edit/2, Who)", "syntax_error", "'Who'"),
        ("% nothing", "invalid_structure", "makes no claim"),
    ],
)
def test_a_claim_that_is_false_or_misspelt_fails(faults, claim, kind, words):
    [fault] = faults(fenced("planlog-claims", claim + "."))
    assert fault.kind == kind and words in f"{fault.message} {fault.hint}"


@pytest.mark.parametrize(
    "name, text, place",
    [
        ("a.md", f"x\n\n~~~planlog-claims title='a b'\n% c\n {FALSE}\n~~~", (5, 2)),
        ("a.md", f"1. x\n\n   > ```planlog-claims\n   > {FALSE}\n   > ```\n", (4, 6)),
        ("a.md", f"<details>\n```planlog-claims\n{FALSE}\n```\n</details>", (3, 1)),
        ("a.md", f"!!! note\n\n    ```planlog-claims\n    {FALSE}\n    ```\n", (4, 5)),
        ("a.md", f"\f\u2028\r\n```planlog-claims\r\n{FALSE}\r\n```\r\n".encode("utf-16"), (3, 1)),
        ("a.md", fenced("planlog", "delete(a).\nrename(a, b)."), (3, 1)),
        ("a.md", fenced("planlog", '{"steps": [\n {"id": "a", "op": "rm", "args": {}}]}'), (3, 20)),
        ("a.md", fenced("planlog", ""), (1, 1)),
        ("a.md", fenced("planlog-spec", "spec([\n  oops])."), (3, 3)),
        ("a.md", "x\n" + fenced("planlog-policy", POLICY + 'accepts("delete(a).").'), (5, 1)),
        ("a.md", "x\n" + fenced("planlog-policy", "deny(S, x) :- efect(S, _, _)."), (3, 15)),
        ("a.md", b"x\n\xff", (2, 1)),
        ("a.org", f"* x\n  #+Begin_Src planlog-claims -n :exports code\n  {FALSE}\n  #+END_SRC", (3, 3)),
        ("a.org", "#+begin_quote\n#+begin_src planlog :eval no expect=cycle\nindex(all).\n#+end_src", (2, 1)),
        ("a.pl", POLICY + 'rejects("delete(b).").', (3, 1)),
        ("a.pl", POLICY + 'accepts("rename(a, b).").', (3, 1)),
    ],
)
def test_a_fault_has_its_line_and_column_in_the_file(faults, name, text, place):
    assert [(fault.line, fault.column) for fault in faults(text, name)] == [place]


@pytest.mark.parametrize(
    "name, text",
    [
        *[
            ("a.md", fenced(info, "index(all)."))
            for info in ("planlog-claim", "planlog claims", "plnalog", "Planlog", "{.planlog}", "claims")
        ],
        ("a.md", fenced("planlog expects=cycle", "index(all).")),
        ("a.md", "```planlog\nindex(all).\n"),
        ("a.md", "```sh\nls\n\n" + fenced("planlog", "index(all).")),
        ("a.org", "#+begin_src planlog\nindex(all)."),
        ("a.org", "#+begin_src planlog :expect cycle\nindex(all).\n#+end_src"),
        ("a.org", "#+begin_scr planlog\nindex(all).\n#+end_src"),
        ("a.org", "#+begin_planlog\nindex(all).\n#+end_planlog"),
        ("a.org", "#+begin_src sh\nls\n#+begin_src planlog\nindex(all).\n#+end_src"),
    ],
)
def test_a_slip_does_not_switch_a_check_off(faults, name, text):
    assert [fault.kind for fault in faults(text, name)] == ["invalid_structure"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.md", "".join(fenced(info, FALSE) for info in ("prolog", "plan", "plantuml", "plaintext", ""))),
        ("a.md", f"````markdown\n{fenced('planlog-claims', FALSE)}````"),
        ("a.org", f"#+begin_example\n#+begin_src planlog-claims\n{FALSE}\n#+end_src\n#+end_example"),
        ("a.org", f"#+begin_src org\n,#+begin_src planlog-claims\n{FALSE}\n,#+end_src\n#+end_src"),
    ],
)
def test_other_blocks_and_quoted_ones_leave_nothing_to_check(faults, name, text):
    assert [fault.message for fault in faults(text, name)] == [f"There is nothing to check in {name}."]


@pytest.mark.parametrize(
    "info, text, met",
    [
        ("planlog", "read(expr(input(given))).", True),
        ("planlog expect=unknown_op", "rename(a, b).", True),
        ("planlog expect=outside_workspace", "delete('../a').", True),
        ("planlog-spec expect=invalid_structure", "spec([]).", True),
        ("planlog-policy expect=invalid_policy", "allow(_).", True),
        ("planlog expect=unknown_op", "delete(a).", False),
        ("planlog expect=unknwon_op", "rename(a, b).", False),
    ],
)
def test_a_block_fails_just_as_it_says(faults, info, text, met):
    assert [fault.kind for fault in faults(fenced(info, text))] == ([] if met else ["example_mismatch"])


def test_the_command_walks_folders_and_counts_each_file_once(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    project.write("docs/deep/a.MD", fenced("planlog", "index(all)."))
    project.write("docs/rules.pl", POLICY)
    project.write("docs/program.pl", ":- initialization(main).")
    project.write("docs/node_modules/b.md", fenced("planlog-claims", FALSE))
    project.write("empty.md")
    before = project.snapshot()
    assert run(["conform", "docs", "docs/rules.pl", "empty.md", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["pass"], answer["files"], answer["checked"], len(answer["warnings"])) == (True, 2, 2, 1)
    assert [run(["conform", path]) for path in ("empty.md", "docs/program.pl", "missing.md")] == [1, 1, 2]
    assert project.snapshot() == before and not project.home.exists()


def pytest_in(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=120, check=False)


def test_the_plugin_makes_each_block_a_test(project):
    project.write("docs/a.md", fenced("planlog", "index(all).") + fenced("planlog-claims", FALSE))
    project.write("docs/rules.pl", POLICY)
    done = pytest_in(project, "--planlog-docs", "docs/")
    assert done.returncode == 1 and "1 failed, 2 passed" in done.stdout
    assert "docs/a.md:5:1: false_claim: read/1 is a direct tool." in done.stdout


def test_the_plugin_loads_nothing_unasked_and_fails_on_nothing_when_asked(project):
    project.write("a.md", fenced("planlog-claims", FALSE))
    project.write("test_a.py", "import sys\ndef test_a(): assert 'planlog._core' not in sys.modules")
    assert pytest_in(project).returncode == 0
    done = pytest_in(project, "--planlog-docs", "test_a.py")
    assert done.returncode == 4 and "nothing to check" in done.stderr
