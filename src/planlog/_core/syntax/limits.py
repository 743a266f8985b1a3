"""How much input is read. Each limit is tested before the work that it bounds."""

from planlog._core.problems import PlanError, Position, refusal

MAX_BYTES = 16 << 20
MAX_STEPS = 100_000
MAX_DEPTH = 64
MAX_PARTS = 2_500_000
"""Commas and opening brackets, which bound the memory that a text takes once it is read."""
MAX_KEYS = 10_000
"""Prolog reads and writes the keys of one object by recursion on the C stack."""
MAX_FAULTS = 200
MAX_INTEGER = 2**53 - 1
"""Beyond this, RFC 8785 cannot tell neighbouring integers apart."""

_SPLIT = "Split the work into several smaller files."


def too_long(name: str | None) -> PlanError:
    return refusal("limit_exceeded", f"{name or 'The plan'} is larger than {MAX_BYTES >> 20} MiB.", _SPLIT)


def too_many_steps() -> PlanError:
    return refusal("limit_exceeded", f"The plan has more than {MAX_STEPS:,} steps.", _SPLIT)


def too_many_parts(name: str | None) -> PlanError:
    return refusal("limit_exceeded", f"{name or 'The plan'} holds more than {MAX_PARTS:,} values.", _SPLIT)


def too_deep(position: Position | None = None) -> PlanError:
    message = f"Values are nested more than {MAX_DEPTH} levels deep."
    return refusal("limit_exceeded", message, "Flatten the value, or pass it as text.", position)


def too_many_keys(position: Position | None = None) -> PlanError:
    return refusal("limit_exceeded", f"An object has more than {MAX_KEYS:,} keys.", "Use a list of objects.", position)
