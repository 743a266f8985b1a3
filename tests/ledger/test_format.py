"""What is stored does not depend on the names of fields, or on today's language."""

import dataclasses
import inspect
from unittest.mock import patch

import pytest
from support.project import kinds, statuses

import planlog
from planlog._adapters.changes.commands import Aftermath
from planlog._adapters.changes.repositories import Repository
from planlog._adapters.changes.saved import Member
from planlog._adapters.changes.survey import Survey
from planlog._adapters.drafts.journal import Journal, Offer
from planlog._adapters.drafts.shelf import Draft
from planlog._core.changes import Change, FileState
from planlog._core.problems import refusal
from planlog._ledger import format

KEPT_ELSEWHERE = {
    "Attempt": {"seq", "at", "receipt", "seen"},
    "Release": {"used", "revoked", "trusted", "seq", "state"},
}
RECORDS = [value for value in vars(format).values() if isinstance(value, format.Record)]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.kind.__name__)
def test_every_field_has_a_stored_key(record):
    fields = getattr(record.kind, "_fields", None) or [field.name for field in dataclasses.fields(record.kind)]
    assert set(fields) - KEPT_ELSEWHERE.get(record.kind.__name__, set()) == set(record.fields.values())


@pytest.mark.parametrize(
    ("kind", "stored"),
    [
        (FileState, "kind digest mode size"),
        (Change, "path before after ignored"),
        (Member, "name state written owner attributes twin"),
        (Aftermath, "changes folders unsaved ignored products left changed_git ran_on vanished copies"),
        (Survey, "began stamps folders unwatched unreadable ignored rules repositories basis"),
        (Repository, "stamp head stash refs entries tracked"),
        (Draft, "name workspace folder trial git_folders borrowed updating"),
        (Journal, "base git moved offers landed read_to clashes update"),
        (Offer, "seq result drafted"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_undo_data_and_drafts_keep_the_fields_that_they_are_stored_by(kind, stored):
    """They are written by name or by position. A field can be added at the end, with a default, and no more."""
    fields = inspect.signature(kind).parameters
    count = len(stored.split())
    assert list(fields)[:count] == stored.split()
    assert all(field.default is not field.empty for field in list(fields.values())[count:])


def test_a_renamed_field_keeps_its_key():
    record = format.Record(planlog.Budget, "most:steps", optional="calls:model_calls")
    assert record.write(planlog.Budget(steps=3)) == {"most": 3}
    assert record.read({"most": 3, "calls": 2}) == planlog.Budget(steps=3, model_calls=2)


def test_a_run_whose_plan_is_now_refused_is_shown_and_undone_but_not_continued(project):
    vouched = [("create", "a"), ("run", "false")]
    steps = "step(later, run, run([false]), x), step(first, create, create(a, text), y)"
    plan = f"plan_graph(steps([{steps}]), depends_on([depends_on(later, [first])]))."
    before = project.workspace(releases=vouched).run(plan)
    with patch("planlog._kb.language.checked", side_effect=refusal("invalid_args", "No longer allowed.")):
        after = project.workspace().status()
        assert (after.to_json(), statuses(after)) == (before.to_json(), ["failed", "completed"])
        assert kinds(project.workspace(releases=vouched).resume()) == ["invalid_args"]
        assert len(project.workspace().receipts()) == 2
        assert project.operator().undo().passed and not project.exists("a")
