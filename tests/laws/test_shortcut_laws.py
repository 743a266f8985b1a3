"""Each short way gives what the long way gives."""

import json

import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from planlog._core.fingerprints import canonical
from planlog._core.syntax.json_text import read_document
from planlog._core.syntax.source import Source

AWKWARD = ["\ue000", "\U0001f600", "\ud800", "\x7f\x1f\b\f\u2028", '"', "\\", ":", '":', "a", "B", ""]
texts = st.text(max_size=4) | st.sampled_from(AWKWARD)
leaves = st.none() | st.booleans() | texts | st.integers() | st.sampled_from([2**53 - 1, 2**53, -(2**53)])
values = st.recursive(
    leaves | st.floats() | st.just(b"x"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(st.sampled_from("abB_1") | texts | st.just(1), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=400)
@given(values)
@example({"\ue000": 1, "\U0001f600": 2})
@example(["".join(map(chr, range(0x100))), 1.0])
@example({"".join(map(chr, range(0x80))): "".join(map(chr, range(0x100)))})
def test_canonical_json_is_that_of_the_reference_and_refuses_the_same(value):
    try:
        expected = rfc8785.dumps(value)
    except ValueError as error:
        with pytest.raises(type(error)):
            canonical(value)
    else:
        assert canonical(value) == expected


strings = st.sampled_from(["a", "b", ":", '":', "\\", '\\"', "", "{"]).map(json.dumps)
documents = st.recursive(
    strings | st.just("1"),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{','.join(items)}]")
        | st.lists(st.tuples(strings, inner).map(":".join), max_size=3).map(lambda pairs: f"{{{','.join(pairs)}}}")
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(documents)
@example('{"a": 1, "\\u0061": 2}')
def test_counting_keys_finds_exactly_the_documents_that_repeat_one(text):
    repeats = []
    json.loads(text, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    assert bool(read_document(Source(text)).flaws) == any(repeats)
