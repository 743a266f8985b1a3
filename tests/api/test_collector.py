import gc
import os

import pytest

from planlog._api.collector import paused
from planlog._api.language import parse
from planlog._core.problems import PlanError

LARGE = "delete(a).\n" * 2000


@pytest.mark.parametrize("enabled", [True, False])
def test_a_large_plan_leaves_the_collector_as_it_was(enabled):
    try:
        (gc.enable if enabled else gc.disable)()
        parse(LARGE)
        assert gc.isenabled() == enabled
        with pytest.raises(PlanError):
            parse(LARGE + "delete(")
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_the_first_of_two_pauses_that_overlap_ends_both():
    first, second = paused(), paused()
    first.__enter__()
    second.__enter__()
    assert not gc.isenabled()
    first.__exit__(None, None, None)
    assert gc.isenabled()
    second.__exit__(None, None, None)
    assert gc.isenabled()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_is_forked_during_a_pause_collects():
    with paused():
        if (child := os.fork()) == 0:
            os._exit(0 if gc.isenabled() else 1)
    assert os.waitpid(child, 0)[1] == 0
