"""JSON values that cannot be changed, and that any JSON writer still accepts."""

from typing import Any, NoReturn

_put = dict.__setitem__


class Frozen(dict[str, Any]):
    __slots__ = ()

    def _refuse(self, *_arguments: object, **_keywords: object) -> NoReturn:
        raise TypeError("A plan cannot be changed.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self),)


def frozen(value: Any) -> Any:
    """The value with every plain dict as a Frozen and every list as a tuple."""
    if type(value) is dict:
        copy = Frozen(value)
        for key, inner in value.items():
            if type(inner) is not str:
                _put(copy, key, frozen(inner))
        return copy
    if type(value) is list:
        return tuple(map(frozen, value))
    return value
