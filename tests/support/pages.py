"""The code blocks of the manual, and a reader who types them in.

A block with `title="NAME"` is saved as that file. In a `console` block, `$ ` starts a command and `> ` goes on with it.
The lines below it are what it prints, where `...` stands for anything. A command shown with no output must pass.
Blocks inside an HTML comment count too, so a page can set its scene unseen.
"""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCE = re.compile(r"^( *)(`{3,})([^\n`]*)\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ (.*\n(?:>.*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
_END = "\x1e"
_IDENTITY = {f"GIT_{who}_{what}": "t@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Block(NamedTuple):
    language: str
    title: str | None
    text: str


def blocks(page):
    for _, _, info, text in _FENCE.findall(page.read_text(encoding="utf-8")):
        title = re.search(r'title="(.*?)"', info)
        yield Block(info.split(" ")[0], title and title[1], textwrap.dedent(text))


def commands(page):
    """Each command of the page, with the output that it shows."""
    for block in blocks(page):
        if block.title:
            yield f"printf %s {shlex.quote(block.text)} >{shlex.quote(block.title)}\n", ""
        elif block.language == "console":
            yield from ((re.sub(r"(?m)^> ?", "", typed), shown) for typed, shown in _COMMAND.findall(block.text))


def matches(shown, printed):
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("..."))
    return re.fullmatch(".*?".join(pieces), " ".join(printed.split()))


def play(page, folder):
    """Type the page into one shell, and say where it answers otherwise."""
    typed = list(commands(page))
    script = "".join(f"{command}printf '{_END}%s{_END}' $?\n" for command, _ in typed)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    environment = {**os.environ, **_IDENTITY, "PATH": path}
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, timeout=300, check=False, **options)
    parts = done.stdout.split(_END)
    for (command, shown), printed, status in zip(typed, parts[:-1:2], parts[1::2], strict=True):
        as_shown = matches(shown, printed) if shown.strip() else status == "0"
        assert as_shown, f"$ {command}exited with {status} and printed:\n{printed}\nThe page shows:\n{shown}"
