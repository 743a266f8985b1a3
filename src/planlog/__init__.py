"""A plan interpreter for coding agents: Prolog checks that every effect is released, and Python performs it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from planlog._api.language import parse
    from planlog._api.operator import Operator
    from planlog._api.pure import check
    from planlog._api.schemas import json_schema, lark_grammar, prompt
    from planlog._api.workspace import Workspace
    from planlog._core.options import Budget
    from planlog._core.plan import Plan
    from planlog._core.problems import PlanError, Problem
    from planlog._core.reports import Report
    from planlog._core.requests import Request, Watcher
    from planlog._experts.model import Model
    from planlog._kb.routing import route, routes
    from planlog._kb.verdict import evaluate

__version__ = "0.1.0"
__all__ = [
    "Budget",
    "Model",
    "Operator",
    "Plan",
    "PlanError",
    "Problem",
    "Report",
    "Request",
    "Watcher",
    "Workspace",
    "check",
    "evaluate",
    "json_schema",
    "lark_grammar",
    "parse",
    "prompt",
    "route",
    "routes",
]

# Each name is imported on first use, so that a command pays only for what it needs.
_MODULES = {
    "Budget": "_core.options",
    "Model": "_experts.model",
    "Operator": "_api.operator",
    "Plan": "_core.plan",
    "PlanError": "_core.problems",
    "Problem": "_core.problems",
    "Report": "_core.reports",
    "Request": "_core.requests",
    "Watcher": "_core.requests",
    "Workspace": "_api.workspace",
    "check": "_api.pure",
    "evaluate": "_kb.verdict",
    "json_schema": "_api.schemas",
    "lark_grammar": "_api.schemas",
    "parse": "_api.language",
    "prompt": "_api.schemas",
    "route": "_kb.routing",
    "routes": "_kb.routing",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'planlog' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"planlog.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
