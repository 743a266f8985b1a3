"""Runs in the ledger: their states, notes, attempts and receipts."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from planlog._core.attempts import Attempt, Receipt
from planlog._core.problems import PlanError, Problem
from planlog._core.runs import DECLINED, Note, Run, RunLine, State
from planlog._ledger import format
from planlog._ledger.chain import Entry
from planlog._ledger.chunks import stored_body, stored_text
from planlog._ledger.tables import Tables

_ROOT = "(SELECT run FROM runs WHERE id = ?)"
_LAST_STATE = "(SELECT MAX(seq) FROM run_states WHERE run = {})"
_OF_RUN = f"SELECT seq, '{{0}}', at, workspace, body FROM {{0}} WHERE run = {_ROOT}"
# One statement, so that a reader sees a run as it was at one moment.
_ENTRIES = " UNION ALL ".join(map(_OF_RUN.format, ("runs", "notes", "attempts", "receipts", "run_states")))
_ENTRIES += f" AND seq = {_LAST_STATE.format(_ROOT)}"
_STATUS = "(SELECT status FROM run_states WHERE run = r.id ORDER BY seq DESC LIMIT 1)"
# PostgreSQL expects a bare `id = run` to hold for few rows, and would sort them all rather than read from the end.
_IS_ROOT = "CASE WHEN r.id = r.run THEN TRUE ELSE FALSE END"
# Releasing a file and running it again leaves the first, held run behind, and nobody is waiting for that.
_OVERTAKEN = """r.run_key IS NULL AND NOT EXISTS (SELECT 1 FROM attempts WHERE run = r.id) AND EXISTS
    (SELECT 1 FROM runs n WHERE n.workspace = r.workspace AND n.seq > r.seq AND n.binding = r.binding)"""
_OBSERVED = """SELECT seq, at, body FROM attempts a WHERE workspace = ? AND changes_file = 0
    AND EXISTS (SELECT 1 FROM receipts WHERE attempt = a.id AND status = 'observed') ORDER BY seq DESC LIMIT ?"""
_RECALLED_ATTEMPTS = 500
_CHANGED_A_FILE = {"changed_a_file": True}
"""It comes first in a receipt's body, where a query finds it without reading the rest."""


