import pytest
from support import crashes

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.mark.parametrize(
    ("each_database", "name", "every"),
    [
        # tests/adapters/test_file_recovery.py has each point inside a file op.
        *(("sqlite", name, 3) for name in ("edit", "create", "delete")),
        *(("sqlite", name, 1) for name in ("index", "tool")),
        # These start many processes, and the whole drill has the points in between.
        *(("sqlite", name, 40) for name in ("run", "push")),
        # What happens inside an adapter does not depend on the database.
        *(("postgres", name, 1000) for name in ("edit", "tool")),
    ],
    indirect=["each_database"],
)
def test_a_kill_at_every_stage(tmp_path, each_database, name, every):
    found = crashes.at_every_point(tmp_path, name, every)
    assert {"not started", "interrupted", "completed"} <= set(found)
    assert ("indeterminate" in found) != crashes.EFFECTS[name].settles_itself


def test_kills_at_random(tmp_path, each_database):
    assert crashes.at_random(tmp_path, kills=3).total() == 3


def test_the_drill_notices_an_effect_that_runs_twice(tmp_path):
    root, plan = crashes.prepared(tmp_path, ["tool"]), crashes.plan_of(["tool"])
    assert crashes.workspace_for(root, ["tool"]).run(plan).passed
    with pytest.raises(AssertionError, match="twice"):
        crashes.recovered(root, ["tool"], plan)
