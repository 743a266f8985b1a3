"""Free what dropped and half-made drafts have left in the home. A draft itself is never touched."""

import glob
import os
import time
from collections.abc import Callable

from planlog._adapters.changes.store import Store
from planlog._adapters.drafts.offers import forget_offers
from planlog._adapters.drafts.opening import DROPPED, clear_leftovers
from planlog._adapters.drafts.shelf import with_clear_errors
from planlog._adapters.folders import locked


def prune(home: str, seconds: float, awaited: Callable[[], set[str]]) -> None:
    """What a draft has offered is given up so long after it was dropped, unless its token is `awaited` by a landing."""
    store, latest = Store(home), (time.time() - seconds) * 1000
    with with_clear_errors("What old drafts have left could not be removed"):
        for shelf in glob.glob(os.path.join(glob.escape(home), "drafts", "*")):
            with locked(shelf):
                clear_leftovers(shelf, store)
        if old := [name for name, at in store.holds().items() if name.startswith(DROPPED) and at <= latest]:
            store.release(*set(old) - {DROPPED + token for token in awaited()})
        forget_offers(home, store.has)
