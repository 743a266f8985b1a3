"""What the docs show must work, and what they name must exist."""

import json
import re

import click
import pytest
from support.pages import PAGES, ROOT, blocks, play

from planlog import parse
from planlog._core.attempts import TRANSITIONS
from planlog._frontends.cli.app import planlog


def each_page_with(language):
    pages = [page for page in PAGES if any(block.language == language for block in blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def texts(page, language):
    return [block.text for block in blocks(page) if block.language == language]


@each_page_with("console")
def test_a_transcript_is_true(project, page):
    play(page, project.root)


@each_page_with("python")
def test_the_python_examples_run_in_an_empty_folder(project, monkeypatch, page):
    monkeypatch.chdir(project.root)
    code = "".join(texts(page, "python"))
    assert "assert " in code
    exec(code, {"__name__": "example"})


@each_page_with("json")
def test_the_json_examples_are_json(page):
    assert all(json.loads(text) for text in texts(page, "json"))


@each_page_with("sh")
def test_the_commands_and_flags_of_a_shell_example_exist(page):
    for line in re.findall(r"(?<![\w/.-])planlog ([a-z].*)", "".join(texts(page, "sh")).replace("\\\n", " ")):
        words = re.split(r" (?:--|[#|>]|&&) ", line)[0].split()
        command = planlog
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        known = {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
        assert command.name == "prolog" or {word.split("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("path", sorted((ROOT / "examples").rglob("*.plan")), ids=lambda path: path.name)
def test_an_example_plan_is_valid(path):
    assert parse(path.read_bytes()).steps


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
    assert (ROOT / "examples/draft/round3.plan").read_text() in readme


def test_the_attempt_table_in_the_docs_is_the_real_one():
    rows = [f"| `{state}` | {', '.join(f'`{to}`' for to in ways)} |" for state, ways in TRANSITIONS.items() if ways]
    assert "|---|---|\n" + "\n".join(rows) + "\n\n" in (ROOT / "docs/runs.md").read_text()
