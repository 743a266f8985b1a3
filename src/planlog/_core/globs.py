"""Patterns of paths, for walks too long to put to Prolog. prolog/planlog/policy/paths.pl is the rule."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice, takewhile

from planlog._core.problems import refusal

_MOST_CHOICES = 1024
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_RANGE = r"(?:.-[^\]]|.)"
_TOKEN = re.compile(rf"\[([!^]?)({_RANGE}(?>(?!\]){_RANGE})*+)\]|.", re.DOTALL)
_SPECIAL = re.compile(r"[*?[{]")


@lru_cache(maxsize=256)
def matcher(pattern: str, *, below: bool = False) -> Callable[[str], bool]:
    """Whether a canonical path fits the pattern. With `below`, so does all that lies in a folder that fits."""
    choices = (_path_expression([*_names(choice), *["**"] * below]) for choice in _choices(pattern))
    fits = re.compile("|".join(choices), re.DOTALL).fullmatch
    return lambda path: fits(path + "/") is not None


def leading_folder(pattern: str) -> str:
    """The deepest folder that holds whatever fits."""
    fixed = takewhile(lambda name: not _SPECIAL.search(name), _names(pattern)[:-1])
    return "." if any("/" not in choice.rstrip("/") for choice in _choices(pattern)) else "/".join(fixed) or "."


def _choices(pattern: str) -> list[str]:
    def unbraced(text: str) -> Iterator[str]:
        pending = [text]
        while pending:
            text = pending.pop()
            if found := _BRACES.search(text):
                pending += [text[: found.start()] + option + text[found.end() :] for option in found[1].split(",")]
            else:
                yield text

    choices = list(islice(unbraced(pattern), _MOST_CHOICES + 1))
    if len(choices) > _MOST_CHOICES:
        message = f"The braces in the pattern {pattern[:80]} make more than {_MOST_CHOICES:,} choices."
        raise refusal("limit_exceeded", message, "Use * or [a-z] for some of them.")
    return choices


def _names(pattern: str) -> list[str]:
    names = pattern.split("/")
    names, inside = (names[:-1], ["**"]) if names[-1] == "" else (names, [])
    if len(names) == 1 and names != ["."]:
        return ["**", *names, *inside]
    return [name for name in names if name not in ("", ".")] + inside


def _path_expression(names: Sequence[str]) -> str:
    return _joined([None if name == "**" else _name_expression(name) + "/" for name in names], "(?:[^/]*/)")


def _name_expression(name: str) -> str:
    return _joined([_character(token) for token in _TOKEN.finditer(name)], "[^/]")


def _character(token: re.Match[str]) -> str | None:
    if token[2] is None:
        return {"*": None, "?": "[^/]"}.get(token[0], re.escape(token[0]))
    ranges = [(each[0], each[-1]) for each in re.findall(_RANGE, token[2], re.DOTALL)]
    listed = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
    return f"[^/{listed}]" if token[1] else f"(?!/)[{listed}]" if listed else "(?!)"


def _joined(parts: Sequence[str | None], item: str) -> str:
    """None is a star. What stands between two takes the first place where it fits, so no star is ever tried twice."""
    stretches = [""]
    for is_star, group in groupby(parts, lambda part: part is None):
        if is_star:
            stretches.append("")
        else:
            stretches[-1] = "".join(part or "" for part in group)
    first, *others = stretches
    middle = "".join(f"(?>{item}*?{stretch})" for stretch in others[:-1])
    return first + middle + (f"{item}*{others[-1]}" if others else "")
