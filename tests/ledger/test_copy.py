"""`planlog ledger copy`."""

import sys
from pathlib import Path

import pytest
from support.ledgers import all_rows, fill, ledger_file, planlog, sql, table_names
from support.postgres import shared_server
from support.project import Project, details
from support.relay import Relay

from planlog import PlanError
from planlog._ledger import chain


@pytest.fixture
def address(project):
    fill(project)
    return shared_server().new_ledger()


def test_a_copy_is_whole_and_work_goes_on_from_it(project, address, tmp_path, capsys, monkeypatch):
    other = Project(tmp_path / "other é")
    other.operator().release_pair("create", "a", uses=1)
    other.workspace().run('create(a, "text").')
    held = project.workspace().run("delete(file1).")
    rows, found, file = all_rows(), project.operator().verify(), Path(ledger_file()).read_bytes()
    monkeypatch.setenv("PLANLOG_LEDGER", address)
    code, answer = planlog(capsys, project, "ledger", "copy")
    assert (code, answer["rows"]) == (0, found.rows)
    assert all_rows() == rows and project.operator().verify() == found
    assert Path(ledger_file()).read_bytes() == file
    project.operator().release(run=held.run)
    assert project.workspace().resume(held.run).status == "completed"
    assert other.operator().undo().passed
    assert details(other.workspace().check('create(a, "text").')) == ["release-spent"]
    assert project.operator().verify(found.head).passed


def test_repeating_adds_only_what_is_new(project, address, monkeypatch):
    monkeypatch.setattr(chain, "_PAGE", 7)
    local, shared = project.operator(), project.operator(ledger=address)
    local.copy_ledger(address)
    assert [each.rows for each in shared.copy_ledger()] == [0]
    local.release_pair("run", "true")
    assert [each.rows for each in shared.copy_ledger()] == [1]
    assert shared.verify() == local.verify()
    shared.release_pair("run", "false")
    assert [each.rows for each in shared.copy_ledger()] == [0]
    assert shared.verify(local.verify().head).passed


def test_a_copy_that_is_cut_off_leaves_no_half_chain(project, address):
    relay, shared = Relay(shared_server().port), project.operator(ledger=address)
    relay.strike("request", "INSERT INTO receipts")
    with pytest.raises(PlanError, match="setup"):
        shared.copy_ledger(address.replace(f":{shared_server().port}/", f":{relay.port}/"))
    relay.close()
    assert relay.has_struck and shared.verify().rows == 0
    shared.copy_ledger()
    assert shared.verify() == project.operator().verify()


def test_a_chain_that_has_diverged_stops_the_whole_copy(project, address, tmp_path):
    local, shared = project.operator(), project.operator(ledger=address)
    shared.copy_ledger()
    shared.release_pair("run", "there")
    local.release_pair("run", "here")
    Project(tmp_path / "a-new-one").operator().release_pair("run", "true")
    before = shared.verify()
    with pytest.raises(PlanError, match="cannot be merged"):
        shared.copy_ledger()
    assert shared.verify() == before


def test_a_source_that_does_not_verify_is_refused(project, address, monkeypatch):
    sql("UPDATE receipts SET status = 'failed'")
    with pytest.raises(PlanError, match=r"does not verify\. Row"):
        project.operator().copy_ledger(address)
    monkeypatch.setenv("PLANLOG_LEDGER", address)
    assert table_names() == set()


def test_a_wrong_call_gets_one_error_without_the_password(project, address, capsys):
    calls = {
        (): "invalid_args",
        (address,): "invalid_args",
        ("--from", address, "--to", address): "invalid_args",
        ("--from", str(project.base / "absent"), "--to", address): "not_found",
        ("--from", project.save("not a ledger"), "--to", address): "setup",
        ("--to", address.replace("postgresql", "mysql")): "setup",
    }
    for arguments, kind in calls.items():
        _, answer = planlog(capsys, project, "ledger", "copy", *arguments)
        assert [error["kind"] for error in answer["errors"]] == [kind]
        assert shared_server().password not in str(answer)


def test_without_psycopg_the_error_names_the_extra(project, address, monkeypatch):
    monkeypatch.delitem(sys.modules, "planlog._ledger.postgres", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(PlanError, match=r"\[postgres\]"):
        project.operator().copy_ledger(address)
