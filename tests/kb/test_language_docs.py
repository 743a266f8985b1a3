"""docs/language.md says what the knowledge base says. Run this file as a script to write its op table anew."""

import json
import re
from pathlib import Path

from planlog._api.language import parse
from planlog._kb.bridge import ask
from planlog._kb.routing import routes

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "language.md"
TABLE = re.compile(r"(?<=<!-- ops -->\n).*?(?=<!-- /ops -->)", re.DOTALL)


def op_table():
    examples = {op: (term, keys) for op, term, _, keys in ask("language/examples", "op_examples", [])}
    rows = [("op", "does", "example", "JSON keys", "result fields", "route"), ("---",) * 6]
    for route in routes():
        term, keys = examples[route.name]
        fields = ", ".join(route.result_fields) or "the tool's own"
        rows.append((f"`{route.op}`", route.summary, f"`{term}`", ", ".join(keys), fields, route.route))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def test_the_op_table_is_the_knowledge_bases():
    assert TABLE.search(REFERENCE.read_text())[0] == op_table()


def test_every_plan_in_the_reference_is_valid():
    plans = re.findall(r"```planlog\n(.*?)```", REFERENCE.read_text(), re.DOTALL)
    assert [len(parse(plan).steps) for plan in plans] == [2, 2, 2, 3]


def test_each_ops_two_examples_are_one_plan():
    for op, term, args, _ in ask("language/examples", "op_examples", []):
        assert parse(term) == parse({"steps": [{"id": "s1", "op": op, "args": json.loads(args)}]})


def test_every_kind_that_the_source_raises_has_an_entry():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    raised = set(re.findall(r'(?:\brefusal|\bProblem)\(\s*"([a-z_]+)",', source))
    documented = set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "errors.md").read_text(), re.MULTILINE))
    assert {"setup", "no_match"} <= raised <= documented


if __name__ == "__main__":
    REFERENCE.write_text(TABLE.sub(lambda _: op_table(), REFERENCE.read_text()))
