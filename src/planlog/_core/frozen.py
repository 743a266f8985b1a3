"""JSON values that cannot be changed, and that any JSON writer still accepts."""

from typing import Any, NoReturn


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
        for inner in value.values():
            if type(inner) is not str:
                return Frozen({key: frozen(inner) for key, inner in value.items()})
        return Frozen(value)
    if type(value) is list:
        return tuple([inner if type(inner) is str else frozen(inner) for inner in value])
    return value
