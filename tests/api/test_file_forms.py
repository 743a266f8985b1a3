"""Modes, links, copies, versions and stored bytes, with their previews, pins and undo."""

import os

import pytest
from support.project import details, kinds

import planlog
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.trees import EMPTY_FOLDER
from planlog._adapters.drafts.offers import offer
from planlog._core.fingerprints import digest


def done_and_undone(project, plan):
    """The run's report and the files that it left. The preview is the result, and undo brings all back."""
    before, shown = project.snapshot(), project.workspace().plan(plan)
    assert project.snapshot() == before
    report = project.release_and_run(plan)
    assert report.status == "completed", report.errors
    after = project.snapshot()
    assert project.operator().undo().passed and project.snapshot() == before
    return shown, after


def misfit(project, plan):
    [problem] = project.workspace().plan(plan).warnings
    return problem


def offered(project, data):
    name = Store(str(project.home)).put(data)
    offer(str(project.home), str(project.root.resolve()), [name])
    return name


@pytest.mark.parametrize(
    ("old", "content", "new"),
    [
        (0o644, "mode(executable)", 0o755),
        (0o600, "mode(executable)", 0o700),
        (0o744, "mode(executable)", 0o744),
        (0o775, "mode(plain)", 0o664),
        (0o640, 'executable("true\\n")', 0o750),
        (0o755, '"true\\n"', 0o755),
    ],
)
def test_only_the_executable_bits_change(project, old, content, new):
    project.write("f", "true\n").chmod(old)
    assert done_and_undone(project, f"edit(f, {content}).")[1] == {"f": (0o100000 | new, b"true\n")}


def test_a_copy_keeps_modes_links_and_empty_folders_and_later_steps_see_it(project):
    project.write("d/f", "old\n").chmod(0o700), (project.root / "d/empty").mkdir(0o750)
    os.symlink("f", project.root / "d/l")
    plan = "edit('d/f', \"new\\n\"). create(c, copy(d)). edit(match('c/l', new), newer). create(e, copy(c)). delete(c)."
    after = done_and_undone(project, plan)[1]
    assert {name: state for name, state in after.items() if name.startswith("e/")} == {
        "e/f": (0o100700, b"newer\n"),
        "e/l": (0o120777, "f"),
        "e/empty": (0o40750, False),
    }


def test_a_copy_pins_its_source_and_needs_read(project):
    project.write("d/f", "shown")
    assert kinds(project.workspace(capabilities=["create"]).plan("create(c, copy(d)).")) == ["capability_denied"]
    assert kinds(planlog.check("create(c, copy(d)).", capabilities=["create"])) == ["capability_denied"]
    project.operator().release("create(c, copy(d)).")
    project.write("d/more", "unseen")
    assert details(project.workspace().run("create(c, copy(d)).")) == ["release-stale"]


def test_a_deny_rule_sees_each_file_that_a_copy_makes_and_an_issue_rule_does_not(project):
    project.write("staged/workflows/ci.yml")
    for rule, status in (("deny(S, no)", "denied"), ("issue(S)", "held")):
        policy = project.write("../rules.pl", f"{rule} :- writes(S, P), under(P, '.github/workflows').")
        assert project.workspace(policy=policy).check("create('.github', copy(staged)).").status == status


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("../x", "outside_workspace"),
        ("out/x", "outside_workspace"),
        ("sub", "protected_path"),
        (".git/a", "protected_path"),
    ],
)
def test_a_copy_reaches_nothing_that_is_closed(project, source, kind):
    (
        project.write("sub/.git/config"),
        project.write(".git/a"),
        project.write("../x"),
        os.symlink("..", project.root / "out"),
    )
    assert kinds(project.workspace().plan(f"create(c, copy('{source}')).")) == [kind]


def test_a_copy_that_cannot_be_made_is_a_misfit(project):
    project.write("d/f")
    assert misfit(project, "create(c, copy(nothing)).").kind == "not_found"
    assert misfit(project, "create('d/c', copy(d)).").kind == "unsupported"


