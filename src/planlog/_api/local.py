"""A workspace on this machine, with the adapter for each op."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from planlog._adapters.changes.local import LocalChanges
from planlog._adapters.git.folders import git_folders
from planlog._adapters.hidden import HiddenFiles
from planlog._adapters.observe.symbols.languages import checked_language
from planlog._adapters.registry import LOCATOR, performer
from planlog._adapters.sandbox.scratch import Scratch
from planlog._adapters.view import Overlay
from planlog._core.attempts import UNDO
from planlog._core.cases import Guard
from planlog._core.edits import Operation
from planlog._core.plan import Args
from planlog._core.policies import Outline
from planlog._core.ports import Roots, View
from planlog._core.problems import PlanError, Problem
from planlog._kb.routing import meaning
from planlog._kb.symbols import prolog_fault, prolog_symbols


class LocalWorkspace:
    def __init__(self, name: str, roots: Roots, tools: Mapping[str, Any]) -> None:
        self.id, self.roots, self._tools = name, roots, tools
        self._policy_files: Sequence[str] = ()
        self._adapters: dict[str, Any] = {}
        self._guard: Guard | None = None

    def protect(self, policy_files: Sequence[str], policies: Sequence[Outline] = ()) -> None:
        real = tuple(dict.fromkeys(os.path.realpath(path) for path in policy_files if os.path.isfile(path)))
        patterns = [pattern for policy in policies for pattern in policy.hides]
        hidden = HiddenFiles(self.roots.root, self.roots.home, patterns) if patterns else None
        must_watch = any(policy.judges_commands for policy in policies)
        self.roots = self.roots._replace(policy_files=real, hidden=hidden, must_watch=must_watch)
        self._policy_files = policy_files
        self._adapters, self._guard = {}, None

    def guard(self, whole: Iterable[str] = (), single: Iterable[str] = ()) -> Guard:
        if self._guard is None:
            root, home, view = self.roots.shown, self.roots.home, self.view()
            inside_home = os.path.commonpath([root, home]) == home
            # A link that leads to the policy is guarded as well as the file.
            policies = {view.resolve(path, follow=follow) for path in self._policy_files for follow in (False, True)}
            self._guard = Guard(
                "." if inside_home else _sendable(view.resolve(home, follow=True)),
                tuple(map(_sendable, policies)),
                tuple(_sendable(view.resolve(folder, follow=True)) for folder in git_folders(root)),
                _sendable(root) if self.roots.draft else None,
            )
        if hidden := self.roots.hidden:
            return self._guard._replace(hide=hidden.patterns, hidden=[*map(_sendable, hidden.met_by(whole, single))])
        return self._guard

    def hidden_in_history(self, *, far_back: bool) -> list[str]:
        from planlog._adapters.git.history import held_by_git

        inside = [path for path in self.roots.hidden.paths() if path[0] != "/"] if self.roots.hidden else []
        return held_by_git(self.roots.root, inside, far_back=far_back)

    def view(self) -> Overlay:
        return Overlay(self.roots.root, self.roots.hidden)

    def adapter(self, op: str) -> Any:
        if op not in self._adapters:
            defaults = {} if op == UNDO else meaning(op).defaults
            means = {"roots": self.roots, "tools": self._tools, "read_prolog": prolog_symbols, "defaults": defaults}
            self._adapters[op] = performer(op, means)
        return self._adapters[op]

    observer = adapter

    def completed(self, op: str, args: Args) -> Args:
        completed: Args = self.adapter(op).complete(args)
        return completed

    def locate(self, symbol: Args, view: View) -> Args:
        span: Args = self.observer(LOCATOR).observe({"symbol": symbol}, view)["span"]
        return span

    def at_symbol(self, name: str, span: Args, operation: Operation, text: str, view: View) -> tuple[Args, str]:
        from planlog._adapters.observe.symbols.editing import at_symbol

        return at_symbol(name, span, operation, text, view.read(span["file"]), prolog_symbols)

    def new_fault(self, path: str, before: bytes | None, view: View) -> Problem | None:
        if checked_language(path) is None or path not in view.written:
            return None
        from planlog._adapters.observe.symbols.soundness import new_fault

        with suppress(PlanError):
            before = self.view().read(path) if before is None else before
            if fault := new_fault(path, before, view.read(path), prolog_fault):
                place = fault.removeprefix("syntax error ")
                hint = "Look at the diff. A macro, or syntax that is newer than the parser, can also cause this."
                return Problem("new_syntax_error", f"The plan leaves {path} with a new syntax error: {place}.", hint)
        return None

    @cached_property
    def changes(self) -> LocalChanges:
        return LocalChanges(self.roots)

    def survivors(self, attempt: str) -> list[str]:
        from planlog._adapters.process.records import Records

        return Records(self.roots.home, self.roots.root).survivors(attempt)

    def end_run(self, run: str) -> None:
        Scratch(self.roots).end_run(run)


def _sendable(path: str) -> str:
    """A name that is not UTF-8 cannot cross to Prolog, and no plan can spell it."""
    return path.encode(errors="replace").decode()
