"""The optional parts of planlog, and what each one needs."""

from importlib.util import find_spec

from planlog._core.problems import refusal

EXTRAS = {
    "mcp": ("mcp",),
    "models": ("openai",),
    "review": ("fast_sugiyama", "jinja2", "pygments", "starlette", "uvicorn"),
    "postgres": ("psycopg",),
    "temporal": ("temporalio",),
}


def require_extra(extra: str) -> None:
    """Say which extra is missing, before an import fails."""
    for module in EXTRAS[extra]:
        if find_spec(module) is None:
            message = f"The Python package {module} is needed, and is not installed."
            raise refusal("setup", message, f"Install planlog with the extra [{extra}].")
