"""Confining a command. `port` says what a sandbox must do, and each system has a module that does it."""

import sys

from planlog._adapters.sandbox.port import OR_UNCONFINED, Sandbox
from planlog._core.problems import refusal


def working_sandbox(root: str) -> Sandbox:
    """This machine's sandbox for a workspace. Raises `setup` if there is none."""
    if not sys.platform.startswith("linux"):
        raise refusal("setup", "Commands can be confined only on Linux.", f"Use a Linux machine, {OR_UNCONFINED}")
    from planlog._adapters.sandbox.bubblewrap import Bubblewrap

    return Bubblewrap(root)
