"""A private cache where there are no overlays: what is small in the user's is copied, and the rest is read-only."""

import contextlib
import glob
import os
from collections.abc import Collection

from planlog._adapters.copying import Copier, is_small
from planlog._adapters.folders import is_folder
from planlog._adapters.sandbox.port import Cache

_MOST_ADDED = 200
"""For one folder, since each entry may need a mount."""


def warm(cache: Cache, private: str, without: Collection[str]) -> list[str]:
    """Copy in what the private folder lacks, and give the user's paths that must be shown read-only instead."""
    copier, too_large = Copier(f"{cache.kept_in}/staging", without), []
    pending = [name for name in _names(cache.path) if not _is_lock(f"{cache.path}/{name}")]
    for name in pending:
        users, own = f"{cache.path}/{name}", f"{private}/{name}"
        if users in without:
            continue
        may_be_cold = "/" not in name and is_folder(users) and cache.starts_empty(name)
        if os.path.lexists(own):
            # The user may have added to it since it was copied.
            inside = _names(users) if is_folder(own) and is_folder(users) and not may_be_cold else []
            pending += [f"{name}/{inner}" for inner in inside if len(inside) <= _MOST_ADDED]
        elif os.path.islink(users) or (name != "bin" and is_small(users)):
            with contextlib.suppress(PermissionError):
                copier.copy(users, own)
        elif not may_be_cold:
            too_large.append(users)
    for name in glob.glob(f"{cache.environments}/*", root_dir=cache.path) if cache.environments else ():
        users = f"{cache.path}/{name}"
        if is_folder(users) and os.path.realpath(users) == users and not os.path.lexists(f"{private}/{name}"):
            too_large.append(users)
    return too_large


def _is_lock(path: str) -> bool:
    return os.path.basename(path).startswith(".") and os.path.isfile(path)


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
