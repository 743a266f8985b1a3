"""The sandbox as the API and the command line offer it."""

import shutil
import uuid
from unittest.mock import Mock

import pytest

import planlog


def sh(script, *options):
    return f"run(command([sh, '-c', '{script}'], [{', '.join(options)}])). "


def test_temporary_files_outlast_a_resume_and_go_with_their_run(project):
    note = f"/tmp/{uuid.uuid4().hex}"
    plan = sh(f"echo kept > {note}") + sh(f"cat {note} mended")
    assert project.release_and_run(plan).status == "failed"
    project.write("mended"), project.operator().release(run=project.workspace().status().run)
    assert project.workspace().resume().steps[1].result["stdout"] == "kept\n"
    assert list(project.home.glob("scratch/*/runs/*")) == []


def test_prune_frees_caches(project):
    draft = project.workspace(draft="d")
    assert project.release_and_run(sh("touch ~/.cache/kept")).passed
    assert draft.run(sh("touch ~/.cache/kept /tmp/of-the-draft")).passed
    for age, left in (("1h", 2), ("0s", 0)):
        project.operator().prune(age)
        assert len(list(project.home.rglob("kept"))) == left
    assert draft.run(sh("cat /tmp/of-the-draft")).passed


def test_a_limit_is_a_flag_and_is_given_anew(project):
    draft, plan = project.workspace(draft="d"), project.save(sh("head -c 3000000 /dev/zero > big"))
    code, report = project.answer("run", plan, "--draft", "d", "--max-disk", "1.5MiB")
    assert (code, report["errors"][0]["kind"]) == (1, "limit_exceeded") and "1.6 MB" in report["errors"][0]["message"]
    assert draft.resume().passed and not project.exists("big")
    code, report = project.answer("run", plan, "--max-memory", "lots")
    assert (code, report["errors"][0]["kind"]) == (2, "invalid_args")


def test_a_draft_leaves_a_tenth_of_the_disk_free(project, monkeypatch):
    draft, usage = project.workspace(draft="d"), shutil.disk_usage
    monkeypatch.setattr(
        "planlog._adapters.sandbox.limits.shutil", Mock(disk_usage=lambda path: usage(path)._replace(free=10**6))
    )
    [error] = draft.run(sh("head -c 950000 /dev/zero > /tmp/big")).errors
    assert "900.0 kB" in error.message and "nearly full" in error.hint
    assert draft.run(sh("rm /tmp/big")).passed


@pytest.mark.parametrize("limits", [planlog.Limits(memory=0), planlog.Limits(disk="1G"), {"memory": 1}])
def test_limits_that_make_no_sense_are_refused(project, limits):
    with pytest.raises(planlog.PlanError, match="invalid_args"):
        project.workspace(limits=limits)


def test_a_write_option_inside_the_workspace_is_warned_of(project):
    report = project.workspace().plan(sh("true", "write(build)", f"write('{project.base}')"))
    assert [(each.kind, each.step) for each in report.warnings] == [("no_restriction", "s1")]
    assert "write(build)" in report.warnings[0].message


def test_a_hidden_file_looks_empty_only_where_git_would_not_commit_that(project):
    project.write(".gitignore", ".env\n"), project.write(".env", "hush"), project.write("keys/id", "hush")
    policy = "hide('.env'). hide('keys/id')."
    plan = sh("cat .env && echo loaded; rm .env; mv keys moved; cat keys/id")
    project.operator(policy=policy).release(plan)
    report = project.workspace(policy=policy).run(plan)
    assert (report.steps[0].result["stdout"], report.steps[0].result["changed"]) == ("loaded\n", [])
    assert "keys/id: Permission denied" in report.steps[0].result["stderr"] and "hides" in report.errors[0].hint
    project.operator(policy=policy).release(sh("echo more >> .env"))
    assert "/.env" in project.workspace(policy=policy).run(sh("echo more >> .env")).errors[0].hint


def test_a_list_of_hosts_needs_the_sandbox(project):
    workspace = project.workspace(unconfined=True, releases=[("run", "[network=a.test unconfined] sh -c 'touch ran'")])
    report = workspace.run(sh("touch ran", "network(['a.test'])"))
    assert (report.status, report.errors[0].kind, project.exists("ran")) == ("invalid", "unsupported", False)
    assert workspace.plan(sh("echo network=a.test", "network")).passed


def is_host(text):
    try:
        return bool(planlog.parse({"steps": [{"id": "a", "op": "run", "args": {"command": "a", "network": [text]}}]}))
    except planlog.PlanError:
        return False


def test_an_ipv6_address_is_a_host_only_if_it_is_one():
    good = ":: ::1 1:: fe80::a:1 1:2:3:4:5:6:7:8 1:2:3:4:5:6:7:: ::ffff:10.0.0.1 1:2:3:4:5:6:0.0.0.255"
    bad = "::: 1:2:3 1::2::3 :1::2 12345:: 1:2:3:4::5:6:7:8 1.2.3.4:: ::1.2.3 ::1.2.3.256 ::1.2.3.04 1:2:3:4:5:6:7:8:9"
    for text in f"{good} {bad}".split():
        assert is_host(text) == is_host(f"[{text}]:8080") == (text in good.split()), text