class RunBook(Tables):
    def add_run(self, run: Run, key: str | None = None) -> None:
        body = format.run_body(run, key) | format.spent_body(run.root.spent)
        ops = Counter(step.op for step in run.plan.steps)
        title = ", ".join(op if count == 1 else f"{count} {op}" for op, count in ops.items())
        filed_key = None if key is None else _filed(key)
        self._add("runs", (run.id, run.root.id, filed_key, run.binding, len(run.plan.steps), title), body)

    def add_state(self, run: Run, state: State) -> None:
        body = format.STATE.write(state) | {"terms": format.OPTIONS.write(run.options)} | format.spent_body(run.spent)
        self._add("run_states", (run.id, state.status), body)

    def add_note(self, run: Run, note: Note) -> None:
        body = format.NOTE.write(note) | {"run": run.id} | format.spent_body(run.root.spent)
        self._add("notes", (run.root.id,), format.with_marks(body))

    def add_attempt(self, run: Run, attempt: Attempt) -> None:
        spent = None if attempt.use is None else attempt.release
        columns = (attempt.id, run.root.id, spent, attempt.use, int(attempt.changes_file))
        entry = self._add("attempts", columns, format.with_marks(format.ATTEMPT.write(attempt)))
        attempt.seq, attempt.at = entry.seq, entry.at

    def add_receipt(self, run: Run, attempt: Attempt, receipt: Receipt) -> None:
        body = format.RECEIPT.write(receipt) | {"attempt": attempt.id} | format.spent_body(run.root.spent)
        seen = attempt.sees(receipt)
        mark = _CHANGED_A_FILE if seen and len(seen["changed"]) > len(seen["products"]) else None
        self._add("receipts", (run.root.id, attempt.id, receipt.status), format.with_marks(body), mark)

    def _add(self, table: str, columns: Sequence[Any], body: format.Body, mark: format.Body | None = None) -> Entry:
        return self.chain.append_text(table, columns, stored_text(self, body, mark))

    def run(self, run: str) -> Run | None:
        """A run of any workspace, linked to its parent and children."""
        rows = self.read(f"{_ENTRIES} ORDER BY 1", (run,) * _ENTRIES.count("?")) if run.isprintable() else []
        replay = _Replay(self)
        try:
            for row in rows:
                replay.take(*row)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError, StopIteration, PlanError) as error:
            if isinstance(error, PlanError) and error.errors[0].kind == "setup":
                raise
            raise self.damaged(f"the entries of {run} cannot be read") from error
        return replay.runs.get(run)

    def latest_run(self) -> str | None:
        sql = f"SELECT id FROM runs r WHERE workspace = ? AND {_IS_ROOT} ORDER BY seq DESC LIMIT 1"
        return self._id(sql, self.workspace)

    def latest_run_that_changed_a_file(self) -> str | None:
        """A file op says so when it is admitted, and a command in its receipt."""
        sql = """SELECT seq, run FROM attempts a WHERE workspace = ? AND changes_file = 1
            AND NOT EXISTS (SELECT 1 FROM receipts WHERE attempt = a.id AND status = 'failed')
            ORDER BY seq DESC LIMIT 1"""
        seq, run = next(iter(self.read(sql, (self.workspace,))), (0, None))
        sql = """SELECT run FROM receipts WHERE workspace = ? AND seq > ? AND substr(body, 1, ?) = ?
            ORDER BY seq DESC LIMIT 1"""
        start = json.dumps(_CHANGED_A_FILE, separators=(",", ":"))[:-1]
        return self._id(sql, self.workspace, seq, len(start), start) or run

    def passed_commands(self, first: Collection[str] = ()) -> Iterator[Attempt]:
        """The latest commands that exited with 0, here or in a draft. Newest first, after those with these targets."""
        drafts = f"{self.workspace}//draft/"
        sql = "SELECT workspace FROM chains WHERE workspace = ? OR substr(workspace, 1, ?) = ?"
        found = []
        for (chain,) in self.read(sql, (self.workspace, len(drafts), drafts)):
            for seq, at, text in self.read(_OBSERVED, (chain, _RECALLED_ATTEMPTS)):
                attempt = format.read_attempt(stored_body(self, chain, text), seq, at)
                found += [(chain, attempt)] if attempt.is_watched else []
        found.sort(key=lambda each: (each[1].effect.target in first, each[1].at, each[1].seq), reverse=True)
        for chain, attempt in found:
            text = self.first("SELECT body FROM receipts WHERE attempt = ? AND status = 'observed'", (attempt.id,))
            attempt.receipt = format.RECEIPT.read(stored_body(self, chain, text))
            attempt.seen = attempt.sees(attempt.receipt)
            if attempt.seen and attempt.seen.get("exit_code") == 0:
                yield attempt

    def attempts(self, after: int = 0, *, of_files: bool | None = None) -> list[Attempt]:
        """In order, from a place in the chain. Of a receipt, only the status is read."""
        kind = "" if of_files is None else f"AND changes_file = {int(of_files)}"
        status = "SELECT status FROM receipts WHERE attempt = a.id ORDER BY seq DESC LIMIT 1"
        sql = f"SELECT seq, at, body, ({status}) FROM attempts a WHERE workspace = ? AND seq > ? {kind} ORDER BY seq"
        found = []
        for seq, at, text, state in self.read(sql, (self.workspace, after)):
            found.append(format.read_attempt(stored_body(self, self.workspace, text), seq, at))
            found[-1].receipt = state and Receipt(state)
        return found

    def latest_commands(self) -> list[Attempt]:
        ended = (each for each in self.attempts(of_files=False) if each.is_watched and each.receipt)
        latest = sorted({each.effect.target: each for each in ended}.values(), key=lambda each: each.seq)
        for attempt in latest:
            text = self.first("SELECT body FROM receipts WHERE attempt = ? ORDER BY seq LIMIT 1", (attempt.id,))
            attempt.seen = attempt.sees(format.RECEIPT.read(stored_body(self, self.workspace, text)))
        return latest

    def length(self) -> int:
        """The place of the workspace's last row in its chain."""
        return self.first("SELECT seq FROM chains WHERE workspace = ?", (self.workspace,)) or 0

    def workspace_of(self, run: str) -> str | None:
        return self._id("SELECT workspace FROM runs WHERE id = ?", run) if run.isprintable() else None

    def keyed_run(self, key: str) -> str | None:
        return self._id("SELECT id FROM runs WHERE workspace = ? AND run_key = ?", self.workspace, _filed(key))

    def indeterminate_run(self, binding: str) -> str | None:
        sql = f"""SELECT s.run FROM run_states s WHERE s.status = 'indeterminate' AND s.workspace = ?
            AND s.seq = {_LAST_STATE.format("s.run")} AND (SELECT binding FROM runs WHERE id = s.run) = ?"""
        return self._id(sql, self.workspace, binding)

    def is_closed(self, run: str) -> bool:
        return self._id("SELECT status FROM run_states WHERE run = ? ORDER BY seq DESC LIMIT 1", run) == "aborted"

    def declined(self, binding: str) -> tuple[str, Problem] | None:
        # Few runs are closed, so these are found first. Without `+ 0` the database would go through all by `seq`.
        sql = """SELECT s.run, s.seq FROM run_states s WHERE s.status = 'aborted' AND s.workspace = ?
            AND (SELECT binding FROM runs WHERE id = s.run) = ? ORDER BY s.seq + 0 DESC LIMIT 20"""
        completed = """SELECT s.run FROM run_states s WHERE s.workspace = ? AND s.seq > ? AND s.status = 'completed'
            AND (SELECT binding FROM runs WHERE id = s.run) = ? LIMIT 1"""
        for run, seq in self.read(sql, (self.workspace, binding)):
            found = self.run(run)
            if reasons := [
                each for each in (found.state.errors if found and found.state else ()) if each.kind == DECLINED
            ]:
                return None if self._id(completed, self.workspace, seq, binding) else (run, reasons[0])
        return None

    def runs_of(self, binding: str, limit: int) -> list[str]:
        """This workspace's root runs of a plan with its inputs, newest first."""
        sql = f"SELECT id FROM runs r WHERE workspace = ? AND binding = ? AND {_IS_ROOT} ORDER BY seq DESC LIMIT ?"
        return [run for (run,) in self.read(sql, (self.workspace, binding, limit))]

    def run_with_open_attempt(self) -> str | None:
        """Effects are performed one at a time, so only a workspace's last attempt can be without a receipt."""
        last = "SELECT id, run FROM attempts WHERE workspace = ? ORDER BY seq DESC LIMIT 1"
        sql = f"SELECT a.run FROM ({last}) a WHERE NOT EXISTS (SELECT 1 FROM receipts WHERE attempt = a.id)"
        return self._id(sql, self.workspace)

    def run_lines(self, limit: int, *, everywhere: bool = False, waiting: bool = False) -> list[RunLine]:
        """Root runs, newest first. `waiting` keeps those that may be waiting for a person."""
        tests = [_IS_ROOT] if everywhere else [_IS_ROOT, "r.workspace = ?"]
        tests += [f"{_STATUS} IN ('held', 'indeterminate', 'running', 'interrupted')", f"NOT ({_OVERTAKEN})"] * waiting
        sql = f"""SELECT r.id, r.workspace, COALESCE({_STATUS}, 'interrupted'), r.at, r.steps, r.title FROM runs r
            WHERE {" AND ".join(tests)} ORDER BY {"r.at DESC, " * everywhere}r.seq DESC LIMIT ?"""
        return [RunLine(*row) for row in self.read(sql, (limit,) if everywhere else (self.workspace, limit))]

    def ended_at(self, attempt: str) -> int | None:
        """When an attempt of any workspace got its last receipt."""
        at: int | None = self.first("SELECT MAX(at) FROM receipts WHERE attempt = ?", (attempt,))
        return at

    def _id(self, sql: str, *parameters: Any) -> str | None:
        found: str | None = self.first(sql, parameters)
        return found


