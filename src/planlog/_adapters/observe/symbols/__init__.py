"""Symbols in source files: the `index/1` effect and the `locate/1` observation."""

from planlog._adapters.observe.symbols.index import IndexAdapter
from planlog._adapters.observe.symbols.locate import LocateObserver

__all__ = ["IndexAdapter", "LocateObserver"]
