"""What may differ from a review only through the run's own steps."""

import pytest
from support.endpoint import action, scripted
from support.project import details
from support.repositories import commit, git, init, script
from support.scripts import sh
from support.waiting import wait_until

WAIT, SCRIPT = "run([test, '-e', ok]). ", "run([sh, '-e', 'build.sh']). "


def stopped(project, before, after):
    """A reviewed run that has failed between these steps, and could now go on."""
    project.operator().release_pair("run", "test -e ok")
    report = project.release_and_run(before + WAIT + after)
    assert report.status == "failed"
    project.write("ok")
    return report.run


@pytest.mark.parametrize("word", ["build.sh", "--file=build.sh", "-fbuild.sh", "@build.sh", "build.sh::test", "link"])
@pytest.mark.parametrize("earlier", ["", "run([true]). "])
def test_a_file_that_any_argument_names_is_pinned(project, word, earlier):
    project.write("build.sh", "shown"), (project.root / "link").symlink_to("build.sh")
    plan = f"{earlier}run([true, '-e', '{word}'])."
    project.operator().release(plan), project.write("build.sh", "other")
    report = project.workspace().run(plan)
    assert details(report)[-1] == "release-stale" and "build.sh" in report.checks[-1].reason


@pytest.mark.parametrize("name", ["build", "my build.sh"])
def test_a_script_that_appears_after_the_review_does_not_run(project, name):
    plan = f"run([sh, '-e', '{name}'])."
    project.operator().release(plan), project.write(name, "touch made")
    assert details(project.workspace().run(plan)) == ["release-stale"]


def test_a_large_file_is_pinned_without_being_read(project, monkeypatch):
    monkeypatch.setattr("planlog._adapters.process.pins._MOST_HASHED", 3)
    project.write("data.bin", "large")
    [release] = project.operator().release("run([true, '-e', 'data.bin']).")
    assert release.scope.pins["file:data.bin"].startswith("changed:5:")
    project.write("data.bin", "larger")
    assert details(project.workspace().run("run([true, '-e', 'data.bin']).")) == ["release-stale"]


@pytest.mark.parametrize("exists", [True, False])
def test_what_the_runs_own_command_made_is_used_after_a_resume(project, exists):
    if exists:
        project.write("build.sh", "false")
    run = stopped(project, sh("echo touch made > build.sh; mkdir out; touch out/f"), SCRIPT + "delete(out).")
    assert project.workspace().resume(run).passed and project.exists("made") and not project.exists("out")


@pytest.mark.parametrize("path", ["build.sh", "out/mine"])
def test_what_somebody_changed_while_the_run_waited_holds_it_until_a_review(project, path):
    project.write(".gitignore", "out/\n")
    run = stopped(project, sh("echo true > build.sh; mkdir out; touch out/f"), SCRIPT + "delete(out).")
    project.write(path, "touch made")
    for _ in range(2):
        assert "release-stale" in details(project.workspace().resume(run))
    assert project.exists(path) and not project.exists("made")
    project.operator().release(run=run)
    assert project.workspace().resume(run).passed


def test_what_somebody_changed_while_a_model_was_asked_holds_the_run(project):
    def answer(_):
        project.write("out/mine", "work")
        return action("f", "old", "new")

    plan = sh("mkdir out") + "edit(f, instruction(x)). delete(out)."
    project.write("f", "old"), project.operator().release(plan), project.operator().release_pair("edit", "f")
    with scripted() as endpoint:
        report = project.workspace(model=endpoint.model(answer)).run(plan)
    assert details(report)[-1] == details(project.workspace().resume(report.run))[-1] == "release-stale"
    assert project.exists("out/mine")
    project.operator().release(run=report.run)
    assert project.workspace().resume(report.run).passed


def test_and_so_does_a_change_during_a_push(project):
    remote = init(project.base / "remote.git", "--bare")
    commit(init(project.root), "build.sh", "true"), git(project.root, "remote", "add", "origin", remote)
    script(remote / "hooks/pre-receive", f"echo touch made > {project.root}/build.sh")
    report = project.release_and_run("run([true]). sync_remote(push(origin, main)). " + SCRIPT)
    assert details(report)[-1] == "release-stale" and not project.exists("made")


def test_after_a_crash_what_the_cut_command_left_counts_as_its_own(project):
    plan = sh("echo touch made > build.sh; touch ready; sleep 60") + SCRIPT
    project.operator().release(plan)
    with project.start("run", project.save(plan)) as process:
        wait_until(lambda: project.exists("ready"))
        process.kill()
    wait_until(lambda: project.command("resolve", project.operator().runs()[0].id, "s1", "--applied").returncode == 5)
    run = project.operator().runs()[0].id
    project.write("build.sh", "touch other")
    assert details(project.workspace().resume(run))[-1] == "release-stale"
    project.write("build.sh", "touch made\n")
    assert project.workspace().resume(run).passed and project.exists("made")
