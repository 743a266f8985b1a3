"""What a stored release says, and which key vouches for exactly that row."""

import json
import re
from collections.abc import Sequence
from typing import Any

from planlog._core.releases import Release, Scope
from planlog._ledger.format import RELEASE
from planlog._ledger.keys import signer

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_YEAR_10000 = 253_402_300_800_000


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
