"""What is special about previews in a draft: its lent folders, and the steps that reach out of it."""

import os
from collections.abc import Callable
from typing import Any

from planlog._adapters.sandbox.lending import Lent
from planlog._adapters.view import Overlay
from planlog._core.effects import Preview
from planlog._core.plan import Args
from planlog._core.ports import Adapter, Roots


class DraftView(Overlay):
    """Whatever a step names in a lent folder is first copied into the draft, so that plain file calls find it."""

    def __init__(self, roots: Roots) -> None:
        super().__init__(roots.root, roots.hidden, roots.shown)
        self._lent = Lent(roots)
        self.has_shown_draft = False

    def resolve(self, path: str, *, follow: bool) -> str:
        if self._lent.borrowed and "\0" not in path:
            self._bring_up(os.path.relpath(os.path.join(self.shown, path), self.shown), follow)
        found = super().resolve(path, follow=follow)
        if self._lent.borrowed and not found.startswith("/"):
            self._bring_up(found, follow)
        return found

    def _bring_up(self, path: str, follow: bool) -> None:
        # A path whose last link is not followed may be about to be deleted, with all that is under it.
        (self._lent.surface if follow else self._lent.own)(path)


class Disclosing:
    """The adapter for commands or a host's tools. What they do depends on the draft's files, which nobody has reviewed.

    So the review of one that could reach out of the draft shows the draft's changes too, and pins them.
    """

    def __init__(self, adapter: Adapter, name: str, changes: Callable[[], tuple[str, str]]) -> None:
        self._adapter, self._name, self._changes = adapter, name, changes

    def __getattr__(self, name: str) -> Any:
        return getattr(self._adapter, name)

    def preview(self, args: Args, view: DraftView) -> Preview:
        preview = self._adapter.preview(args, view)
        if preview.watched and not preview.evidence["reach"]:
            return preview
        digest, diff = self._changes()
        shown = "" if view.has_shown_draft or not diff else f"(The draft {self._name} has these changes.)\n{diff}"
        view.has_shown_draft = True
        pin = f"draft:{self._name}"
        pins, followed = {**preview.pins, pin: digest}, (*preview.followed, pin)
        return preview._replace(pins=pins, followed=followed, diff=shown + preview.diff)
