"""Workers and submissions, against a real Temporal server."""

import json
import os
import shlex
import socket
import sqlite3
from contextlib import closing

import pytest
from support.postgres import shared_server
from support.project import Project
from support.temporal import Fleet
from support.waiting import wait_until

from planlog._frontends.cli.app import run
from planlog._frontends.temporal.submitting import MAX_SUBMISSION_BYTES
from planlog._ledger.home import Home

GATED = "echo once >> effects; until test -e go; do sleep 0.05; done"
PLAN = f"tool(sign, here, []). run([sh, '-c', '{GATED}']). create(done, \"\")."
PAIRS = [("sign", "here"), ("run", shlex.join(["sh", "-c", GATED])), ("create", "done")]
TOOLS = "import os\nTOOLS = {'sign': lambda target, value: os.getpid()}\n"


@pytest.fixture
def fleet(project, capsys, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    with closing(Fleet(project, capsys)) as made:
        yield made


@pytest.fixture
def vouching(project):
    """A worker's flags under which only the ledger stands between a retry and a second effect."""
    (project.base / "signing.py").write_text(TOOLS)
    pairs = project.save([{"effect": effect, "target": target} for effect, target in PAIRS])
    return "--releases", pairs, "--tools", "signing:TOOLS"


def in_the_effect(project, fleet):
    """Submit the plan, and give the worker that is performing its command."""
    _, sent = fleet.submit(PLAN, "--key", "job")
    wait_until(lambda: project.exists("effects"))
    signer = project.workspace().status().steps[0].result["value"]
    return sent, next(worker for worker in fleet.workers if worker.pid == signer)


def receipts(project):
    return [(receipt["step"], receipt["status"]) for receipt in project.operator().receipts()]


def states(project):
    with closing(sqlite3.connect(project.home / "ledger.sqlite")) as ledger:
        return ledger.execute("SELECT COUNT(*) FROM run_states").fetchone()[0]


def kinds(answer):
    return [error["kind"] for error in answer["errors"]]


def test_a_worker_killed_in_an_effect_leaves_it_to_a_person_and_the_rest_to_the_other(project, fleet, vouching):
    for _ in range(2):
        fleet.start_worker(*vouching)
    sent, victim = in_the_effect(project, fleet)
    victim.kill()
    attempt = fleet.wait_for_retry(sent, "indeterminate")
    stored = states(project)
    fleet.wait_for_retry(sent, "indeterminate", after=attempt + 2)
    assert (states(project), project.exists("done")) == (stored, False)
    project.operator().resolve(project.workspace().status().run, "s2", "applied")
    assert (fleet.result(sent)["status"], project.read("effects"), project.exists("done")) == (
        "completed",
        "once\n",
        True,
    )


def test_a_restart_of_postgresql_in_an_effect_repeats_nothing(project, fleet, vouching, monkeypatch):
    database = shared_server()
    monkeypatch.setenv("PLANLOG_LEDGER", database.new_ledger())
    workers = [fleet.start_worker(*vouching) for _ in range(2)]
    sent, _ = in_the_effect(project, fleet)
    database.stop(crash=True)
    try:
        project.write("go")
        _, later = fleet.submit(PLAN, "--key", "job", "--input", "other=1")
        fleet.wait_for_retry(later, "unavailable")
    finally:
        database.start()
    assert (fleet.result(sent)["status"], kinds(fleet.result(later))) == ("completed", ["key_conflict"])
    assert (project.read("effects"), receipts(project)) == ("once\n", [(f"s{n}", "observed") for n in (1, 2, 3)])
    assert project.operator().verify().passed
    assert not any(database.password in worker.log.read_text() for worker in workers)


def test_a_stopped_worker_finishes_its_step_and_one_with_another_ledger_does_not_start_over(project, fleet, vouching):
    first = fleet.start_worker(*vouching)
    sent, _ = in_the_effect(project, fleet)
    first.terminate()
    stranger = fleet.start_worker(*vouching, PLANLOG_HOME=str(project.base / "another home"))
    wait_until(lambda: "Serving" in stranger.log.read_text())
    project.write("go")
    assert (first.wait(60), receipts(project)) == (0, [("s1", "observed"), ("s2", "observed")])
    fleet.wait_for_retry(sent, "unavailable")
    assert "ledger has no run" in stranger.log.read_text()
    assert (project.read("effects"), project.exists("done")) == ("once\n", False)


def test_a_held_run_waits_without_holding_the_worker_or_growing_anything(project, fleet, vouching):
    project.write("f")
    fleet.start_worker(*vouching)
    _, held = fleet.submit("delete(f).", "--key", "tidy")
    attempt = fleet.wait_for_retry(held, "held")
    run_id, before = project.workspace().status().run, (states(project), len(fleet.history(held)))
    fleet.wait_for_retry(held, "held", after=attempt + 3)
    assert (states(project), len(fleet.history(held))) == before
    assert fleet.submit("delete(path(f)).", "--key", "tidy")[1]["workflow"] == held["workflow"]

    # Meanwhile the one worker takes another plan, whose command a cancellation breaks off.
    busy, _ = in_the_effect(project, fleet)
    going = project.workspace().status().run
    fleet.ask(lambda client: client.get_workflow_handle(busy["workflow"]).cancel())
    wait_until(lambda: project.workspace().status(going).status == "interrupted")

    project.operator().release(run=run_id)
    assert (fleet.result(held)["run"], project.exists("f")) == (run_id, False)
    assert (project.read("effects"), project.exists("done")) == ("once\n", False)


def test_a_submission_gets_the_workers_workspaces_and_authority_and_no_more(project, fleet):
    second, unserved = Project(project.base / "second"), Project(project.base / "unserved")
    failing = "echo ran >> tries; exit 1"
    pairs = [{"effect": "create", "target": "f"}, {"effect": "run", "target": shlex.join(["sh", "-c", failing])}]
    flags = ("--caps", "create,run", "--reviewers-only", "--releases", project.save(pairs), "--json")
    worker = fleet.start_worker(str(second.root), *flags)
    wait_until(lambda: "\n" in worker.log.read_text())
    mine, other = json.loads(worker.log.read_text())

    code, made = fleet.submit("create(f, expr(input(x))).", "--to", other["workspace"], "--input", "x=é", "--wait")
    assert (code, second.read("f"), project.exists("f"), made["run"]) == (0, "é", False, second.operator().status().run)
    code, waiting = fleet.submit('create(f, "").', "--workspace", str(unserved.root))
    assert (code, waiting["served"]) == (0, False)
    code, denied = fleet.submit("delete(f).", "--wait")
    assert (code, kinds(denied), denied["errors"][0]["line"]) == (4, ["capability_denied"], 1)

    twice = [fleet.submit(f"run([sh, '-c', '{failing}']).", "--key", "k", "--wait") for _ in range(2)]
    assert (twice[0], twice[0][0], project.read("tries")) == (twice[1], 1, "ran\n")

    with Home(str(project.home), str(project.root)).workspace_lock():
        _, behind = fleet.submit("create(f, retried).")
        fleet.wait_for_retry(behind, "busy")
    assert (fleet.result(behind)["status"], project.read("f")) == ("completed", "retried")

    project.operator().release_pair("create", "g")
    fleet.wait_for_retry(fleet.submit('create(g, "").')[1], "held")

    sound = {"plan": 'create(h, "").', "key": "raw"}
    for number, raw in enumerate([sound | {"releases": [["create", "h"]]}, sound | {"staged": "yes"}, None]):
        options = {"id": f"{mine['task_queue']}/{number}", "task_queue": mine["task_queue"]}
        answer = fleet.ask(lambda client: client.execute_workflow("planlog", raw, **options))  # noqa: B023
        assert kinds(answer) == ["invalid_args"]
    assert (project.snapshot().keys(), unserved.snapshot()) == ({"tries", "f"}, {})


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        (["submit", "delete(f"], "syntax_error"),
        (["submit", f'create(f, "{"x" * MAX_SUBMISSION_BYTES}").'], "limit_exceeded"),
        (["submit", "delete(f).", "--to", "nowhere"], "invalid_args"),
        (["submit", "delete(f).", "--key", ""], "invalid_args"),
        (["submit", "delete(f).", "--queue", "a/b"], "invalid_args"),
        (["submit", "delete(f)."], "setup"),
        (["worker", "absent"], "not_found"),
        (["worker", "--lost-after", "0s"], "invalid_args"),
        (["worker"], "setup"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_what_cannot_work_is_one_error(project, capsys, monkeypatch, words, kind):
    monkeypatch.chdir(project.root)
    arguments = [words[0], project.save(words[1]), *words[2:]] if words[0] == "submit" else words
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        code = run([*arguments, "--address", f"127.0.0.1:{deaf.getsockname()[1]}", "--json"])
    assert (code, kinds(json.loads(capsys.readouterr().out))) == (6 if kind == "setup" else 2, [kind])


@pytest.mark.parametrize(
    "plan", ["delete(f). delete(absent).", "x = run([printf, f]). delete(expr(field(input(x), stdout)))."]
)
def test_asking_after_a_held_run_stores_a_state_only_when_it_differs(project, plan):
    project.write("f", "one")
    workspace = project.workspace(releases=[("run", "printf f")])
    assert workspace.run(plan, key="k", staged=True).status == "held"
    first = states(project)
    assert {workspace.run(plan, key="k").status, workspace.resume().status} == {"held"}
    assert states(project) == first
    project.write("f", "two")
    assert "-two" in workspace.resume().diff and "-two" in workspace.status().diff
    assert project.workspace(capabilities=["run", "delete"]).resume().status == "held"
    assert states(project) == first + 2
