"""Edits at a definition named go. «…» marks all that goes with it, and the indentation of its first line."""

import pytest
from support.files import refused

from planlog._adapters.observe.symbols.editing import at_symbol
from planlog._adapters.observe.symbols.languages import symbols_in
from planlog._adapters.observe.symbols.soundness import new_fault
from planlog._core.edits import edited
from planlog._kb.symbols import prolog_fault, prolog_symbols

WHOLE = [
    (
        "py",
        "x = 1  # of x\n«# why\n@a\n\n# and\n@b(1,\n   2)\ndef go():\n    return 1  # one\n\n    # end\n»\n# next\n",
    ),
    ("py", "#!/usr/bin/env python\n# coding: utf-8\n«# why\ngo = 1  # a\n        # b\n»"),
    ("py", "# Copyright A\n# All rights reserved\n«def go(): pass\n»"),
    ("py", "# A section\n\n«class go:\n    x = 1\n»"),
    ("py", "def a():\n    pass\n    # of a\n«def go(): pass\n»"),
    ("py", "s = '''\n# text'''\n«a = go = 1;\n»"),
    ("py", "class A:\n«\t# why\n\t@property\n\tdef go(self):\n\t\treturn 1\n»\t# next\n\tx = 1\n"),
    (
        "js",
        "/** @license MIT */\n\n«/**\n * Why.\n */\n\n// eslint-disable\nexport default function go() {} /* a\n*/\n»",
    ),
    ("js", "f(); // of f\n«export const a = 1,\n  go = 2,\n  c = 3; // all\n»"),
    ("js", "«exports.go = function () {};\n»"),
    ("js", "x = {\n«  // why\n  go() {}, // one\n»  b: 1\n}\n"),
    ("js", "«@a\nexport @b class go {}\n»"),
    ("js", "«const go = 1\n»// next\nconst b = 2\n"),
    ("ts", '/// <reference path="a" />\n«// why\nexport function go(a: A): A;\nexport function go(a: any) {}\n»'),
    ("ts", "class A {\n  a(): void;\n«  go(a: A): A;\n  @a() // why\n  @b go(a: any) {}\n»}\n"),
    ("ts", "interface A {\n«  /** Why. */\n  go?: number; // one\n»}\n"),
    ("js", "class A {\n  a;\n«  go;\n»}\n"),
    ("go", "package m\nconst (\n\ta = iota\n«\tgo_\n»)\n"),
    ("js", "«function go() {}\n»;[1].map(go)\n"),
    ("tsx", "class A {\n«  @input\n  go = <b />;\n»}\n"),
    ("go", "//go:build x\n\npackage m\n«// Why.\n//go:noinline\nfunc go_() {} // one\n»"),
    ("go", "package m\nconst (\n«\t// Why.\n\tgo_ = iota // one\n»\tb\n)\n"),
    ("go", "package m\n«var a, go_ = 1, 2\n»"),
    ("rs", "//! The crate.\n#![allow(x)]\n«/// Why.\n\n#[cfg(\n  x)]\n// and\n\n#[inline] pub fn go() {} // one\n»"),
    ("rs", "struct A {\n«    /// Why.\n    #[serde(skip)]\n    go: u8, // one\n»}\n"),
    ("c", "#endif /* X */\n«/* Why. */\n__attribute__((cold))\nstatic int\ngo(void) {\n}\n»"),
    ("c", "«// Why.\n#define go(a) \\\n  f(a) // one\n»int b;\n"),
    ("c", "«#define go 1 /* one */\n»int b;\n"),
    ("c", "«struct go {\n  int a;\n}; /* one */\n»"),
    ("c", "«typedef struct go {\n  int a;\n} other;\n»"),
    ("java", 'class A {\n«  /** Why. */\n  @A("x")\n  @B public void go() {} // one\n»}\n'),
    ("java", "enum A {\n«  @Deprecated\n  go(1), // one\n»  b\n}\n"),
    ("pl", "a. % of a\n\n«%!  go(+X) is det.\n%\n%   Why.\n\n:- table go/1.\ngo(1).\ngo(2).  % two\n»% next\nb.\n"),
    ("pl", "/** <module> M\n*/\n\n«/* Why. */\ngo --> [].\n»"),
]


def edit(language, source, text, operation="replace"):
    name, path, data = "go_" if language == "go" else "go", f"a.{language}", source.encode()
    [symbol] = [each for each in symbols_in(path, data, prolog_symbols) if each.name == name]
    span = {"file": path, "start_byte": symbol.start, "end_byte": symbol.end}
    span, text = at_symbol(name, span, operation, text, data, prolog_symbols)
    return edited({"span": span}, operation, text, data).decode()


@pytest.mark.parametrize(("language", "source"), WHOLE)
def test_an_insertion_goes_on_lines_of_its_own_outside_all_that_belongs_to_the_definition(language, source):
    for start, ending in (("", "\n"), ("\ufeff", "\r\n")):
        head, whole, tail = (start + source).replace("\n", ending).replace("»", "«").split("«")
        new = whole[: len(whole) - len(whole.lstrip())] + "new" + ending
        for text in ("new", "new\n"):
            assert edit(language, head + whole + tail, text, "insert_before") == head + new + whole + tail
            assert edit(language, head + whole + tail, text, "insert_after") == head + whole + new + tail


