"""Which files have something to check."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from planlog._api.arguments import file_bytes
from planlog._core.problems import PlanError, refusal
from planlog._core.text import narrowed

DOCS = (".md", ".markdown", ".mdx", ".myst", ".qmd", ".rmd", ".rst", ".rest", ".org")
_POLICY_CLAUSE = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?[ \t]*+(?:accepts|rejects|issues|holds)\(\s*+["']""")
_FOREIGN_FOLDERS = (".git", ".hg", "node_modules", "__pycache__")
_FOREIGN_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


class Found(NamedTuple):
    path: str
    is_checked: bool


def is_doc(path: str) -> bool:
    return path.lower().endswith(DOCS)


def is_policy(path: str) -> bool:
    return path.lower().endswith(".pl")


def is_checked(path: str, *, named: bool) -> bool:
    """A Prolog file that is only met in a folder is taken for a policy if it carries an example plan."""
    if not is_policy(path):
        return is_doc(path)
    try:
        return named or bool(_POLICY_CLAUSE.search(narrowed(file_bytes(path))[0]))
    except PlanError:
        return True  # Its check will say why it cannot be read.


def files_at(path: str) -> Iterator[Found]:
    """The file itself, or those in a folder, in the order of their names."""
    if os.path.isdir(path):
        yield from _files_under(path)
    elif not os.path.exists(path):
        raise refusal("not_found", f"There is no file or folder {path}.", "Paths are relative to the current folder.")
    elif os.path.isfile(path) and is_checked(path, named=True):
        yield Found(path, True)
    else:
        hint = f"Name folders, docs ({', '.join(DOCS)}) or policies (.pl)."
        raise refusal("unsupported", f"{path} is not a kind of doc that planlog reads, or a policy.", hint)


def _files_under(top: str) -> Iterator[Found]:
    for folder, folders, names in os.walk(top, onerror=lambda error: _unreadable(top, error)):
        folders[:] = sorted(name for name in folders if not _is_foreign(folder, name))
        for path in (os.path.join(folder, name) for name in sorted(names)):
            # A link that leads nowhere is kept, to be reported. A pipe would never end.
            if os.path.isfile(path) or not os.path.exists(path):
                yield Found(path, not _is_hidden(top, path) and is_checked(path, named=False))


def _is_hidden(top: str, path: str) -> bool:
    return any(name.startswith(".") and name != "." for name in os.path.relpath(path, top).split(os.sep))


def _is_foreign(folder: str, name: str) -> bool:
    """Whether a tool fills this folder, with files that are not the project's own."""
    return name in _FOREIGN_FOLDERS or any(os.path.exists(os.path.join(folder, name, mark)) for mark in _FOREIGN_MARKS)


def _unreadable(top: str, error: OSError) -> None:
    if not _is_hidden(top, error.filename):
        raise refusal("unsupported", f"{error.filename} cannot be read: {error.strerror}.", "Check its permissions.")
