import os
import struct

import pytest
from support.files import Folder, create, delete, edit, refused, tree

from planlog._adapters.changes.store import Store
from planlog._adapters.view import MAX_FILE_BYTES
from planlog._core.fingerprints import digest


@pytest.fixture
def work(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize("mode", [0o755, 0o600, 0o444, 0o4750])
def test_an_edit_keeps_the_mode_and_leaves_no_other_file(work, mode):
    file = work.put("f", b"\xe9\r\nold", mode)
    result = work.perform(work.admit(edit("f", "new", match="old"))).result
    assert (work.get("f"), file.stat().st_mode & 0o7777, list(work.tree())) == (b"\xe9\r\nnew", mode, ["f"])
    assert (result["before"], result["after"]) == (digest(b"\xe9\r\nold"), digest(b"\xe9\r\nnew"))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_an_edit_keeps_the_owner(work):
    os.chown(file := work.put("f"), 1234, 4321)
    work.do(edit("f", "new"))
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 4321)


def test_an_edit_keeps_attributes_and_gains_no_acl(work):
    entries = [(0x01, 6, -1), (0x02, 6, 1234), (0x04, 4, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    file = work.put("f")
    try:
        os.setxattr(file, "user.note", b"kept")
        os.setxattr(work.root, "system.posix_acl_default", acl)
    except (OSError, AttributeError):
        pytest.skip("this file system has no attributes or ACLs")
    work.do(edit("f", "new"))
    assert os.getxattr(file, "user.note") == b"kept"
    assert "system.posix_acl_access" not in os.listxattr(file)


def test_an_edit_through_links_changes_the_real_file(work):
    work.put("docs/real")
    (work.root / "docs/alias").symlink_to("real")
    (work.root / "d").symlink_to("docs")
    assert work.do(edit("d/alias", "new")).effect.target == "docs/real"
    assert (work.get("docs/real"), os.readlink(work.root / "docs/alias")) == (b"new", "real")


def test_undo_data_is_synced_before_the_file_and_the_file_before_its_name(work, monkeypatch):
    file, synced, fsync = work.put("f"), [], os.fsync
    admitted = work.admit(edit("f", "new"))

    def noting(descriptor):
        synced.append((os.fstat(descriptor).st_ino, work.get("f"), Store(work.roots.home).has(digest(b"old\n"))))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    work.perform(admitted)
    assert synced[-2:] == [(file.stat().st_ino, b"old\n", True), (work.root.stat().st_ino, b"new", True)]
    assert [path for path in work.home.rglob("*") if path.stat().st_mode & 0o077] == []


def test_a_file_that_changed_after_the_look_is_left(work):
    work.put("f")
    admitted = work.admit(edit("f", "new", match="old"))
    work.put("f", "old, and mine")
    assert (refused(work.perform, admitted).kind, work.get("f")) == ("no_match", b"old, and mine")


def test_a_file_that_is_saved_during_the_sync_is_left(work, monkeypatch):
    work.put("f")
    admitted = work.admit(edit("f", "new"))
    monkeypatch.setattr(os, "fsync", lambda _: work.put("f", "mine, longer"))
    assert refused(work.perform, admitted).kind == "no_match"
    assert (list(work.tree()), work.get("f")) == (["f"], b"mine, longer")


def test_create_makes_folders_and_never_overwrites(work):
    work.do(create("a/b/c", "x\r\n"))
    admitted = work.admit(create("a/late"))
    work.put("a/late", "mine")
    assert refused(work.perform, admitted).kind == "already_exists"
    assert (work.get("a/b/c"), work.get("a/late"), len(work.tree())) == (b"x\r\n", b"mine", 4)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        (edit("missing", ""), "not_found"),
        (edit("folder", ""), "unsupported"),
        (edit("folder/pipe", ""), "unsupported"),
        (edit("twin", ""), "unsupported"),
        (create("f"), "already_exists"),
        (create("dangling"), "already_exists"),
        (create("f/inside/x"), "already_exists"),
        (create("new/" + "n" * 256), "unsupported"),
        (delete("missing"), "not_found"),
        (delete("folder"), "unsupported"),
        (delete("n" * 256), "unsupported"),
    ],
)
def test_a_misfit_shows_in_the_look_and_is_pinned(work, step, kind):
    os.link(work.put("f"), work.root / "twin")
    os.mkfifo(work.put("folder/x").with_name("pipe"))
    (work.root / "dangling").symlink_to("nowhere")
    seen = work.preview(step)
    assert (seen.misfit.kind, len(seen.pins), seen.unpinned) == (kind, 1, ())


