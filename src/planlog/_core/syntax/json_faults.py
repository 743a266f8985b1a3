"""Name the cause of a syntax error in JSON, and show the cure."""

import re
from json import JSONDecodeError

from planlog._core.problems import Problem
from planlog._core.syntax.source import Source, clipped
from planlog._core.syntax.term_faults import odd_character

_SEND_ALL = "If it was cut off, send all of it again."
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def diagnosis(source: Source, error: JSONDecodeError) -> Problem:
    text, at = error.doc, error.pos
    if not text.strip():
        return source.fault(f"{source.name or 'The plan'} is empty.", "Write one JSON value.", 0)
    if error.msg.startswith("Unterminated"):
        return source.fault("This string is never closed.", f'Close it with ". {_SEND_ALL}', at, len(text))
    if not text[at:].strip():
        return source.fault("The JSON ends before its brackets are closed.", _SEND_ALL, len(text.rstrip()))
    if "control character" in error.msg:
        hint = 'Close the string with ", or write a line break as \\n and a tab as \\t.'
        return source.fault("A JSON string cannot hold a raw line break or control character.", hint, at)
    if "escape" in error.msg:
        at = text.rfind("\\", 0, at + 1)
        return source.fault("This is not a JSON escape.", "For a backslash, write two: \\\\.", at, at + 2)
    if error.msg == "Extra data":
        hint = "Keep exactly one. If prose has to stay, put the JSON inside a ``` fence."
        return source.fault("More text follows the end of the JSON value.", hint, at, len(text))
    return odd_character(source, at, at + 1) or _unexpected(source, text, at, error.msg)


def _unexpected(source: Source, text: str, at: int, expected: str) -> Problem:
    before = text[:at].rstrip()
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if "trailing comma" in expected or (text[at] in "]}" and before.endswith(",")):
        return source.fault("There is a trailing comma.", "Remove it.", at if text[at] == "," else len(before) - 1)
    if text[at] == "'":
        return source.fault("JSON has no single quotes.", 'Use " around keys and text.', at)
    if "','" in expected:
        hint = 'Add the comma or the right bracket, and write any " inside a string as \\".'
        return source.fault("A comma or a closing bracket was expected here.", hint, at)
    if "':'" in expected:
        return source.fault("A colon was expected after the key.", 'Write "key": value.', at)
    if word := re.compile(r"[\w./-]+").match(text, at):
        cure = _PYTHON_WORDS.get(word[0]) or f'"{clipped(word[0])}"'
        return source.fault(f"{clipped(word[0])} is not JSON.", f"Write {cure}.", *word.span())
    wanted = "A key in double quotes" if "property" in expected else "A value"
    return source.fault(f"{wanted} was expected here.", "Add it, or remove what stands here.", at)
