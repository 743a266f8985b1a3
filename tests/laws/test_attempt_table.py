"""Drive a real run through failures, deaths and resolutions, and hold its receipts against the attempt table."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import planlog
from planlog._core.attempts import TRANSITIONS

PLAN = "tool(send, one, []). tool(send, two, [])."
FATES = st.lists(st.sampled_from(["works", "fails", "dies"]), min_size=2, max_size=2)


class Death(BaseException):
    """Nothing of planlog's catches it, so the ledger is left as a kill would leave it."""


class Attempts(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        root, home = Path(self.folder.name, "work"), Path(self.folder.name, "home")
        root.mkdir()
        self.fates, self.dispatched, self.seen = [], [], {}
        pairs = [("send", "one"), ("send", "two")]
        self.workspace = planlog.Workspace(root, releases=pairs, tools={"send": self.send}, home=home)
        self.operator = planlog.Operator(root, home=home)

    def send(self, target, _value):
        self.dispatched.append(target)
        fate = self.fates.pop()
        if fate != "works":
            raise Death if fate == "dies" else RuntimeError

    def go(self, call, fates):
        self.fates = list(fates)
        before, count = self.workspace.status().status, len(self.dispatched)
        try:
            call()
        except Death:
            assert self.workspace.status().status == "indeterminate"
        if before in ("indeterminate", "aborted", "completed"):
            assert len(self.dispatched) == count

    @initialize(fates=FATES)
    def start(self, fates):
        self.go(lambda: self.workspace.run(PLAN, key="k"), fates)

    @rule(fates=FATES)
    def resume(self, fates):
        self.go(self.workspace.resume, fates)

    @rule(fates=FATES)
    def run_with_the_same_key(self, fates):
        failed, count = self.workspace.status().status == "failed", len(self.dispatched)
        self.go(lambda: self.workspace.run(PLAN, key="k"), fates)
        assert not failed or len(self.dispatched) == count

    @rule(step=st.sampled_from([0, 1]), how=st.sampled_from(["applied", "retry", "abandon"]))
    def resolve(self, step, how):
        report = self.workspace.status()
        if report.steps[step].status == "indeterminate":
            after = self.operator.resolve(report.run, f"s{step + 1}", how).steps[step].status
            assert after == {"applied": "completed", "retry": "pending", "abandon": "abandoned"}[how]
        else:
            with pytest.raises(planlog.PlanError):
                self.operator.resolve(report.run, f"s{step + 1}", how)

    @invariant()
    def receipts_follow_the_table(self):
        receipts = self.workspace.receipts()
        assert [receipt["target"] for receipt in receipts] == self.dispatched
        for receipt in receipts:
            was = self.seen.get(receipt["attempt"], "dispatching")
            assert receipt["status"] == was or receipt["status"] in TRANSITIONS[was]
            self.seen[receipt["attempt"]] = receipt["status"]
        for target in ("one", "two"):
            states = [receipt["status"] for receipt in receipts if receipt["target"] == target]
            assert set(states[:-1]) <= {"failed"}

    def teardown(self):
        assert self.operator.verify().passed
        self.folder.cleanup()


TestAttempts = Attempts.TestCase
TestAttempts.settings = settings(max_examples=15, stateful_step_count=8)
