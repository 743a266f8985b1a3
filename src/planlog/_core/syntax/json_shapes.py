"""Objects with fixed keys, as the frame of a JSON plan and a release file have them."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from planlog._core.problems import Position, Problem
from planlog._core.syntax.json_text import Way
from planlog._core.syntax.limits import MAX_FAULTS
from planlog._core.syntax.source import clipped

Wants = Mapping[str, str]
"""For each key, one of the phrases below."""

NAME, TEXT, NAMES, LIST, ANY = "text that is not empty", "text", "a list of step ids", "a list", "anything"
_TESTS: dict[str, Callable[[Any], bool]] = {
    NAME: lambda value: isinstance(value, str) and value != "",
    TEXT: lambda value: isinstance(value, str),
    NAMES: lambda value: isinstance(value, list) and all(isinstance(item, str) for item in value),
    LIST: lambda value: isinstance(value, list),
    ANY: lambda _value: True,
}


class Frame:
    """Collects the faults of such objects."""

    def __init__(self, locate: Callable[[Way], Position | None], faults: list[Problem]) -> None:
        self._locate, self._faults = locate, faults

    def fault(self, way: Way, message: str, hint: str) -> None:
        if len(self._faults) <= MAX_FAULTS:
            self._faults.append(Problem("invalid_structure", message, hint, position=self._locate(way)))

    def members(self, value: Any, way: Way, example: str, required: Wants, optional: Wants) -> dict[str, Any]:
        """Those members of the object that are sound."""
        like = f"Write it like {example}."
        if not isinstance(value, dict):
            self.fault(way, *_wrong_type("This", "an object", value, like))
            return {}
        wants, sound = {**required, **optional}, {}
        for key, member in value.items():
            if key not in wants:
                self.fault([*way, [key]], f"There is no key {json.dumps(clipped(key))} here.", self._near(key, wants))
            elif member is None and key in optional:
                continue
            elif _TESTS[wants[key]](member):
                sound[key] = member
            else:
                self.fault([*way, key], *_wrong_type(f'"{key}"', wants[key], member, like))
        for key in required:
            if key not in value:
                self.fault(way, f'The key "{key}" is missing.', like)
        return sound

    def _near(self, key: str, wants: Wants) -> str:
        from difflib import get_close_matches

        near = len(self._faults) <= MAX_FAULTS and get_close_matches(key[:40].lower(), wants, n=1, cutoff=0.55)
        return f'Did you mean "{near[0]}"?' if near else f"The keys are {', '.join(wants)}."


def _wrong_type(subject: str, wanted: str, value: Any, hint: str) -> tuple[str, str]:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        return f"{subject} must be {wanted}, but it is JSON written inside a string.", "Remove the quotes around it."
    return f"{subject} must be {wanted}.", hint
