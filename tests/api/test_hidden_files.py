"""A policy's `hide` facts, and rules on a name that is a link."""

import json

import pytest
from support.project import kinds
from support.repositories import commit, git, init

SECRET = "madeupmadeup"
RULES = "hide('.env'). hide('*.pem'). hide(secrets). hide('linked/*.py')."


@pytest.fixture
def hiding(project):
    for name in (".env", "deploy/tls.pem", "app/secrets/keys.py", "vault/keys.py", "config/real"):
        project.write(name, f"def {SECRET}(): pass\n")
    project.write("app/main.py", "def main(): pass\n")
    for link, target in (("alias", ".env"), ("linked", "vault"), ("dev.pem", "config/real")):
        (project.root / link).symlink_to(target)
    return project


def run(project, plan, rules=RULES, **authority):
    pairs = project.workspace(**authority).check(plan).needed
    return project.workspace(policy=rules, releases=pairs, **authority).run(plan)


@pytest.mark.parametrize(
    "plan",
    [
        "read('.env').",
        "read('.ENV').",
        "read(alias).",
        "read('config/real').",
        "read('vault/keys.py').",
        "read(lines('app/secrets/keys.py', 1, 1)).",
        "search(def, 'app/secrets').",
        "diff('.env', 'app/main.py').",
        "edit(match('.env', deff), x).",
        "create('new.pem', x).",
        "delete('dev.pem').",
        "delete(alias).",
        "delete(deploy).",
        "delete(config).",
        "run(command([true], [cwd('app/secrets')])).",
        "text = read('.env'). delete(expr(field(input(text), text))).",
    ],
)
def test_a_step_cannot_name_a_hidden_path(hiding, plan):
    workspace = hiding.workspace(policy=RULES)
    report = workspace.plan(plan)
    assert (report.status, set(kinds(report))) == ("denied", {"protected_path"})
    assert SECRET not in json.dumps([report.to_json(), workspace.why(plan)])


def test_nor_can_a_path_that_is_only_known_later(hiding):
    plan = "name = tool(name, it, []). read(expr(field(input(name), path)))."
    report = run(hiding, plan, tools={"name": lambda target, value: {"path": "alias"}})
    assert (report.status, kinds(report)) == ("denied", ["protected_path"])
    assert SECRET not in json.dumps(report.to_json())


def test_what_is_beside_it_can_be_used(hiding):
    report = run(hiding, "read('app/main.py'). create('.env.example', x). delete('app/main.py').")
    assert (report.status, report.warnings) == ("completed", ())


def test_search_and_locate_do_not_see_it_even_in_an_older_index(hiding):
    assert run(hiding, "index(all). locate(symbol_ref(symbol_ref{name:main})).", "hide(none).").passed
    found = run(hiding, "search(def, all).").steps[0].result["matches"]
    assert [match["path"] for match in found] == ["app/main.py"]
    assert kinds(run(hiding, f"locate({SECRET}).")) == ["unresolved"]
    assert run(hiding, "index(all).").steps[0].result["files"] == 1


def test_a_command_neither_sees_nor_changes_it(hiding):
    hiding.write(".gitignore", "deps/\n"), hiding.write("deps/ca.pem", SECRET)
    (hiding.base / "outside").write_text(SECRET), (hiding.root / "far.pem").symlink_to("../outside")
    before = hiding.snapshot()
    script = "grep -Rs made . ; cat ../outside; chmod 600 .env; echo x > .env; rm -f .env; mv app moved; rm -r vault"
    report = run(hiding, f"run([sh, '-c', '{script}; cat app/main.py']).")
    assert report.steps[0].result["stdout"] == "def main(): pass\n" and hiding.snapshot() == before


