"""Restoring, settling after a crash, tidying and pruning."""

import errno
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest
from support.files import Folder, create, delete, edit, refused, restore

from planlog._adapters.changes.trees import copy_tree

STEPS = [edit("f", "new"), create("n/e/w"), delete("f"), delete("out")]


@pytest.fixture(params=["one file system", "two file systems"])
def work(request, tmp_path):
    if request.param == "one file system":
        yield furnished(Folder(tmp_path))
        return
    if not os.path.isdir("/dev/shm") or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as home:
        yield furnished(Folder(tmp_path, Path(home)))


def furnished(work):
    work.put("f", mode=0o700), work.put("out/deep/x", b"\0\xff", 0o400)
    (work.root / "out/link").symlink_to("../f")
    (work.root / "out/empty").mkdir(0o500)
    return work


@pytest.mark.parametrize("step", STEPS)
def test_a_restore_gives_the_tree_back_and_may_be_repeated(work, step):
    before = work.tree()
    done = work.do(step)
    assert work.tree() != before
    for _ in range(2):
        work.undo(done)
        assert work.tree() == before


@pytest.mark.parametrize("step", STEPS)
def test_later_work_is_a_conflict_and_stays(work, step):
    done = work.do(step)
    late = work.admit(restore(done))
    work.put(done.effect.target, "mine")
    problem = work.preview(restore(done)).misfit
    assert (problem.kind, "kept/run-1/before" in problem.hint) == ("already_exists", step[0] != "create")
    assert (refused(work.perform, late).kind, work.get(done.effect.target)) == ("already_exists", b"mine")


def test_a_repository_in_place_of_a_deleted_folder_is_not_taken_for_nothing(work):
    done = work.do(delete("out"))
    work.put("out/.git/HEAD")
    assert (work.preview(restore(done)).misfit.kind, work.settle(done)) == ("already_exists", None)


def test_a_new_folder_stays_while_it_holds_later_work(work):
    done = work.do(create("n/e/w"))
    work.put("n/mine")
    work.undo(done)
    assert os.listdir(work.root / "n") == ["mine"]


def test_a_restore_does_not_follow_a_link_that_took_a_folders_place(work):
    done = work.do(delete("out/deep/x"))
    (work.root / "out/deep").rmdir(), (work.root / "out/deep").symlink_to("..")
    assert work.preview(restore(done)).misfit.kind == "already_exists"


@pytest.mark.parametrize("step", [edit("f", "new"), delete("f"), delete("out")])
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE objects SET data = substr(data, 1, 10) WHERE length(data) < 20",
        "DELETE FROM objects WHERE length(data) < 20",
        "UPDATE objects SET data = (SELECT data FROM objects ORDER BY length(data) DESC) WHERE length(data) < 20",
        "DELETE FROM objects",
    ],
)
def test_damaged_undo_data_is_not_written_back(work, step, damage):
    done = work.do(step)
    after = work.tree()
    with closing(sqlite3.connect(work.home / "store/objects.sqlite")) as store, store:
        store.execute(damage)
    assert ("damaged" in refused(work.undo, done).message, work.tree()) == (True, after)


def as_the_first_release_kept_it(work, step):
    """It kept the old file, or the deleted tree, whole under the attempt's name."""
    path = work.root / step[1].get("path", "f")
    copy = work.home / "undo/first"
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy_tree(str(path), str(copy))
    done = work.do(step)
    work.prune(lambda attempt: attempt == done.attempt)
    return done._replace(attempt="first"), copy


@pytest.mark.parametrize("step", [edit("f", "new"), delete("f"), delete("out")])
def test_undo_data_of_the_first_release_restores(work, step):
    before = work.tree()
    work.undo(as_the_first_release_kept_it(work, step)[0])
    assert work.tree() == before


@pytest.mark.parametrize("harm", [lambda file: os.truncate(file, 1), os.unlink])
def test_a_harmed_tree_of_the_first_release_is_not_called_restored(work, harm):
    done, copy = as_the_first_release_kept_it(work, delete("out"))
    (copy / "deep/x").chmod(0o600), harm(copy / "deep/x")
    assert "damaged" in refused(work.undo, done).message
    assert not (work.root / "out").exists()


def test_a_deleted_tree_comes_back_with_its_times_hard_links_and_holes(work):
    os.link(work.root / "out/deep/x", work.root / "out/twin")
    os.truncate(work.put("out/holes", "start"), 8 << 20)
    os.utime(work.root / "out/twin", ns=(5, 5)), os.utime(work.root / "out/deep", ns=(7, 7))
    before = work.tree()
    work.undo(work.do(delete("out")))
    x, twin, deep, holes = ((work.root / "out" / name).stat() for name in ("deep/x", "twin", "deep", "holes"))
    assert (work.tree(), x.st_ino, x.st_mtime_ns, deep.st_mtime_ns) == (before, twin.st_ino, 5, 7)
    assert holes.st_blocks * 512 < 1 << 20


def test_prune_frees_old_data_and_what_an_interruption_left(work):
    old, recent = work.do(delete("out")), work.do(edit("f", "new"))
    (work.home / "undo/.planlog-half/way").mkdir(parents=True)
    assert work.prune(lambda attempt: attempt in (old.attempt, "half")) == 2
    assert os.listdir(work.home / "undo") == []
    assert "pruned" in refused(work.undo, old).message
    work.undo(recent)
    assert work.get("f") == b"old\n"


def test_a_file_that_is_neither_version_does_not_settle(work):
    admitted = work.admit(edit("f", "new"))
    work.put("f", "mine")
    assert work.settle(admitted) is None


def dies(work, admitted, calls):
    """Perform in a child that ends abruptly after so many calls that change the disk. Whether it did end so."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 9)
        return code == 9
    made = count(1)

    def fatal(call):
        def counted(*args, **options):
            if next(made) > calls:
                os._exit(9)
            return call(*args, **options)

        return counted

    for name in ("fsync", "rename", "link", "unlink", "mkdir", "rmdir"):
        setattr(os, name, fatal(getattr(os, name)))
    with suppress(BaseException):
        os._exit(0 if work.perform(admitted).status == "observed" else 1)
    os._exit(1)


@pytest.mark.parametrize("undoing", [False, True])
@pytest.mark.parametrize("step", STEPS)
def test_a_crash_at_any_point_settles_as_all_or_nothing(work, step, undoing):
    before = work.tree()
    done = work.do(step)
    after = work.tree()
    work.undo(done)
    seen = set()
    for calls in count():
        done = work.do(step) if undoing else work.admit(step)
        admitted = work.admit(restore(done)) if undoing else done
        died = dies(work, admitted, calls)
        seen.add(status := work.settle(admitted))
        work.adapter("restore").tidy(*admitted[:2])
        assert work.tree() == (after if (status == "observed") != undoing else before)
        assert not list(work.home.glob("undo/.planlog-*"))
        work.undo(done)
        assert work.tree() == before
        if not died:
            break
    assert seen == {"failed", "observed"}


def test_a_restore_makes_parents_that_have_gone(work):
    done = work.do(delete("out/deep/x"))
    shutil.rmtree(work.root / "out/deep")
    work.undo(done)
    assert work.get("out/deep/x") == b"\0\xff"


def test_an_error_after_the_change_is_not_reported_as_no_change(work, monkeypatch):
    admitted, fsync = work.admit(edit("f", "new")), os.fsync

    def failing(descriptor):
        if work.get("f") == b"new":
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)
    outcome = work.perform(admitted)
    assert (outcome.status, "planlog undo" in outcome.problem.hint) == ("indeterminate", True)
    assert work.settle(admitted) == "observed"
