"""A scratch workspace with a draft of it."""

import json
import os
from pathlib import Path

from planlog._adapters.drafts.shelf import Shelf

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def sh(script, **options):
    return {"steps": [{"id": "sh", "op": "run", "args": {"command": ["sh", "-c", script], **options}}]}


def files_in(root):
    """What a landing must make equal: names, bytes, executable bits and links, outside git's folders."""
    found = {}
    for above, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(above, name) for name in (*names, *folders) if name != ".git"):
            name = str(path.relative_to(root))
            if path.is_symlink():
                found[name] = os.readlink(path)
            elif path.is_file():
                found[name] = path.read_bytes(), bool(path.stat().st_mode & 0o100)
    return found


class Drafting:
    def __init__(self, project, name="t"):
        self.project, self.name = project, name

    @property
    def workspace(self):
        return self.project.workspace(draft=self.name)

    @property
    def tree(self):
        return Path(Shelf(os.path.realpath(self.project.home), self.workspace.path).require(self.name).root)

    def run(self, plan):
        report = self.workspace.run(plan)
        assert report.passed, json.dumps(report.to_json(), indent=1)
        return report

    def sh(self, script):
        return self.run(sh(script)).steps[0].result["stdout"]

    def pending(self):
        return {change.path: change.verb for change in self.workspace.draft_diff().changed}

    def land(self, *arguments, **options):
        """As a person does who says yes."""
        report = self.workspace.land(*arguments, **options)
        if report.status == "held":
            self.project.operator().release(run=report.run)
            report = self.project.workspace().resume(report.run)
        assert report.passed, json.dumps(report.to_json(), indent=1)
        return report
