"""A workspace on this machine, with the adapter for each op. An adapter is imported when a plan first needs it."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from planlog._adapters.git import git_folders
from planlog._adapters.view import Overlay
from planlog._core.attempts import UNDO
from planlog._core.cases import Guard
from planlog._core.effects import Effect
from planlog._core.plan import Args
from planlog._core.ports import Adapter, Observer, Roots

if TYPE_CHECKING:
    from planlog._adapters.changes.restore import RestoreAdapter


class LocalWorkspace:
    def __init__(self, name: str, roots: Roots, tools: Mapping[str, Any]) -> None:
        self.id, self.roots, self._tools = name, roots, tools
        self._policy_files: Sequence[str] = ()
        self._adapters: dict[str, Adapter] = {}
        self._guard: Guard | None = None

    def protect(self, policy_files: Sequence[str]) -> None:
        real = tuple(dict.fromkeys(os.path.realpath(path) for path in policy_files if os.path.isfile(path)))
        self.roots, self._policy_files = self.roots._replace(policy_files=real), policy_files
        self._adapters, self._guard = {}, None

    def guard(self) -> Guard:
        if self._guard is None:
            root, home, view = self.roots.root, self.roots.home, self.view()
            inside_home = os.path.commonpath([root, home]) == home
            # A link that leads to the policy is guarded as well as the file.
            policies = {view.resolve(path, follow=follow) for path in self._policy_files for follow in (False, True)}
            self._guard = Guard(
                "." if inside_home else _sendable(view.resolve(home, follow=True)),
                tuple(map(_sendable, policies)),
                tuple(_sendable(view.resolve(folder, follow=True)) for folder in git_folders(root)),
            )
        return self._guard

    def view(self) -> Overlay:
        return Overlay(self.roots.root)

    def adapter(self, op: str) -> Adapter:
        if op not in self._adapters:
            self._adapters[op] = self._new_adapter(op)
        return self._adapters[op]

    def with_upstream(self, args: Args) -> Args:
        from planlog._adapters.git import SyncAdapter

        return SyncAdapter(self.roots).complete(args)

    def tidy(self, attempt: str, effect: Effect) -> None:
        self.restorer().tidy(attempt, effect)

    def restorer(self) -> "RestoreAdapter":
        from planlog._adapters.changes.restore import RestoreAdapter

        return RestoreAdapter(self.roots)

    def observer(self, op: str) -> Observer:
        if op == "read":
            from planlog._adapters.observe.read import ReadObserver

            return ReadObserver()
        if op == "search":
            from planlog._adapters.observe.search import SearchObserver

            return SearchObserver(self.roots)
        if op == "diff":
            from planlog._adapters.observe.diff import DiffObserver

            return DiffObserver(self.roots)
        from planlog._adapters.observe.symbols import LocateObserver
        from planlog._kb.symbols import prolog_symbols

        assert op == "locate"
        return LocateObserver(self.roots, prolog_symbols)

    def _new_adapter(self, op: str) -> Adapter:
        if op == UNDO:
            return self.restorer()
        if op == "run":
            from planlog._adapters.process import CommandAdapter

            return CommandAdapter(self.roots)
        if op == "sync_remote":
            from planlog._adapters.git import SyncAdapter

            return SyncAdapter(self.roots)
        if op == "index":
            from planlog._adapters.observe.symbols import IndexAdapter
            from planlog._kb.symbols import prolog_symbols

            return IndexAdapter(self.roots, prolog_symbols)
        if op == "tool":
            from planlog._adapters.tools import ToolAdapter

            return ToolAdapter(self._tools)
        from planlog._adapters.changes.ops import CreateAdapter, DeleteAdapter, EditAdapter

        makers: dict[str, Callable[[Roots], Adapter]]
        makers = {"edit": EditAdapter, "create": CreateAdapter, "delete": DeleteAdapter}
        return makers[op](self.roots)


def _sendable(path: str) -> str:
    """A name that is not UTF-8 cannot cross to Prolog, and no plan can spell it."""
    return path.encode(errors="replace").decode()
