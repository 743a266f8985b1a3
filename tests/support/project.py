"""A scratch workspace, with planlog's command and API pointed at it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import planlog

PLANLOG = [sys.executable, "-m", "planlog"]


class Project:
    def __init__(self, base):
        self.base, self.root = base, base / "project"
        self.root.mkdir(parents=True)
        self._saved = 0

    @property
    def home(self):
        return Path(os.environ["PLANLOG_HOME"])

    def write(self, name, content=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def exists(self, name):
        return os.path.lexists(self.root / name)

    def snapshot(self):
        def state(path):
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            return path.lstat().st_mode, content

        return {str(path.relative_to(self.root)): state(path) for path in self.root.rglob("*")}

    def save(self, content, suffix=".plan"):
        """Put a plan, a policy or releases in a file beside the workspace."""
        self._saved += 1
        path = self.base / f"file{self._saved}{suffix}"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return str(path)

    def workspace(self, **authority):
        return planlog.Workspace(self.root, **authority)

    def operator(self, **options):
        return planlog.Operator(self.root, **options)

    def release_and_run(self, plan, **options):
        self.operator().release(plan)
        return self.workspace().run(plan, **options)

    def command(self, *arguments, **options):
        options = {"input": "", "capture_output": True, "text": True, "timeout": 120, **options}
        return subprocess.run([*PLANLOG, *arguments], cwd=self.root, check=False, **options)

    def answer(self, *arguments):
        """The exit code and the JSON of a command."""
        done = self.command(*arguments, "--json")
        assert "Traceback" not in done.stderr
        return done.returncode, json.loads(done.stdout)

    def start(self, *arguments, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen([*PLANLOG, *arguments, "--json"], cwd=self.root, **pipes)


def kinds(report):
    return [problem.kind for problem in report.errors]


def details(report):
    return [check.detail for check in report.checks]


def statuses(report):
    return [step.status for step in report.steps]
