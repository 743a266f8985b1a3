"""Kill planlog while a command is halfway through its changes, and while those are being undone."""

import pytest
from support import crashes

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_command_that_is_killed_halfway_is_seen_and_undone(tmp_path):
    assert crashes.halfway(tmp_path) == {"indeterminate": len(crashes.SCRIPT) + 1}


def test_wherever_a_command_is_killed_undo_gives_the_tree_back(tmp_path):
    assert {"interrupted", "indeterminate", "completed"} <= set(crashes.undone_after(tmp_path, every=15))


def test_an_undo_that_is_killed_can_be_repeated(tmp_path):
    found = crashes.undoing(tmp_path, stride=5)
    assert found.total() > 10 and set(found) == {"aborted"}
