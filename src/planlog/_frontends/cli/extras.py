"""Say which extra a command needs, before its import fails."""

from importlib.util import find_spec

from planlog._core.problems import refusal


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            message = f"This command needs the Python package {module}, which is not installed."
            raise refusal("setup", message, f"Install planlog with the extra [{extra}].")
