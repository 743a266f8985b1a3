"""What the docs show must work, and what they name must exist."""

import re
from pathlib import Path

import pytest

from planlog._core.attempts import TRANSITIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in ("README.md", "docs/python.md")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_a_python_example_runs(project, monkeypatch, code):
    monkeypatch.chdir(project.root)
    assert "assert " in code
    exec(code, {})


def test_links_and_paths_lead_somewhere():
    missing = []
    for page in PAGES:
        text = page.read_text()
        links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
        ours = r"`((?:prolog|bench|examples|scripts|src/planlog|tests/(?:api|kb|laws|crash|ledger|adapters))/[\w./]+)`"
        missing += [path for path in (*links, *(ROOT / path for path in re.findall(ours, text))) if not path.exists()]
    assert missing == []


def test_the_readme_links_every_page_and_shows_the_demos_plan():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert (ROOT / "examples/fix.plan").read_text() in readme


def test_the_attempt_table_in_the_docs_is_the_real_one():
    rows = [f"| `{state}` | {', '.join(f'`{to}`' for to in ways)} |" for state, ways in TRANSITIONS.items() if ways]
    assert "|---|---|\n" + "\n".join(rows) + "\n\n" in (ROOT / "docs/runs.md").read_text()
