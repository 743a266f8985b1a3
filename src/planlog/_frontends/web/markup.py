"""Text as HTML in which every character can be seen, and none is obeyed."""

import re
from html import escape

from markupsafe import Markup

from planlog._core.text import visible

# Python calls these printable, yet they draw nothing: fillers, joiners and variation selectors.
_BLANK = "\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef"
_DRAWS_NOTHING = re.compile(f"[{_BLANK}]")
_UNUSUAL = re.compile("[^ -~]")
_UNUSUAL_IN_CODE = re.compile("[^ -~\t\n]")


def plain(text: str) -> str:
    """For attributes and drawings: each character that would not be seen stands as its escape."""
    return _DRAWS_NOTHING.sub(lambda blank: blank[0].encode("unicode_escape").decode(), visible(text))


def marked(text: str) -> Markup:
    """One line, with each escape set apart, so that it cannot be taken for the letters that spell it."""
    return Markup(_UNUSUAL.sub(_flagged, escape(text)))


def code(text: str) -> str:
    """The same as HTML source, but tabs and line breaks stay what they are."""
    return _UNUSUAL_IN_CODE.sub(_flagged, escape(text))


def block(text: str) -> Markup:
    return Markup(code(text.replace("\r\n", "\n").removesuffix("\n")))


def _flagged(found: re.Match[str]) -> str:
    shown = plain(found[0])
    return shown if shown == found[0] else f'<span class="escape">{shown}</span>'
