"""Plans, release files and JSON as editors save them and models send them, and at the limits."""

import json
import math
import subprocess
import sys
from functools import partial

import pytest
from support.plans import arguments, faults, underlined

from planlog._api.language import parse, read_json, read_releases
from planlog._core.syntax.limits import MAX_BYTES
from planlog._core.syntax.source import decoded
from planlog._core.syntax.term_parser import read_clauses

releases = partial(read_releases, name="given")
TERMS = "% it's a note\ndelete('\u00fc').\ncreate(b, \"one\ntwo\").\n"
FILES = [
    (parse, TERMS),
    (parse, "// a note\n" + json.dumps(parse(TERMS).to_json(), indent=1, ensure_ascii=False) + "\n"),
    (releases, "% a note\nrelease(delete, '\u00fc').\nrelease(run, \"a b\").\n"),
    (releases, '[\n{"effect": "delete", "target": "\u00fc"}\n]\n'),
]
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tildes": lambda text: f"Here's one:\n~~~~\n{text}~~~~\nThat's it.",
    "indented": lambda text: "1. Do:\n\n" + "".join(f"   {line}\n" for line in f"```json\n{text}```".split("\n")),
    "beside a shell block": lambda text: f"```\n{text}```\nThen:\n```sh\necho it's done\n```\n",
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("read", "text"), FILES, ids=["terms", "json", "releases", "json releases"])
def test_how_a_file_was_saved_changes_nothing(read, text, saved):
    assert read(SAVED[saved](text)) == read(text)


@pytest.mark.parametrize(("read", "text"), FILES, ids=["terms", "json", "releases", "json releases"])
def test_other_encodings_are_named(read, text):
    (legacy,) = faults(text.encode("cp1252"), read)
    assert "legacy encoding" in legacy.message and underlined(legacy) == "\ufffd"
    assert "without a BOM" in faults(text.encode("utf-16-le"), read)[0].message


@pytest.mark.parametrize("wrapping", ["{}", "Sure:\n```prolog\n{}\n```\n"])
def test_a_fence_inside_a_string_is_text(wrapping):
    content = "# Use\n```\ndelete(x).\n```\n"
    assert arguments(wrapping.format(f'create(a, "{content}").'))["content"] == content


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("```\ndelete(a).\n```\nor\n~~~json\n{}\n~~~", "more than one"),
        ("```\ndelete(a).\n```\nor\n```\ndele", "never closed"),
        ("```\ndelete(a).\n```\nor\n``", "cut off"),
        ("delete(b).\n```\ndelete(a).\n```", "outside the fence"),
        ('Steps:\ncreate(a, "# Use\n```\ndelete(x).\n```\n").', "outside the fence"),
        ('{"steps": []}\n{"steps": []}', "More text"),
    ],
)
def test_a_reply_is_never_repaired(reply, told):
    (fault,) = faults(reply)
    assert fault.kind == "syntax_error" and told in fault.message


def test_positions_are_those_of_the_whole_reply():
    (fault,) = faults("Try:\r\n\r\n  ```\r\n  index(all).\r\n  delete(X).\r\n  ```")
    assert fault.position[:4] == (5, 10, 1, "  delete(X).")


def test_a_long_line_is_shown_around_the_fault():
    (fault,) = faults("run([" + "a, " * 500 + "Here" + ", a" * 500 + "]).")
    assert (fault.column, underlined(fault)) == (1506, "Here") and len(fault.position.excerpt) < 200


def test_releases_are_exact_text():
    assert releases("release(delete, './a'). release('run', \"a  b\")") == [("delete", "./a"), ("run", "a  b")]
    assert releases("% none yet\n") == releases("[]") == []


@pytest.mark.parametrize(
    "text",
    ["release(delete, _).", "release(run, [a]).", "release(a, b) :- true.", "grant(a, b).", '[{"effect": "a"}]', "{}"],
)
def test_what_is_no_release_is_refused_with_the_files_name(text):
    assert [fault.position.file for fault in faults(text, releases)] == ["given"]


def test_json_is_strict_and_big_numbers_do_not_crash_it():
    assert read_json(f"[1, 1.50, 1234567890123456, {'9' * 5000}]", "f") == [1, 1.5, 1234567890123456, math.inf]
    for text in ('{"a": 1, "a": 2}', '{"\\udc00": 1}', "[1] // c", "[Infinity]", ""):
        assert faults(text, partial(read_json, name="f"))[0].position.file == "f"


def test_clauses_can_be_read_for_other_uses():
    (claim,) = read_clauses(decoded("\nexpert_owned(edit/2, write)."), indicators=True)
    assert [part[:2] for part in claim.parts] == [("bare", "edit/2"), ("name", "write")]
    assert (claim.start, claim.end) == (1, 28)


EXCESSES = {
    "bytes": lambda: "%" + "\u00e9" * (MAX_BYTES // 2),
    "steps": lambda: "index(all).\n" * 100_001,
    "json steps": lambda: {"steps": [0] * 100_001},
    "depth": lambda: "run(" + "[" * 64 + "]" * 64 + ").",
    "json depth": lambda: '{"steps": ["]]]", ' + "[" * 63 + "]" * 63 + "]}",
    "depth once printed": lambda: "tool(t, x, " + "[" * 62 + "]" * 62 + ").",
    "values": lambda: "run([" + "a," * 2_500_000 + "a]).",
    "keys": lambda: json.dumps(dict.fromkeys(range(10_001))),
    "integer": lambda: f"read(lines(a, 1, {'9' * 5000})).",
    "python integer": lambda: {"steps": 10**5000},
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_limits(excess):
    assert [fault.kind for fault in faults(EXCESSES[excess]())] == ["limit_exceeded"]


def test_a_refusal_that_comes_while_prolog_is_starting_ends_the_process_cleanly():
    code = "import time, planlog._api.language as l\ntry: l.parse('{')\nexcept Exception: time.sleep(0.05)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_faults_are_capped_and_say_so():
    found = faults("nope(a).\n" * 300)
    assert len(found) == 200 and "More faults follow" in found[-1].hint


def test_a_long_chain_written_backwards_needs_no_recursion():
    count = 20_000
    steps = [{"id": f"n{n}", "op": "delete", "args": {"path": "x"}} for n in range(count)]
    needs = [{"step": f"n{n}", "requires": [f"n{n + 1}"]} for n in range(count - 1)]
    plan = parse({"steps": steps, "depends_on": needs})
    assert plan.is_chain and plan.order == tuple(reversed(range(count)))
