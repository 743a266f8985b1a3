"""What only a server can do: go away, keep another clock, and ask for a password."""

import logging
import os
import threading
import time
import traceback
from contextlib import closing

import pytest
from support.ledgers import opened, sql
from support.postgres import shared_server
from support.project import Project, details, kinds, statuses
from support.relay import Relay

from planlog import PlanError
from planlog._ledger import postgres
from planlog._ledger.postgres import PostgresDatabase

PLAN = "tool(send, first, 1). tool(send, second, 2)."


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("PLANLOG_LEDGER", shared_server().new_ledger())
    return shared_server()


@pytest.fixture
def relay(server):
    with closing(Relay(server.port)) as relay:
        relay.address = os.environ["PLANLOG_LEDGER"].replace(f":{server.port}/", f":{relay.port}/")
        yield relay


class Sender:
    """A released plan whose effects are counted. `meanwhile` happens during the first."""

    def __init__(self, project, meanwhile=lambda: None, **options):
        self.sent, self._meanwhile = [], meanwhile
        project.operator().release(PLAN)
        self.workspace = project.workspace(tools={"send": self._send}, **options)

    def _send(self, target, _):
        self.sent.append(target)
        if target == "first":
            self._meanwhile()


@pytest.mark.parametrize("words", [["INSERT INTO attempts"], ["INSERT INTO attempts", "COMMIT"]], ids=len)
def test_a_connection_lost_before_admission_dispatches_nothing_and_spends_nothing(project, relay, words):
    sender = Sender(project, ledger=relay.address)
    relay.strike("request", *words)
    report = sender.workspace.run(PLAN)
    assert (relay.has_struck, report.status, sender.sent) == (True, "unavailable", [])
    assert sender.workspace.resume(report.run).status == "completed"
    assert sender.sent == ["first", "second"]


@pytest.mark.parametrize("table", ["runs", "attempts", "receipts"])
def test_a_commit_whose_answer_is_lost_is_looked_up_and_not_made_again(project, relay, table):
    sender = Sender(project, ledger=relay.address)
    relay.strike("answer", f"INSERT INTO {table}", "COMMIT")
    assert sender.workspace.run(PLAN).status == "completed"
    assert (relay.has_struck, sender.sent) == (True, ["first", "second"])
    assert len(sender.workspace.receipts()) == 2 and project.operator().verify().passed


def test_a_receipt_that_is_lost_leaves_the_step_indeterminate(project, relay):
    sender = Sender(project, ledger=relay.address)
    relay.strike("request", "INSERT INTO receipts")
    report = sender.workspace.run(PLAN)
    assert report.status == "unavailable"
    assert statuses(sender.workspace.resume(report.run)) == ["indeterminate", "pending"]
    assert sender.sent == ["first"]


def test_a_file_effect_whose_receipt_is_lost_is_observed_later(project, relay):
    workspace = project.workspace(releases=[("create", "a")], ledger=relay.address)
    relay.strike("request", "INSERT INTO receipts")
    assert workspace.run('create(a, "text").').status == "unavailable"
    assert workspace.resume().status == "completed"
    assert [(each["status"], each["source"]) for each in workspace.receipts()] == [("observed", "recovery")]


def test_a_connection_that_dies_during_an_effect_is_made_anew(project, server):
    sender = Sender(project, server.drop_connections)
    assert sender.workspace.run(PLAN).status == "completed"
    assert sender.sent == ["first", "second"]


def test_a_server_that_crashes_during_an_effect_is_waited_for(project, server):
    def crash():
        server.stop(crash=True)
        starter.start()

    starter = threading.Timer(0.3, server.start)
    sender = Sender(project, crash)
    report = sender.workspace.run(PLAN)
    starter.join()
    assert (report.status, sender.sent) == ("completed", ["first", "second"])
    assert project.operator().verify().passed


def test_a_server_that_stays_away_stops_the_run(project, server, monkeypatch):
    monkeypatch.setattr(postgres, "_RETURN_SECONDS", 0.3)
    sender = Sender(project, server.stop)
    try:
        report, refused = sender.workspace.run(PLAN), sender.workspace.run(PLAN)
    finally:
        server.start()
    assert (report.status, kinds(refused)) == ("unavailable", ["setup"])
    assert sender.workspace.resume(report.run).status == "indeterminate"
    assert sender.sent == ["first"]


def test_a_server_that_says_nothing_is_given_up(project, relay, monkeypatch):
    sender = Sender(project, ledger=relay.address)
    monkeypatch.setattr(postgres, "_SILENCE_SECONDS", 1.5)
    relay.strike("freeze", "INSERT INTO attempts")
    report = sender.workspace.run(PLAN)
    assert "has not answered" in report.errors[0].message and sender.sent == []


def test_a_lost_transaction_never_goes_on_over_a_new_connection(project, server):
    project.operator().release_pair("run", "true")
    with opened(project) as ledger:
        ledger.database.begin()
        server.drop_connections()
        for _ in range(2):
            with pytest.raises(PlanError):
                ledger.database.execute("DELETE FROM releases")
        ledger.database.rollback()
        assert len(ledger.releases()) == 1


def test_workspaces_do_not_queue_behind_each_other(project, server, tmp_path):
    project.operator().release_pair("run", "true")
    with opened(project) as ledger, ledger.transaction():
        ledger.add_revocation("rel-0", "test")
        assert Project(tmp_path / "other").release_and_run('create(a, "text").').status == "completed"
        assert [release.state for release in project.operator().releases()] == ["active"]


