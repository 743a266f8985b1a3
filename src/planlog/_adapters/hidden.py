"""The files that a policy's `hide` facts name, as they are on disk."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence

from planlog._core.globs import leading_folder, matcher


class HiddenFiles:
    """What lies in a hidden folder is hidden, and so is what a hidden link leads to. Letter case does not count."""

    def __init__(self, root: str, home: str, patterns: Sequence[str]) -> None:
        self.patterns, self._root, self._home = tuple(patterns), root, home
        self._exact = [matcher(pattern, below=True) for pattern in patterns]
        self._caseless = [matcher(pattern.lower(), below=True) for pattern in patterns]
        self._linked: set[str] | None = None

    def hides(self, path: str) -> bool:
        return self._fits(path) or any(_within(path, target) for target in self._behind_links())

    def paths(self, root: str | None = None) -> list[str]:
        """The real files and folders that are hidden now. One outside the workspace has its absolute path."""
        root = root or self._root
        found: set[str] = set()
        for folder in {leading_folder(pattern) for pattern in self.patterns}:
            found.update(_real(root, path) for path in self._walk(root, folder))
        # A link to the workspace, or to a folder around it, would hide everything.
        found = {path for path in found if not _within(root, posixpath.normpath(posixpath.join(root, path)))}
        self._linked = {*(self._linked or ()), *(path for path in found if not self._fits(path))}
        return sorted(path for path in found | self._linked if os.path.lexists(os.path.join(root, path)))

    def met_by(self, whole: Iterable[str], single: Iterable[str]) -> list[str]:
        """What no pattern tells of: hidden paths behind a link or in what is taken `whole`, and links to them."""
        whole = set(whole)
        met = {target for path in {*whole, *single} for target in self._behind_links() if _within(path, target)}
        for path in (path for path in whole if not path.startswith("/")):
            absolute = os.path.join(self._root, path)
            if os.path.islink(absolute):
                met.update([path] if self.hides(_real(self._root, path)) else ())
            elif os.path.isdir(absolute):
                inside = (target for target in self._behind_links() if _within(target, path))
                if first := next(inside, None) or next(self._walk(self._root, path), None):
                    met.add(first)
        return sorted(met)

    def _behind_links(self) -> set[str]:
        if self._linked is None:
            self.paths()
        return self._linked or set()

    def _fits(self, path: str) -> bool:
        lower = path.lower()
        return any(fits(path) for fits in self._exact) or any(fits(lower) for fits in self._caseless)

    def _walk(self, root: str, top: str) -> Iterator[str]:
        """The outermost entries that fit, in ignored folders too. `top` may lead through links, and nothing in it."""
        if top != "." and self._fits(top):
            yield top
            return
        pending = ["" if top == "." else f"{top}/"]
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(os.path.join(root, folder)))
            except OSError:
                continue
            for entry in entries:
                if entry.name == ".git" or entry.path == self._home:
                    continue
                if self._fits(folder + entry.name):
                    yield folder + entry.name
                elif entry.is_dir(follow_symlinks=False):
                    pending.append(f"{folder}{entry.name}/")


def _real(root: str, path: str) -> str:
    return os.path.realpath(os.path.join(root, path)).removeprefix(root.rstrip("/") + "/")


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
