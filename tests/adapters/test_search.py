import os

import pytest
from support.files import create, delete, edit, refused
from support.observing import Project

from planlog._adapters.observe.search import MAX_MATCHES, MAX_TEXT_BYTES


@pytest.fixture
def work(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_anchors_and_numbers_follow_the_lines(work, start, ending):
    work.put("f", start + ending.join([b"hit", b"", b"\xe9 hit hit", b"hit"]))
    assert (work.hits("^hit$"), work.hits("^$"), work.hits(r"hit\s+")) == (["f:1", "f:4"], ["f:2"], ["f:3"])
    assert work.search("t h")["matches"] == [{"path": "f", "line": 3, "text": "\ufffd hit hit"}]


def test_an_empty_pattern_finds_each_line_once(work):
    work.put("a", "x\n\n"), work.put("empty", "")
    assert work.hits("") == ["a:1", "a:2"]


def test_lines_are_counted_across_the_pieces_of_a_large_file(work):
    work.put("f", (b"." * 1022 + b"\r\n") * 1023 + b"." * 1022 + b"hit\r\n" + b"x\r\n" * 800_000 + b"hit")
    assert work.hits("hit$") == ["f:1024", "f:801025"]


def test_results_are_bounded_in_number_and_length(work):
    work.put("f", "hit\n" * MAX_MATCHES)
    assert not work.search("hit")["truncated"]
    work.put("a", "\u20ac" * 1_000_000 + "hit" + "\u20ac" * 1000)
    result = work.search("hit")
    text = result["matches"][0]["text"]
    assert (len(result["matches"]), result["truncated"]) == (MAX_MATCHES, True)
    assert text.replace("\u20ac", "") == "…hit…"
    assert len(text) < MAX_TEXT_BYTES


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*b", "(.*a){20}b"])
def test_a_pattern_that_makes_backtracking_explode_gets_an_answer(work, pattern):
    work.put("f", "a" * 1_000_000 + "!")
    assert work.hits(pattern) == []


@pytest.mark.parametrize("pattern", ["f(", "(?<=a)b", r"(a)\1", "*", "(a{1000}){1000}", "\ud800("])
def test_a_bad_pattern_is_one_clear_error(work, pattern, capfd):
    assert refused(work.search, pattern).kind == "invalid_args"
    assert capfd.readouterr().err == ""


def test_binaries_links_pipes_git_and_the_home_are_left_out(tmp_path):
    work = Project(tmp_path, home=tmp_path / "work/state")
    for path in ("a/f", ".hidden", "stately", "state/key", ".git/config", "a/.Git/x", "../outside/f"):
        work.put(path, "hit")
    work.put("binary", b"hit\0"), work.put("large", b"hit\0" + b"x" * 100_000), os.mkfifo(work.root / "pipe")
    for name, destination in {"out": "../outside", "file": "../outside/f", "self": ".", "alias": "state"}.items():
        (work.root / name).symlink_to(destination)
    assert work.hits("hit") == [".hidden:1", "a/f:1", "stately:1"]
    for scope in ("state", "state/key", "alias", ".git", "pipe"):
        assert refused(work.search, "hit", scope).kind == "unsupported"
    assert [refused(work.search, "hit", scope).kind for scope in ("out", "no")] == ["outside_workspace", "not_found"]


def test_a_scope_counts_even_if_it_is_ignored(work):
    work.put(".gitignore", "build\n*.log"), work.put("build/f", "hit"), work.put("build/a.log", "hit")
    assert work.hits("hit") == []
    assert (work.hits("hit", "build"), work.hits("hit", "build/a.log")) == (["build/f:1"], ["build/a.log:1"])


def test_search_sees_what_earlier_steps_would_leave(work):
    for path in ("edited", "gone/f", "kept", "soon.log"):
        work.put(path, "hit")
    view = work.view()
    for step in (edit("edited", "\nhit"), delete("gone"), create("gone/n/w", "hit"), create(".gitignore", "*.log")):
        work.preview(step, view)
    assert work.hits("hit", view=view) == ["edited:2", "gone/n/w:1", "kept:1"]


def test_a_name_that_is_not_utf8_is_shown_as_text(work):
    work.put(os.fsdecode(b"caf\xe9"), "hit")
    assert work.hits("hit") == ["caf\ufffd:1"]
