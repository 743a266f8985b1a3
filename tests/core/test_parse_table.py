import json
from pathlib import Path

import lark
import pytest
from support.readers import SEEDS

from planlog._core.fingerprints import digest
from planlog._core.syntax import parse_table
from planlog._core.syntax.source import decoded
from planlog._core.syntax.term_grammar import grammar
from planlog._core.syntax.term_parser import read_terms

GRAMMAR = Path(__file__).parents[2] / "grammar"


@pytest.fixture
def readings():
    def read():
        grammar.cache_clear()
        return [read_terms(decoded(seed[:end])) for seed in SEEDS for end in range(len(seed), 0, -7)]

    yield read
    grammar.cache_clear()


def test_the_kept_table_is_that_of_the_grammar():
    made_from = json.loads((GRAMMAR / "plan.json").read_text())["made_from"]
    assert made_from["grammar"] == digest((GRAMMAR / "plan.lark").read_bytes()), parse_table.__doc__


def test_another_version_of_lark_builds_its_own_table_and_reads_alike(readings, monkeypatch):
    expected = readings()
    monkeypatch.setattr(lark, "__version__", "1.99")
    monkeypatch.delattr(lark.Lark, "load")
    assert readings() == expected
