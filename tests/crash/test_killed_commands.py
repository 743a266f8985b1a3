"""Kill planlog while a command is halfway through its changes, and while those are being undone."""

import pytest
from support import crashes

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def test_a_command_that_is_killed_halfway_is_seen_and_undone(tmp_path, each_database):
    assert crashes.halfway(tmp_path) == {"indeterminate": len(crashes.SCRIPT) + 1}


def test_the_undo_of_a_command_that_is_killed_can_be_repeated(tmp_path):
    assert crashes.undoing(tmp_path, every=3).total() > 10
