"""Releases and revocations in the ledger. A release is believed only as far as its signature covers it."""

import json
from collections.abc import Sequence
from typing import Any

from planlog._core.releases import Release
from planlog._ledger.bodies import read_release, release_body
from planlog._ledger.keys import signer
from planlog._ledger.tables import Tables

_USED = "(SELECT COALESCE(MAX(use_number), 0) FROM attempts WHERE release_id = r.id)"
_REVOKED = "EXISTS (SELECT 1 FROM revocations WHERE release_id = r.id)"
_SELECT = f"SELECT r.seq, r.workspace, r.id, r.slot, r.expires, r.uses, {_USED}, {_REVOKED}, r.body FROM releases r"
_LIVE = f"r.expires > ? AND (r.uses IS NULL OR r.uses > {_USED}) AND NOT {_REVOKED}"
_SLOTS_AT_ONCE = 400


class ReleaseBook(Tables):
    def add_release(self, release: Release) -> None:
        # A rule's release is spent in the transaction that mints it, so it is filed where nothing looks.
        slot = release.id if release.by_rule else release.slot
        body = self.keyring.signed(release_body(release))
        self.chain.append("releases", (release.id, slot, release.expires, release.uses), body)

    def add_revocation(self, release: str, issuer: str) -> None:
        self.chain.append("revocations", (release,), {"release": release, "by": issuer})

    def candidates(self, slots: Sequence[str]) -> list[Release]:
        rows = {}
        for start in range(0, len(slots), _SLOTS_AT_ONCE):
            some = slots[start : start + _SLOTS_AT_ONCE]
            wanted = f"WITH wanted (slot) AS (VALUES {', '.join(['(?)'] * len(some))})"
            newest = "SELECT (SELECT MAX(seq) FROM releases WHERE workspace = ? AND slot = wanted.slot) FROM wanted"
            sql = f"{wanted} {_SELECT} WHERE r.workspace = ? AND r.seq IN ({newest})"
            found = self.read(sql, (*some, self.workspace, self.workspace))
            if found:
                sql = f"{_SELECT} WHERE r.workspace = ? AND r.slot IN ({', '.join('?' * len(found))}) AND {_LIVE}"
                found += self.read(sql, (self.workspace, *(row[3] for row in found), self.now()))
            rows.update({row[0]: row for row in found})
        return self._believed([rows[seq] for seq in sorted(rows, reverse=True)])

    def live_releases(self, limit: int) -> list[Release]:
        """Those of the newest `limit` that are in force."""
        newest = "SELECT seq FROM releases WHERE workspace = ? ORDER BY seq DESC LIMIT ?"
        sql = f"{_SELECT} WHERE r.workspace = ? AND r.seq IN ({newest}) AND {_LIVE} ORDER BY r.seq DESC"
        if not self.database.exists():
            return []
        rows = self.read(sql, (self.workspace, self.workspace, limit, self.now()))
        return [release for release in self._believed(rows) if release.trusted]

    def releases(self, *, everywhere: bool = False, limit: int = 1 << 31) -> list[Release]:
        """Newest first."""
        where, parameters = ("", ()) if everywhere else ("WHERE r.workspace = ?", (self.workspace,))
        return self._believed(
            self.read(f"{_SELECT} {where} ORDER BY r.at DESC, r.seq DESC LIMIT ?", (*parameters, limit))
        )

    def release(self, release: str) -> Release | None:
        found = self._believed(self.read(f"{_SELECT} WHERE r.id = ?", (release,))) if release.isprintable() else []
        return found[0] if found else None

    def _believed(self, rows: Sequence[tuple[Any, ...]]) -> list[Release]:
        trusted = {key.key for key in self.keyring.trusted()} if rows else set()
        releases = []
        for seq, workspace, release_id, slot, expires, uses, used, revoked, text in rows:
            release, key = self._signed(text)
            if release is None:
                continue
            filed = (release.workspace, release.id, release.id if release.by_rule else release.slot)
            honest = key in trusted and (*filed, release.expires, release.uses) == (
                workspace,
                release_id,
                slot,
                expires,
                uses,
            )
            releases.append(release._replace(id=release_id, used=used, revoked=bool(revoked), trusted=honest, seq=seq))
        return releases

    def _signed(self, text: str) -> tuple[Release | None, str | None]:
        if text not in self.signatures:
            try:
                body = json.loads(text)
                release, key = read_release(body["release"]), signer(body)
                # Nothing but the place of an unsigned row is used, as its other fields could be of any type.
                self.signatures[text] = (release if key else _placeholder(release), key)
            except (KeyError, TypeError, ValueError, RecursionError):
                self.signatures[text] = (None, None)
        return self.signatures[text]


def _placeholder(release: Release) -> Release:
    scope = release.scope
    if scope:
        scope = scope._replace(binding=str(scope.binding), part=str(scope.part), content=None, pins={}, run=None)
    return Release(
        str(release.id), str(release.workspace), str(release.effect), str(release.target), "unknown", 0, 0, 1, scope
    )
