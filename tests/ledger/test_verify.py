"""`verify` finds whatever was done to the ledger from outside."""

import hashlib
import os
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from support.ledgers import connected, fill, ledger_file, opened, planlog, rebuild_chains, sql
from support.project import Project

from planlog._ledger import chain
from planlog._ledger.audit import audit
from planlog._ledger.database import COLUMNS, TABLES

NUMBERS = {"seq", "at", "steps", "expires", "uses", "use_number", "changes_file"}
OPTIONAL = [("runs", "run_key"), ("releases", "uses"), ("attempts", "release_id"), ("attempts", "use_number")]
UNIQUE = {
    "chunks": ["content"],
    "runs": ("id", "run_key"),
    "releases": ("id",),
    "revocations": ("release_id",),
    "receipts": ("attempt",),
}
UNIQUE["attempts"] = ("id", "release_id")


@pytest.fixture
def ledger(project, each_database):
    fill(project)
    with opened(project) as ledger:
        assert audit(ledger).passed
        yield ledger


def faults_after(ledger, *statements):
    ledger.database.begin()
    try:
        for statement in statements:
            ledger.database.execute(statement)
        found = audit(ledger)
        found.to_json()
        return [problem.message for problem in found.errors]
    finally:
        ledger.database.rollback()


def columns_of(table):
    """Asked of the database, so that a column that the chain does not know would be tried too."""
    with connected() as connection:
        return [column[0] for column in connection.execute(f"SELECT * FROM {table}").description]


def places(ledger):
    [head] = ledger.chain.heads()
    return [(entry.table, entry.seq) for entry in ledger.chain.entries(head)]


def test_a_change_to_any_column_of_any_table_is_found(ledger):
    changes = [
        (table, f"{column} = {column} + 1000" if column in NUMBERS else f"{column} = {column} || ' '")
        for table in TABLES
        for column in columns_of(table)
    ]
    changes += [(table, f"{column} = NULL") for table, column in OPTIONAL]
    missed = [
        (table, change)
        for table, change in changes
        if not faults_after(ledger, f"UPDATE {table} SET {change} WHERE seq = (SELECT MIN(seq) FROM {table})")
    ]
    assert len(changes) > 60
    assert missed == []
    assert faults_after(ledger) == []


def test_any_row_that_is_removed_or_swapped_with_the_next_is_found(ledger, monkeypatch):
    monkeypatch.setattr(chain, "_PAGE", 7)
    rows = places(ledger)
    assert {table for table, _ in rows} == set(COLUMNS)
    assert faults_after(ledger) == []
    for table, seq in rows:
        assert faults_after(ledger, f"DELETE FROM {table} WHERE seq = {seq}"), (table, seq)
    for (first, seq), (second, _) in pairwise(rows):
        moves = [(first, seq, 0), (second, seq + 1, seq), (first, 0, seq + 1)]
        assert faults_after(ledger, *(f"UPDATE {t} SET seq = {new} WHERE seq = {old}" for t, old, new in moves)), seq
    assert faults_after(ledger, "DELETE FROM chains")


def test_a_row_that_is_added_anywhere_is_found(ledger):
    rows = places(ledger)
    for table in COLUMNS:
        taken = next(seq for other, seq in rows if other != table)
        for place in ({"seq": "0"}, {"seq": str(taken)}, {"seq": str(len(rows) + 1)}, {"workspace": "'other:/w'"}):
            fresh = {name: f"{name} || 'x'" for name in UNIQUE.get(table, ())} | place
            values = ", ".join(fresh.get(column, column) for column in columns_of(table))
            assert faults_after(ledger, f"INSERT INTO {table} SELECT {values} FROM {table} LIMIT 1"), (table, place)
    assert faults_after(ledger, "INSERT INTO chains VALUES ('other:/w', 0, '')")
    assert faults_after(ledger, "INSERT INTO chains VALUES ('other:/w', 9000000000000, '')")


