"""Releases and revocations in the ledger. A release is believed only as far as its signature covers it."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from planlog._core.releases import Release, Scope
from planlog._ledger.format import RELEASE
from planlog._ledger.keys import signer
from planlog._ledger.tables import Tables

Wanted = Mapping[str, tuple[str, str, Scope | None]]
"""Slots, each with the effect, target and scope that it stands for."""

_USED = "(SELECT COALESCE(MAX(use_number), 0) FROM attempts WHERE release_id = r.id)"
_REVOKED = "(SELECT COUNT(*) FROM revocations WHERE release_id = r.id)"
_SELECT = f"SELECT r.seq, r.workspace, r.id, r.slot, r.expires, r.uses, {_USED}, {_REVOKED}, r.body FROM releases r"
_LIVE = f"r.expires > ? AND (r.uses IS NULL OR r.uses > {_USED}) AND {_REVOKED} = 0"
_NEWEST = "SELECT seq FROM releases WHERE workspace = ? ORDER BY seq DESC LIMIT ?"
_RECENT = f"r.workspace = ? AND r.seq >= (SELECT MIN(seq) FROM ({_NEWEST}) newest)"
_SLOTS_AT_ONCE = 400
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_YEAR_10000 = 253_402_300_800_000


class ReleaseBook(Tables):
    def add_release(self, release: Release) -> None:
        self.chain.append("releases", columns_of(release), self.keyring.signed(RELEASE.write(release)))

    def add_revocation(self, release: str, issuer: str) -> None:
        self.chain.append("revocations", (release,), {"release": release, "by": issuer})

    def candidates(self, slots: Wanted) -> list[Release]:
        """Newest first: those in force, those that may have taken their place, and the newest of each slot."""
        if not slots or not self.database.exists():
            return []
        names, rows = list(slots), {}
        for start in range(0, len(names), _SLOTS_AT_ONCE):
            newest = self._newest(names[start : start + _SLOTS_AT_ONCE])
            live = self._live([row[3] for row in newest])
            rows.update({row[0]: row for row in (*newest, *live, *self._later_reviews(live, newest, slots))})
        ordered = [rows[seq] for seq in sorted(rows, reverse=True)]
        return [
            release if release.trusted else _standing_for(release, *slots[row[3]])
            for row, release in zip(ordered, self._believed(ordered), strict=True)
        ]

    def live_releases(self, limit: int) -> list[Release]:
        """Those of the newest `limit` that are in force."""
        if not self.database.exists():
            return []
        sql = f"{_SELECT} WHERE {_RECENT} AND {_LIVE} ORDER BY r.seq DESC"
        rows = self.read(sql, (self.workspace, self.workspace, limit, self.now()))
        return [release for release in self._believed(rows) if release.trusted]

    def reviewed_releases(self, bindings: Collection[str]) -> list[Release]:
        rows = self.read(f"{_SELECT} WHERE r.workspace = ? AND {_LIVE} ORDER BY r.seq", (self.workspace, self.now()))
        return [release for release in self._believed(rows) if release.scope and release.scope.binding in bindings]

    def times_of_releases_spent_by(self, run: str) -> set[int]:
        sql = "SELECT DISTINCT r.at FROM attempts a JOIN releases r ON r.id = a.release_id WHERE a.run = ?"
        return {at for (at,) in self.read(sql, (run,))}

    def active_releases(self, *, everywhere: bool = False) -> list[Release]:
        """All that are still in force, however old, with the reviews that may have replaced them."""
        sql, where = f"{_SELECT} WHERE {_LIVE}", () if everywhere else (self.workspace,)
        slots: dict[str, dict[str, tuple[str, str, Scope | None]]] = {}
        for each in self._believed(self.read(sql + " AND r.workspace = ?" * len(where), (self.now(), *where))):
            slots.setdefault(each.workspace, {})[each.slot] = each.effect, each.target, each.scope
        return [each for workspace, wanted in slots.items() for each in self.of(workspace).candidates(wanted)]

    def standing_pairs(self, limit: int) -> list[tuple[str, str]]:
        """Of the standing releases in force among the newest `limit`. For a warning, no signature need be checked."""
        sql = f"SELECT r.body FROM releases r WHERE {_RECENT} AND r.body LIKE ? AND {_LIVE} ORDER BY r.seq"
        given = (self.workspace, self.workspace, limit, '%"scope":null%', self.now())
        rows = self.read(sql, given) if self.database.exists() else []
        pairs = []
        for (text,) in rows:
            with suppress(ValueError, LookupError, TypeError):
                body = json.loads(text)["release"]
                pairs.append((str(body["effect"]), str(body["target"])))
        return list(dict.fromkeys(pairs))

    def releases(self, *, everywhere: bool = False, limit: int = 1 << 31) -> list[Release]:
        """Newest first."""
        if everywhere:
            return self._believed(self.read(f"{_SELECT} ORDER BY r.at DESC, r.seq DESC LIMIT ?", (limit,)))
        sql = f"{_SELECT} WHERE r.workspace = ? ORDER BY r.seq DESC LIMIT ?"
        return self._believed(self.read(sql, (self.workspace, limit)))

    def release(self, release: str) -> Release | None:
        found = self._believed(self.read(f"{_SELECT} WHERE r.id = ?", (release,))) if release.isprintable() else []
        return found[0] if found else None

    def _newest(self, slots: Sequence[str]) -> list[tuple[Any, ...]]:
        wanted = f"WITH wanted (slot) AS (VALUES {', '.join(['(?)'] * len(slots))})"
        newest = "SELECT (SELECT MAX(seq) FROM releases WHERE workspace = ? AND slot = wanted.slot) FROM wanted"
        sql = f"{wanted} {_SELECT} WHERE r.workspace = ? AND r.seq IN ({newest})"
        return self.read(sql, (*slots, self.workspace, self.workspace))

    def _live(self, slots: Sequence[str]) -> list[tuple[Any, ...]]:
        sql = f"{_SELECT} WHERE r.workspace = ? AND r.slot IN ({', '.join('?' * len(slots))}) AND {_LIVE}"
        return self.read(sql, (self.workspace, *slots, self.now())) if slots else []

    def _later_reviews(
        self, live: Sequence[tuple[Any, ...]], newest: Sequence[tuple[Any, ...]], slots: Wanted
    ) -> Iterable[tuple[Any, ...]]:
        """A review that is spent or revoked still takes the place of an earlier one, which must not come back."""
        last = {row[0] for row in newest}
        oldest = {row[3]: row[0] for row in sorted(live, key=lambda row: -row[0]) if slots[row[3]][2]}
        sql = f"{_SELECT} WHERE r.workspace = ? AND r.slot = ? AND r.seq > ?"
        for slot, seq in oldest.items():
            if seq not in last:
                yield from self.read(sql, (self.workspace, slot, seq))

    def _believed(self, rows: Sequence[tuple[Any, ...]]) -> list[Release]:
        trusted = {key.key for key in self.keyring.trusted()} if rows else set()
        releases = []
        for seq, workspace, *columns, used, revoked, text in rows:
            if not isinstance(seq, int) or not isinstance(used, int):
                raise self.damaged(f"the entries of the release {columns[0]} cannot be read")
            row = (workspace, tuple(columns), text)
            if row not in self.signatures:
                self.signatures[row] = examined(*row)
            release, key = self.signatures[row]
            releases.append(release._replace(used=used, revoked=bool(revoked), trusted=key in trusted, seq=seq))
        return releases


def _standing_for(release: Release, effect: str, target: str, scope: Scope | None) -> Release:
    """Whatever a row that is not believed says now, it is named as the cause for the pair that it is filed under."""
    return release._replace(effect=effect, target=target, scope=scope and scope._replace(content=None, pins={}))


def columns_of(release: Release) -> tuple[Any, ...]:
    # A rule's release is spent in the transaction that mints it, so it is filed where nothing looks.
    return (release.id, release.id if release.by_rule else release.slot, release.expires, release.uses)


def examined(workspace: str, columns: Sequence[Any], text: str) -> tuple[Release, str | None]:
    """The key is None unless its signature holds and the row is filed as it was signed."""
    try:
        body = json.loads(text)
        release = RELEASE.read(body["release"])
        if _is_well_formed(release):
            filed_as_signed = (release.workspace, *columns_of(release)) == (workspace, *columns)
            key = signer(body) if filed_as_signed else None
            return release._replace(id=str(columns[0]), workspace=str(workspace)), key
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        pass
    return Release(str(columns[0]), str(workspace), "?", "?", "unknown", 0, 0), None


def _is_well_formed(release: Release) -> bool:
    """Anyone who can write the database can sign any JSON with a key of their own."""
    scope = Scope("", "", None, {}) if release.scope is None else release.scope
    texts = [release.effect, release.target, scope.binding, scope.part]
    texts += [text for text in (scope.content, scope.run) if text is not None]
    texts += [*scope.pins.keys(), *scope.pins.values()]
    return (
        all(isinstance(text, str) and not _SURROGATE.search(text) for text in texts)
        and isinstance(release.issuer, str)
        and all(type(time) is int and 0 <= time < _YEAR_10000 for time in (release.created, release.expires))
        and (release.uses is None or (type(release.uses) is int and 0 < release.uses < 1 << 63))
    )
