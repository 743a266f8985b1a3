"""A release covers only as it was signed, and only by a key that the worker trusts."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.ledgers import opened, planlog, sql
from support.project import details

from planlog import PlanError
from planlog._ledger.home import Home
from planlog._ledger.keys import Keyring

PLAN = "delete(old)."


@pytest.fixture
def reviewer(project, tmp_path):
    """Someone with another home, who can write the same ledger."""
    project.write("old", "text")
    return Keyring(Home(str(tmp_path / "reviewer"), str(project.root)))


def detail(project, **authority):
    [found] = details(project.workspace(**authority).check(PLAN))
    return found


def stored_body():
    return json.loads(sql("SELECT body FROM releases ORDER BY seq DESC")[0][0])


def store_body(body):
    sql("UPDATE releases SET body = ? WHERE seq = (SELECT MAX(seq) FROM releases)", json.dumps(body))


def variants(value):
    """The value with one thing changed, for everything in it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: kept for name, kept in value.items() if name != key}
            yield from (value | {key: changed} for changed in variants(inner))
        yield value | {"added": "x"}
    else:
        yield {str: lambda: value + "0", int: lambda: value + 1, bool: lambda: not value}.get(type(value), lambda: 1)()


def test_a_change_to_any_field_makes_a_release_invalid(project, reviewer, each_database):
    project.operator().release(PLAN)
    body = stored_body()
    changed = [body | {"release": fields} for fields in variants(body["release"])]
    changed += [body | {"key": reviewer.own}, body | {"signature": "00" * 64}, {"release": body["release"]}, [], None]
    assert len(changed) > 35
    for each in changed:
        store_body(each)
        assert detail(project) == "release-invalid", each
    store_body(body)
    assert detail(project) == "exact-release"


@pytest.mark.parametrize("change", ["uses = 2", "uses = NULL", "expires = expires + 1", "id = 'rel-0'", "body = ''"])
def test_a_change_to_a_column_makes_a_release_invalid(project, reviewer, each_database, change):
    project.operator().release(PLAN)
    sql(f"UPDATE releases SET {change}")
    assert details(project.workspace().run(PLAN)) == ["release-invalid"]
    assert project.exists("old")
    assert [release.state for release in project.operator().releases()] == ["invalid"]


def test_a_signed_row_does_not_cover_twice_or_in_another_place(project, reviewer, each_database, tmp_path):
    operator = project.operator()
    wanted = operator.release_pair("delete", "old", uses=1)
    assert project.workspace().run(PLAN).status == "completed"
    project.write("old", "text")
    sql("INSERT INTO releases SELECT workspace, 900, at, digest, 'rel-0', slot, expires, uses, body FROM releases")
    assert detail(project) == "release-invalid"
    sql("DELETE FROM releases")
    operator.release_pair("delete", "other")
    sql("UPDATE releases SET slot = ?", wanted.slot)
    assert detail(project) == "release-invalid"
    sql("DELETE FROM releases")
    type(operator)(tmp_path).release_pair("delete", "old")
    sql("UPDATE releases SET workspace = ?", wanted.workspace)
    assert detail(project) == "release-invalid"


def test_nonsense_that_is_well_signed_is_invalid_and_breaks_no_listing(project, reviewer, capsys):
    project.operator().release(PLAN)
    fields = stored_body()["release"]
    for junk in ([], {"a": {}}, 1.5, 10**30, None, "\ud800\0"):
        changes = [{name: junk} for name in fields]
        changes += [{"scope": fields["scope"] | {name: junk}} for name in fields["scope"]]
        for change in changes:
            store_body(reviewer.signed(fields | change))
            assert detail(project) == "release-invalid", change
            code, listed = planlog(capsys, project, "releases")
            assert code == 0 and listed[0]["state"] == "invalid", (change, listed)


def test_a_key_covers_from_when_it_is_added_until_it_is_removed(project, reviewer, each_database, capsys):
    project.operator().release(PLAN)
    store_body(reviewer.signed(stored_body()["release"]))
    assert detail(project) == "release-invalid"
    code, keys = planlog(capsys, project, "trust", "add", f" {reviewer.own.upper()}\n", "--name", "reviews")
    assert (code, [key["own"] for key in keys]) == (0, [True, False])
    assert planlog(capsys, project, "trust", "list")[1][1] == {"key": reviewer.own, "name": "reviews", "own": False}
    assert detail(project) == detail(project, reviewers_only=True) == "exact-release"
    assert planlog(capsys, project, "trust", "remove", "reviews") == (0, keys[:1])
    assert detail(project) == "release-invalid"


def test_removing_a_key_stops_a_run_at_its_next_admission(project, reviewer):
    operator = project.operator()
    operator.release_pair("delete", "old")
    store_body(reviewer.signed(stored_body()["release"]))
    operator.trust(reviewer.own)
    tools = {"distrust": lambda *_: operator.distrust(reviewer.own)}
    report = project.workspace(tools=tools, releases=[("distrust", "it")]).run(f"tool(distrust, it, 1). {PLAN}")
    assert details(report) == ["exact-release", "release-invalid"] and project.exists("old")


def test_a_worker_that_trusts_reviewers_only_cannot_release_for_itself(project, reviewer, each_database, capsys):
    operator = project.operator()
    operator.release(PLAN)
    operator.trust(operator.trusted_keys()[0].key, "myself")
    assert len(operator.trusted_keys()) == 1
    code, report = planlog(capsys, project, "run", project.save(PLAN), "--reviewers-only")
    assert (code, report["checks"][0]["detail"]) == (3, "release-invalid")
    assert detail(project) == "exact-release"


def test_an_untrusted_review_neither_hides_a_good_one_nor_brings_back_a_replaced_one(project, reviewer, each_database):
    def add_untrusted():
        with opened(project) as ledger, ledger.transaction():
            ledger.keyring = reviewer
            ledger.add_release(first._replace(id=f"rel-{len(ledger.releases())}"))

    operator = project.operator()
    [first] = operator.release(PLAN)
    add_untrusted()
    assert detail(project) == "exact-release"
    operator.revoke(operator.release(PLAN)[0])
    assert detail(project) == "release-revoked"
    add_untrusted()
    assert detail(project) == "release-invalid"
    found = operator.verify()
    assert found.passed and reviewer.own in found.warnings[0].message


def test_bad_keys_and_names_change_nothing(project, reviewer):
    operator = project.operator()
    operator.trust(reviewer.own)
    private = (project.home / "signing.key").read_text() if operator.trusted_keys() else ""
    for key in ("", "ed25519:abc", private):
        with pytest.raises(PlanError, match="not a public key") as raised:
            operator.trust(key)
        assert private not in str(raised.value)
    for name in ("", "nobody", operator.trusted_keys()[0].key):
        with pytest.raises(PlanError, match="not_found"):
            operator.distrust(name)
    assert len(operator.trusted_keys()) == 2


def test_keys_that_are_added_at_once_are_all_kept(project):
    keys = [f"ed25519:{number:064x}" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(project.operator().trust, keys))
    assert sorted(key.key for key in project.operator().trusted_keys()[1:]) == keys


@pytest.mark.parametrize("name", ["signing.key", "trusted.json"])
def test_a_damaged_key_file_stops_the_run(project, reviewer, name):
    project.operator().release(PLAN)
    (project.home / name).write_bytes(b"\xff[")
    report = project.workspace().run(PLAN)
    assert report.status == "unavailable" and name in report.errors[0].message and project.exists("old")
