"""`planlog conform` and its pytest plugin."""

import json
import subprocess
import sys

import pytest

from planlog._frontends.cli.app import run
from planlog._frontends.conform.survey import survey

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


def routes_table(header, *rows):
    lines = [header, "|".join("---" for _ in header.split("|")), *rows]
    return "<!-- planlog-routes -->\n" + "".join(f"| {line} |\n" for line in lines)


def test_every_kind_of_claim_can_hold(faults):
    claims = """plan_native([run/1, index/1, delete/1, sync_remote/1]). expert_owned('edit/2', write).
        expert_ops(write, [create/2, edit/2]). host_tool(tool/3). direct_tool(read/1). no_direct_tool(run/1).
        direct_tools([edit/2, create/2, read/1, search/2, locate/1, diff/2]). effect_class(read/1, observation).
        capability(delegate/2, tool(spawn_agent)). plan_native(run/1). not(not(not(plan_native(edit/2)))).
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
        ("plan_native(edit/2)", "false_claim", "the write expert"),
        ("plan_native(run/1, now)", "invalid_structure", "or plan_native(run/1)"),
        ("not(plan_native(run/1))", "false_claim", "inside not(...) is true"),
        ("not(plan_native(rum/1))", "unknown_op", "Did you mean run/1?"),
        ("not(halt)", "invalid_structure", "no claim"),
        ("host_tool(publish)", "unknown_tool", "--tools"),
        ("not(host_tools([]))", "unknown_tool", "--tools"),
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
        ("a.org", "#+header: :expect cycle\n#+name: x\n#+begin_src planlog\nindex(all).\n#+end_src", (3, 1)),
        ("a.org", "#+begin_src planlog :exports both :expect cycle :eval no\nindex(all).\n#+end_src", (1, 1)),
        (
            "a.rst",
            f"T\n=\n\n.. code-block:: planlog-claims\n   :caption: :ref:`x`\n     y\n\n   % c\n   {FALSE}",
            (9, 4),
        ),
        ("a.rst", f"\u2028x\n\n* .. tab:: A\n\n     .. Code:: planlog-claims\n\n        {FALSE}\n", (7, 9)),
        ("a.rst", f"{'x' * 20_000}\n\n.. sourcecode:: planlog-claims\n\n  {FALSE}", (5, 3)),
        ("a.rst", f".. note::\n   .. code:: planlog-claims\n\n      {FALSE}", (4, 7)),
        ("a.rst", ".. code-block:: planlog\n   :class: wide expect=cycle\n\n   index(all).", (1, 1)),
        ("a.rst", "x\n\n.. code-block:: planlog\n   :expect: cycle\n\n   index(all).", (3, 1)),
        ("a.rst", "x\n\n.. code-block: planlog\n\n   index(all).\n\nx", (3, 1)),
        ("a.md", fenced("{code-block} planlog-claims", f":caption: x\n:linenos:\n\n{FALSE}"), (5, 1)),
        ("a.md", fenced("{code-block} planlog", "---\nexpect: held\n---\nrename(a, b)."), (5, 1)),
        ("a.md", f"x\n:::{{code}} planlog-claims\n{FALSE}\n:::", (3, 1)),
        ("a.md", f"x\n\n````{{note}}\n{fenced('planlog-claims', FALSE)}````", (5, 1)),
        ("a.md", "x\n" + fenced("{eval-rst}", f".. code-block:: planlog-claims\n\n   {FALSE}"), (5, 4)),
        ("a.qmd", f"::: {{.callout-note}}\n{fenced('{.planlog-claims filename=x}', FALSE)}:::", (3, 1)),
        ("a.qmd", fenced("{planlog}", "#| expect: cycle\nindex(all)."), (1, 1)),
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
            for info in ("planlog-claim", "planlog claims", "plnalog", "Planlog", "{.planlog-claim}", "claims")
        ],
        ("a.md", fenced("planlog expects=cycle", "index(all).")),
        ("a.md", "```planlog\nindex(all).\n"),
        ("a.md", "```sh\nls\n\n" + fenced("planlog", "index(all).")),
        ("a.org", "#+begin_src planlog\nindex(all)."),
        ("a.org", "#+begin_src planlog :expcet cycle\nindex(all).\n#+end_src"),
        ("a.md", fenced("planlog caps=read caps=index", "index(all).")),
        ("a.md", fenced("planlog-claims caps=read", "plan_native(run/1).")),
        ("a.md", fenced("planlog-claims expect=held", "plan_native(run/1).")),
        ("a.rst", ".. code-block:: planlog\n   index(all)."),
        ("a.rst", ".. code-block::planlog\n\n   index(all)."),
        ("a.rst", ".. code-block:: planlog\n   :polcy: a.pl\n\n   index(all)."),
        ("a.md", "<!-- planlog-routes -->\n\nNo table."),
        ("a.md", routes_table("op | note", "run/1 | x")),
        ("a.md", routes_table("op | route | expret", "run/1 | plan_native | x")),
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
        ("a.md", f"````{{code-block}} markdown\n{fenced('planlog-claims', FALSE)}````"),
        ("a.rst", f"Write::\n\n   .. code-block:: planlog-claims\n\n      {FALSE}"),
        ("a.rst", f".. code-block:: rst\n\n   .. code-block:: planlog-claims\n\n      {FALSE}"),
        ("a.org", f"#+begin_example\n#+begin_src planlog-claims\n{FALSE}\n#+end_src\n#+end_example"),
        ("a.org", f"#+begin_src org\n,#+begin_src planlog-claims\n{FALSE}\n,#+end_src\n#+end_src"),
    ],
)
def test_other_blocks_and_quoted_ones_leave_nothing_to_check(faults, name, text):
    assert [fault.message for fault in faults(text, name)] == [f"There is nothing to check in {name}."]
    assert not survey([name]).warnings


@pytest.mark.parametrize(
    "info, text, met",
    [
        ("planlog", "read(expr(input(given))).", True),
        ("planlog expect=unknown_op", "rename(a, b).", True),
        ("planlog expect=outside_workspace", "delete('../a').", True),
        ("planlog-spec expect=invalid_structure", "spec([]).", True),
        ("planlog-policy expect=invalid_policy", "allow(_).", True),
        ("planlog expect=held", "delete(expr(input(given))).", True),
        ("planlog expect=dangling_input", "delete(expr(input(given))).", True),
        ("planlog caps=read,delete expect='held'", "delete(a).", True),
        ("planlog caps= expect=capability_denied", "read(a).", True),
        ("planlog expect=held", "read(a).", False),
        ("planlog expect=unknown_op", "delete(a).", False),
        ("planlog expect=unknwon_op", "rename(a, b).", False),
    ],
)
def test_a_block_fails_just_as_it_says(faults, info, text, met):
    assert [fault.kind for fault in faults(fenced(info, text))] == ([] if met else ["example_mismatch"])


@pytest.mark.parametrize(
    "info, text, found",
    [
        ("policy=rules.pl", "delete(b).", []),
        ("policy=rules.pl", "read(b).\ndelete(a).", [("policy_denied", "docs/a.md", 3)]),
        ("policy=rules.pl expect=policy_denied", "delete(a).", []),
        ("policy=rules.pl expect=held", "delete(a).", [("policy_denied", "docs/a.md", 2)]),
        ("policy=rules.pl expect=held", "delete(c).", [("example_mismatch", "docs/a.md", 1)]),
        ("policy=missing.pl", "delete(b).", [("not_found", "docs/a.md", 1)]),
        ("policy='bad rules.pl'", "delete(b).", [("invalid_policy", "docs/bad rules.pl", 1)]),
        ("caps=read", "delete(b).", [("capability_denied", "docs/a.md", 2)]),
    ],
)
def test_a_plan_is_judged_by_the_policy_beside_the_doc(project, monkeypatch, info, text, found):
    monkeypatch.chdir(project.root)
    project.write("docs/rules.pl", POLICY + "issue(S) :- writes(S, c).")
    project.write("docs/bad rules.pl", "deny(S, x) :- efect(S).")
    project.write("docs/a.md", fenced(f"planlog {info}", text))
    assert [(fault.kind, fault.position.file, fault.line) for fault in survey(["docs/a.md"]).errors] == found


def test_each_cell_of_a_table_is_held_against_the_routes(faults):
    true = [
        "`run/1` | **plan-native** | | external_effect | `tool(run)` | no | anything",
        "`read/1`, [diff](x.md) | expert_owned | retrieval | observation | `tool(Op)` | ✓ |",
    ]
    false = [
        "edit/2 | expert_owned | | external_effect | tool(edit) | no |",
        "rum/1 | plan_native | | external_effect | tool(run) | no |",
    ]
    found = faults(
        routes_table("op | Route | expert | effect class | capability | `direct_tool` | note", *true, *false)
    )
    assert [(fault.line, fault.message) for fault in found] == [
        (6, "The expert of edit/2 is write, but its cell is empty."),
        (6, "The direct_tool of edit/2 is yes, but its cell is no."),
        (7, "There is no op rum/1."),
    ]


@pytest.mark.parametrize(
    "text, kinds",
    [
        (fenced("planlog-claims", "host_tool(publish). host_tools([publish]). not(host_tool(deploy))."), []),
        (fenced("planlog-claims", "capability(publish, tool(publish)). no_direct_tool(publish)."), []),
        (fenced("planlog-claims", "effect_class(publish, external_effect). not(plan_native(publish))."), []),
        (fenced("planlog-claims", "host_tool(deploy). host_tools([]). direct_tool(publish)."), ["false_claim"] * 3),
        (fenced("planlog-claims", "no_direct_tool(publsh)."), ["unknown_op"]),
        (fenced("planlog expect=held", "tool(publish, a, [])."), []),
        (fenced("planlog", "tool(deploy, a, [])."), ["unknown_tool"]),
        (routes_table("op | route | capability", "publish | host_tool | tool(publish)"), []),
    ],
)
def test_a_doc_can_speak_of_the_hosts_tools(project, monkeypatch, capsys, text, kinds):
    monkeypatch.chdir(project.root)
    project.write("doc_tools.py", "TOOLS = {'publish': print}")
    project.write("a.md", text)
    run(["conform", "a.md", "--tools", "doc_tools:TOOLS", "--json"])
    assert [fault["kind"] for fault in json.loads(capsys.readouterr().out)["errors"]] == kinds


UNCHECKED = {
    "docs/a.adoc": f"x\n[source,planlog]\n----\n{FALSE}\n----",
    "docs/a.txt": "x\n" + fenced("planlog-claims", FALSE),
    "docs/a.ipynb": json.dumps({"cells": fenced("planlog", "x.")}, indent=0),
    "docs/.drafts/a.md": "x\n" + fenced("planlog-claims", FALSE),
    "docs/a.rst": ".. literalinclude:: a.plan\n   :language: planlog",
    "docs/b.rst": "x\n" + fenced("planlog", "x."),
    "docs/a.org": "x\n# planlog-routes\n| op |",
    "docs/b.md": "x\n<!-- planlog-route -->",
}


def test_what_is_not_checked_is_named_by_the_command_and_by_the_plugin(project, monkeypatch):
    monkeypatch.chdir(project.root)
    for name, text in {
        **UNCHECKED,
        "docs/good.md": fenced("planlog", "index(all)."),
        "docs/x.sh": "planlog run",
    }.items():
        project.write(name, text)
    found = survey(["docs"])
    assert found.passed and sorted((w.position.file, w.line) for w in found.warnings) == [
        (n, 2) for n in sorted(UNCHECKED)
    ]
    project.write("docs/build/a.md", UNCHECKED["docs/a.txt"])
    done = pytest_in(project, "--planlog-docs", "docs")
    assert (
        done.returncode == 0
        and [name for name in (*UNCHECKED, "docs/build/a.md") if f"{name}:2:" not in done.stdout] == []
    )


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
    project.write("docs/b.rst", ".. code:: planlog-claims\n\n   host_tool(publish).")
    project.write("doc_tools.py", "TOOLS = {'publish': print}")
    done = pytest_in(project, "--planlog-docs", "--planlog-tools", "doc_tools:TOOLS", "docs/")
    assert done.returncode == 1 and "1 failed, 3 passed" in done.stdout
    assert "docs/a.md:5:1: false_claim: read/1 is a direct tool." in done.stdout


def test_the_plugin_loads_nothing_unasked_and_fails_on_nothing_when_asked(project):
    project.write("a.md", fenced("planlog-claims", FALSE))
    project.write("test_a.py", "import sys\ndef test_a(): assert 'planlog._core' not in sys.modules")
    assert pytest_in(project).returncode == 0
    done = pytest_in(project, "--planlog-docs", "test_a.py")
    assert done.returncode == 4 and "nothing to check" in done.stderr
