"""A scratch workspace in which the file adapters are driven as the engine drives them."""

import os
import stat
from itertools import count

import pytest

from planlog._adapters.changes.ops import CreateAdapter, DeleteAdapter, EditAdapter
from planlog._adapters.changes.restore import RestoreAdapter
from planlog._adapters.changes.undoing import Undoer
from planlog._adapters.changes.upkeep import prune
from planlog._adapters.view import Overlay
from planlog._core.attempts import Attempt
from planlog._core.effects import Admitted, Effect, Preview
from planlog._core.ports import Roots
from planlog._core.problems import PlanError

_ADAPTERS = {"edit": EditAdapter, "create": CreateAdapter, "delete": DeleteAdapter, "restore": RestoreAdapter}
_ATTEMPTS = count(1)


class Unwatched:
    def __init__(self, cancel_after=None):
        self.seen, self._cancel_after = [], cancel_after

    def output(self, stream, data):
        raise AssertionError("only commands have output")

    def progress(self, done, total):
        self.seen.append((done, total))

    def cancelled(self):
        return len(self.seen) == self._cancel_after


def edit(path, content, operation="replace", **place):
    return "edit", {"target": {"path": path, **place}, "operation": operation, "content": content}


def create(path, content="new\n"):
    return "create", {"target": {"path": path}, "operation": "replace", "content": content}


def delete(path):
    return "delete", {"path": path}


def refused(call, *args, **options):
    """The one problem that a call raises."""
    with pytest.raises(PlanError) as caught:
        call(*args, **options)
    (problem,) = caught.value.errors
    return problem


def tree(root):
    """Every name under a folder, with its mode and its bytes or destination."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = root / folder / name
            mode = path.lstat().st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(root))] = (stat.filemode(mode), content)
    return found


class Folder:
    def __init__(self, base, home=None):
        self.root, self.home = base.resolve() / "work", (home or base / "home").resolve()
        self.root.mkdir(exist_ok=True)
        self.roots = Roots(str(self.root), str(self.home))

    def put(self, path, data="old\n", mode=None):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.encode() if isinstance(data, str) else data)
        if mode is not None:
            file.chmod(mode)
        return file

    def get(self, path):
        return (self.root / path).read_bytes()

    def tree(self):
        return tree(self.root)

    def view(self):
        return Overlay(self.roots.root)

    def adapter(self, op):
        return _ADAPTERS[op](self.roots)

    def preview(self, step, view=None):
        (op, args), view = step, view or self.view()
        if op == "restore":
            return self._restoration(args)
        if op == "delete":
            args = {"path": view.resolve(args["path"], follow=False)}
        else:
            path = view.resolve(args["target"]["path"], follow=op == "edit")
            args = {**args, "target": {**args["target"], "path": path}, "basis": view.digest(path)}
        return self.adapter(op).preview(args, view)

    def _restoration(self, attempt):
        [found] = Undoer(self.roots, "run-1", dry_run=False).restorations([attempt], {})
        return found.preview or Preview({}, misfit=found.conflicts[0][1])

    def prune(self, is_old):
        return prune(self.roots.home, 0, is_old)

    def admit(self, step):
        seen = self.preview(step)
        if seen.misfit:
            raise PlanError([seen.misfit])
        effect = Effect(step[0], step[0], seen.evidence["path"], seen.payload, seen.evidence)
        return Admitted(f"a{next(_ATTEMPTS)}", effect)

    def perform(self, admitted):
        return self.adapter(admitted.effect.op).perform(admitted, Unwatched())

    def settle(self, admitted):
        outcome = self.adapter(admitted.effect.op).settle(*admitted[:2])
        return outcome and outcome.status

    def do(self, step):
        admitted = self.admit(step)
        assert self.perform(admitted).status == "observed"
        return admitted

    def undo(self, admitted):
        return self.do(restore(admitted))


def restore(admitted):
    attempt, effect = admitted[:2]
    return "restore", Attempt(attempt, "run-1", "s1", "s1", effect, effect.fingerprint, "host", ())