class _Replay:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._parse = tables, tables.parse
        self.runs: dict[str, Run] = {}
        self._attempts: dict[str, Attempt] = {}

    def take(self, seq: int, table: str, at: int, workspace: str, text: str) -> None:
        body = format.read_marks(stored_body(self._tables, workspace, text))
        if table == "runs":
            self._add_run(body, workspace)
        root = next(iter(self.runs.values()))
        if "spent" in body:
            root.spent = format.read_spent(body)
        if table == "run_states":
            root.state, root.options = format.STATE.read(body), format.OPTIONS.read(body["terms"])
        elif table == "notes":
            self.runs[body["run"]].apply_note(format.NOTE.read(body))
        elif table == "attempts":
            attempt = self._attempts[body["id"]] = format.read_attempt(body, seq, at)
            self.runs[attempt.run].apply_attempt(attempt)
        elif table == "receipts":
            attempt = self._attempts[body["attempt"]]
            self.runs[attempt.run].apply_receipt(attempt, format.RECEIPT.read(body))

    def _add_run(self, body: format.Body, workspace: str) -> None:
        parent = self.runs[body["parent"]] if body["parent"] else None
        plan, options = format.read_plan(body["plan"], self._parse), format.OPTIONS.read(body["terms"])
        run = self.runs[body["id"]] = Run(plan, options, body["id"], workspace, parent, body["parent_step"])
        run.origin = format.ORIGIN.read(body)
        if parent:
            parent.children[run.parent_step] = run


def _filed(key: str) -> str:
    """A key may hold any text, and not every database can."""
    return hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