@pytest.mark.parametrize(
    ("language", "source", "text", "operation", "expected"),
    [
        ("py", "go = 1  # one", "b = 2", "after", "go = 1  # one\nb = 2"),
        ("py", "a = 1\r\ngo = 1", "b = 2\n", "after", "a = 1\r\ngo = 1\r\nb = 2\r\n"),
        ("py", "a = 1\ngo = 1\r\n", "b = 2\n", "after", "a = 1\ngo = 1\r\nb = 2\r\n"),
        ("py", "go = 1\ra = 1\r", "b = 2", "after", "go = 1\rb = 2\ra = 1\r"),
        ("py", "go = 1  # one\n", "\n\nb = 2", "after", "go = 1  # one\n\nb = 2\n"),
        ("py", "go = 1\n", "", "after", "go = 1\n"),
        ("java", "class A { void go() {} }", "int b;", "after", "class A { void go() {}\nint b;\n }"),
        ("java", "class A { /** x */ int go; }", "int b;", "before", "class A { \nint b;\n/** x */ int go; }"),
        ("rs", "enum A {\n  go\n}", ",\n  b", "after", "enum A {\n  go,\n  b\n}"),
        ("go", "var (\n\tgo_ = 1\n)\n", "// B.\nfunc b() {}", "after", "var (\n\tgo_ = 1\n)\n// B.\nfunc b() {}\n"),
    ],
)
def test_an_insertion_at_an_odd_place(language, source, text, operation, expected):
    assert edit(language, source, text, f"insert_{operation}") == expected


@pytest.mark.parametrize(
    "text",
    [
        'def b(self):  # why\n    """One.\n\n    Two."""\n    return """\n text"""\n',
        '    def b(self):  # why\n        """One.\n\n        Two."""\n        return """\n text"""\n',
        'def b(self):  # why\n        """One.\n\n        Two."""\n        return """\n text"""\n    ',
    ],
)
def test_new_code_is_indented_as_its_neighbour_and_its_strings_keep_their_value(text):
    method = '    def b(self):  # why\n        """One.\n\n        Two."""\n        return """\n text"""\n'
    source = "class A:\n    def go(self): pass\n"
    assert edit("py", source, text, "insert_after") == source + method
    assert edit("py", source, text.rstrip()) == "class A:\n" + method


@pytest.mark.parametrize(
    ("language", "source", "text", "expected"),
    [
        ("py", "@a\ndef go(): pass  # one\n", "def b(): pass", "@a\ndef b(): pass  # one\n"),
        ("py", "# why\n@a\n@b\ndef go(): pass\n", "@a\n@b\n@c\ndef b(): pass", "# why\n@a\n@b\n@c\ndef b(): pass\n"),
        ("py", "class A:\n  @a\n  def go(): 1\n", "@a\ndef b():\n  2", "class A:\n  @a\n  def b():\n    2\n"),
        ("js", "class A { go = 1; }", "go = 2;", "class A { go = 2; }"),
        ("js", "export const go = 1;", "export const go = 2;", "export const go = 2;"),
        ("c", "struct go { int a; };", "struct go { int b; };", "struct go { int b; };"),
        ("go", "const (\n\tgo_ = 1\n\tb\n)", "go_ = 2", "const (\n\tgo_ = 2\n\tb\n)"),
    ],
)
def test_a_replacement_doubles_nothing(language, source, text, expected):
    assert edit(language, source, text) == expected


@pytest.mark.parametrize(
    ("language", "source", "operation"),
    [
        ("js", "const go = 1, b = 2;", "replace"),
        ("ts", "export let {a} = x, go = () => 1;", "delete_block"),
        ("py", "go, b.c = 1, 2", "replace"),
        ("js", "let b, go;", "replace"),
        ("py", "go = b = 1", "replace"),
        ("py", "b = go = 1", "replace"),
        ("c", "int go, f(void);", "replace"),
        ("c", "typedef struct go { int a; } other;", "replace"),
        ("java", "class A { int b, go; }", "replace"),
        ("go", "var go_, _ = f()", "replace"),
        ("go", "const (\n\tgo_ = 1\n\tb\n)", "replace"),
        ("pl", ":- op(200, xfy, [go, b]).", "replace"),
        ("py", "class A: go = 1", "insert_before"),
        ("py", "go = 1; b = 2", "insert_after"),
        ("js", "if (x)\n  a.go = function () {};", "insert_before"),
        ("js", "f(\n  class go {}\n)", "insert_after"),
        ("java", "enum A {\n  go;\n}", "insert_after"),
    ],
)
def test_what_cannot_be_done_right_is_refused(language, source, operation):
    problem = refused(edit, language, source, "const go = 5;", operation)
    assert (problem.kind, f"a.{language}:" in problem.message) == ("unsupported", True)


@pytest.mark.parametrize(
    ("path", "before", "after", "words"),
    [
        ("a.py", "if a:\n    b\n", "if a:\nb\n", "line 2"),
        ("a.py", "print 'a'\nb = 1\n", "print 'a'\nb = 2\n", None),
        ("a.c", "API int f(void) OK;\nint g() { }\n", "API int f(void) OK;\nint g() { = }\n", "line 2"),
        ("a.c", "API int f(void) OK;\nint g() { }\n", "API int f(void) OK;\nint h() { }\n", None),
        ("a.rs", "fn a() {}\n", "fn a() {\n", "syntax error"),
        ("a.pl", "a.\n", "a.\nb(.\n", "line 2"),
        ("a.json", "[1]", "[1,]", "line 1"),
        ("a.h", "", "namespace n {\n", None),
        ("a.txt", "()", "(", None),
    ],
)
def test_only_a_new_syntax_error_is_told_of(path, before, after, words):
    fault = new_fault(path, before.encode(), after.encode(), prolog_fault)
    assert words in fault if words else fault is None
