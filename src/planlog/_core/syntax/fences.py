"""Take the one plan out of a model's reply. Unwrap, never repair."""

import re
from typing import NamedTuple

from planlog._core.problems import PlanError
from planlog._core.syntax.quoting import QUOTED_OR_COMMENT
from planlog._core.syntax.source import Source

# These are compiled on first use: most plans have no fence.
_OPENING = r"(?m)^(?P<indent>[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)(?P<info>.*)"
_LEAD = r"(?>\s++|%[^\n]*+|//[^\n]*+|/\*[\s\S]*?\*/)*+"
_CALL = r"(?:[\w']++[ \t]*+=\s*+)?\w++\("
_STARTS_AS_DATA = rf"{_LEAD}(?:{_CALL}|\{{\s*+\"|\[\s*+\{{)"
_CLAUSE_REST = r"""(?:.*(?:\)\.?|[,(\["'])[ \t]*+(?:%.*)?|[^"\n]*+"[^"\n]*+|)$"""
_LOOSE_PLAN = rf'(?m)^[ \t]*+(?:{_CALL}{_CLAUSE_REST}|\{{?[ \t]*+"steps"[ \t]*+:)'
_OUR_LANGUAGES = ("prolog", "pl", "swipl", "planlog", "plan", "json", "jsonc", "json5")
_NO_LANGUAGE = ("", "text", "txt", "plain", "plaintext")
_MOST_BLOCKS = 100


class _Block(NamedTuple):
    opening: re.Match[str]
    closing: re.Match[str]
    is_data: bool


def unwrapped(source: Source) -> Source:
    """The fenced block that holds the data, or the whole text if it has no fence outside its own strings."""
    text = source.text
    # One character is found many times as fast as three.
    if not any(mark in text and mark * 3 in text for mark in "`~") or not re.search(_OPENING, text):
        return source
    if re.match(_STARTS_AS_DATA, text) and not _outside_strings(text, 0, r"^[ \t]*+(?:```|~~~)"):
        return source
    blocks = _blocks(source)
    chosen = [block for block in blocks if block.is_data] or blocks
    if len(chosen) > 1:
        message = f"There is more than one fenced block that could be {_subject(source)}."
        raise _refusal(source, message, "Keep exactly one.", *chosen[1].opening.span("fence"))
    _require_prose_around(source, blocks)
    opening, closing, _ = chosen[0]
    content = text[opening.end() + 1 : closing.start()]
    if indent := len(opening["indent"]):
        content = re.sub(rf"(?m)^[ \t]{{1,{indent}}}", "", content)
    return Source(content.removesuffix("\n"), source.name, source, text.count("\n", 0, opening.end()) + 2)


def _blocks(source: Source) -> list[_Block]:
    text, at = source.text, 0
    blocks: list[_Block] = []
    while opening := re.compile(_OPENING).search(text, at):
        if len(blocks) == _MOST_BLOCKS:
            message = f"There are more than {_MOST_BLOCKS} fenced blocks."
            raise _refusal(source, message, f"Keep only {_subject(source)}.", *opening.span("fence"))
        language = opening["info"].strip().partition(" ")[0].lower()
        is_data = language in _OUR_LANGUAGES or (
            language in _NO_LANGUAGE and bool(re.compile(_STARTS_AS_DATA).match(text, opening.end()))
        )
        fence = opening["fence"]
        pattern = rf"^[ \t]*+{fence[0]}{{{len(fence)},}}+[ \t]*+$"
        first = re.compile(pattern, re.MULTILINE).search(text, opening.end())
        closing = (first and is_data and _outside_strings(text, opening.end(), pattern)) or first
        if not closing:
            message = "This fence is never closed, so the text may be cut off."
            hint = f"Send all of it again, ending with {fence[:10]} on a line of its own."
            raise _refusal(source, message, hint, *opening.span("fence"))
        is_data = is_data or bool(re.search(r'(?m)^\w++\(.*\)\.$|"steps"\s*+:', text[opening.end() : closing.start()]))
        blocks.append(_Block(opening, closing, is_data))
        at = closing.end()
        if is_data and sum(block.is_data for block in blocks) > 1:
            break
    return blocks


def _outside_strings(text: str, start: int, pattern: str) -> re.Match[str] | None:
    for found in re.compile(rf"(?m)(?P<wanted>{pattern})|{QUOTED_OR_COMMENT}|(?P<unclosed>['\"])").finditer(
        text, start
    ):
        if found.lastgroup:
            return found if found.lastgroup == "wanted" else None
    return None


def _require_prose_around(source: Source, blocks: list[_Block]) -> None:
    text = source.text
    starts, ends = [0, *(block.closing.end() for block in blocks)], [*(b.opening.start() for b in blocks), len(text)]
    for start, end in zip(starts, ends, strict=True):
        if loose := re.compile(_LOOSE_PLAN).search(text, start, end):
            message = f"This looks like part of {_subject(source)}, but it stands outside the fence."
            raise _refusal(source, message, "Put everything inside one fence.", *loose.span())
    if text.rstrip().rpartition("\n")[2].strip() in ("`", "``", "~", "~~"):
        at = len(text.rstrip()) - 1
        raise _refusal(source, "The text is cut off in the middle of a fence.", "Send all of it again.", at, at + 1)


def _subject(source: Source) -> str:
    return f"the content of {source.name}" if source.name else "the plan"


def _refusal(source: Source, message: str, hint: str, start: int, end: int) -> PlanError:
    return PlanError([source.fault(message, hint, start, end)])
