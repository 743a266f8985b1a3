import subprocess
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.files import Folder

from planlog._core import hunks
from planlog._core.diffs import unified
from planlog._core.patches import is_cut, line_counts


def applied(base, changes):
    """What real git makes of the diffs between each file's two versions."""
    folder = Folder(base)
    for name, (before, _) in changes.items():
        if before is not None:
            folder.put(name, before)
    text = "".join(unified(before, after, name) for name, (before, after) in changes.items())
    subprocess.run(["git", "apply", "--allow-empty", "-"], input=text.encode(), cwd=folder.root, check=True)
    return {name: content for name, (_, content) in folder.tree().items()}


LINES = st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d\r", "-- x\n", "++ y\n", "@@\n", "\u00e9\u2028\n", "\\ z"])
VERSIONS = st.none() | st.lists(LINES, max_size=25).map(lambda lines: "".join(lines).encode())


@settings(max_examples=25)
@given(st.lists(st.tuples(VERSIONS, VERSIONS), min_size=1, max_size=10))
def test_git_apply_turns_one_version_into_the_other(tmp_path_factory, pairs):
    changes = {f"f{number}": pair for number, pair in enumerate(pairs)}
    expected = {name: after for name, (_, after) in changes.items() if after is not None}
    assert applied(tmp_path_factory.mktemp("apply"), changes) == expected


@pytest.mark.parametrize("before", [None, b"old\n"])
@pytest.mark.parametrize("after", [b"", b"new\n"])
def test_git_apply_reads_odd_names(tmp_path, before, after):
    names = ["a b", "end ", 'q"q', "back\\slash", "tab\t", "line\n+++ b", "\x1b[31m", "caf\u00e9", "a 2020-01-01"]
    assert applied(tmp_path, dict.fromkeys(names, (before, after))) == dict.fromkeys(names, after)


NUMBERED = st.lists(st.sampled_from(["keep"] * 12 + ["drop", "add", "add many", "change"]), min_size=30, max_size=200)


@settings(max_examples=10)
@given(st.lists(NUMBERED, min_size=5, max_size=5))
def test_a_text_that_is_compared_a_window_at_a_time_applies_too(tmp_path_factory, scripts):
    def versions(script):
        forms = {"keep": "{}\n", "drop": "", "add": "{}\nnew\n", "add many": "new\n" * 40 + "{}\n", "change": "{}!\n"}
        old = "".join(f"{at}\n" for at in range(len(script)))
        return old.encode(), "".join(forms[verb].format(at) for at, verb in enumerate(script)).encode()

    changes = {f"f{number}": versions(script) for number, script in enumerate(scripts)}
    with patch.object(hunks, "_WINDOW_LINES", 16):
        assert applied(tmp_path_factory.mktemp("apply"), changes) == {name: new for name, (_, new) in changes.items()}


ROWS, ENDS = b"".join(b"row %04d;\n" % number for number in range(3000)), b"1\n2\n3\n4\n"


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        (ROWS, ROWS.replace(b"99;", b"99!"), (30, 30)),
        (ROWS, ROWS.replace(b"9;", b"9!"), (300, 300)),
        (ROWS, ROWS.replace(b";", b"!"), (3000, 3000)),
        (ENDS + ENDS, ENDS + ROWS + ENDS, (3000, 0)),
        (ENDS + ROWS + ENDS, ENDS + ENDS, (0, 3000)),
        (ROWS, None, (0, 3000)),
    ],
    ids=["here and there", "densely", "every line", "inserted", "removed", "deleted"],
)
def test_a_long_text_is_never_compared_whole_and_is_counted_whole(monkeypatch, before, after, counts):
    monkeypatch.setattr(hunks, "_WINDOW_LINES", 32), monkeypatch.setattr(hunks, "MAX_DIFF_BYTES", 1000)
    sizes, compare = [], hunks._changes
    monkeypatch.setattr(hunks, "_changes", lambda *sides: sizes.extend(map(len, sides)) or compare(*sides))
    diff = unified(before, after, "f")
    assert (line_counts(diff), is_cut(diff), len(diff) < 4000, max(sizes) <= 128) == (counts, True, True, True)


def test_a_name_cannot_forge_a_line():
    assert unified(b"a\n", b"b\n", "x\n+y") == '--- "a/x\\012+y"\n+++ "b/x\\012+y"\n@@ -1 +1 @@\n-a\n+b\n'


def test_bytes_that_are_not_utf8_show_as_escapes():
    assert unified(b"\xe9 a\n", b"\xe9 b\n", "f").endswith("-\\xe9 a\n+\\xe9 b\n")


def test_changes_far_apart_in_a_long_file_stay_small(tmp_path):
    old = [b"line %d\n" % number if number % 3 else b"\n" for number in range(50_000)]
    new = [b"first\n", *old[1:20_000], *old[20_002:-1], old[20_000], b"last\n"]
    before, after = b"".join(old), b"".join(new)
    assert unified(before, after, "f").count("\n") < 40
    assert applied(tmp_path, {"f": (before, after)}) == {"f": after}
