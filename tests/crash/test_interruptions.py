import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from support.project import kinds, statuses
from support.waiting import wait_until

import planlog
from planlog._adapters.process import family

WAITING = "echo $$ > started; until test -e go; do sleep 0.02; done; echo >> log"
PLAN = f"run([sh, '-c', '{WAITING}']). create(after, x)."


def started(project, *options):
    pairs = [("run", f"{'[unconfined] ' * bool(options)}sh -c '{WAITING}'"), ("create", "after")]
    vouched = ("--releases", project.save([{"effect": effect, "target": target} for effect, target in pairs]))
    process = project.start("run", project.save(PLAN), *vouched, *options)
    wait_until(lambda: project.exists("started") and project.read("started"))
    return process, project.workspace(releases=pairs)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_a_run_that_resumes(project, number):
    process, workspace = started(project)
    assert (workspace.status().status, workspace.status().exit_code) == ("running", 5)
    assert workspace.run("create(other, x).").status == "busy"
    assert workspace.run("read(started).").status == "completed"
    run = project.operator().runs()[-1].id
    process.send_signal(number)
    assert process.wait(60) == 5
    stopped = workspace.status(run)
    assert (stopped.status, statuses(stopped)) == ("interrupted", ["failed", "pending"])
    project.write("go")
    assert workspace.resume(run).status == "completed"
    assert project.read("log") == "\n"
    assert [receipt["status"] for receipt in workspace.receipts(run)] == ["failed", "observed", "observed"]


def test_a_key_does_not_repeat_a_command_that_was_ended_half_way(project):
    script = "echo begun; echo >> log; test -e go || sleep 60"
    plan = f"run([sh, '-c', '{script}']). create(after, x)."
    workspace = project.workspace(releases=project.workspace().check(plan).needed)

    class Ending(planlog.Watcher):
        def cancelled(self):
            return project.exists("log")

    workspace.run(plan, key="k", watcher=Ending())
    project.write("go")
    for report in (workspace.run(plan, key="k"), workspace.status()):
        assert (report.status, statuses(report), kinds(report)) == (
            "interrupted",
            ["failed", "pending"],
            ["interrupted"],
        )
        assert report.steps[0].result["stdout"] == "begun\n" and "ran in part" in report.errors[0].hint
    assert (project.read("log"), project.exists("after")) == ("\n", False)
    assert (workspace.resume().errors, project.read("log")) == ((), "\n\n")
    assert workspace.run(plan, key="k").status == "completed"


def test_a_key_goes_on_with_a_run_that_stopped_between_steps(project):
    class Ending(planlog.Watcher):
        def cancelled(self):
            return project.exists("a")

    workspace, plan = project.workspace(releases=[("create", "a"), ("create", "b")]), "create(a, x). create(b, x)."
    assert statuses(workspace.run(plan, key="k", watcher=Ending())) == ["completed", "pending"]
    assert workspace.run(plan, key="k").status == "completed"


def test_a_retry_is_refused_while_the_old_command_lives(project, each_database):
    process, workspace = started(project, "--unconfined")
    process.kill()
    process.wait()
    try:
        report = workspace.resume()
        assert (report.status, statuses(report)) == ("indeterminate", ["indeterminate", "pending"])
        for resolution in ("retry", "applied"):
            with pytest.raises(planlog.PlanError, match=r"still running as .*process \d+ \(sh -c"):
                project.operator().resolve(report.run, "s1", resolution)
    finally:
        project.write("go")
    wait_until(lambda: project.exists("log"))
    assert project.operator().resolve(report.run, "s1", "applied").status == "interrupted"
    assert workspace.resume().status == "completed"
    assert project.read("log") == "\n"


def test_a_sandbox_that_waits_with_no_command_in_it_is_ended(project):
    process, workspace = started(project)
    [record] = [json.loads(path.read_text()) for path in project.home.glob("commands/*.json")]
    process.kill()
    process.wait()
    wait_until(lambda: not any(each.info["cwd"] == str(project.root) for each in psutil.process_iter(["cwd"])))
    # As the inner bubblewrap waits if the outer one dies in its first moments.
    words = [record["sandbox"], "--unshare-all", "--ro-bind", "/", "/", "--block-fd", "0", "true"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, env={"PLANLOG_COMMAND": record["mark"]}) as orphan:
        assert project.operator().resolve(workspace.status().run, "s1", "retry").status == "interrupted"
        assert orphan.wait(10) in (-signal.SIGKILL, 128 + signal.SIGKILL)


def test_ctrl_c_in_a_host_is_raised_once_the_step_is_recorded(project):
    tools = {"ring": lambda _target, _value: os.kill(os.getpid(), signal.SIGINT)}
    workspace = project.workspace(releases=[("ring", "bell"), ("create", "after")], tools=tools)
    with pytest.raises(KeyboardInterrupt):
        workspace.run("tool(ring, bell, []). create(after, x).")
    assert statuses(workspace.status()) == ["completed", "pending"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert workspace.resume().passed


KILLED_AT_THE_START = """
import os, planlog
from planlog._adapters.process import family
family.identify = lambda pid, identify=family.identify: os.killpg(0, 9) if is_sandbox(pid) else identify(pid)
is_sandbox = lambda pid: os.readlink(f"/proc/{pid}/ns/pid") != os.readlink("/proc/self/ns/pid")
planlog.Workspace(".", releases=[("run", "sleep 30")]).run("run([sleep, 30]).")
"""


def test_a_command_does_not_outlive_a_planlog_that_is_killed_while_the_sandbox_is_set_up(project):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_START], cwd=project.root, start_new_session=True)
    assert killed.returncode == -signal.SIGKILL
    [record] = [json.loads(path.read_text()) for path in project.home.glob("commands/*.json")]
    wait_until(lambda: not family.members(record["mark"], None), 10)