def test_a_cut_tail_is_found_and_with_a_kept_head_also_when_it_was_covered_up(project, ledger, capsys):
    code, sound = planlog(capsys, project, "verify")
    assert (code, sound["pass"], sound["rows"]) == (0, True, len(places(ledger)))
    for table in COLUMNS:
        sql(f"DELETE FROM {table} WHERE seq > {sound['rows'] - 3}")
    code, cut = planlog(capsys, project, "verify")
    assert (code, cut["errors"][0]["kind"]) == (1, "ledger_changed")
    rebuild_chains(ledger)
    assert planlog(capsys, project, "verify")[0] == 0
    assert planlog(capsys, project, "verify", "--head", sound["head"])[0] == 1


def test_a_kept_head_outlasts_new_rows_but_not_a_rebuilt_chain(project, ledger):
    operator = project.operator()
    head = operator.verify().head
    operator.release_pair("run", "true")
    assert operator.verify(head).passed
    assert not operator.verify("").passed
    sql("UPDATE receipts SET status = 'failed'")
    rebuild_chains(ledger)
    assert operator.verify().passed
    assert not operator.verify(head).passed


@pytest.mark.parametrize("change", ["uses = 99", "body = replace(body, 'true', 'false')", "body = '[]'"])
def test_a_changed_release_is_found_even_in_a_rebuilt_chain(project, ledger, change):
    sql(f"UPDATE releases SET {change} WHERE uses = 3")
    rebuild_chains(ledger)
    assert "signature" in project.operator().verify().errors[0].message


def test_every_workspace_is_checked_from_any_of_them(project, ledger, tmp_path):
    other = Project(tmp_path / "other")
    other.operator().release_pair("run", "true")
    assert len(other.operator().verify().chains) == 2
    sql("UPDATE notes SET body = '{}'")
    assert str(project.root) in other.operator().verify().errors[0].message


def test_a_value_of_another_type_is_found_on_sqlite(project):
    fill(project)
    with opened(project) as ledger:
        for table in TABLES:
            for column in columns_of(table):
                for value in (f"CAST({column} AS BLOB)", "1.5", "'x'", "CAST(x'ff' AS TEXT)"):
                    change = f"UPDATE {table} SET {column} = {value} WHERE rowid = 1"
                    assert faults_after(ledger, change), change


def test_damage_to_any_page_of_the_file_is_found(project):
    fill(project)
    [(size,)] = sql("PRAGMA page_size")
    assert sql("PRAGMA freelist_count") == [(0,)]
    with open(ledger_file(), "rb") as file:
        sound = file.read()
    for start in range(0, len(sound), size):
        with open(ledger_file(), "wb") as file:
            file.write(sound[:start] + bytes(size) + sound[start + size :])
        assert not project.operator().verify().passed, start
    os.truncate(ledger_file(), len(sound) // 2)
    assert "is damaged" in project.operator().verify().errors[0].message


def test_an_index_that_no_longer_agrees_with_its_table_is_found(project):
    fill(project)
    with closing(sqlite3.connect(ledger_file())) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'receipts_by_run'")
        [(size,)] = connection.execute("PRAGMA page_size")
    with open(ledger_file(), "r+b") as file:
        file.seek((page - 1) * size)
        index = file.read(size)
        file.seek((page - 1) * size)
        file.write(index.replace(b"run-", b"ruN-"))
    assert "receipts_by_run" in project.operator().verify().errors[0].message


def test_a_digest_is_what_the_manual_says(project):
    project.operator().revoke(project.operator().release_pair("run", "true"))
    [(previous,)] = sql("SELECT digest FROM releases")
    [(workspace, seq, at, digest, release, body)] = sql("SELECT * FROM revocations")
    text = f'["{previous}", "revocations", "{workspace}", {seq}, {at}, "{release}"]\n{body}'
    assert digest == "sha256:" + hashlib.sha256(text.encode()).hexdigest()
