"""Lark's table for grammar/plan.lark. Building it is a large part of a cold start, so it is kept in plan.json.

After a change to the grammar or to the pinned Lark: `python -m planlog._core.syntax.parse_table`.
"""

import json
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from planlog._core.fingerprints import digest
from planlog._resources import resource_path, resource_text


def parser(transformer: object) -> lark.Lark:
    """The kept table counts only for the grammar and the version of Lark that it was made from."""
    kept = json.loads(resource_text("grammar", "plan.json"), object_hook=_with_numbers_as_keys)
    if kept["made_from"] != _origin():
        return built(transformer)
    kept["data"]["options"]["transformer"] = transformer
    return lark.Lark.load(kept)


def built(transformer: object = None) -> lark.Lark:
    grammar = resource_text("grammar", "plan.lark")
    return lark.Lark(grammar, parser="lalr", lexer="basic", start="clause", transformer=transformer)


def _origin() -> dict[str, str]:
    return {"lark": lark.__version__, "grammar": digest(resource_text("grammar", "plan.lark").encode())}


def _with_numbers_as_keys(members: dict[str, Any]) -> dict[Any, Any]:
    return {int(key) if key.isdigit() else key: value for key, value in members.items()}


if __name__ == "__main__":
    data, memo = built().memo_serialize([TerminalDef, Rule])
    with open(resource_path("grammar", "plan.json"), "w", encoding="utf-8") as file:
        print(json.dumps({"made_from": _origin(), "data": data, "memo": memo}, separators=(",", ":")), file=file)
