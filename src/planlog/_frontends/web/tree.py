"""The files of a page as a tree of folders."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from planlog._frontends.overview import FileLine, by_file, tree_order
from planlog._frontends.web.cards import File


class Leaf(NamedTuple):
    line: FileLine
    keys: list[str]


@dataclass
class Folder:
    folders: dict[str, "Folder"] = field(default_factory=dict)
    leaves: list[Leaf] = field(default_factory=list)


def tree_of(files: Iterable[File]) -> Folder:
    listed, keys, top = [file for file in files if file.patch.path], dict[str, list[str]](), Folder()
    for file in listed:
        keys.setdefault(file.patch.path, []).append(file.key)
    for line in sorted(by_file((file.step, file.patch) for file in listed), key=lambda line: tree_order(line.path)):
        folder = top
        # A browser, too, nests only so deep.
        for name in line.path.split("/")[:-1][:40]:
            folder = folder.folders.setdefault(name, Folder())
        folder.leaves.append(Leaf(line, keys[line.path]))
    return _joined(top)


def _joined(folder: Folder) -> Folder:
    """A folder that holds only a folder shares its row."""
    folders = {}
    for name, inner in folder.folders.items():
        while len(inner.folders) == 1 and not inner.leaves:
            [(below, inner)] = inner.folders.items()
            name += f"/{below}"
        folders[name] = _joined(inner)
    return Folder(folders, folder.leaves)
