"""Where git keeps a workspace's repository, found without starting git."""

import os

_MAX_POINTER_BYTES = 8192


def git_folders(root: str) -> tuple[str, ...]:
    """The real git folder of the repository that holds `root`, then its common folder if that is another."""
    folder = os.path.realpath(root)
    nearest: list[str] = []
    while True:
        dot_git = os.path.join(folder, ".git")
        own = _pointed_at(dot_git, b"gitdir: ") or (os.path.realpath(dot_git) if os.path.isdir(dot_git) else None)
        if own is None and _is_repository(folder):
            own = folder
        if own:
            nearest += [own, _common(own)]
        # git passes over a `.git` that is no repository yet, so an empty one must not hide the real one above it.
        if (own and _is_repository(own)) or folder == os.path.dirname(folder):
            return tuple(dict.fromkeys(nearest))
        folder = os.path.dirname(folder)


def _is_repository(folder: str) -> bool:
    if not os.path.isfile(os.path.join(folder, "HEAD")):
        return False
    return all(os.path.isdir(os.path.join(_common(folder), name)) for name in ("objects", "refs"))


def _common(own: str) -> str:
    return _pointed_at(os.path.join(own, "commondir"), b"") or own


def _pointed_at(file: str, prefix: bytes) -> str | None:
    if not os.path.isfile(file):
        return None
    try:
        with open(file, "rb") as pointer:
            text = pointer.read(_MAX_POINTER_BYTES).partition(b"\0")[0].rstrip(b"\r\n")
    except OSError:
        return None
    if not text.startswith(prefix) or text == prefix:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(file), os.fsdecode(text.removeprefix(prefix))))
