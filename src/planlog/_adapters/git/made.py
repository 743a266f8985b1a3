"""A repository that a confined command made in the workspace, whose settings are therefore not the user's.

The sandbox guards the settings of a repository that exists. For one that does not, a note in the home says that a
command has had the chance to make it, and afterwards which settings it wrote.
"""

import json
import os
from contextlib import suppress

from planlog._adapters.git.folders import own_folder, small_file
from planlog._adapters.paths import within
from planlog._core.fingerprints import digest
from planlog._core.ports import Roots
from planlog._core.problems import PlanError
from planlog._disk import put_unsynced

_UNREAD = "unread"


def before_a_command(roots: Roots) -> bool:
    """Whether the command could make one."""
    if roots.draft:
        return False
    if _noted(roots) == _UNREAD:
        after_a_command(roots)  # planlog was killed during the last one.
    if os.path.lexists(os.path.join(roots.root, ".git")):
        return False
    _note(roots, _UNREAD)
    return True


def after_a_command(roots: Roots) -> list[str]:
    """Gives the `.git` that was taken back, if it led to a folder outside, which would then be opened to commands."""
    from planlog._adapters.git.program import Config, Git

    entry, own = os.path.join(roots.root, ".git"), own_folder(roots.root)
    leads_out = own is not None and not within(own, roots.root)
    if leads_out:
        os.unlink(entry)
    if leads_out or not os.path.lexists(entry):
        with suppress(FileNotFoundError):
            os.unlink(_path(roots))
        return [entry] * leads_out
    with suppress(PlanError):  # If git cannot read them, all stay under suspicion.
        settings = Config(Git(roots.root)).settings
        _note(roots, [fingerprint(each.key, each.value) for each in settings if each.is_local])
    return []


def is_a_commands(roots: Roots, key: str, value: str) -> bool:
    """Whether a command may have written this setting of the repository's own."""
    noted = _noted(roots)
    return noted == _UNREAD or fingerprint(key, value) in noted


def fingerprint(key: str, value: str) -> str:
    return digest(os.fsencode(f"{key}\n{value}"))


def _noted(roots: Roots) -> list[str] | str:
    try:
        noted: list[str] | str = json.loads(small_file(_path(roots)) or "[]")
    except ValueError:
        return _UNREAD
    return noted


def _note(roots: Roots, noted: list[str] | str) -> None:
    path = _path(roots)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    put_unsynced(path, json.dumps(noted).encode())


def _path(roots: Roots) -> str:
    return os.path.join(roots.home, "syncs", "made", digest(os.fsencode(roots.root)).removeprefix("sha256:"))
