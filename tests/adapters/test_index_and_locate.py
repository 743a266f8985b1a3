import os
import time
from pathlib import Path

import pytest
from support.files import Unwatched, create, delete, edit, refused, tree
from support.observing import Project

from planlog._adapters.observe.symbols import languages, parsers, sources
from planlog._adapters.observe.symbols.index import IndexAdapter
from planlog._adapters.observe.symbols.store import location
from planlog._adapters.observe.walk import Walk
from planlog._core.effects import Effect
from planlog._kb.symbols import prolog_symbols

SETTLING = 0.07
CLASSES = "class A:\n    def go(self): pass\nclass B:\n    def go(self, far): pass\n"


@pytest.fixture
def work(tmp_path):
    work = Project(tmp_path)
    work.put("pkg/shapes.py", CLASSES), work.put("main.py", "def start(): pass\n")
    return work


def test_only_changed_files_are_parsed_again(work):
    before, watch = work.tree(), Unwatched()
    assert work.index(watch=watch) == {"files": 2, "symbols": 5, "parsed": 2}
    assert (watch.seen, work.tree()) == ([(1, 2), (2, 2)], before)
    os.utime(work.root / "main.py")
    assert work.index() == {"files": 2, "symbols": 5, "parsed": 0}
    work.put("main.py", "")
    assert work.index("pkg") == {"files": 1, "symbols": 4, "parsed": 0}
    (work.root / "pkg/shapes.py").unlink()
    assert work.index() == {"files": 1, "symbols": 0, "parsed": 1}


def test_settled_files_are_not_even_read_again(work, monkeypatch):
    time.sleep(SETTLING)
    work.index()
    read, start = [], Walk.start
    monkeypatch.setattr(Walk, "start", lambda walk, path, size: read.append(path) or start(walk, path, size))
    assert (work.index()["symbols"], work.locate("start")["line"], read) == (5, 1, ["main.py"])


def test_other_processes_index_as_this_one_does(work, monkeypatch):
    work.put("json.py", "raise SystemExit\n"), work.put("a.pl", "one.\n"), work.put("z.rs", "fn last() {}")
    monkeypatch.syspath_prepend(work.root)
    monkeypatch.setattr(parsers, "_WORTH_A_PROCESS_BYTES", -1)
    monkeypatch.setattr(parsers, "core_count", lambda: 2)
    assert work.index() == {"files": 5, "symbols": 7, "parsed": 5}
    monkeypatch.setattr(languages, "symbols_in", lambda *_: pytest.fail("a file was parsed"))
    assert work.text(work.locate("last")) == "fn last() {}"
    monkeypatch.setattr(parsers, "_SERVE", "pass")
    work.put("z.rs", "")
    assert "ended without an answer" in refused(work.index).message


def test_all_gives_every_place_and_warns_of_what_it_could_not_read(work):
    assert work.locate("go", all=True) == {"places": [work.locate("go", owner=owner) for owner in "AB"]}
    nothing = work.locate("start", all=True, occurrence="reference")
    assert (nothing["places"], nothing["warnings"][0]["kind"]) == ([], "unresolved")
    work.put("use.py", "start()\n" * 30), work.put("use.rb", "start")
    found = work.locate("start", all=True, occurrence="reference")
    assert [(place["line"], place["kind"]) for place in found["places"]] == [(at, "function") for at in range(1, 31)]
    assert "use.rb" in found["warnings"][0]["message"]


