"""The plan language for a model, generated from the knowledge base and narrowed to some capabilities.

`capabilities` are names as a `Workspace` takes them, or None for all.
"""

import copy
from collections.abc import Iterable
from typing import Any

from planlog._api.arguments import options_of
from planlog._core.problems import refusal
from planlog._core.teaching.grammar import grammar
from planlog._core.teaching.json_schema import arguments_schema, plan_schema
from planlog._core.teaching.language import Language
from planlog._core.teaching.prompt import Lesson, lesson
from planlog._kb.language import described
from planlog._kb.routing import route


def json_schema(capabilities: Iterable[str] | None = None) -> dict[str, Any]:
    """A JSON Schema for a plan in the JSON spelling."""
    return copy.deepcopy(plan_schema(_with_ops(capabilities)))


def args_schema(op: str, *, has_model: bool = True) -> dict[str, Any]:
    """A JSON Schema for one op's arguments in their normal form. It holds no reference."""
    return arguments_schema(_language(None, has_model), route(op).name)


def example_args(op: str) -> str:
    """Arguments for the op, as JSON text."""
    return next(each.example_args for each in _language(None).ops if each.name == route(op).name)


def lark_grammar(capabilities: Iterable[str] | None = None) -> str:
    """A Lark grammar for a plan as terms, in the dialect that llguidance takes too."""
    return grammar(_with_ops(capabilities))


def prompt(capabilities: Iterable[str] | None = None) -> str:
    """A few paragraphs that teach the short form."""
    return "\n\n".join(filter(None, lesson(_language(capabilities), in_draft=None))) + "\n"


def lesson_for(capabilities: Iterable[str], *, has_model: bool, in_draft: bool = False) -> Lesson:
    """The prompt, for a host that knows what it can do."""
    return lesson(_language(capabilities, has_model), in_draft)


def _language(capabilities: Iterable[str] | None, has_model: bool = True) -> Language:
    language = described(options_of(capabilities, None, False).grants)
    return language if has_model else language.without_model()


def _with_ops(capabilities: Iterable[str] | None) -> Language:
    language = _language(capabilities)
    if not language.ops:
        raise refusal("invalid_args", "These capabilities grant no op.", "Name at least one, such as read.")
    return language
