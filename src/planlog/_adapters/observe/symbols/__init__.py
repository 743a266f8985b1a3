"""Symbols in source files: the `index/1` effect and the `locate/1` observation."""
