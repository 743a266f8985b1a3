"""A scratch workspace whose commands go through the real adapter."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

from planlog._adapters.process.adapter import CommandAdapter
from planlog._adapters.sandbox.lending import Lent
from planlog._adapters.view import Overlay
from planlog._core.effects import Admitted, Effect
from planlog._core.ports import DraftRoots, Limits, Roots
from planlog._kb.routing import meaning

_attempts = itertools.count()


class Listener:
    def __init__(self, cancelled=lambda: False):
        self.heard = {"stdout": b"", "stderr": b""}
        self.cancelled = cancelled

    def progress(self, done, total):
        pass

    def output(self, stream, data):
        self.heard[stream] = (self.heard[stream] + data)[-1000:]


class Shop:
    def __init__(self, root, home=None, policy_files=()):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.roots = Roots(str(root), str(home or os.environ["PLANLOG_HOME"]), tuple(map(str, policy_files)))
        self.adapter = CommandAdapter(self.roots, meaning("run").defaults)

    def drafted(self, *ignored, limits=None):
        """A copy of it that commands see in its place, with these folders lent."""
        folder = f"{self.roots.home}/drafts/{next(_attempts)}"
        draft = Shop(Path(f"{folder}/fs{self.root}"))
        left_out = lambda top, names: [name for name in names if os.path.relpath(f"{top}/{name}", self.root) in ignored]  # noqa: E731
        shutil.copytree(self.root, draft.root, symlinks=True, ignore=left_out, dirs_exist_ok=True)
        draft.roots = draft.roots._replace(draft=DraftRoots("d", folder, f"{folder}/fs"), limits=limits or Limits())
        draft.adapter = CommandAdapter(draft.roots, meaning("run").defaults)
        Lent(draft.roots).lend(ignored)
        return draft

    def put(self, name, text="", mode=0o644):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def preview(self, *argv, view=None, **options):
        return self.adapter.preview({"command": list(argv), **options}, view or Overlay(self.roots.root))

    def run(self, *argv, watch=None, attempt=None, run="run-1", **options):
        self.adapter.ready(options)
        effect = Effect("run", "run", "", self.preview(*argv, **options).payload)
        return self.adapter.perform(Admitted(attempt or f"a{next(_attempts)}", effect, run), watch or Listener())

    def sh(self, script, **options):
        return self.run("sh", "-c", script, **options)

    def git(self, *words):
        argv = ["git", "-c", "protocol.file.allow=always", *map(str, words)]
        return subprocess.run(argv, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def with_repository(self):
        self.git("config", "--global", "user.name", "t")
        self.git("config", "--global", "user.email", "t@example.org")
        self.git("init", "-qb", "main")
        self.git("commit", "-qm", "first", "--allow-empty")
        return self

    def names(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*"))
