"""Definitions and references in each language. «…» marks the span of the definition that is asked for."""

import pytest
from support.files import refused
from support.observing import Project

DEFINITIONS = [
    ("py", "@cache\n«async def go(a, /, b, *, c):\n    return 1»  # why\n", "function", None, 3),
    ("py", "class A:\n    if x:\n        «def go(self): pass»\n", "method", "A", 1),
    ("py", "class A:\n    @property\n    «def go(self): pass»\n", "property", "A", 1),
    ("py", "«class go(Base):\n    x = 1»\n", "class", None, None),
    ("py", "«go: int = 3»\ndef f():\n    go = 4\n", "field", None, None),
    ("py", "class A:\n  def f():\n    (b.  # )\nc, '(')\n    (d.\ne)\n  «def go(self): pass»\n", "method", "A", 1),
    ("js", "«export async function go(a, {b}, ...c) {}»\n", "function", None, 3),
    ("js", "«const go = a => a;»\n", "function", None, 1),
    ("js", "class A {\n  «static go(a) {}»\n}\n", "method", "A", 1),
    ("ts", "function go(a: string): void;\n«function go(a: any, b?: number) {}»\n", "function", None, 2),
    ("ts", "namespace N {\n  «export interface go<T> { x: T }»\n}\n", "type", "N", None),
    ("ts", "class A {\n  @logged «private go(a: number): void {}»\n}\n", "method", "A", 1),
    ("tsx", "«export const go = ({a}: P) => <b>{a}</b>;»\n", "function", None, 1),
    ("go", "package m\n«func (s *Stack[T]) go_(a, b int, c ...string) {}»\n", "method", "Stack", 3),
    ("go", "package m\n«type go_ struct{ a int }»\n", "type", None, None),
    ("rs", "impl<T> Show for Stack<T> {\n  #[inline]\n  «pub fn go(&self, x: T) {}»\n}\n", "method", "Stack", 2),
    ("rs", "mod m {\n  «macro_rules! go { () => {} }»\n}\n", "macro", "m", None),
    ("c", "int go(void);\n«static char *go(void) { return 0; }»\n", "function", None, 0),
    ("c", '«#define go(a, b) f("//", a)» // why\n', "macro", None, 2),
    ("c", "«typedef struct go { struct go *next; } go;»\n", "type", None, None),
    ("c", "extern char *go;\n«static char *go;»\n", "field", None, None),
    ("java", "class A {\n  @Override «public void go(int a, String... b) {}»\n}\n", "method", "A", 2),
    ("java", "class A {\n  «@interface go {}»\n}\n", "annotation", "A", None),
    ("pl", ":- module(m, [go/1]).\n«go(1).\ngo(X) :- X > 1.»\nother.\n", "predicate", "m", 1),
    ("pl", "«go(X) --> [X].»\n", "rule", None, 1),
    ("pl", ":- use_module(library(clpfd)).\n:- op(700, xfx, ~>).\n«go(X) :- X #= 1, X ~> 2.»\n", "predicate", None, 1),
]
COMMENTS = {"py": "#", "pl": "%"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("language", "source", "kind", "owner", "arity"), DEFINITIONS)
def test_a_definition_has_its_kind_owner_arity_and_span(tmp_path, language, source, kind, owner, arity, ending):
    work, name = Project(tmp_path), "go_" if language == "go" else "go"
    source = f"\ufeff{COMMENTS.get(language, '//')} \u00e9\U0001f600 {name}\n{source}".replace("\n", ending)
    head, body, tail = source.replace("»", "«").split("«")
    work.put(f"a.{language}", head + body + tail)
    found = work.locate(name)
    assert (found["kind"], found["owner"], found["arity"]) == (kind, owner, arity)
    assert (work.text(found), found["line"]) == (body, head.count("\n") + 1)
    assert work.index()["files"] == 1
    assert work.locate(name) == found


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("py", "def run(a, b): pass\ndef main():\n    x.run('run', 2)  # run\n"),
        ("js", "function run(a, b) {}\nfunction main() {\n  x.run('run', 2) // run\n}"),
        ("ts", "function run(a: A, b: B) {}\nfunction main() {\n  run('run', 2) // run\n}"),
        ("go", 'package m; func run(a, b T) {}\nfunc main() {\n  run("run", 2) // run\n}'),
        ("rs", 'fn run(a: A, b: B) {}\nfn main() {\n  m::run("run", 2) // run\n}'),
        ("c", 'void run(char *a, int b) {}\nint main() {\n  run("run", 2); // run\n}'),
        ("java", 'class A { void run(S a, int b) {}\nvoid main() {\n  this.run("run", 2); // run\n}}'),
        ("pl", 'run(_, _).\nmain :-\n  run("run", 2). % run\n'),
    ],
)
def test_a_reference_is_not_a_definition_a_string_or_a_comment(tmp_path, language, source):
    work = Project(tmp_path)
    work.put(f"a.{language}", source)
    found = work.locate("run", occurrence="reference")
    assert (work.text(found), found["line"], found["owner"], found["arity"]) == ("run", 3, "main", 2)
    assert "fits 2 places" in refused(work.locate, "run", occurrence="any").message


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.rb", "def go\nend\n"),
        ("a.cpp", "int go() { return 1; }\n"),
        ("a.h", "namespace n {\nint go() { return 1; }\n}\n"),
        ("a.pl", "use strict;\nsub go { 1 }\n"),
        ("a.py", "def go():\n    return (1 +\n\nx = 2\n"),
        ("a.py", "def broken(a:\n    pass\ndef go():\n    return 1\n"),
        ("a.py", "class go:\n    x = = 1\n    y = {}\n"),
        ("a.js", "function go() { if (x) {\n"),
        ("a.pl", "go(X) :- f(X.\n"),
        pytest.param("a.py", "go = " + "(" * 200_000, id="open brackets"),
        pytest.param("a.pl", "go(" + "f(" * 100_000 + "1" + ")" * 100_001 + ".", id="deep term"),
        pytest.param("a.py", "def go(): pass\n" + "#" * (4 << 20), id="too large"),
    ],
)
def test_what_cannot_be_parsed_is_unsupported_and_never_a_guess(tmp_path, path, source):
    work = Project(tmp_path)
    work.put(path, source)
    problem = refused(work.locate, "go")
    assert (problem.kind, path in problem.message) == ("unsupported", True)


