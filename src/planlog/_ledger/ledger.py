"""The whole ledger, on any database."""

import json

from planlog._core.specs import Spec
from planlog._ledger.release_book import ReleaseBook
from planlog._ledger.run_book import RunBook


class SqlLedger(RunBook, ReleaseBook):
    def add_spec(self, spec: Spec) -> None:
        with self.transaction():
            if self.spec(spec.fingerprint) is None:
                self.chain.append("specs", (spec.fingerprint,), spec.to_json())

    def spec(self, fingerprint: str) -> Spec | None:
        """A spec grants nothing and is known by its content, so one that any workspace froze will do."""
        text = (
            self.first("SELECT body FROM specs WHERE fingerprint = ?", (fingerprint,))
            if fingerprint.isprintable()
            else None
        )
        if text is None:
            return None
        try:
            spec = Spec.from_json(json.loads(text))
            if spec.fingerprint == fingerprint:
                return spec
        except (KeyError, TypeError, ValueError, RecursionError):
            pass
        raise self.damaged(f"the spec {fingerprint} is not what was frozen")
