"""The test's ledger as a person with an SQL prompt sees it, and a history that puts a row in every table."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager

from planlog._api.wiring import located, session
from planlog._ledger.chain import Chain
from planlog._ledger.chunks import stored_text
from planlog._ledger.database import TABLES

SPEC = "spec([subject(notes), require(r1, assertion(file_exists, args{path:'notes.txt'}))])."


def ledger_file():
    return os.path.join(os.environ["PLANLOG_HOME"], "ledger.sqlite")


@contextmanager
def connected():
    if address := os.environ.get("PLANLOG_LEDGER"):
        import psycopg

        connection = psycopg.connect(address, autocommit=True)
    else:
        connection = sqlite3.connect(ledger_file(), isolation_level=None)
    with closing(connection):
        yield connection


def sql(statement, *parameters):
    with connected() as connection:
        if parameters and not isinstance(connection, sqlite3.Connection):
            statement = statement.replace("?", "%s")
        cursor = connection.execute(statement, parameters) if parameters else connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def all_rows(tables=TABLES):
    with connected() as connection:
        return {table: sorted(connection.execute(f"SELECT * FROM {table}").fetchall()) for table in tables}


def table_names():
    if os.environ.get("PLANLOG_LEDGER"):
        return {name for (name,) in sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")}
    return {name for (name,) in sql("SELECT name FROM sqlite_master WHERE type = 'table'")}


def version():
    shared = os.environ.get("PLANLOG_LEDGER")
    return sql("SELECT version FROM planlog_format" if shared else "PRAGMA user_version")[0][0]


def set_version(number):
    shared = os.environ.get("PLANLOG_LEDGER")
    sql(f"UPDATE planlog_format SET version = {number}" if shared else f"PRAGMA user_version = {number}")


@contextmanager
def opened(project):
    """The ledger, as the engine has it."""
    with session(located(project.root, None, None)) as now:
        yield now.ledger


def rebuild_chains(ledger):
    """Make every digest fit again, as anyone who can write the database could."""
    chain, database = Chain(ledger.database), ledger.database
    for head in chain.heads():
        digest, seq = "", 0
        for entry in list(chain.entries(head)):
            digest, seq = entry.digest_after(digest), entry.seq
            where = "WHERE workspace = ? AND seq = ?"
            database.execute(f"UPDATE {entry.table} SET digest = ? {where}", (digest, head.workspace, seq))
        database.execute("UPDATE chains SET seq = ?, digest = ? WHERE workspace = ?", (seq, digest, head.workspace))


def fill(project):
    """Two rows or more in every table."""
    operator = project.operator()
    for number in (1, 2):
        operator.freeze(SPEC.replace("notes)", f"notes{number})"))
        operator.revoke(operator.release_pair("run", "true", uses=3))
        plan = f'create(file{number}, "text"). read(file{number}).'
        assert project.release_and_run(plan, key=f"key{number}").status == "completed"
        with opened(project) as ledger, ledger.transaction():
            stored_text(ledger, {"large": str(number) * 40_000})


def planlog(capsys, project, *arguments):
    """The exit code and the JSON of a command, run in this process."""
    from planlog._frontends.cli.app import run

    capsys.readouterr()
    code = run([*arguments, "--workspace", str(project.root), "--json"])
    return code, json.loads(capsys.readouterr().out)
