"""Free what dropped and half-made drafts have left in the home. A draft itself is never touched."""

import glob
import os
import time

from planlog._adapters.changes.store import Store
from planlog._adapters.drafts.offers import forget_offers
from planlog._adapters.drafts.opening import DROPPED, clear_leftovers
from planlog._adapters.drafts.shelf import with_clear_errors
from planlog._adapters.folders import locked


def prune(home: str, seconds: float) -> None:
    """What a dropped draft offered is given up if it went so long ago. The store's next sweep frees it."""
    store, latest = Store(home), (time.time() - seconds) * 1000
    with with_clear_errors("What old drafts have left could not be removed"):
        for shelf in glob.glob(os.path.join(glob.escape(home), "drafts", "*")):
            with locked(shelf):
                clear_leftovers(shelf, store)
        if old := [name for name, at in store.holds().items() if name.startswith(DROPPED) and at <= latest]:
            store.release(*old)
        forget_offers(home, store.has)
