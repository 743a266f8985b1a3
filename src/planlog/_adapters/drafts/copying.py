"""Copy a workspace's watched files into a draft."""

import os
import stat
from collections.abc import Callable, Collection, Mapping

from planlog._adapters.copying import copy_file

Progress = Callable[[int, int], None]
MANY_FILES = 1000
"""Fewer take too short a time to tell of."""


def copy_watched(
    folders: Mapping[str, int], files: Collection[str], source: str, target: str, progress: Progress
) -> None:
    os.makedirs(target)
    for folder, mode in sorted(folders.items()):
        os.mkdir(f"{target}/{folder}", mode | stat.S_IRWXU)
    for done, path in enumerate(sorted(files), 1):
        copy_file(f"{source}/{path}", f"{target}/{path}")
        if len(files) >= MANY_FILES:
            progress(done, len(files))
