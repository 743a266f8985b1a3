"""docs/command-reference.md is the command line's own help. Run this file to write it anew."""

import inspect
import textwrap
from collections import Counter
from pathlib import Path

import click

from planlog._frontends.cli.app import _SECTIONS, planlog

PAGE = Path(__file__).parents[2] / "docs/command-reference.md"
HEAD = """# Command reference

<!-- Written by `python tests/frontends/test_command_reference.py`. Change the commands' help, not this page. -->

This is what `planlog COMMAND --help` prints. [The command line](cli.md) has the exit codes, the report and the
environment. Every command takes `--workspace DIR` and `--json`.
"""
EVERYWHERE = ("--workspace", "--json", "-h")


def leaves(name, parent):
    command = parent.command.get_command(parent, name)
    context = click.Context(command, parent, name)
    if not isinstance(command, click.Group):
        return [context]
    return [leaf for inner in command.list_commands(context) for leaf in leaves(inner, context)]


def options(context):
    records = (each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option))
    return [record for record in records if record and not record[0].startswith(EVERYWHERE)]


def table(records):
    rows = [("option", "meaning"), ("---", "---"), *((f"`{flag}`", meaning) for flag, meaning in records)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def paragraph(text):
    """Click keeps the lines of a paragraph that starts with a backspace."""
    kept = text.removeprefix("\b\n")
    return text if kept == text else f"```text\n{textwrap.dedent(kept)}\n```"


def entry(context, shared):
    arguments = context.command.collect_usage_pieces(context)[1:]
    yield f"### {' '.join([context.command_path, *arguments])}"
    yield from map(paragraph, inspect.cleandoc(context.command.help).split("\n\n"))
    if own := [record for record in options(context) if record not in shared]:
        yield table(own)
    if common := [f"`{record[0].split()[0]}`" for record in options(context) if record in shared]:
        yield textwrap.fill(f"[Shared options](#shared-options): {', '.join(common)}.", 120, break_on_hyphens=False)


def reference():
    top = click.Context(planlog, info_name="planlog")
    sections = {title: [leaf for name in names for leaf in leaves(name, top)] for title, names in _SECTIONS.items()}
    uses = Counter(record for section in sections.values() for context in section for record in options(context))
    shared = [record for record, count in uses.items() if count > 2]
    parts = [HEAD.strip()]
    for title, section in sections.items():
        parts += [f"## {title}", *(part for context in section for part in entry(context, shared))]
    return "\n\n".join([*parts, "## Shared options", table(shared)]) + "\n"


def test_the_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference()


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
