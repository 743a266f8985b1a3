"""Protection where a mount alone gives none: for a path that does not exist, and for a link."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Mapping

from planlog._adapters.paths import parents


def needed(protected: Mapping[str, str | None]) -> dict[str, str]:
    """The empty files and folders to make, so that there is something to mount on. Parents come first."""
    missing: dict[str, str] = {}
    for path, kind in protected.items():
        if kind and not os.path.lexists(path):
            missing |= {folder: "folder" for folder in parents(path) if not os.path.lexists(folder)} | {path: kind}
    return dict(sorted(missing.items()))


def make(stand_ins: Mapping[str, str]) -> None:
    """One that cannot be made is left to `restore`."""
    for path, kind in stand_ins.items():
        with contextlib.suppress(OSError):
            if kind == "folder":
                os.mkdir(path)
            else:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o666))


def remove(stand_ins: Mapping[str, str]) -> None:
    """Only those that are still empty."""
    plain = {folder for folder in set(map(os.path.dirname, stand_ins)) if os.path.realpath(folder) == folder}
    for path, kind in reversed(list(stand_ins.items())):
        with contextlib.suppress(OSError):
            if os.path.dirname(path) not in plain or os.path.islink(path):
                continue
            if kind == "folder":
                os.rmdir(path)
            elif os.path.getsize(path) == 0:
                os.unlink(path)


def unmountable(protected: Iterable[str]) -> dict[str, str | None]:
    """The protected links, with their destinations, and the protected paths where there is still nothing."""
    return {path: _destination(path) for path in protected if os.path.islink(path) or not os.path.lexists(path)}


def restore(before: Mapping[str, str | None]) -> list[str]:
    """Put back what `unmountable` saw, and name the paths that had changed."""
    changed = []
    for path, destination in before.items():
        folder = os.path.dirname(path)
        if os.path.realpath(folder) != folder or not os.path.isdir(folder):
            continue
        mode = os.stat(folder).st_mode
        if locked := os.stat(folder).st_uid == os.getuid() and mode & 0o300 != 0o300:
            os.chmod(folder, mode | 0o300)
        if _destination(path) != destination or (destination is None and os.path.lexists(path)):
            with contextlib.suppress(FileNotFoundError):
                (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)
            if destination is not None:
                os.symlink(destination, path)
            changed.append(path)
        if locked:
            os.chmod(folder, mode)
    return changed


def _destination(path: str) -> str | None:
    return os.readlink(path) if os.path.islink(path) else None
