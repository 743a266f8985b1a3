"""Ask the knowledge base to describe its language."""

from functools import lru_cache

from planlog._core.teaching.language import Language, Op, Shape
from planlog._kb.bridge import ask
from planlog._kb.routing import route


@lru_cache(maxsize=32)
def described(grants: tuple[tuple[str, ...], ...]) -> Language:
    ops, shapes = ask("language/descriptions", "description", grants)
    return Language([Op(route(name), example) for name, example in ops], {row[0]: Shape(*row) for row in shapes})