def test_a_link_out_is_warned_of_and_never_followed(project):
    assert project.workspace().plan("create('d/l', link('../x')).").warnings == ()
    assert "leads out of the workspace" in misfit(project, "create('d/l', link('../../x')).").message
    assert kinds(project.workspace().plan("create(l, link('..')). create('l/x', x).")) == ["outside_workspace"]
    assert kinds(project.workspace().plan("create(l, link('.git')). create('l/x', x).")) == ["protected_path"]


@pytest.mark.parametrize(
    ("old", "edit", "new"),
    [
        (b"aaa", "aa), b", b"ba"),
        (b"a-a\r\n", 'a), "x\\ny"', b"x\r\ny-x\r\ny\r\n"),
        (b"a\nb a\r\nb", '"a\\nb"), "c\\nd"', b"c\nd c\r\nd"),
        (b"f() f()", "'f('), insert_after(x)", b"f(x) f(x)"),
        ("\ufeffé é".encode("utf-16-le"), "'é'), e", "\ufeffe e".encode("utf-16-le")),
    ],
)
def test_every_occurrence(project, old, edit, new):
    project.write("f", old)
    assert done_and_undone(project, f"edit(every(f, {edit}).")[1]["f"][1] == new


def test_a_version_that_is_not_there_is_a_conflict_whatever_is_released(project):
    project.write("f", "1"), project.write("d/x")
    workspace = project.workspace(releases=[(op, path) for op in ("edit", "delete") for path in ("f", "gone", "d")])
    for path, basis in (("f", digest(b"2")), ("gone", digest(b"1")), ("d", EMPTY_FOLDER)):
        for plan in (f"edit(version({path}, '{basis}'), x).", f"delete(version({path}, '{basis}'))."):
            assert kinds(workspace.run(plan)) == ["conflict"]
    plan = f"edit(version(f, '{digest(b'1')}'), '2'). delete(version(f, '{digest(b'2')}'))."
    assert done_and_undone(project, f"{plan} delete('d/x'). delete(version(d, '{EMPTY_FOLDER}')).")[1] == {}


def test_stored_bytes_are_written_exactly_if_a_draft_offered_them(project):
    project.write("f", b"\xef\xbb\xbfold\r\n")
    name, other = offered(project, b"\0new\n"), Store(str(project.home)).put(b"secret")
    after = done_and_undone(project, f"edit(f, stored('{name}')). create(g, executable(stored('{name}'))).")[1]
    assert (after["f"][1], after["g"][1], after["g"][0] & 0o100) == (b"\0new\n", b"\0new\n", 0o100)
    assert [misfit(project, f"create(g, stored('{each}')).").kind for each in (other, "..")] == ["not_found"] * 2


@pytest.mark.parametrize(
    "plan",
    [
        "edit(match(f, a), mode(plain)).",
        "edit(lines(f, 1, 1), stored(d)).",
        "edit(lines(f, 1, 1), executable(stored(d, owner))).",
        "create(f, stored(d, everyone)).",
        "edit(every(f, a), instruction(x)).",
        "edit(f, link(a)).",
        "edit(f, copy(a)).",
        "create(f, mode(plain)).",
        "create(f, executable(link(a))).",
        "read(every(f, a)).",
        "index(glob(a)).",
        "read(ref(symbol_ref{name:f, all:true})).",
        "sync_remote(pull(origin, tag(v1))).",
        "run(command([a], [network([])])).",
        "run(command([a], [network(['*.example.org'])])).",
        "run(command([a], [network(['https://example.org'])])).",
        "run(command([a], [network(['example.org:70000'])])).",
    ],
)
def test_a_form_out_of_its_place_is_invalid(plan):
    assert kinds(planlog.check(plan)) == ["invalid_args"]


