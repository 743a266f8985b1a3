import codecs

import pytest
from support.files import refused

from planlog._core.edits import edited

BOM = codecs.BOM_UTF8


def change(before, content, operation="replace", **place):
    return edited(place if "span" in place else {"path": "f", **place}, operation, content, before)


def span(start, end):
    return {"file": "f", "start_byte": start, "end_byte": end}


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"one\r\ntwo\r\nsix\r\n", "one\ntwo", "1\n2", b"1\r\n2\r\nsix\r\n"),
        (b"one\r\ntwo\r\n", "one", "1\n1", b"1\r\n1\r\ntwo\r\n"),
        (b"one\r\ntwo\r\n", "one\r\n", "one\n", b"one\ntwo\r\n"),
        (b"one\r\ntwo\nsix\r", "two", "2\n2", b"one\r\n2\n2\nsix\r"),
        (b"one\rtwo\r", "two", "2", b"one\r2\r"),
        (b"\xfcber one\xff", "one", "1", b"\xfcber 1\xff"),
        (BOM + b"one", "one", "\u00e9", BOM + b"\xc3\xa9"),
        (b"a.*b axb", "a.*b", r"\g<0>", rb"\g<0> axb"),
    ],
)
def test_a_match_changes_only_itself(before, old, new, after):
    assert change(before, new, match=old) == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_encoding_and_its_mark_stay(encoding):
    before = "\ufeffone\r\n\U0001f600 two\r\n".encode(encoding)
    assert change(before, "\u00e9", match="one") == "\ufeff\u00e9\r\n\U0001f600 two\r\n".encode(encoding)
    assert change(before, "1", lines=(1, 1)) == "\ufeff1\r\n\U0001f600 two\r\n".encode(encoding)
    assert change(before, "all") == "\ufeffall".encode(encoding)


@pytest.mark.parametrize(
    ("before", "operation", "lines", "after"),
    [
        (b"a\nb\nc\n", "replace", (2, 3), b"a\nX\n"),
        (b"a\nb", "replace", (2, 2), b"a\nX"),
        (b"a\rb\rc\r", "replace", (2, 2), b"a\rX\rc\r"),
        (b"a\nb\r\nc\n", "replace", (2, 2), b"a\nX\r\nc\n"),
        (b"a\r\nb", "insert_after", (2, 2), b"a\r\nb\r\nX"),
        (b"a\nb", "insert_before", (2, 2), b"a\nX\nb"),
        (BOM + b"a\n", "insert_before", (1, 1), BOM + b"X\na\n"),
        (b"a\nb\nc\n", "delete_block", (1, 2), b"c\n"),
        (b"a\x0cb\nc\n", "replace", (2, 2), b"a\x0cb\nX\n"),
    ],
)
def test_lines_stay_whole(before, operation, lines, after):
    assert change(before, "X", operation, lines=lines) == after


@pytest.mark.parametrize(
    ("before", "content", "place", "kind"),
    [
        (b"caf\xe9 old", "\u00e9", {"match": "old"}, "unsupported"),
        ("x".encode("utf-16"), "y", {"span": span(2, 4)}, "unsupported"),
        ("\u00e9".encode(), "y", {"span": span(0, 1)}, "no_match"),
        (b"abc", "y", {"span": span(1, 4)}, "no_match"),
        (b"a\n", "y", {"lines": (1, 2)}, "no_match"),
        (b"", "y", {"lines": (1, 1)}, "no_match"),
        (b"a\nb\n", "y", {"lines": (2, 1)}, "invalid_args"),
        (b"a\nb\n", "y", {"lines": (0, 1)}, "invalid_args"),
        (b"aaa", "y", {"match": "aa"}, "ambiguous"),
    ],
)
def test_what_cannot_be_done_exactly_is_refused(before, content, place, kind):
    assert refused(change, before, content, **place).kind == kind


@pytest.mark.parametrize(
    ("before", "old", "hint"),
    [
        (b"import os\n\nRETRIES = 1\n", "RETRIES=1", "line 3: 'RETRIES = 1'"),
        (b"def f():\n\treturn total\n", "def f():\n    return total", r"line 2: '\treturn total'"),
        (b"  if ready:\n    go(1, 2)\n", "ready:\n    go(1, 3)", "line 2: '    go(1, 2)'"),
        (b"x\na\r\nb\nc\n", "a\nb\nc", "line 2 with other line endings"),
        (b"a\rb\r", "a\nb", "line 1 with other line endings"),
        (b"caf\xe9", "caf\u00e9", "not UTF-8"),
        (b"", "anything", "Nothing in the file comes close"),
    ],
)
def test_no_match_shows_the_nearest_text(before, old, hint):
    problem = refused(change, before, "", match=old)
    assert problem.kind == "no_match"
    assert hint in problem.hint


def test_ambiguous_lists_the_places_in_characters():
    assert "line 1 column 3, line 3 column 1." in refused(change, "\u00e9 x\n\nx".encode(), "", match="x").message
    assert "line 10 column 1, and more." in refused(change, b"x\n" * 100_000, "", match="x").message