def test_a_syntax_error_elsewhere_hides_nothing(tmp_path):
    work = Project(tmp_path)
    work.put("a.pl", "bad(.\none.\n"), work.put("a.c", "int bad() { = ; }\nint two() { return 2; }\n")
    assert [work.text(work.locate(name)) for name in ("one", "two")] == ["one.", "int two() { return 2; }"]


def test_latin1_and_lone_carriage_returns_keep_their_offsets(tmp_path):
    work = Project(tmp_path)
    work.put("a.pl", b"% \xe9\ncaf\xe9(1).\n"), work.put("a.py", b"# \xe9\rdef go():\r    pass\rx = 1\r")
    assert work.text(work.locate("caf\u00e9")) == "caf\ufffd(1)."
    assert (work.text(found := work.locate("go")), found["line"]) == ("def go():\r    pass", 2)


def test_prolog_is_read_and_never_run(tmp_path):
    work, mark = Project(tmp_path), tmp_path / "ran"
    touch = f"open('{mark}', write, S), close(S)"
    work.put("a.pl", f":- {touch}.\n:- initialization(({touch})).\n:- op(700, xfx, user:(~>)).\none :- a ~> b.\n")
    work.put("b.pl", "two :- a ~> b.\n")
    assert (work.locate("one")["line"], work.locate("~>")["kind"], mark.exists()) == (4, "operator", False)
    assert refused(work.locate, "two").kind == "unsupported"