def test_no_value_of_an_expression_becomes_a_form():
    report = planlog.check("create(f, expr(input(v))).", inputs={"v": {"link": "/etc"}})
    assert kinds(report) == ["invalid_args"]


@pytest.mark.parametrize(
    "plan", ["run([expr(literal(null))]).", "run(expr(list([]))).", "delete(expr(field(literal(1), a)))."]
)
def test_an_expression_that_needs_no_input_and_does_not_fit_has_no_target(plan):
    report = planlog.check(plan)
    assert (kinds(report), [check.target for check in report.checks]) == (["invalid_args"], ["?"])


def test_the_targets_of_tags_and_hosts():
    plan = "sync_remote(push(origin, tag(v1))). run(command([make, 'voilà'], [network(['b.org:81', 'A.org', '::1'])]))."
    targets = [check.target for check in planlog.check(plan).checks]
    assert targets == ["push origin refs/tags/v1", "['network=[::1],a.org,b.org:81'] make 'voilà'"]


def test_a_hosts_expert_writes_text_and_the_rest_stays_as_stated(project):
    def expert(request):
        return {"target": {"path": request.path}, "operation": "replace", "content": "by the host"}

    workspace = project.workspace(experts={"create": expert}, releases=[("create", "s"), ("create", "l")])
    assert workspace.run("create(s, executable(x)). create(l, link(s)).").passed
    assert (project.read("l"), os.access(project.root / "s", os.X_OK)) == ("by the host", True)


def test_an_edit_by_symbol_is_previewed_done_and_undone(project):
    project.write("a.py", "class A:\r\n    @cache\r\n    def f(self): pass  # why")
    plan = 'edit(ref(f), insert_before("x = 1")). edit(ref(f), insert_after(expr(literal("def g(self):\\n  f")))).'
    shown, after = done_and_undone(project, plan)
    lines = [b"class A:", b"x = 1", b"@cache", b"def f(self): pass  # why", b"def g(self):", b"  f"]
    assert (after["a.py"][1], shown.warnings) == (b"\r\n    ".join(lines), ())


def test_a_refused_edit_by_symbol_keeps_its_target(project):
    project.write("a.js", "const a = 1, b = 2;\n")
    report = project.workspace(releases=[("edit", "a.js")]).run('edit(ref(a), "const a = 5;").')
    assert (report.status, kinds(report)) == ("invalid", ["unsupported"])


def test_an_experts_edit_by_symbol_is_fitted_too(project):
    def expert(request):
        return {"target": {"ref": {"name": "f"}}, "operation": "insert_before", "content": "x = 1"}

    project.write("a.py", "@cache\ndef f(): pass\n")
    assert project.workspace(experts={"edit": expert}, releases=[("edit", "a.py")]).run("edit('a.py', x).").passed
    assert project.read("a.py") == "x = 1\n@cache\ndef f(): pass\n"


def test_a_syntax_error_that_the_plan_would_leave_is_warned_of(project):
    project.write("a.py", "f(1)\n")
    workspace, breaking = project.workspace(releases=[("edit", "a.py")]), "edit(match('a.py', '1)'), '2')."
    assert workspace.plan(f"{breaking} edit(match('a.py', '2'), '3)').").warnings == ()
    assert workspace.plan("create('b.py', 'f('). edit(match('b.py', f), g).").warnings == ()
    for report in (workspace.plan(breaking), workspace.run(breaking)):
        [warning] = report.warnings
        assert (report.passed, warning.kind, warning.step) == (True, "new_syntax_error", "s1")


def test_an_observation_is_made_anew_after_an_effect(project):
    project.write("a.py", "def f(): pass\n")
    workspace = project.workspace(
        tools={"save": lambda *_: project.write("a.py", "\ndef f(): pass")}, releases=[("save", "x")]
    )
    steps = workspace.run("locate(f). tool(save, x, 1). locate(f).").steps
    assert (steps[0].result["line"], steps[2].result["line"]) == (1, 2)
