"""The content store, and the room that the home takes."""

import os
import random
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.files import refused
from support.ledgers import sql
from support.scripts import result_of

from planlog._adapters.changes import store as module
from planlog._adapters.changes.store import Store
from planlog._adapters.changes.upkeep import size_of
from planlog._core.fingerprints import digest


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def text(lines):
    return "".join(f"{number}:{noise(30, number).hex()}\n" for number in range(lines))


@pytest.mark.parametrize("size", [0, 1, 128 << 10, (128 << 10) + 1, 2 << 20])
def test_what_goes_in_comes_out(tmp_path, size):
    (tmp_path / "f").write_bytes(data := noise(size))
    store = Store(str(tmp_path / "home"))
    assert store.put_file(str(tmp_path / "f")) == store.put(data) == digest(data)
    assert Store(store.home).read(digest(data)) == data
    assert refused(store.read, digest(b"other")).kind == "not_found"


def test_a_clone_is_checked_and_is_compressed_once_no_workspace_has_it(tmp_path, monkeypatch):
    monkeypatch.setattr(
        module.fcntl, "ioctl", lambda copy, _, source: os.copy_file_range(source, copy.fileno(), 1 << 30, 0, 0)
    )
    (tmp_path / "f").write_bytes(data := b"again " * 200_000)
    store = Store(str(tmp_path / "home"))
    name = store.put_file(str(tmp_path / "f"))
    [clone] = (tmp_path / "home/store/clones").iterdir()
    clone.write_bytes(data[:-1])
    assert "damaged" in refused(store.read, name).message
    store.hold("a", store.put_file(str(tmp_path / "f"))), store.sweep()
    assert clone.exists()
    store.sweep(lambda name: False)
    assert (clone.exists(), store.read(name)) == (False, data)


def test_saving_again_mends_a_copy_that_has_rotted(tmp_path):
    store = Store(str(tmp_path))
    name = store.put(b"text")
    store._connected().executescript("UPDATE objects SET data = x'00'")
    assert "damaged" in refused(store.read, name).message
    assert store.read(store.put(b"text")) == b"text"


def test_a_sweep_beside_other_users_takes_only_what_nothing_holds(tmp_path):
    def use(number):
        store = Store(str(tmp_path))
        for _ in range(5):
            with store.saving():
                store.hold(f"user{number}", [store.put(noise(200_000))])
            assert store.read(store.held(f"user{number}")[0]) == noise(200_000)
            store.release(f"user{number}"), store.sweep()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(use, range(3)))
    assert not Store(str(tmp_path)).has(digest(noise(200_000)))


def test_memory_does_not_follow_the_size_of_a_file(project):
    result_of(project, "true")
    os.truncate(project.write("big", "start"), 40 << 20)
    tracemalloc.start()
    try:
        assert result_of(project, "echo end >> big")["changed"] and project.operator().undo().passed
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()
    assert (project.root / "big").stat().st_size == 40 << 20


def test_a_run_holds_a_file_only_twice_however_often_it_edits_it(project):
    size, workspace = 16 << 20, project.workspace(releases=[("edit", "big")])
    plan = " ".join(f'edit(lines(big, {line}, {line}), "x").' for line in range(1, 6))
    project.write("big", "small\n" * 5)
    assert workspace.run(plan).passed
    project.write("big", ("y" * 63 + "\n") * (size // 64))
    tracemalloc.start()
    try:
        assert workspace.run(plan).passed
        assert tracemalloc.get_traced_memory()[1] < 2.7 * size
    finally:
        tracemalloc.stop()


def test_many_edits_of_a_large_file_keep_little_more_than_one_copy_and_prune_frees_it(project):
    size = project.write("big", original := text(30_000)).stat().st_size
    plan = "".join(f'edit(lines(big, {n}, {n}), "a line of another length"). ' for n in range(1, 30_000, 3000))
    assert project.release_and_run(plan).passed
    assert size_of(str(project.home)) < size
    assert project.operator().undo().passed and project.read("big") == original
    time.sleep(0.01), project.operator().prune(0.001)
    assert size_of(str(project.home)) < size / 8


def test_a_large_create_stays_out_of_the_ledgers_rows(project, each_database):
    content = text(8000)
    plan = {"steps": [{"id": "a", "op": "create", "args": {"path": "big", "content": content}}]}
    held = project.workspace().run(plan)
    project.operator().release(run=held.run)
    assert project.workspace().resume().diff == project.operator().status().diff == held.diff
    tables = ("runs", "run_states", "attempts", "receipts", "chunks")
    *rows, chunks = (sql(f"SELECT SUM(LENGTH(body)) FROM {table}")[0][0] for table in tables)
    assert (sum(rows) < 40_000, chunks < 2 * len(content), project.operator().verify().passed) == (True, True, True)
    sql("UPDATE chunks SET body = '\"AAAA\"' WHERE seq = 1")
    assert "damaged" in project.operator().status().errors[0].message
