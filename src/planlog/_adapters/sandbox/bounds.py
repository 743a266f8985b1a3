"""What a confined command may write, and what it may not even see."""

import os
import stat
from collections.abc import Collection, Iterable, Sequence

from planlog._adapters.changes.local import LocalChanges
from planlog._adapters.git.settings import Settings, git_folder
from planlog._adapters.paths import or_locked_parent, parents, within
from planlog._adapters.sandbox.caches import caches
from planlog._adapters.sandbox.credentials import credential_paths
from planlog._adapters.sandbox.lending import Lent
from planlog._adapters.sandbox.port import Bounds, Cache, Launch
from planlog._adapters.sandbox.scratch import Scratch
from planlog._adapters.sandbox.settings import without_credentials
from planlog._core.ports import Roots


def bounds_of(
    roots: Roots, plain: Launch, writes: Sequence[str], network: bool | Sequence[str], run: str, lent: Lent | None
) -> Bounds:
    root, scratch, copies = roots.shown, Scratch(roots), _copies(roots)
    emptied, unreadable = _hidden_by_policy(roots)
    replaced = {
        path: text for path, text in without_credentials(root).items() if not within(path, *emptied, *unreadable)
    }
    # An agent's socket lends a key without showing it, so a target that names the socket itself may have it.
    agents = {path for path in writes if _is_socket(path) and not within(path, roots.home, *emptied)}
    credentials = {path for path in credential_paths() if not within(root, path)} - agents
    hidden = {roots.home, *emptied, *credentials} - replaced.keys()
    shared = None if roots.draft else git_folder(root, root)
    wanted = {root, *copies, *writes, *([shared] if shared else [])}
    allowed = {path for path in wanted if path in (root, *agents) or not within(path, *hidden, *unreadable, *replaced)}
    protected = {
        path: stand_in
        for path, stand_in in _guarded(roots, plain.cwd, writes, copies).items()
        if any(within(path, top) or within(top, path) for top in allowed)
    }
    writable = [path for path in allowed if not within(path, *protected)]
    found = caches(os.environ, scratch.caches, plain.argv if network else ())
    return Bounds(
        writable=tuple(sorted({*_outermost(writable, unless_under=hidden | {"/"}), *copies})),
        hidden=_outermost(hidden, unless_under=writable),
        unreadable=_outermost(unreadable, ()),
        replaced=replaced,
        protected={path: kind for path, kind in protected.items() if _nearest(path, writable, hidden)},
        copies=copies,
        borrowed={at: real for real, at in roots.draft.borrowed} if roots.draft else {},
        lent=lent,
        caches=_private(found, [*writable, *hidden, "/dev", "/proc", "/run", "/sys"]),
        temp=scratch.temp(run),
        scratch=scratch.folder,
        network=network is True,
    )


def _hidden_by_policy(roots: Roots) -> tuple[set[str], set[str]]:
    """Those that look empty, so that a program which loads its `.env` still starts, and those that cannot be opened.

    The latter are what git does not ignore, and `git commit -a` would commit as empty. A draft sees lent folders too.
    """
    found = {path for top in {roots.root, roots.shown} for path in roots.hidden.paths(top)} if roots.hidden else set()
    inside = [path for path in found if not os.path.isabs(path)]
    shut = set(inside) - LocalChanges(roots).ignored_among(inside) if inside else set()
    return {os.path.join(roots.shown, path) for path in found - shut}, {f"{roots.shown}/{path}" for path in shut}


def _is_socket(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISSOCK(os.stat(path).st_mode)


def _copies(roots: Roots) -> dict[str, str]:
    if roots.draft is None:
        return {}
    tops = {roots.shown, *roots.draft.git_folders}
    return {top: roots.draft.mirror + top for top in _outermost(tops, ())}


def _guarded(roots: Roots, cwd: str, writes: Sequence[str], copies: dict[str, str]) -> dict[str, str | None]:
    """What decides what git and planlog will do, each with its stand-in."""
    settings = Settings()
    settings.add_user()
    here = os.path.normpath(os.path.join(roots.root, os.path.relpath(cwd, roots.shown)))
    outside = [path for path in writes if not within(path, *copies)]
    for top in {roots.root, here, *parents(here), *outside}:
        settings.add_checkout(top, roots.root)
    shared = [git_folder(path, roots.root) for path in outside]
    for folder in filter(None, [*shared, *(copy for copy in copies.values() if copy != roots.root)]):
        settings.add_repository(folder)
    # Git ignores an empty folder, and nobody can mistake one for a policy without rules.
    stand_ins = {
        **dict.fromkeys(settings.pointers),
        **dict.fromkeys(settings.files, "file"),
        **dict.fromkeys([*settings.folders, *roots.policy_files], "folder"),
    }
    return {roots.as_shown(path): kind for named, kind in stand_ins.items() for path in _link_and_destination(named)}


def _private(found: Iterable[Cache], decided: list[str]) -> tuple[Cache, ...]:
    """A variable that names the user's whole folder, or the machine, names no cache."""
    home = os.path.realpath(os.path.expanduser("~"))
    by_path = {cache.path: cache for cache in found if not within(home, cache.path) and cache.path != "/tmp"}
    return tuple(by_path[path] for path in _outermost(by_path, ()) if not within(path, *decided))


def _link_and_destination(path: str) -> set[str]:
    folder, name = os.path.split(path)
    return set(map(or_locked_parent, (os.path.join(os.path.realpath(folder), name), os.path.realpath(path))))


def _nearest(path: str, these: Collection[str], those: Collection[str]) -> bool:
    """Whether one of `these` is nearer above the path than any of `those`."""
    for folder in parents(path):
        if folder in those or folder in these:
            return folder not in those
    return False


def _outermost(paths: Collection[str], unless_under: Collection[str]) -> tuple[str, ...]:
    """A needless mount is not harmless: files cannot be renamed or linked across its edge."""
    return tuple(sorted(path for path in paths if not _nearest(path, paths, unless_under)))
