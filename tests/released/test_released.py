"""Nothing that a released version offered or stored may leave or change."""

import json

import pytest
from support import released

from planlog._ledger import format

pytestmark = pytest.mark.parametrize(
    "version", sorted(path.parent for path in released.RELEASED.glob("*/surface.txt")), ids=lambda path: path.name
)

FREE = {"summary", "message", "hint", "reason", "note", "undoable", "evidence"}
"""Wording may improve, and undo reach further. Evidence is an adapter's own, and `test_stored.py` acts on the old."""


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def as_far_as(old, new):
    """The new value without what was added to it, and with the old one's free parts."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: old[key] if key in FREE else as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def test_nothing_leaves_the_public_surface(version, tmp_path):
    offered = set(released.surface(tmp_path))
    assert [line for line in (version / "surface.txt").read_text().splitlines() if line not in offered] == []


def test_a_tuple_gains_no_field_since_programs_unpack_it(version, tmp_path):
    assert set(released.tuple_fields(tmp_path)) <= set((version / "surface.txt").read_text().splitlines())


def test_fingerprints_and_targets_stay(version, tmp_path):
    assert released.identities(tmp_path) == dict(rows(version / "identities.jsonl"))


def test_every_released_key_is_still_stored_with_its_value(version, tmp_path):
    now = [[table, body] for table, bodies in released.bodies(tmp_path).items() for body in bodies]
    for old, new in zip(rows(version / "bodies.jsonl"), now, strict=True):
        assert as_far_as(old, new) == old


def test_a_released_body_is_read_without_loss(version):
    records = {"run_states": format.STATE, "notes": format.NOTE, "receipts": format.RECEIPT}
    for table, body in rows(version / "bodies.jsonl"):
        pairs = [(records[table].write(records[table].read(body)), body)] if table in records else []
        if table == "attempts":
            pairs.append((format.ATTEMPT.write(format.read_attempt(body, 1, 1)), body))
        for key, record in {"terms": format.OPTIONS, "release": format.RELEASE}.items():
            if isinstance(body.get(key), dict):
                pairs.append((record.write(record.read(body[key])), body[key]))
        for written, stored in pairs:
            beside = {"terms", "spent", "attempt"} | ({"run"} if table == "notes" else set())
            own = {key: value for key, value in stored.items() if key not in beside}
            assert {key: json.loads(json.dumps(written[key])) for key in own} == own
