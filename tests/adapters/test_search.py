import os
import random
import subprocess
from contextlib import suppress

import pytest
import re2
from support.files import create, delete, edit, refused
from support.observing import Project

from planlog._adapters.observe.search import MAX_MATCHES, MAX_TEXT_BYTES
from planlog._adapters.observe.sieve import required_word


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


@pytest.mark.parametrize(
    ("rules", "seen"),
    [("tools/", 3), ("tools/*\n!tools/a.py", 3), ("/tools/**", 3), ("*.log", 3), ("*.log\ncache/", 2)],
)
def test_a_named_folder_is_searched_whatever_the_rules_say_of_its_files(work, rules, seen):
    paths = ["tools/a.py", "tools/b.log", "tools/cache/c"]
    for path in paths:
        work.put(path, "hit")
    work.put(".gitignore", rules)
    assert work.search("hit", "tools", files=True)["files"] == paths[:seen]
    assert ("tools/b.log:1" in work.hits("hit"), work.hits("hit", "tools/b.log")) == (False, ["tools/b.log:1"])


def test_tracked_files_are_seen_whatever_the_rules_say(work):
    for path in ("a.log", "b.log", "dist/deep/kept.py", "dist/deep/new.py", "dist/other/new.py"):
        work.put(path, "hit = 1")
    work.put(".gitignore", "*.log\ndist/")
    for words in (["init", "-q"], ["add", "-f", "a.log", "dist/deep/kept.py"]):
        subprocess.run(["git", *words], cwd=work.root, check=True)
    assert work.hits("hit") == ["a.log:1", "dist/deep/kept.py:1"]
    assert (work.locate("hit")["span"]["file"], work.hits("hit", "dist/**")) == (
        "dist/deep/kept.py",
        work.hits("hit")[1:],
    )
    subprocess.run(["git", "add", "-f", "b.log"], cwd=work.root, check=True)
    assert work.hits("hit", "*.log") == ["a.log:1", "b.log:1"]


@pytest.mark.parametrize("context", [0, 1, 2, 9])
def test_context_is_the_lines_around_each_match(work, context):
    lines = ["hit", "", "hit", "hit", "a", "b", "c", "d", "e", "f", "hit", "g", "hit"]
    work.put("f", "\r\n".join(lines) + "\r\n")
    expected = [(lines[:at][::-1][:context][::-1], lines[at + 1 :][:context]) for at in (0, 2, 3, 10, 12)]
    assert [(each["before"], each["after"]) for each in work.search("hit", context=context)["matches"]] == expected


def test_a_limit_counts_matches_or_files(work):
    work.put("a", "hit\n" * 1500), work.put("b", "hit"), work.put("c", "miss")
    for limit, cut in ((1500, True), (1501, False)):
        result = work.search("hit", limit=limit)
        assert (len(result["matches"]), result["truncated"]) == (limit, cut)
    assert work.search("hit", files=True, limit=1) == {"files": ["a"], "skipped": [], "truncated": True}
    assert work.search("hit", files=True, limit=2) == {"files": ["a", "b"], "skipped": [], "truncated": False}
    assert refused(work.search, "hit", context=1001).kind == "limit_exceeded"


def test_what_is_named_and_cannot_be_searched_is_listed_and_warned_of(work):
    work.put("a.js", "hit\0"), work.put("b.png", "hit\0"), work.put("c.txt", "x\r\nhit\r\n".encode("utf-16"))
    assert work.hits("hit$") == ["c.txt:2"]
    for scope, skipped in ((None, ["a.js"]), ("b.png", ["b.png"]), ("*.*", ["a.js", "b.png"])):
        result = work.search("hit", scope)
        assert result["skipped"] == skipped
        assert ", ".join(skipped) in result["warnings"][0]["message"]


def test_a_glob_in_an_ignored_folder_says_why_it_fits_nothing(work):
    work.put(".gitignore", "out/"), work.put("out/a.py", "hit")
    assert "out is ignored" in work.search("hit", "out/*.py")["warnings"][0]["message"]
    assert "is no folder" in work.search("hit", f"{work.root}/*.py")["warnings"][0]["message"]


def test_files_that_are_tried_together_keep_their_own_ends(work):
    work.put("a", "x\nhit"), work.put("b", "hit\n"), work.put("c", "hi"), work.put("d", "t\n")
    assert [work.hits(each) for each in (r"\Ahit", r"\Ah.t", r"it\z")] == [["b:1"], ["b:1"], ["a:2"]]
    assert work.hits(r"(?s)hi.?t$") == ["a:2", "b:1"]
    assert (work.hits("^$"), work.search("^$", files=True)["files"]) == ([], [])


def test_no_way_of_saving_a_file_keeps_it_from_a_pattern_with_no_word(work):
    work.put("bom", "\ufeffab"), work.put("crlf", "ab\r\n"), work.put("mac", "x\rab\r")
    work.put("large", "x\n" * (1 << 20) + "ab"), work.put("wide", "漢字".encode("utf-16")), work.put("z", "ab")
    assert work.hits("^(ab|漢字)$") == ["bom:1", "crlf:1", f"large:{(1 << 20) + 1}", "mac:2", "wide:1", "z:1"]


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


def test_a_required_word_is_in_every_match():
    pieces = ["abc", "ab", "c", "*", "?", "+", "{0,100}", "|", "(", ")", "[abc]", "[]abc]", "[[:alpha:]abc]", r"\b"]
    pieces += [r"\babc", r"\x61bc", r"\pLbc", r"\141", "(?i)", ".", r"\(", r"\Q[\E", "{", "ABC", "é"]
    chance, options, found = random.Random(0), re2.Options(), 0
    options.log_errors = False
    texts = ["".join(chance.choices(["abc", "ab", "a", "c", "(", "]", " ", "é"], k=4)).encode() for _ in range(40)]
    for _ in range(1500):
        pattern = "".join(chance.choices(pieces, k=chance.randint(1, 4))).encode()
        if word := required_word(pattern):
            with suppress(re2.error):
                matching = list(filter(re2.compile(pattern, options).search, texts))
                assert all(map(re2.compile(word).search, matching)), pattern
                found += bool(matching)
    assert found > 20 and required_word(rb"(?i)\b[A-Z]{4,}_TIMEOUTS?\b") == b"(?i)_TIMEOUT"
