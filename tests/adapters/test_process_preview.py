"""What a review of a command is pinned to."""

import os

import pytest
from support.commands import Shop

from planlog._adapters.view import Overlay
from planlog._core.effects import ABSENT
from planlog._core.fingerprints import digest


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "work")


@pytest.fixture
def view(shop):
    return Overlay(shop.roots.root)


def test_program_and_arguments_are_pinned_from_the_commands_folder(shop):
    shop.put("sub/tool", "t"), shop.put("input", "i"), shop.put("sub/second", "s")
    seen = shop.preview("./tool", "../input", "second", cwd="sub")
    assert seen.pins == {"file:sub/tool": digest(b"t"), "file:input": digest(b"i"), "file:sub/second": digest(b"s")}
    assert seen.opaque and seen.misfit is None


def test_a_link_pins_its_file_and_where_it_leads(shop):
    shop.put("a", "same"), shop.put("b", "same"), (shop.root / "link").symlink_to("a")
    first = shop.preview("sh", "link").pins
    (shop.root / "link").unlink(), (shop.root / "link").symlink_to("b")
    assert first["file:a"] == digest(b"same") and first["file:link"] != shop.preview("sh", "link").pins["file:link"]


def test_a_program_on_path_is_pinned_with_the_places_that_would_shadow_it(shop):
    shop.put("two/tool", "t", 0o755), shop.put("three/tool", "unused", 0o755)
    seen = shop.preview("tool", env={"PATH": f"{shop.root}/one:{os.defpath}:two:three"})
    assert seen.pins == {"file:one/tool": ABSENT, "file:two/tool": digest(b"t")}


def test_a_link_on_path_into_the_workspace_is_followed(shop, tmp_path):
    (tmp_path / "tool").symlink_to(shop.put("tool.sh", "t", 0o755))
    assert shop.preview("tool", env={"PATH": str(tmp_path)}).pins == {"file:tool.sh": digest(b"t")}


def test_the_plans_own_script_is_pinned_as_predicted(shop, view):
    view.write("f", b"true")
    predicted = shop.preview("sh", "f", view=view).pins
    shop.put("f", "true")
    assert predicted == shop.preview("sh", "f").pins == {"file:f": digest(b"true")}


def test_an_absent_file_is_pinned_while_the_view_is_certain(shop):
    assert shop.preview("touch", "x").pins == {"file:x": ABSENT}


@pytest.mark.parametrize(("word", "listed"), [("x", False), ("commit", False), ("a.sh", True), ("out/x", True)])
def test_past_a_command_an_absent_file_is_not_relied_on(shop, view, word, listed):
    view.certain = False
    seen = shop.preview("touch", word, view=view)
    assert seen.unpinned == tuple(seen.pins) == ((f"file:{word}",) if listed else ())


def test_past_a_command_a_present_file_still_is(shop, view):
    shop.put("build.sh", "b")
    view.certain = False
    seen = shop.preview("sh", "build.sh", view=view)
    assert (seen.pins, seen.unpinned) == ({"file:build.sh": digest(b"b")}, ())


@pytest.mark.parametrize("word", ["-q", "", ".", "folder", "pipe", "loop", "/etc/passwd", "../x", "n" * 300])
def test_what_is_no_workspace_file_is_not_pinned(shop, word):
    (shop.root / "folder").mkdir(), os.mkfifo(shop.root / "pipe"), (shop.root / "loop").symlink_to("loop")
    assert shop.preview("cat", word).pins == {}


def test_a_large_program_is_read_once_until_it_changes(shop, view, monkeypatch):
    reads, real = [], view.digest
    monkeypatch.setattr(view, "digest", lambda path: reads.append(path) or real(path))
    shop.put("big", "a" * 1_000_000)
    first, second = (shop.preview("./big", view=view).pins for _ in range(2))
    shop.put("new", "b" * 1_000_000).replace(shop.root / "big")
    assert first == second != shop.preview("./big", view=view).pins and len(reads) == 2


def test_missing_places_are_misfits(shop, view, tmp_path):
    assert shop.preview("ls", cwd="new").misfit.kind == "not_found"
    assert shop.preview("ls", write=[f"{tmp_path}/absent"]).misfit.kind == "not_found"
    view.write("new/file", b"")
    assert shop.preview("ls", cwd="new", write=["absent"], view=view).misfit is None
