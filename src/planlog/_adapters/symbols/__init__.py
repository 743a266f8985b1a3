"""Symbols in source files: the `index/1` effect and the `locate/1` observation."""

from planlog._adapters.symbols.index import IndexAdapter
from planlog._adapters.symbols.locate import LocateObserver

__all__ = ["IndexAdapter", "LocateObserver"]