def test_a_file_past_the_limit_is_refused_without_being_hashed(work):
    os.truncate(work.put("f"), MAX_FILE_BYTES << 14)
    assert "64 MiB" in work.adapter("edit").preview({"target": {"path": "f"}}, work.view()).misfit.message


def test_delete_takes_names_literally_and_follows_no_link(work, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/data").write_text("kept")
    work.put("keep/data")
    before = work.tree(), tree(tmp_path / "outside")
    for path in ("~/x", "*", "$HOME", "-rf", "out/x"):
        work.put(path)
    (work.root / "out/link").symlink_to(tmp_path / "outside")
    (work.root / "alias").symlink_to("keep")
    for path in ("~", "*", "$HOME", "-rf", "out/", "alias"):
        work.do(delete(path))
    assert work.prune(lambda attempt: True) == 6
    assert (work.tree(), tree(tmp_path / "outside")) == before


def test_the_look_at_a_delete_counts_what_earlier_steps_would_leave(work):
    work.put("out/a", "x" * 1500), work.put("out/b", "x" * 700)
    view, before = work.view(), work.tree()
    work.preview(delete("out/b"), view), work.preview(create("out/deep/c", "x" * 500), view)
    seen = work.preview(delete("out"), view)
    assert (seen.note, seen.result) == ("2 files, 2.0 kB", {"path": "out", "files": 2, "bytes": 2000})
    assert (work.tree(), work.home.exists()) == (before, False)


def test_a_delete_reports_a_repository_inside(work):
    work.put("vendor/lib/.GIT/HEAD")
    assert work.preview(delete("vendor")).reaches == ("vendor/lib/.GIT",)


@pytest.mark.parametrize("step", [edit("d/f", "new"), create("d/g"), create("d/e/g"), delete("d/f")])
def test_a_link_swapped_in_for_a_folder_is_not_followed(work, step):
    work.put("d/f")
    admitted = work.admit(step)
    (work.root / "d").rename(work.root / "elsewhere")
    (work.root / "d").symlink_to("elsewhere")
    before = work.tree()
    assert (refused(work.perform, admitted).kind, work.tree()) == ("not_found", before)


def test_a_link_swapped_in_for_the_file_is_not_followed(work):
    work.put("f"), work.put("other")
    admitted = work.admit(edit("f", "new"))
    (work.root / "f").unlink(), (work.root / "f").symlink_to("other")
    assert (refused(work.perform, admitted).kind, work.get("other")) == ("not_found", b"old\n")


def test_deleting_what_has_just_gone_is_a_clear_failure(work):
    file = work.put("f")
    admitted = work.admit(delete("f"))
    file.unlink()
    assert refused(work.perform, admitted).kind == "not_found"


@pytest.mark.parametrize("step", [edit("f", "new"), delete("f")])
def test_what_cannot_be_saved_is_not_changed(work, step):
    work.put("f"), work.home.write_text("not a folder")
    assert (refused(work.do, step).kind, work.get("f")) == ("setup", b"old\n")


def test_the_view_resolves_paths(work, tmp_path):
    work.put("real/f")
    (work.root / "link").symlink_to("real"), (work.root / "loop").symlink_to("loop")
    view = work.view()
    paths = ["./link//f", f"{work.root}/real/", "link", "link/../x", "../work2", "real/.."]
    expected = ["real/f", "real", "link", "x", str(tmp_path.resolve() / "work2"), "."]
    assert [view.resolve(path, follow=False) for path in paths] == expected
    assert refused(view.resolve, "loop", follow=True).kind == "unsupported"
    assert refused(view.resolve, "a\0b/c", follow=False).kind == "invalid_args"
    assert refused(view.read, "/etc/hostname").kind == "outside_workspace"
    view.remove("link")
    assert (view.resolve("link/f", follow=True), view.kind("link/f")) == ("link/f", None)
