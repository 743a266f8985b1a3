"""Measure, copy and remove a file, a link or a whole folder. No link is ever followed."""

import errno
import hashlib
import heapq
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from planlog._adapters.view import Overlay, kind_of, unreadable
from planlog._core.effects import ABSENT, NOTHING
from planlog._core.ports import View
from planlog._core.problems import refusal
from planlog._disk import Entry, entry_at, scratch_name, sync_path

_MAX_DEPTH = 200
"""Copying and removing recurse, so a deeper tree could not be saved."""
_MAX_LISTED = 40


class Measure(NamedTuple):
    digest: str = ABSENT
    """Over every name, kind and content in the tree. For a single file it is that file's own digest."""
    files: int = 0
    size: int = 0
    repository: str | None = None
    """A `.git` in the tree. Measuring stops there, as such a tree is never deleted."""
    listed: tuple[str, ...] = ()
    """What is nearest the top of a folder, by name. A folder's name ends in a slash."""
    unlisted: int = 0
    contents: Mapping[str, str] = NOTHING
    """As `contents_under` gives them."""


def measure(path: str, view: View) -> Measure:
    assert isinstance(view, Overlay)
    if view.kind(path) is None:
        return Measure()
    rows, size = [], 0
    try:
        for name, status in _walk(path, view):
            if name.rpartition("/")[2].lower() == ".git":
                return Measure(repository=name)
            rows.append((name.removeprefix(path), _content(name, status, view)))
            if rows[-1][1].startswith("sha256:"):
                size += view.size(name) if status is None else status.st_size
    except OSError as error:
        raise unreadable(path, error) from error
    files = sum(content != "folder" for _, content in rows)
    contents = {path + name: content for name, content in rows}
    if view.kind(path) == "file":
        return Measure(rows[0][1], files, size, contents=contents)
    inside = [path + name + "/" * (content == "folder") for name, content in rows if name]
    listed = sorted(heapq.nsmallest(_MAX_LISTED, inside, key=lambda name: (name.count("/", 0, -1), name)))
    return Measure(tree_digest(rows), files, size, None, tuple(listed), len(inside) - len(listed), contents)


def tree_digest(contents: Iterable[tuple[str, str]]) -> str:
    """Each name starts with a slash, except the top's, which is empty."""
    whole = hashlib.sha256()
    for name, content in sorted(contents):
        whole.update(os.fsencode(f"{name}\0{content}\0"))
    return "tree:" + whole.hexdigest()


EMPTY_FOLDER = tree_digest([("", "folder")])


def contents_under(top: str, view: Overlay) -> dict[str, str]:
    """What stands for each path of a tree in its digest."""
    try:
        return {path: _content(path, status, view) for path, status in _walk(top, view)}
    except OSError as error:
        raise unreadable(top, error) from error


def copy_tree(source: str, destination: str) -> None:
    """A synced copy with modes, times, links, empty folders and, where it may be set, the owner."""
    status = os.lstat(source)
    if stat.S_ISDIR(status.st_mode):
        os.mkdir(destination, 0o700)
        for name in os.listdir(source):
            copy_tree(os.path.join(source, name), os.path.join(destination, name))
    else:
        shutil.copyfile(source, destination, follow_symlinks=False)
    if not stat.S_ISLNK(status.st_mode):
        sync_path(destination)
    if os.geteuid() == 0:
        os.lchown(destination, status.st_uid, status.st_gid)
    shutil.copystat(source, destination, follow_symlinks=False)


def set_aside(entry: Entry, attempt: str) -> Entry:
    """Rename a tree before it is taken apart, so that no half of it is ever seen under its name."""
    doomed = entry.beside(scratch_name(attempt))
    try:
        entry.move_to(doomed)
    except OSError as error:
        # overlayfs cannot rename a folder that came with a container's image.
        if error.errno != errno.EXDEV:
            raise
        return entry
    return doomed


def remove_path(path: str) -> None:
    with suppress(FileNotFoundError), entry_at(*os.path.split(path)) as entry:
        remove_tree(entry)


def remove_tree(entry: Entry) -> None:
    """Remove whatever is there, read-only folders too."""
    status = entry.status()
    if status is None or not stat.S_ISDIR(status.st_mode):
        entry.unlink()
        return
    folder = entry.open(os.O_RDONLY | os.O_DIRECTORY)
    try:
        if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.fchmod(folder, stat.S_IRWXU)
        for name in os.listdir(folder):
            remove_tree(Entry(folder, name))
    finally:
        os.close(folder)
    os.rmdir(entry.name, dir_fd=entry.folder)


def _walk(top: str, view: Overlay) -> Iterator[tuple[str, os.stat_result | None]]:
    """Each path in the tree, level by level, with its status on disk, or None if an earlier step would write it."""
    played = {path for path in (top, *view.played_under(top)) if view.is_played(path)}
    yield from ((path, None) for path in played)
    on_disk = os.path.join(view.root, top)
    if view.hides(top) or not os.path.lexists(on_disk):
        return
    device = os.lstat(os.path.dirname(on_disk)).st_dev if top != "." else os.lstat(on_disk).st_dev
    paths = [top]
    for path in paths:
        status = os.lstat(os.path.join(view.root, path))
        if path not in played:
            yield path, status
        if stat.S_ISDIR(status.st_mode):
            _require_saveable(path, top, status.st_dev == device)
            children = (f"{path}/{name}" for name in sorted(os.listdir(os.path.join(view.root, path))))
            paths += [child for child in children if not view.hides(child)]


def _require_saveable(folder: str, top: str, same_device: bool) -> None:
    hint = "What cannot be saved for undo is not deleted. Use a command instead."
    if not same_device:
        raise refusal("unsupported", f"{folder} is a mount point.", hint)
    if folder.count("/") - top.count("/") > _MAX_DEPTH:
        raise refusal("unsupported", f"{top} is more than {_MAX_DEPTH} folders deep.", hint)


def _content(path: str, status: os.stat_result | None, view: Overlay) -> str:
    kind = view.kind(path) if status is None else kind_of(status.st_mode)
    if kind == "special":
        message = f"{path} is a device, socket or pipe, which cannot be saved for undo."
        raise refusal("unsupported", message, "Remove it with a command first.")
    if kind == "link":
        return "link:" + view.link_target(path)
    return "folder" if kind == "folder" else view.digest(path)