def test_a_diff_leaves_it_out_and_its_history_is_warned_of(project):
    init(project.root)
    commit(project.root, ".env", "old\n"), commit(project.root, "a.txt", "old\n")
    project.write(".env", SECRET), project.write("a.txt", "new\n"), project.write("new.pem", SECRET)
    report = run(project, "diff(revision(head), revision(working)).")
    assert "+new" in report.steps[0].result["unified"] and SECRET not in json.dumps(report.to_json())
    assert "hides .env, but git has a copy" in report.warnings[0].message
    git(project.root, "rm", "--cached", "--quiet", ".env"), git(project.root, "commit", "--quiet", "-m", "Untrack")
    workspace = project.workspace(policy=RULES)
    assert [len(workspace.plan(plan).warnings) for plan in ("read('a.txt').", "run([true]).")] == [0, 1]


def test_an_unconfined_command_is_warned_of(hiding):
    [warning] = hiding.workspace(policy=RULES, unconfined=True).plan("read('app/main.py'). run([true]).").warnings
    assert (warning.step, "unconfined" in warning.message) == ("s2", True)


@pytest.mark.parametrize(
    ("rule", "plan"),
    [
        ("reads(S, alias)", "read(alias)."),
        ("reads(S, alias)", "read('ROOT/./alias')."),
        ("writes(S, alias)", "edit(alias, x)."),
        ("changes(S, P), under(P, linked)", "create('linked/new', x)."),
        ("reads(S, P), under(P, linked)", "search(def, linked)."),
    ],
)
def test_a_denial_knows_a_path_by_the_name_that_was_written(hiding, rule, plan):
    report = hiding.workspace(policy=f"deny(S, x) :- {rule}.").plan(plan.replace("ROOT", str(hiding.root)))
    assert kinds(report) == ["policy_denied"]


def test_also_when_that_step_is_over(hiding):
    rules = "deny(S, leak) :- reads(R, alias), flows(R, S), writes(S, public)."
    plan = """text = read(alias). name = tool(name, it, []).
              create(expr(field(input(name), path)), expr(input(text)))."""
    tools = {"name": lambda target, value: {"path": "public"}}
    held = hiding.workspace(policy=rules, tools=tools, releases=[("name", "it")]).run(plan, staged=True)
    again = hiding.workspace(releases=[("create", "public")]).resume(held.run)
    assert (held.status, again.status, hiding.exists("public")) == ("denied", "denied", False)


def test_but_a_written_name_issues_nothing(hiding):
    rules = "issue(S) :- writes(S, P), ours(S), under(P, linked). deny(S, x) :- ours(S), writes(S, nothing)."
    rules += " ours(S) :- writes(S, P), under(P, linked)."
    assert hiding.workspace(policy=rules).check("create('linked/new', x).").status == "held"


def test_a_rule_that_names_only_the_link_is_warned_of(hiding):
    rule = "deny(S, x) :- changes(S, P), under(P, {}). ".format
    [warning] = hiding.workspace(policy=rule("linked")).plan("run([rm, 'linked/keys.py']).").warnings
    assert warning.hint == "Name vault in the rule too."
    assert not hiding.workspace(policy=rule("linked") + rule("vault")).plan("read(alias).").warnings


def test_a_name_that_is_on_disk_in_its_other_form_is_warned_of(project):
    project.write("cafe\u0301/menu")
    [warning] = project.workspace(policy="hide('caf\u00e9').").run("search(x, all).").warnings
    assert "cafe\\u0301" in warning.hint


@pytest.mark.parametrize("source", ["'.env'", "alias", "deploy", "config"])
def test_a_copy_cannot_take_it(hiding, source):
    assert kinds(hiding.workspace(policy=RULES).plan(f"create(out, copy({source})).")) == ["protected_path"]


@pytest.mark.parametrize("source", ["'vault/keys.py'", "vault", "'linked/../vault'", "app"])
def test_to_a_rule_a_copy_is_a_read_that_flows_into_the_create(hiding, source):
    rules = "deny(S, x) :- step(R, read), reads(R, P), glob('keys.py', P), flows(R, S), step(S, create)."
    workspace = hiding.workspace(policy=rules)
    assert [error.step for error in workspace.plan(f"read(alias). create(out, copy({source})).").errors] == ["s2"]
    assert workspace.plan("create(out, copy(config)).").passed
