"""What a confined command may write, and what it may not even see."""

import os
from collections.abc import Sequence

from planlog._adapters.git.settings import Settings, git_folder
from planlog._adapters.paths import or_locked_parent, parents, within
from planlog._adapters.sandbox.credentials import credential_paths
from planlog._adapters.sandbox.port import Bounds
from planlog._core.ports import Roots


def bounds_of(roots: Roots, cwd: str, writes: Sequence[str], network: bool) -> Bounds:
    hidden = {roots.home, *(path for path in credential_paths() if not within(roots.root, path))}
    shared = git_folder(roots.root, roots.root)
    wanted = {roots.root, *writes, *([shared] if shared else [])}
    allowed = {path for path in wanted if path == roots.root or not within(path, *hidden)}
    settings = _git_settings(roots.root, cwd, writes)
    # Git ignores an empty folder, and nobody can mistake one for a policy without rules.
    stand_ins = {
        **dict.fromkeys(settings.pointers),
        **dict.fromkeys(settings.files, "file"),
        **dict.fromkeys([*settings.folders, *roots.policy_files], "folder"),
    }
    protected = {
        path: stand_in
        for named, stand_in in stand_ins.items()
        for path in _link_and_destination(named)
        if any(within(path, top) or within(top, path) for top in allowed)
    }
    writable = [path for path in allowed if not within(path, *protected)]
    return Bounds(
        writable=_outermost(writable, unless_under=hidden | {"/"}),
        hidden=_outermost(list(hidden), unless_under=set(writable)),
        protected={path: kind for path, kind in protected.items() if _nearest(path, writable, hidden)},
        network=network,
        scratch=os.path.join(roots.home, "commands"),
    )


def _git_settings(root: str, cwd: str, writes: Sequence[str]) -> Settings:
    settings = Settings()
    settings.add_user()
    for top in {root, cwd, *parents(cwd), *writes}:
        settings.add_checkout(top, root)
    for path in writes:
        if shared := git_folder(path, root):
            settings.add_repository(shared)
    return settings


def _link_and_destination(path: str) -> set[str]:
    folder, name = os.path.split(path)
    return set(map(or_locked_parent, (os.path.join(os.path.realpath(folder), name), os.path.realpath(path))))


def _nearest(path: str, these: list[str], those: set[str]) -> bool:
    """Whether one of `these` is nearer above the path than any of `those`."""
    for folder in parents(path):
        if folder in those or folder in these:
            return folder not in those
    return False


def _outermost(paths: list[str], unless_under: set[str]) -> tuple[str, ...]:
    """A needless mount is not harmless: files cannot be renamed or linked across its edge."""
    return tuple(sorted(path for path in paths if not _nearest(path, paths, unless_under)))
