"""A plan interpreter for coding agents: Prolog checks that every effect is released, and Python performs it."""

# Importing `typing` takes milliseconds in which the command cannot yet catch Ctrl-C.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from planlog._api.language import parse as parse
    from planlog._api.operator import Operator as Operator
    from planlog._api.pure import check as check
    from planlog._api.schemas import json_schema as json_schema
    from planlog._api.schemas import lark_grammar as lark_grammar
    from planlog._api.schemas import prompt as prompt
    from planlog._api.workspace import Workspace as Workspace
    from planlog._core.options import Budget as Budget
    from planlog._core.plan import Plan as Plan
    from planlog._core.ports import Limits as Limits
    from planlog._core.problems import PlanError as PlanError
    from planlog._core.problems import Problem as Problem
    from planlog._core.reports import Report as Report
    from planlog._core.requests import Request as Request
    from planlog._core.requests import Watcher as Watcher
    from planlog._experts.model import Model as Model
    from planlog._kb.routing import route as route
    from planlog._kb.routing import routes as routes
    from planlog._kb.verdict import evaluate as evaluate

__version__ = "0.2.0"

# Each name is imported on first use, so that a command pays only for what it needs.
_MODULES = {
    "Budget": "_core.options",
    "Limits": "_core.ports",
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
    __all__ = [*_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'planlog' has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = getattr(import_module(f"planlog.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
