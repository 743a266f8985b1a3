"""Whether what a commit holds is what planlog saw in the workspace, allowing for what git converts on the way."""

import os
from collections.abc import Mapping
from contextlib import suppress

from planlog._adapters.changes.store import Store
from planlog._adapters.git import objects
from planlog._adapters.git.objects import FILE, LINK, PROGRAM, SUBMODULE
from planlog._adapters.git.program import Git
from planlog._adapters.paths import within
from planlog._adapters.view import Overlay
from planlog._core.changes import FileState
from planlog._core.fingerprints import digest
from planlog._core.ports import Roots
from planlog._core.problems import PlanError


def as_blobs(roots: Roots, seen: Mapping[str, set[str]], blobs: Mapping[str, set[str]]) -> dict[tuple[str, str], str]:
    """For each path and digest that was seen there, the one of that path's blobs which git makes of it, if any."""
    git = Git(roots.root)
    digests = objects.digests(git, (name for path in seen for name in blobs.get(path, ())))
    known = {(path, each): name for path in seen for name in blobs.get(path, ()) for each in digests.get(name, ())}
    unmatched = [(path, each) for path in seen if blobs.get(path) for each in seen[path] if (path, each) not in known]
    converted = objects.with_converted_endings(git, list({path for path, _ in unmatched}))
    store, view = Store(roots.home), Overlay(roots.root)
    for path, each in unmatched:
        with suppress(PlanError):
            if path in converted:
                data = view.read(path) if view.digest(path) == each else store.read(each)
                if name := known.get((path, digest(objects.without_returns(data)))):
                    known[path, each] = name
    return known


def unlike(roots: Roots, commit: str, files: Mapping[str, FileState]) -> list[str]:
    """The paths at which a commit differs from these files. Those that git does not track are disregarded."""
    git = Git(roots.root)
    tree = objects.tree(git, commit)
    submodules = {path: entry.object for path, entry in tree.items() if entry.mode == SUBMODULE}
    differing = [path for path, recorded in submodules.items() if _submodule_differs(roots, path, recorded, files)]
    tree = {path: entry for path, entry in tree.items() if path not in submodules}
    seen = {path: {files[path].digest} for path in tree if path in files}
    same = as_blobs(roots, seen, {path: {entry.object} for path, entry in tree.items()})
    alike = {FILE: FILE, LINK: LINK, PROGRAM: PROGRAM if objects.tracks_modes(git) else FILE}
    for path, entry in tree.items():
        state = files.get(path)
        if not state or (path, state.digest) not in same or alike[state.git_mode] != alike.get(entry.mode):
            differing.append(path)
    if extra := [path for path in files if path not in tree and not within(path, *submodules)]:
        staged = set(git.ask("ls-files", "-z").split("\0"))
        differing += [path for path in extra if path in staged]
        gone = [path for path in extra if path not in staged and not os.path.lexists(os.path.join(roots.root, path))]
        differing += gone if gone and (differing or _has_tracked(git, gone)) else ()
    return sorted(differing)


def _has_tracked(git: Git, paths: list[str]) -> bool:
    """Whether any commit had one of them. It may then have been another branch's file, and not an untracked one."""
    if any(mark in path for path in paths for mark in "\r\n"):
        return True  # git reads them a line at a time.
    asked = git.fed(os.fsencode("\n".join(["--", *paths, ""])))
    return bool(asked.ask("--literal-pathspecs", "rev-list", "-1", "--all", "--reflog", "--full-history", "--stdin"))


def _submodule_differs(roots: Roots, path: str, recorded: str, files: Mapping[str, FileState]) -> bool:
    inside = {name.removeprefix(f"{path}/"): state for name, state in files.items() if name.startswith(f"{path}/")}
    top = os.path.join(roots.root, path)
    if not inside:
        return False  # It is not checked out, so no command saw any version of it.
    return (
        os.path.realpath(top) != top
        or not Git(top).commit(recorded)
        or bool(unlike(roots._replace(root=top), recorded, inside))
    )