def test_a_host_that_stalls_in_a_transaction_loses_the_head(project, server, monkeypatch):
    project.operator().release_pair("run", "true")
    with opened(project) as stalled:
        with monkeypatch.context() as patch:
            patch.setattr(postgres, "_STATEMENT_SECONDS", 2)
            stalled.now()
        with pytest.raises(PlanError), stalled.transaction():
            stalled.add_revocation("rel-0", "test")
            project.operator().release_pair("run", "false")
    assert project.operator().verify().rows == 2


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("local", "on"), ("remote_apply", "remote_apply")])
def test_commits_are_durable_whatever_the_default(server, default, used):
    options = f"%20-csynchronous_commit%3D{default}%20-cdefault_transaction_isolation%3Dserializable"
    with closing(PostgresDatabase(os.environ["PLANLOG_LEDGER"] + options)) as database:
        database.begin()
        assert database.execute("SHOW synchronous_commit") == [(used,)]
        assert database.execute("SHOW transaction_isolation") == [("read committed",)]


def test_expiry_goes_by_the_clock_of_the_server(project, server, monkeypatch):
    for name, year_2100 in (("time", 4102444800), ("time_ns", 4102444800 * 10**9)):
        monkeypatch.setattr(time, name, lambda value=year_2100: value)
    release = project.operator().release_pair("create", "a", ttl="1h")
    project.operator().release_pair("create", "b", ttl=0)
    [(now,)] = sql("SELECT extract(epoch FROM now()) * 1000")
    assert 0 <= now - release.created < 600_000
    assert details(project.workspace().check('create(a, ""). create(b, "").')) == ["exact-release", "release-expired"]


def test_any_text_is_stored(project, each_database):
    text = "\0 é 😀 ' % ? $1 \\"
    workspace = project.workspace(tools={"echo": lambda _, value: value}, releases=[("echo", "x")])
    plan = {"steps": [{"id": "a", "op": "tool", "args": {"name": "echo", "target": "x", "value": text}}]}
    report = workspace.run(plan, key=text)
    assert report.status == "completed" and workspace.status().to_json() == report.to_json()
    assert kinds(workspace.status(text)) == ["not_found"]


@pytest.mark.parametrize(
    "address",
    [
        "planlog:hunter2@{at}/postgres",
        "planlog@{at}/postgres?password=hunter2",
        "planlog:hunter2@{at}/postgres?sslmode=nonsense",
        "planlog:hunter2@{at}/postgres?nonsense=1",
        "planlog:hunter2@{at}/postgres?connect_timeout=soon",
        "planlog:x@hunter2@{at}/postgres",
        "planlog:1/hunter2@{at}/postgres",
        "planlog:hunter2%zz@{at}/postgres",
        "planlog:hunter2%ff@{at}/postgres",
        "planlog:hunter2\udcff@{at}/postgres",
        "planlog%3Ahunter2@{at}/postgres",
        "planlog:hunter2@[{at}/postgres",
        "planlog:hunter2@a..b/postgres",
        "127.0.0.1:hunter2/postgres",
        "{at}?password=hunter2@{at}",
        "{at}/postgres&password=hunter2",
        "{at}/postgres password=hunter2",
        "{at}/postgres?password=x&hunter2",
        "{at}/postgres?sslmode=disable?password=hunter2",
        "{at}/postgres?sslmode=disable;password%3Dhunter2",
    ],
)
def test_no_password_shows_in_an_error_a_log_or_a_repr(project, address, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "psycopg")
    operator = project.operator(ledger="postgresql://" + address.format(at=f"127.0.0.1:{shared_server().port}"))
    with pytest.raises(PlanError) as raised:
        operator.releases()
    assert [problem.kind for problem in raised.value.errors] == ["setup"]
    assert "hunter2" not in "".join([*traceback.format_exception(raised.value), repr(vars(operator)), caplog.text])


def test_the_name_of_a_ledger_holds_no_password(server):
    database = PostgresDatabase(server.address)
    assert database.name == f"postgresql://planlog@127.0.0.1:{server.port}/postgres"
    assert server.password not in repr(database)


def test_a_command_is_not_told_the_address(project, server):
    report = project.release_and_run("run([env]).")
    assert report.status == "completed" and server.password not in report.steps[0].result["stdout"]


def test_a_role_that_can_only_add_rows_can_do_all_the_work(project, server):
    project.operator().release_pair("run", "true")
    [(schema,)] = sql("SELECT current_schema()")
    role = f"worker_{schema}"
    sql(f"CREATE ROLE {role} LOGIN PASSWORD '{server.password}'")
    for grant in (f"USAGE ON SCHEMA {schema}", f"SELECT, INSERT ON ALL TABLES IN SCHEMA {schema}", "UPDATE ON chains"):
        sql(f"GRANT {grant} TO {role}")
    address = os.environ["PLANLOG_LEDGER"].replace("//planlog:", f"//{role}:")
    operator = project.operator(ledger=address)
    [release] = operator.release('create(a, "text").')
    assert project.workspace(ledger=address).run('create(a, "text").').status == "completed"
    assert operator.revoke(release).revoked and operator.undo().passed and operator.verify().passed
