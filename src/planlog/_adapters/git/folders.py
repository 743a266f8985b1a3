"""Where git keeps a workspace's repository, found without starting git."""

import os

from planlog._adapters.view import open_plainly

_MOST_READ = 1 << 20


def git_folders(root: str) -> tuple[str, ...]:
    """The real git folder of the repository that holds `root`, then its common folder if that is another."""
    folder = os.path.realpath(root)
    nearest: list[str] = []
    while True:
        own = own_folder(folder)
        if own is None and _is_repository(folder):
            own = folder
        if own:
            nearest += [own, common_folder(own)]
        # git passes over a `.git` that is no repository yet, so an empty one must not hide the real one above it.
        if (own and _is_repository(own)) or folder == os.path.dirname(folder):
            return tuple(dict.fromkeys(nearest))
        folder = os.path.dirname(folder)


def _is_repository(folder: str) -> bool:
    if not os.path.isfile(os.path.join(folder, "HEAD")):
        return False
    common = common_folder(folder)
    return all(os.path.isdir(os.path.join(common, name)) for name in ("objects", "refs"))


def own_folder(top: str) -> str | None:
    """Where the `.git` in a folder leads. In a linked worktree or a submodule it is a file that says so."""
    entry = os.path.join(top, ".git")
    return os.path.realpath(entry) if os.path.isdir(entry) else pointed_at(entry, "gitdir: ")


def common_folder(own: str) -> str:
    """The folder that all worktrees of a repository share."""
    return pointed_at(os.path.join(own, "commondir")) or own


def pointed_at(file: str, prefix: str = "") -> str | None:
    """The real path that one of git's pointer files names, read as git reads it."""
    if not os.path.lexists(file):
        return None
    text = os.fsdecode(small_file(os.path.realpath(file)).partition(b"\0")[0].rstrip(b"\r\n"))
    if not text.startswith(prefix) or text == prefix:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(file), text.removeprefix(prefix)))


def small_file(path: str) -> bytes:
    """The start of a file of settings or rules. A link, a pipe or a missing file holds nothing."""
    try:
        with open(path, "rb", opener=open_plainly) as file:
            return file.read(_MOST_READ) or b""
    except (OSError, ValueError):
        return b""
