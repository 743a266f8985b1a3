"""docs/language.md says what the knowledge base says. Run this file as a script to write its op table anew."""

import json
import re
import subprocess
from pathlib import Path

from planlog._api.language import parse
from planlog._kb.language import described
from planlog._kb.routing import routes

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "docs" / "language.md"
TABLE = re.compile(r"(?<=<!-- ops -->\n).*?(?=<!-- /ops -->)", re.DOTALL)


def op_table():
    language = described(())
    rows = [("op", "does", "example", "JSON keys", "result fields", "route"), ("---",) * 6]
    for route, term, _ in language.ops:
        required, optional = language.shapes[route.name].parts
        keys = [*(key for key, _ in required), *(f"{key}?" for key, _ in optional)]
        fields = ", ".join(route.result_fields) or "the tool's own"
        rows.append((f"`{route.op}`", route.summary, f"`{term}`", ", ".join(keys), fields, route.route))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def test_the_op_table_is_the_knowledge_bases():
    assert TABLE.search(REFERENCE.read_text())[0] == op_table()


def test_the_reference_shows_every_form_of_the_knowledge_base():
    def names(templates):
        for kind, name, parts in templates:
            yield from [f"{name}("] if kind in ("call", "optional") else [f"`{name}`"] if kind == "word" else []
            yield from names(parts)

    forms = {name for shape in described(()).shapes.values() for name in names(shape.templates)}
    text = REFERENCE.read_text().replace("[hooks]", "`hooks`")
    assert "every(" in forms and [name for name in forms if name not in text] == []


def test_every_plan_in_the_reference_is_valid():
    plans = re.findall(r"```planlog\n(.*?)```", REFERENCE.read_text(), re.DOTALL)
    assert [len(parse(plan).steps) for plan in plans] == [2, 2, 2, 3]


def test_each_ops_two_examples_are_one_plan():
    goal = "forall(op_example(Op, Term, Json), format('~w\\t~w\\t~w~n', [Op, Term, Json]))"
    command = ["swipl", "-q", "-f", "none", "-g", goal, "-t", "halt", ROOT / "prolog" / "planlog" / "ops.pl"]
    rows = subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    assert len(rows) == len(routes())
    for op, term, args in (row.split("\t") for row in rows):
        assert parse(term) == parse({"steps": [{"id": "s1", "op": op, "args": json.loads(args)}]})


def test_every_kind_that_the_source_raises_has_an_entry():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    raised = set(re.findall(r'\b(?:refusal|denial|Problem)\(\s*"([a-z_]+)",', source))
    for constant in set(re.findall(r"\b(?:refusal|denial|Problem)\(\s*([A-Z_]+),", source)):
        raised |= set(re.findall(rf'^{constant} = "([a-z_]+)"$', source, re.MULTILINE))
    documented = set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs" / "errors.md").read_text(), re.MULTILINE))
    assert {"setup", "no_match", "risky_push"} <= raised <= documented


if __name__ == "__main__":
    REFERENCE.write_text(TABLE.sub(lambda _: op_table(), REFERENCE.read_text()))
