"""Copy a workspace's watched files into a draft."""

import os
import stat
from collections.abc import Callable, Collection, Iterable

from planlog._adapters.changes.scan import Scan
from planlog._adapters.copying import copy_file

Progress = Callable[[int, int], None]


def copy_watched(
    scanned: Scan, folders: Iterable[str], files: Collection[str], source: str, target: str, progress: Progress
) -> None:
    os.makedirs(target)
    for folder in sorted(folders):
        os.mkdir(f"{target}/{folder}", scanned.folders[folder] | stat.S_IRWXU)
    for done, path in enumerate(sorted(files), 1):
        copy_file(f"{source}/{path}", f"{target}/{path}")
        progress(done, len(files))