def test_a_change_that_keeps_size_and_time_is_seen(work):
    time.sleep(SETTLING)
    work.index()
    status = (work.root / "main.py").stat()
    os.utime(work.put("main.py", "def begin(): pass\n"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (work.locate("begin")["line"], refused(work.locate, "start").kind) == (1, "unresolved")
    assert work.index()["parsed"] == 1


def test_locate_writes_nothing_and_uses_an_index_that_is_there(work, monkeypatch):
    found = work.locate("start")
    assert not work.home.exists()
    work.index()
    home = tree(work.home)
    monkeypatch.setattr(languages, "symbols_in", lambda *_: pytest.fail("a file was parsed"))
    assert (work.locate("start"), tree(work.home)) == (found, home)


def test_locate_sees_what_earlier_steps_would_leave(work):
    time.sleep(SETTLING)
    work.index()
    view = work.view()
    for step in (edit("main.py", "\n\n", "insert_before"), delete("pkg"), create("n/w.rs", "fn go() {}")):
        work.preview(step, view)
    assert (work.locate("start", view)["line"], work.locate("go", view)["span"]["file"]) == (3, "n/w.rs")
    work.preview(edit("main.py", "def added(): pass"), view)
    assert work.locate("added", view)["line"] == 1


def test_ignored_binary_and_linked_files_and_the_home_are_left_out(tmp_path):
    work = Project(tmp_path, home=tmp_path / "work/state")
    for path in ("a.py", "build/a.py", "state/a.py", ".git/a.py", "../outside/a.py"):
        work.put(path, "def go(): pass\n")
    work.put(".gitignore", "build/"), work.put("binary.py", "def go(): pass\n\0")
    (work.root / "out").symlink_to("../outside"), (work.root / "link.py").symlink_to("../outside/a.py")
    assert (work.index()["files"], work.locate("go")["span"]["file"]) == (1, "a.py")


@pytest.mark.parametrize("damage", [lambda data: b"not a database", lambda data: data[:5000], lambda data: b""])
def test_a_damaged_index_misleads_nobody_and_is_rebuilt(work, damage):
    work.index()
    file = Path(location(work.roots))
    file.write_bytes(damage(file.read_bytes()))
    assert work.locate("start")["line"] == 1
    assert work.index() == {"files": 2, "symbols": 5, "parsed": 2}


def test_a_cancelled_index_goes_on_where_it_stopped(work):
    assert "stopped" in refused(work.index, watch=Unwatched(cancel_after=1)).message
    assert work.index()["parsed"] == 1


def test_an_index_that_died_settles_as_failed_and_can_be_repeated(work):
    dying = Unwatched()
    dying.progress = lambda done, total: os._exit(9)
    if not (child := os.fork()):
        try:
            work.index(watch=dying)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    effect = Effect("index", "index", ".", {"scope": "all"})
    assert IndexAdapter(work.roots, prolog_symbols).settle("a1", effect).status == "failed"
    assert (work.locate("start")["line"], work.index()["symbols"]) == (1, 5)


@pytest.mark.parametrize(("path", "kind"), [("missing", "not_found"), ("a.rb", "unsupported")])
def test_a_scope_that_cannot_be_indexed_is_a_misfit(work, path, kind):
    work.put("a.rb")
    assert IndexAdapter(work.roots, prolog_symbols).preview({"scope": {"path": path}}, work.view()).misfit.kind == kind


def test_an_unusable_home_is_a_setup_error(work):
    work.home.write_text("not a folder")
    assert refused(work.index).kind == "setup"


@pytest.mark.parametrize("fields", [{"owner": "B"}, {"arity": 2}, {"owner": "pkg.shapes.B", "kind": "method"}])
def test_fields_narrow_a_name(work, fields):
    assert work.locate("go", **fields)["line"] == 4


@pytest.mark.parametrize(
    ("name", "fields", "kind", "words"),
    [
        ("go", {}, "ambiguous", "pkg/shapes.py:2 (method in A, arity 1), pkg/shapes.py:4 (method in B, arity 2)"),
        ("go", {"owner": "C"}, "unresolved", "The name is at pkg/shapes.py:2"),
        ("strat", {}, "unresolved", "Did you mean start?"),
        ("B.go", {}, "unresolved", "symbol_ref{name:'go', owner:'B'}"),
        ("", {}, "invalid_args", "printable"),
    ],
)
def test_a_miss_says_what_to_try(work, name, fields, kind, words):
    problem = refused(work.locate, name, **fields)
    assert problem.kind == kind
    assert words in problem.message + problem.hint


def test_the_near_name_is_found_where_not_every_file_can_be_parsed_for_it(work, monkeypatch):
    monkeypatch.setattr(sources, "_PARSED_FOR_A_HINT_BYTES", 30)
    work.put("a.py", "def split(): pass\n"), work.put("z.py", "def urlsplit(): pass\n")
    assert refused(work.locate, "urlsplitt").hint == "Did you mean urlsplit?"
