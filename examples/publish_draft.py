"""A host's own effect: publish a draft, under a release for exactly that draft.

    python examples/publish_draft.py

It works in a scratch folder. With examples/ on PYTHONPATH, the same tool is `--tools publish_draft:TOOLS`.
"""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import planlog

PLAN = """
draft = read('drafts/{name}.md').
tool(publish, '{name}', expr(field(input(draft), text))).
"""


def publish(target, value):
    """planlog has matched `target` against a release. What a target may look like is the tool's to check."""
    if not re.fullmatch(r"[a-z0-9-]+", target) or not isinstance(value, str):
        raise ValueError("publish takes a draft's name and its text")
    page = Path("site", f"{target}.md")
    page.parent.mkdir(exist_ok=True)
    page.write_text(value, encoding="utf-8")
    return {"page": str(page)}


TOOLS = {"publish": publish}


def main():
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("drafts").mkdir()
        for name in ("draft-7", "draft-8"):
            Path("drafts", f"{name}.md").write_text(f"This is {name}.\n")
        workspace = planlog.Workspace(capabilities=["read", "publish"], tools=TOOLS, home=home, ledger="")

        def attempt(name):
            report = workspace.run(PLAN.format(name=name))
            [check] = report.checks
            print(f"{check.name}: {check.detail}, {report.status}")

        attempt("draft-7")
        planlog.Operator(home=home, ledger="").release_pair("publish", "draft-7", uses=1)
        print("Released publish@draft-7 for one use.")
        for name in ("draft-8", "draft-7", "draft-7"):
            attempt(name)
        print("Published:", *(page.name for page in Path("site").iterdir()))


if __name__ == "__main__":
    main()
