"""The review page in Chromium: a large review against the same diff as static HTML, and the cost of a poll.

python bench/review.py [FILES]
"""

import os
import sys
import sysconfig
import tempfile
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from measure import Side, compare
from playwright.sync_api import Page
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import DiffLexer

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.browsing import actions_of, chromium, served
from support.project import Project

CHANGED_LINES = 20
"""On each side of each file."""
FRAMES, PIXELS_A_FRAME = 120, 100
SCROLL = """async ([frames, pixels]) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.length <= frames) {
        scrollBy(0, pixels);
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def large_plan(project: Project, files: int) -> Path:
    """It edits pieces of the standard library."""
    sources = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for source in sources for line in source.read_text("utf-8").splitlines() if line.strip()]
    steps = []
    for number in range(files):
        path, start = f"src/package{number // 25}/module{number}.py", number * 80 % (len(lines) - 80)
        old = lines[start : start + 80]
        new = [f"{line}  # {number}" if at % 40 < CHANGED_LINES // 2 else line for at, line in enumerate(old)]
        project.write(path, "\n".join(old) + "\n")
        arguments = {"target": {"path": path}, "content": "\n".join(new) + "\n"}
        steps.append({"id": f"s{number}", "op": "edit", "args": arguments})
    return Path(project.save({"steps": steps}))


def open_and_paint(page: Page, address: str) -> None:
    page.goto(address)
    page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")


def review(base: Path, files: int) -> None:
    project, static = Project(base / "review"), base / "static.html"
    plan = large_plan(project, files)
    diff = "".join(check.shown.diff for check in project.operator().review(plan.read_text()).checks)
    with chromium(base) as browser, served(actions_of(project, plan)) as address:
        ours, theirs = (browser.new_page(viewport={"width": 1440, "height": 900}) for _ in range(2))

        def colour_and_open() -> None:
            static.write_text(highlight(diff, DiffLexer(), HtmlFormatter(full=True, encoding=None)), "utf-8")
            open_and_paint(theirs, static.as_uri())

        title, peer = f"a review of {files:,} files and {2 * files * CHANGED_LINES:,} changed lines", "static HTML"
        opening = Side("planlog", lambda: open_and_paint(ours, address), lambda: ours.goto("about:blank"))
        compare(f"Open {title}", opening, Side(peer, colour_and_open, lambda: theirs.goto("about:blank")), rounds=3)
        assert ours.locator("#totals").inner_text().startswith(f"{files:,} files +{files * CHANGED_LINES:,} ")

        frames: list[float] = []
        scrolling = Side("planlog", lambda: frames.extend(ours.evaluate(SCROLL, [FRAMES, PIXELS_A_FRAME])))
        steady = Side(peer, lambda: theirs.evaluate(SCROLL, [FRAMES, PIXELS_A_FRAME]))
        compare(f"Scroll it for {FRAMES} frames", scrolling, steady, rounds=3)
        frames.sort()
        print(f"  a frame: median {frames[len(frames) // 2]:.0f} ms, slowest {frames[-1]:.0f} ms")


def poll(base: Path) -> None:
    with ExitStack() as stack:

        def polling(name: str, releases: int, runs: int) -> Side:
            os.environ["PLANLOG_HOME"] = str(base / f"{name} home")
            project = Project(base / name)
            project.operator().release("".join(f"create(f{number}, x).\n" for number in range(releases)))
            for number in range(runs):
                assert project.workspace().run(f"run([echo, {number}]).").status == "held"
            address = urlsplit(stack.enter_context(served(actions_of(project))))
            connection = HTTPConnection(address.netloc)
            stack.callback(connection.close)

            def ask() -> None:
                connection.request("GET", f"/inbox/seal?{address.query}")
                assert connection.getresponse().read().count(b'"run-') == runs

            return Side(name, ask, ask)

        full, small = polling("full", 2000, 200), polling("one of each", 1, 1)
        compare("Poll with 2,000 releases and 200 waiting runs", full, small, rounds=51)


def main(files: int = 500) -> None:
    with tempfile.TemporaryDirectory(prefix="planlog-bench-") as scratch:
        os.environ.update(HOME=scratch, PLANLOG_HOME=f"{scratch}/home")
        os.environ.pop("PLANLOG_LEDGER", None)
        review(Path(scratch), files)
        poll(Path(scratch))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
