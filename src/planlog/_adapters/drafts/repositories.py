"""Give a draft its own copy of each repository's state. The objects are borrowed, as `git clone --shared` does."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from planlog._adapters.changes.scan import Scan
from planlog._adapters.copying import copy_file
from planlog._adapters.drafts.copying import sync_copies
from planlog._adapters.drafts.shelf import Draft
from planlog._adapters.folders import remove_tree
from planlog._adapters.git.folders import common_folder, git_folders, own_folder, small_file
from planlog._adapters.git.program import Git
from planlog._adapters.paths import parents, within

_REFS = ("HEAD", "packed-refs", "tables.list")
_OBJECTS = re.compile(r"/[0-9a-f]{2}/[0-9a-f]+|/pack/\w+-[0-9a-f]+\.(pack|idx|promisor)")


def git_entries(scanned: Scan) -> list[str]:
    return [path for path in scanned.survey.unwatched if os.path.basename(path) == ".git"]


def mirror_git(draft: Draft, scanned: Scan, known: dict[str, str]) -> tuple[Draft, dict[str, str]]:
    """Copy each git folder whose refs are not as `known` has them, and give their digests. It may be repeated."""
    outer = _outer_top(draft.workspace)
    entries = [os.path.join(draft.workspace, path) for path in git_entries(scanned)]
    entries += [os.path.join(outer, ".git")] if outer else []
    folders = _outermost(entries)
    digests, borrowed = {}, dict(draft.borrowed)
    for folder in folders:
        digests[folder] = _refs_digest(folder)
        if digests[folder] != known.get(folder) and _has_room(draft, folder):
            _replace(draft, folder, borrowed)
    for entry in entries:
        if entry not in folders and not os.path.lexists(draft.mirror + entry) and _has_room(draft, entry):
            _point(draft, entry)
    for above in parents(draft.workspace) if outer else ():
        if outer and within(above, outer):
            remove_tree(f"{draft.mirror}{above}/.gitignore")
            copy_file(f"{above}/.gitignore", f"{draft.mirror}{above}/.gitignore")
    outside = tuple(folder for folder in folders if not within(folder, draft.workspace))
    return draft._replace(git_folders=outside, borrowed=tuple(borrowed.items())), digests


def _outer_top(workspace: str) -> str | None:
    """The top of the repository that the workspace is a subfolder of."""
    if own_folder(workspace) or not git_folders(workspace):
        return None
    return next((above for above in parents(workspace) if own_folder(above)), None)


def _outermost(entries: list[str]) -> list[str]:
    """The git folders that the entries lead to. A submodule's and a linked worktree's lie in another."""
    folders: list[str] = []
    owns = [own for entry in entries if (own := own_folder(os.path.dirname(entry)))]
    for folder in sorted({*owns, *map(common_folder, owns)}):
        # A command can write any path into a `.git` file, and only a repository is to be copied.
        if os.path.isfile(os.path.join(folder, "HEAD")) and not within(folder, *folders):
            folders.append(folder)
    return folders


def _has_room(draft: Draft, original: str) -> bool:
    """A command in the draft may have removed the folder that it belongs in, or put a link there."""
    above = os.path.dirname(draft.mirror + original)
    if os.path.realpath(above) != above:
        return False
    if not within(original, draft.workspace):
        os.makedirs(above, exist_ok=True)
    return os.path.isdir(above)


def _point(draft: Draft, entry: str) -> None:
    """A relative pointer leads to the draft's copy both for a command, which sees it elsewhere, and for us."""
    if own := own_folder(os.path.dirname(entry)):
        with open(draft.mirror + entry, "xb") as file:
            file.write(os.fsencode(f"gitdir: {os.path.relpath(own, os.path.dirname(entry))}\n"))


def _walk(folder: str) -> Iterator[tuple[str, list[str], bool]]:
    """Each folder in a git folder, with its files and links, and whether it has objects. Those are not entered."""
    for above, folders, files in os.walk(folder):
        has_objects = "objects" in folders and "HEAD" in files and "refs" in folders
        links = [name for name in folders if os.path.islink(os.path.join(above, name))]
        folders[:] = sorted(name for name in folders if not (has_objects and name == "objects"))
        names = [name for name in (*files, *links) if not (has_objects and name == "objects")]
        yield above, sorted(name for name in names if not name.endswith(".lock")), has_objects


