import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.project import details, kinds, statuses
from support.repositories import with_remote

import planlog
from planlog._kb.language import described

NATIVE = ["sync_remote/1", "run/1", "index/1", "delete/1"]


def test_planning_and_checking_write_nothing(project):
    project.write("f", "a")
    before, plan = project.snapshot(), "edit(match(f, a), b). index(all). run([touch, g]). delete(f)."
    assert (project.workspace().plan(plan).status, project.workspace().check(plan).status) == ("planned", "held")
    assert (project.snapshot(), project.home.exists()) == (before, False)


@pytest.mark.parametrize("op", [*NATIVE, "delete", "tool/3"])
def test_only_an_experts_op_can_be_given_to_an_expert(project, op):
    with pytest.raises(planlog.PlanError) as raised:
        project.workspace(experts={op: print})
    assert kinds(raised.value) == ["expert_mapping_excluded"]


def test_the_plan_native_set_is_closed():
    assert [row.op for row in planlog.routes() if row.route == "plan_native"] == NATIVE


@pytest.mark.parametrize(
    ("plan", "granted", "expected"),
    [
        ("delete(f). delete(g).", ["read"], ["capability_denied"]),
        ("delete(f).", [], ["capability_denied"]),
        ("delete(f).", ["tool(delete)"], []),
        ("tool(publish, x, []).", ["tool"], ["capability_denied"]),
        ("tool(publish, x, []).", ["publish"], []),
        ("delegate(x, [tool(read)]).", ["spawn_agent", "read"], []),
        ("delegate(x, [tool(read), tool(run)]).", ["delegate", "read"], ["capability_widen"]),
    ],
)
def test_capabilities(plan, granted, expected):
    assert kinds(planlog.check(plan, "plan", capabilities=granted)) == expected


@pytest.mark.parametrize(
    ("plan", "kind"),
    [
        ("read('../x').", "outside_workspace"),
        ("search(x, path('out')).", "outside_workspace"),
        ("edit(match('out/x', a), b).", "outside_workspace"),
        ("run(command([ls], [cwd(out)])).", "outside_workspace"),
        ("delete('sub/..').", "protected_path"),
        ("create('sub/.GiT/config', x).", "protected_path"),
        ("delete(vendored).", "protected_path"),
        ("delete(rules).", "protected_path"),
        ("delete('link.pl').", "protected_path"),
        ("edit('rules/policy.pl', x).", "protected_path"),
        ("create('state/x', x).", "protected_path"),
        ("read('state/signing.key').", "protected_path"),
        ("run(command([ls], [write(state)])).", "protected_path"),
    ],
)
def test_paths_that_no_release_opens(project, plan, kind):
    (project.root / "out").symlink_to(project.base)
    (project.root / "link.pl").symlink_to(project.write("rules/policy.pl", "issue(S) :- step(S, _)."))
    project.write("vendored/.git/HEAD")
    project.write("state/signing.key")
    report = project.workspace(policy=project.root / "link.pl", home=project.root / "state").run(plan)
    assert (report.status, kinds(report), report.run) == ("denied", [kind], None)


def test_paths_are_canonical_in_targets(project):
    project.write("real/f", "a")
    (project.root / "folder").symlink_to("real")
    (project.root / "file").symlink_to("real/f")
    plan = f"edit(file, b). create('{project.root}/./folder//g', x). delete(file). index('real/..'). delete('.github')."
    names = [check.name for check in project.workspace().plan(plan).checks]
    assert names == ["edit@real/f", "create@real/g", "delete@file", "index@.", "delete@.github"]


def test_links_can_make_writes_unordered(project):
    project.write("f", "a")
    (project.root / "alias").symlink_to("f")
    steps = [{"id": path, "op": "edit", "args": {"target": {"path": path}, "content": "x"}} for path in ("f", "alias")]
    assert kinds(project.workspace().plan({"steps": steps})) == ["unordered_writes"]


@pytest.mark.parametrize(("destination", "status"), [("other", "held"), ("..", "denied")])
def test_a_target_that_has_moved_is_not_touched(project, destination, status):
    project.write("other/keep")
    pairs = [("run", f"ln -s {destination} d"), ("create", "d/f"), ("create", "other/f")]
    report = project.workspace(releases=pairs).run(f"run([ln, '-s', '{destination}', d]). create('d/f', x).")
    assert (report.status, statuses(report), project.exists("d/f")) == (status, ["completed", "pending"], False)


@pytest.mark.parametrize("authority", ["vouched", "standing", "issued"])
@pytest.mark.parametrize(("op", "step"), [("delete", "delete('l/f')"), ("edit", "edit('l/f', new)")])
def test_nothing_covers_a_target_that_has_moved_until_the_run_is_checked_again(project, authority, op, step):
    project.write("a/f", "old"), project.write("b/f", "old"), (project.root / "l").symlink_to("a")
    pairs = [("run", "ln -sfn b l"), (op, "a/f"), (op, "b/f")]
    for pair in pairs * (authority == "standing"):
        project.operator().release_pair(*pair)
    options = {"vouched": {"releases": pairs}, "issued": {"policy": "issue(S) :- step(S, _)."}}.get(authority, {})
    held = project.workspace(**options).run(f"run([ln, '-sfn', b, l]). {step}.")
    check = held.checks[1]
    assert (held.status, check.target, check.detail) == ("held", "b/f", "release-stale")
    assert (check.reason, project.read("b/f")) == ("Its target was a/f when the run was checked.", "old")
    assert project.workspace(**options).resume(held.run).passed and project.read("a/f") == "old"


