import pytest
from support import crashes

import planlog

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.mark.parametrize("name", crashes.EFFECTS)
def test_a_kill_at_every_stage(tmp_path, each_database, name):
    # What happens inside an adapter does not depend on the database.
    found = crashes.at_every_point(tmp_path, name, thorough=each_database == "sqlite")
    assert {"not started", "interrupted", "completed"} <= set(found)
    assert ("indeterminate" in found) != crashes.EFFECTS[name].settles_itself


def test_kills_at_random(tmp_path, each_database):
    assert crashes.at_random(tmp_path, kills=6).total() == 6


def test_the_drill_notices_an_effect_that_runs_twice(tmp_path):
    root, plan = crashes.prepared(tmp_path, ["tool"]), crashes.plan_of(["tool"])
    assert crashes.workspace_for(root, ["tool"]).run(plan).passed
    with pytest.raises(AssertionError, match="twice"):
        crashes.recovered(root, ["tool"], plan)


def test_an_undo_that_is_killed_can_be_repeated(tmp_path):
    names = ["edit", "create", "delete"]
    plan, point = crashes.plan_of(names), 0
    while True:
        point += 1
        root = crashes.prepared(tmp_path, names)
        before, operator = crashes.files_in(root), planlog.Operator(root)
        assert crashes.workspace_for(root, names).run(plan).passed
        if not crashes.killed(operator.undo, at_point=point):
            break
        assert operator.undo().passed
        assert crashes.files_in(root) == before
        assert operator.status().status == "aborted"
    assert point > 15
    assert operator.verify().passed
