"""The design record and the knowledge base hold each other in place."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.project import PLANLOG

import planlog
from planlog._frontends.conform.survey import survey

ROOT = Path(__file__).parents[2]
RECORD = [ROOT / "docs" / f"{name}.md" for name in ("spec-plan-authority", "expert-direct-tool-projection", "roadmap")]
NATIVE = [row.op for row in planlog.routes() if row.route == "plan_native"]


def test_the_gate_is_green():
    found = survey([str(ROOT / path) for path in ("README.md", "docs", "examples/policies")])
    assert found.errors == [] and found.warnings == [] and found.files > len(RECORD)


@pytest.mark.parametrize("doc", RECORD, ids=lambda doc: doc.stem)
def test_the_prose_names_the_same_set(doc):
    assert ", ".join(f"`{op}`" for op in NATIVE) in doc.read_text("utf-8")


@pytest.mark.parametrize("doc", RECORD, ids=lambda doc: doc.stem)
@pytest.mark.parametrize("op", [*NATIVE, "edit/2"])
def test_moving_an_op_in_one_doc_turns_the_gate_red(tmp_path, doc, op):
    for original in RECORD:
        shutil.copy(original, tmp_path)
    moved = [other for other in NATIVE if other != op] if op in NATIVE else [*NATIVE, op]
    text = doc.read_text("utf-8").replace(f"([{', '.join(NATIVE)}])", f"([{', '.join(moved)}])")
    (tmp_path / doc.name).write_text(text, "utf-8")
    [fault] = survey([str(tmp_path)]).errors
    assert fault.position.file.endswith(doc.name) and fault.message.endswith(f"the doc: {op}.")


@pytest.mark.parametrize(
    "row, moved",
    [
        ("row(index/1,       plan_native,", "row(index/1, expert(retrieval),"),
        ("row(create/2,      expert(write),", "row(create/2, plan_native,"),
        ("row(diff/2,        expert(retrieval),", "row(diff/2, expert(verify),"),
    ],
)
def test_moving_an_op_in_the_knowledge_base_turns_every_doc_red(tmp_path, row, moved):
    package = shutil.copytree(ROOT / "src" / "planlog", tmp_path / "planlog")
    for folder in ("prolog", "grammar"):
        shutil.copytree(ROOT / folder, package / folder)
    table = package / "prolog" / "planlog" / "ops.pl"
    table.write_text(table.read_text("utf-8").replace(row, moved), "utf-8")
    command, environment = [*PLANLOG, "conform", "--json", *RECORD], {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, timeout=120, check=False)
    assert done.returncode == 1
    faults = json.loads(done.stdout)["errors"]
    assert {(fault["file"], fault["kind"]) for fault in faults} == {(str(doc), "false_claim") for doc in RECORD}