def test_invalid_then_denied_then_held_then_a_misfit(project):
    plan = "delete(absent). create(g, expr(input(text)))."
    pairs, inputs = [("delete", "absent"), ("create", "g")], {"text": "x"}
    assert kinds(project.workspace(capabilities=[]).check(plan)) == ["dangling_input"]
    assert project.workspace(capabilities=[]).check(plan, inputs=inputs).status == "denied"
    assert project.workspace().check(plan, inputs=inputs).status == "held"
    assert kinds(project.workspace(releases=pairs).check(plan, inputs=inputs)) == ["not_found"]
    planned = project.workspace().plan(plan, inputs=inputs)
    assert (planned.passed, [warning.kind for warning in planned.warnings]) == (True, ["not_found"])


def test_a_denied_plan_shows_nothing_that_it_read(project):
    project.write("secret", "hunter2")
    plan = "s = read(secret). run([echo, expr(field(input(s), text))]). create(copy, expr(input(s)))."
    report = project.workspace(capabilities=["run", "create"]).plan(plan)
    assert report.status == "denied"
    assert "hunter2" not in json.dumps(report.to_json())


def test_what_a_run_needs_is_asked_for_before_it_starts(project):
    workspace = project.workspace(releases=[("create", "f"), ("publish", "x")])
    plan = "create(f, x). tool(publish, x, [])."
    assert workspace.check(plan).passed
    assert kinds(workspace.run(plan)) == ["unknown_tool"]
    assert kinds(workspace.run("create(f, x). create(g, instruction(x)).")) == ["unknown_expert"]
    assert kinds(workspace.run("create(f, x). read(f).", max_steps=1)) == ["budget_exceeded"]
    assert project.snapshot() == {}


def test_changing_the_hosts_arguments_later_adds_no_authority(project):
    releases, capabilities = [], ["create"]
    workspace = project.workspace(capabilities=capabilities, releases=releases)
    releases.append(("create", "f"))
    capabilities.append("read")
    assert (workspace.run("create(f, x).").status, workspace.run("read(f).").status) == ("held", "denied")


@pytest.mark.parametrize(
    "arguments",
    [
        {"mode": "run"},
        {"releases": ["ab"]},
        {"releases": [("a", 1)]},
        {"capabilities": "read"},
        {"inputs": {"a": print}},
    ],
)
def test_a_bad_call_is_an_invalid_report(arguments):
    assert kinds(planlog.check("delete(a).", **arguments)) == ["invalid_args"]


def test_a_pure_check_goes_by_spelling():
    plan = "delete('a/../b'). sync_remote(push). sync_remote(op(push(origin, main), [hooks]))."
    report = planlog.check(plan, releases=[("delete", "b"), ("sync_remote", "?"), ("sync_remote", "push origin main")])
    assert details(report) == ["exact-release", "target-unknown", "release-missing"]
    assert report.needed == [("sync_remote", "[hooks] push origin main")]
    assert kinds(planlog.check("delete('a/../..'). read('/etc').")) == ["outside_workspace"] * 2


@pytest.mark.parametrize(
    "value",
    [
        None,
        [],
        {"mode": "plan", "steps": []},
        {"mode": "plan", "steps": [{"effect": "a", "target": 1}], "releases": []},
    ],
)
def test_a_malformed_predicate_input_does_not_pass(value):
    answer = planlog.evaluate(value)
    assert (answer["pass"], answer["checks"][0]["name"]) == (False, "input-shape")


def test_importing_the_package_loads_nothing_else():
    code = (
        "import sys, planlog; print([name for name in sys.modules if name.startswith(('planlog.', 'lark', 'pyswip'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
    assert all(getattr(planlog, name) for name in planlog.__all__)


def test_a_folder_that_is_in_use_keeps_its_mode_when_it_becomes_the_home(project):
    modes = []
    for home in (project.base / "empty", project.base / "shared"):
        home.mkdir(0o755)
        if home.name == "shared":
            (home / "theirs").touch()
        project.operator(home=home).release_pair("run", "true")
        modes.append(home.stat().st_mode & 0o777)
        assert [path for path in home.iterdir() if path.name != "theirs" and path.stat().st_mode & 0o077] == []
    assert modes == [0o700, 0o755]


def test_every_effect_in_the_op_table_has_a_pair_and_no_observation_has():
    for route, example, *_ in described(()).ops:
        pairs = {"external_effect": [1], "observation": [0], "orchestration": [0, 1]}[route.effect_class]
        assert len(planlog.check(example, "plan").checks) in pairs, route.op


def test_neither_the_engine_nor_the_api_nor_an_expert_branches_on_an_ops_name():
    source, names = Path(planlog.__file__).parent, {route.name for route, *_ in described(()).ops}
    files = [path for package in ("_engine", "_api", "_experts") for path in (source / package).glob("*.py")]
    found = [
        f"{path.name}:{node.lineno}"
        for path in files
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(part, ast.Constant) and part.value in names for part in ast.walk(node))
    ]
    assert len(files) > 30 and found == []


def test_only_the_boundary_admits():
    source = Path(planlog.__file__).parent
    builders = [path.name for path in source.rglob("*.py") if re.search(r"(?<!class )\bAdmitted\(", path.read_text())]
    assert builders == ["boundary.py"]


def test_a_sync_that_is_repeated_asks_git_no_more(project, monkeypatch):
    workspace, started, real = planlog.Workspace(with_remote(project.base).work), [], subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: (started.append(a), real(*a, **k))[1])
    counts = []
    for times in (1, 1, 20):
        started.clear()
        assert len(workspace.plan("sync_remote(expr(input(op))). " * times, inputs={"op": "push"}).checks) == times
        counts.append(len(started))
    assert counts[1] == counts[2] > 0
