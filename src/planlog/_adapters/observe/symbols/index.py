"""The `index/1` effect: bring the stored definitions of a scope up to date."""

import sqlite3
import time
from contextlib import closing
from typing import NamedTuple

from planlog._adapters.changes.stamps import is_settled, stamp_of
from planlog._adapters.observe.symbols import languages
from planlog._adapters.observe.symbols.parsers import Parsers
from planlog._adapters.observe.symbols.store import UNSETTLED, Entry, Store
from planlog._adapters.observe.symbols.symbol import ReadProlog
from planlog._adapters.observe.walk import Walk, scope_path
from planlog._adapters.view import Overlay
from planlog._core.effects import Admitted, Effect, Json, Outcome, Preview
from planlog._core.fingerprints import digest
from planlog._core.plan import Args
from planlog._core.ports import Roots, View, Watch
from planlog._core.problems import PlanError, refusal

_FILES_PER_COMMIT = 1000


class _Seen(NamedTuple):
    path: str
    stored: Entry | None
    stamp: int
    digest: str | None
    """None if the file cannot be indexed."""


class IndexAdapter:
    def __init__(self, roots: Roots, read_prolog: ReadProlog) -> None:
        self._roots = roots
        self._read_prolog = read_prolog

    def ready(self, args: Args) -> None:
        """The parsers are installed with planlog."""

    def preview(self, args: Args, view: View) -> Preview:
        try:
            self._scope(args, view)
        except PlanError as error:
            return Preview(dict(args), misfit=error.errors[0])
        return Preview(dict(args))

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        view = Overlay(self._roots.root, self._roots.hidden, self._roots.shown)
        scope = self._scope(admitted.effect.payload, view)
        try:
            with closing(Store.for_writing(self._roots)) as store:
                return Outcome("observed", self._update(store, Walk(self._roots, view), scope, watch))
        except (OSError, sqlite3.Error) as error:
            hint = "Check that planlog's home is writable and that its disk has room."
            raise refusal("setup", f"The index could not be written: {error}.", hint) from error

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        """Certain, because the index is a cache that changes in transactions: building it again harms nothing."""
        return Outcome("failed")

    def alive(self, attempt: str) -> bool:
        return False

    def _scope(self, args: Json, view: View) -> str:
        path = scope_path(args["scope"], self._roots, view)
        if view.kind(path) == "file":
            data = Walk(self._roots, view).text(path, languages.MAX_SOURCE_BYTES + 1)
            if obstacle := languages.obstacle(path, data or b""):
                raise refusal("unsupported", f"{path} {obstacle}.", f"The index holds {languages.PARSED}.")
        return path

    def _update(self, store: Store, walk: Walk, scope: str, watch: Watch) -> Json:
        paths = []
        for path in walk.files(scope):
            _stop_if_cancelled(store, watch)
            if languages.may_parse(path):
                paths.append(path)
        kept, symbols, parsed = set(), 0, 0
        with closing(Parsers(self._roots.root, self._read_prolog)) as parsers:
            looked = (self._looked_at(store, walk, path) for path in paths)
            for done, ((path, old, stamp, content), new) in enumerate(parsers.parsed(looked), 1):
                _stop_if_cancelled(store, watch)
                if content and (definitions := new or (old and old.definitions)):
                    kept.add(path)
                    symbols, parsed = symbols + definitions.size, parsed + (new is not None)
                    if (entry := Entry(stamp, content, definitions)) != old:
                        store.put(path, entry)
                if done % _FILES_PER_COMMIT == 0:
                    store.commit()
                watch.progress(done, len(paths))
        store.keep_only(scope, kept)
        store.sum_up()
        store.commit()
        return {"files": len(kept), "symbols": symbols, "parsed": parsed}

    def _looked_at(self, store: Store, walk: Walk, path: str) -> tuple[_Seen, str, bytes | None]:
        """With the file's bytes, if they have to be parsed."""
        # The stamp is taken before the bytes, so a write between the two leaves a stamp that no longer matches.
        old, stamp = store.get(path), _settled_stamp(walk, path)
        if old and old.stamp == stamp != UNSETTLED:
            return _Seen(path, old, stamp, old.digest), path, None
        data = walk.text(path, languages.MAX_SOURCE_BYTES + 1)
        if data is None or languages.obstacle(path, data):
            return _Seen(path, old, stamp, None), path, None
        content = digest(data)
        return _Seen(path, old, stamp, content), path, None if old and old.digest == content else data


def _settled_stamp(walk: Walk, path: str) -> int:
    now = time.time_ns()
    try:
        stamp = stamp_of(walk.status(path))
    except OSError:
        return UNSETTLED
    return hash(stamp) if is_settled(stamp, now) else UNSETTLED


def _stop_if_cancelled(store: Store, watch: Watch) -> None:
    if watch.cancelled():
        store.commit()
        raise refusal("command_failed", "Indexing was stopped before its end.", "The next index goes on from there.")
