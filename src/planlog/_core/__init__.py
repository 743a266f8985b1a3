"""Frozen values, parsing, printing and ports. Nothing here does I/O."""
