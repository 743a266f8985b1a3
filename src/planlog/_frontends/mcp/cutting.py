"""Cut a JSON value down to a size, keeping what a model needs most, and say where each cut is.

A size counts characters of JSON in its longest usual spelling, with spaces and escapes, so any client finds it kept.
"""

import json
from collections.abc import Callable
from typing import Any

Way = tuple[str | int, ...]
"""The keys and indices that lead to a value."""

_SMALLEST_PART = 300
_PARTS_OF_A_LIST = 8
_SHARE_OF_THE_END = {"stdout": 0.6, "stderr": 0.8, "message": 0.3}
_MARK = "[… {:,} characters left out: see `more` …]\n"
_FLAG = {"truncated": True}


def size(value: Any) -> int:
    return len(json.dumps(value))


class Cutter:
    """`cost` is the room that naming one cut takes elsewhere in the reply."""

    def __init__(self, cost: Callable[[Way], int]) -> None:
        self._cost = cost
        self.cuts: list[Way] = []

    def fitted(self, value: Any, room: int, way: Way = ()) -> Any:
        """The value, which together with the cuts that this notes takes at most `room`."""
        if size(value) <= room:
            return value
        if isinstance(value, str):
            self.cuts.append(way)
            return _excerpt(value, room - self._cost(way), _SHARE_OF_THE_END.get(str(way[-1]), 0))
        if isinstance(value, dict):
            return self._object(value, room - size(_FLAG), way)
        return self._list(value, room, way) if isinstance(value, list | tuple) else value

    def _object(self, value: dict[str, Any], room: int, way: Way) -> dict[str, Any]:
        needs = {key: size(key) + size(inner) + 4 for key, inner in value.items()}
        shares = self._shares({key: needs[key] for key in sorted(needs, key=needs.__getitem__)}, room, 0, way)
        kept = {
            key: self.fitted(inner, shares[key] - size(key) - 4, (*way, key))
            for key, inner in value.items()
            if key in shares
        }
        return kept | _FLAG

    def _list(self, value: list[Any] | tuple[Any, ...], room: int, way: Way) -> list[Any]:
        # A plan's last step is most often the one that tests the others.
        last = len(value) - 1 if way[-1] == "steps" else None
        order = sorted(range(len(value)), key=lambda index: (not _went_wrong(value[index]), index != last))
        shares = self._shares({index: size(value[index]) + 2 for index in order}, room, room // _PARTS_OF_A_LIST, way)
        return [self.fitted(value[index], shares[index] - 2, (*way, index)) for index in sorted(shares)]

    def _shares(self, needs: dict[Any, int], room: int, least: int, way: Way) -> dict[Any, int]:
        """Small members stay whole and large ones share the rest. If that leaves scraps, the last ones are left out."""
        least = max(least, _SMALLEST_PART + self._cost(way))
        level = _level(sorted(needs.values()), room - 2)
        if level >= least:
            return {key: min(need, level) for key, need in needs.items()}
        self.cuts.append(way)
        shares, room = {}, room - 2 - self._cost(way)
        for key, need in needs.items():
            share = min(need, least + (size(key) if isinstance(key, str) else 0))
            if share > room:
                break
            shares[key], room = share, room - share
        return shares


def head(text: str, room: int) -> str:
    """The longest start that fits, near enough. It ends with a whole line, if it holds one."""
    part = _shrunk(text, room, lambda length: text[:length])
    return part if len(part) == len(text) else part[: part.rfind("\n") + 1] or part


def _tail(text: str, room: int) -> str:
    part = _shrunk(text, room, lambda length: text[len(text) - length :])
    return part[part.find("\n") + 1 :] or part


def _shrunk(text: str, room: int, part_of: Callable[[int], str]) -> str:
    length = max(0, min(len(text), room))
    while length and (taken := size(part_of(length))) > room:
        length = length * room // taken
    return part_of(length)


def _excerpt(text: str, room: int, share_of_end: float) -> str:
    room -= size(_MARK.format(len(text))) + 2
    end = _tail(text, int(room * share_of_end))
    start = head(text, room - size(end))
    gap = "\n" if start and not start.endswith("\n") else ""
    return start + gap + _MARK.format(len(text) - len(start) - len(end)) + end


def _level(ascending: list[int], room: int) -> int:
    """The most that any one may have, if all are to fit."""
    for done, need in enumerate(ascending):
        if need > (level := room // (len(ascending) - done)):
            return level
        room -= need
    return ascending[-1] if ascending else 0


def _went_wrong(item: Any) -> bool:
    return isinstance(item, dict) and (item.get("status") in ("failed", "indeterminate") or item.get("pass") is False)
