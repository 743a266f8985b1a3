import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.files import Folder

from planlog._core.diffs import unified


def applied(base, changes):
    """What real git makes of the diffs between each file's two versions."""
    folder = Folder(base)
    for name, (before, _) in changes.items():
        if before is not None:
            folder.put(name, before)
    patch = "".join(unified(before, after, name) for name, (before, after) in changes.items())
    subprocess.run(["git", "apply", "--allow-empty", "-"], input=patch.encode(), cwd=folder.root, check=True)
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
