"""Numbers, which keep their spelling in case they stand among a command's words."""

import math
from dataclasses import dataclass

from planlog._core.syntax.limits import MAX_INTEGER


@dataclass(frozen=True, slots=True)
class Numeral:
    spelling: str

    @property
    def value(self) -> int | float | None:
        """None for a number that JSON cannot carry exactly."""
        text = self.spelling
        if len(text) > 400:
            return None
        if text.lstrip("-")[:2] in ("0x", "0o", "0b"):
            whole = int(text, 0)
        elif text.lstrip("-").replace("_", "").isdigit():
            whole = int(text)
        else:
            return float(text) if math.isfinite(float(text)) else None
        return whole if abs(whole) <= MAX_INTEGER else None