def _refs_digest(folder: str) -> str:
    digest = hashlib.sha256()
    for above, names, _ in _walk(folder):
        inner = above.removeprefix(folder) + "/"
        for name in names if "/logs/" not in inner else ():
            if name in _REFS or "/refs/" in inner:
                with suppress(OSError), open(os.path.join(above, name), "rb") as file:
                    digest.update(os.fsencode(inner + name) + file.read())
    return digest.hexdigest()


def _replace(draft: Draft, folder: str, borrowed: dict[str, str]) -> None:
    """The new copy is built apart, as nothing may be written through what a command has left in the old."""
    place, key = draft.mirror + folder, _key(folder)
    fresh, aside = (os.path.join(draft.folder, f"git-{key}.{age}") for age in ("new", "old"))
    remove_tree(fresh)
    old = place if os.path.lexists(place) else aside
    for above, names, has_objects in _walk(folder):
        inner = above.removeprefix(folder)
        os.mkdir(fresh + inner)
        for name in names:
            copy_file(os.path.join(above, name), os.path.join(fresh + inner, name))
        if has_objects:
            _borrow(draft, os.path.realpath(f"{above}/objects"), f"{fresh}{inner}/objects", borrowed)
    for above, _, has_objects in _walk(fresh) if os.path.isdir(old) else ():
        earlier = old + above.removeprefix(fresh)
        if has_objects and os.path.realpath(f"{earlier}/objects") == f"{earlier}/objects":
            _keep_commits(earlier, above)
    if old == place:
        sync_copies(fresh)  # The old one is about to go, with the commits that were made in the draft.
        remove_tree(aside)
        os.rename(place, aside)
    os.rename(fresh, place)
    remove_tree(aside)


def _borrow(draft: Draft, objects: str, copy: str, borrowed: dict[str, str]) -> None:
    """A command sees the draft's objects at the workspace's path, so the workspace's need another.

    All that is in `borrowed` is read-only to a command, which keeps it from writing through a hard link.
    """
    link = borrowed[objects] = os.path.join(draft.folder, "borrowed", _key(objects))
    held = borrowed[f"{link}.held"] = f"{link}.held"
    os.makedirs(held, exist_ok=True)
    _hold(objects, held)
    with suppress(FileExistsError):
        os.symlink(objects, link)
    for name in ("info", "pack"):
        os.makedirs(os.path.join(copy, name))
    with open(os.path.join(copy, "info", "alternates"), "wb") as file:
        file.write(os.fsencode(f"{link}\n{held}\n"))


def _hold(objects: str, held: str) -> None:
    """Give each object a hard link, where one can be made, so that it outlasts a `git gc` in the workspace."""
    for above, _, names in os.walk(objects):
        inner = above.removeprefix(objects)
        os.makedirs(held + inner, exist_ok=True)
        for name in names:
            if _OBJECTS.fullmatch(f"{inner}/{name}"):
                with suppress(OSError):
                    os.link(f"{above}/{name}", f"{held}{inner}/{name}", follow_symlinks=False)


def _keep_commits(old: str, fresh: str) -> None:
    """Carry over the refs to commits that were made in the draft. One whose name is taken goes under refs/draft/."""
    before, after = (Git(fresh, variables={"GIT_DIR": folder, "GIT_WORK_TREE": fresh}) for folder in (old, fresh))
    refs, taken = _refs(before), _refs(after)
    differing = {name: commit for name, commit in refs.items() if taken.get(name) != commit}
    answers = after.fed("".join(f"{commit}\n" for commit in differing.values()).encode()).find(
        "cat-file", "--batch-check"
    )
    missing = {line.split()[0] for line in (answers or "").splitlines() if line.endswith(" missing")}
    lacking = {name: commit for name, commit in differing.items() if commit in missing}
    for above, _, names in os.walk(f"{old}/objects"):
        if (inner := above.removeprefix(old)) != "/objects/info":
            os.makedirs(fresh + inner, exist_ok=True)
            for name in names:
                copy_file(os.path.join(above, name), os.path.join(fresh + inner, name))
    for name, commit in lacking.items():
        kept = name.replace("refs/", "refs/draft/", 1) if name in taken else name
        after.run("update-ref", "--create-reflog", "-m", "kept by planlog draft update", kept, commit)
        if kept == "refs/stash" and (log := small_file(f"{old}/logs/refs/stash")):
            with open(f"{fresh}/logs/refs/stash", "wb") as file:
                file.write(log)


def _refs(git: Git) -> dict[str, str]:
    lines = (git.find("for-each-ref", "--format=%(refname) %(objectname)") or "").splitlines()
    return {name: commit for name, _, commit in (line.partition(" ") for line in lines)}


def _key(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
