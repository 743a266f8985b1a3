"""The walk against real git."""

import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.files import Folder

from planlog._adapters.observe.walk import Walk
from planlog._adapters.view import Overlay
from planlog._core.ports import Roots

NAMES = ["ab", "a.c", "B", "#a", "!a", "a ", "*", "[a]", "\u00e9", "-"]
FOLDERS = ["", "a/", "b/", "a/a/", "a/b/", "b/a/b/"]
GLOBS = ["a", "b", "a", "b", "*", "**", "?", "??", "a*", "*.c", "[a-b]", "[!a]*", "[[:upper:]]", "[]-]", "[a", "\\*"]
GLOBS += ["#a", "\\#a", "\\!a", "a\\ ", "\\[a]", "\u00e9", "***", "a[+-9]", "a?", "[b-a]", "a\\"]
RULES = st.builds(
    lambda start, names, end: start + "/".join(names) + end,
    st.sampled_from(["", "", "/", "!", "!/"]),
    st.lists(st.sampled_from(GLOBS), min_size=1, max_size=3) | st.lists(st.sampled_from(GLOBS), min_size=1, max_size=1),
    st.sampled_from(["", "", "/", " ", "\r"]),
)
TEXTS = st.lists(RULES, max_size=5).map("\n".join)


def git(folder, *words):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(["git", *author, *words], cwd=folder, capture_output=True, check=True).stdout


def by_git(folder):
    return sorted(map(os.fsdecode, git(folder, "ls-files", "-zco", "--exclude-standard").split(b"\0")[:-1]))


def walk(folder):
    return Walk(Roots(str(folder), "/nowhere"), Overlay(str(folder)))


def by_walk(folder):
    return list(walk(folder).files("."))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    work = Folder(tmp_path_factory.mktemp("ignore"))
    git(work.root, "init", "-q")
    for folder in FOLDERS:
        for name in NAMES:
            work.put(folder + name)
    return work


@settings(max_examples=60)
@given(TEXTS, TEXTS, TEXTS)
@example("*\n!*/\n!*.c", "", "")
@example("b/", "!b/", "")
@example("\ufeffa/**\n!a/b/", "", "ab")
@example("a[+-9]\na[!x]\na[[:punct:]]\na\\/", "", "")
def test_the_walk_leaves_out_what_git_does(repository, top, nested, exclude):
    for path, text in {".gitignore": top, "a/.gitignore": nested, ".git/info/exclude": exclude}.items():
        repository.put(path, text + "\n")
    expected = by_git(repository.root)
    assert by_walk(repository.root) == expected
    if inside := [path for path in expected if path.startswith("a/")]:
        assert list(walk(repository.root).fitting("a/**")) == inside
        assert by_walk(repository.root / "a") == [path.removeprefix("a/") for path in inside]


def test_a_repository_that_ignores_the_workspace_has_no_say(tmp_path):
    work = Folder(tmp_path)
    git(tmp_path, "init", "-q"), work.put("../.gitignore", "*"), work.put("f")
    assert by_walk(work.root) == ["f"]


def test_a_nested_repository_has_its_own_rules(tmp_path):
    work = Folder(tmp_path)
    work.put(".gitignore", "*.c"), work.put("lib/a.c"), work.put("lib/a.o"), work.put("lib/.gitignore", "*.o")
    git(work.root, "init", "-q"), git(work.root / "lib", "init", "-q")
    assert by_walk(work.root) == [".gitignore", *(f"lib/{path}" for path in by_git(work.root / "lib"))]


def test_a_linked_worktree_shares_the_exclude_file(tmp_path):
    work = Folder(tmp_path)
    git(work.root, "init", "-q"), git(work.root, "commit", "--allow-empty", "-m", "start")
    git(work.root, "worktree", "add", "../linked")
    work.put(".git/info/exclude", "*.o"), work.put("../linked/a.o"), work.put("../linked/a.c")
    assert by_walk(tmp_path / "linked") == by_git(tmp_path / "linked") == ["a.c"]


def test_many_rules_and_many_stars_are_no_trouble(tmp_path):
    work = Folder(tmp_path)
    work.put(".gitignore", "\n".join(["*a" * 60 + "b", *(f"n{number}" for number in range(2000)), "!n7"]))
    work.put("a" * 200), work.put("n7"), work.put("n8")
    assert by_walk(work.root) == [".gitignore", "a" * 200, "n7"]
