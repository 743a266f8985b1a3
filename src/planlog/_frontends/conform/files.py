"""Which files have something to check."""

import os
import re
from collections.abc import Iterator
from typing import NoReturn

from planlog._api.arguments import file_bytes
from planlog._core.problems import PlanError, refusal
from planlog._core.text import narrowed

_DOCS = (".md", ".markdown", ".mdx", ".org")
_POLICY_CLAUSE = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?[ \t]*+(?:accepts|rejects|issues|holds)\(\s*+["']""")


def is_org(path: str) -> bool:
    return path.lower().endswith(".org")


def is_policy(path: str) -> bool:
    return path.lower().endswith(".pl")


def is_checked(path: str, *, named: bool) -> bool:
    """A Prolog file that is only met in a folder is taken for a policy if it carries an example plan."""
    if not is_policy(path):
        return path.lower().endswith(_DOCS)
    try:
        return named or bool(_POLICY_CLAUSE.search(narrowed(file_bytes(path))[0]))
    except PlanError:
        return True  # Its check will say why it cannot be read.


def files_at(path: str) -> Iterator[str]:
    """The file itself, or those in a folder, in the order of their names."""
    if os.path.isdir(path):
        yield from _files_under(path)
    elif not os.path.exists(path):
        raise refusal("not_found", f"There is no file or folder {path}.", "Paths are relative to the current folder.")
    elif os.path.isfile(path) and is_checked(path, named=True):
        yield path
    else:
        hint = f"Name folders, docs ({', '.join(_DOCS)}) or policies (.pl)."
        raise refusal("unsupported", f"{path} is not a Markdown, Org or policy file.", hint)


def _files_under(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top, onerror=_unreadable):
        folders[:] = sorted(name for name in folders if not _is_foreign(folder, name))
        for path in (os.path.join(folder, name) for name in sorted(names) if not name.startswith(".")):
            # A link that leads nowhere is kept, to be reported. A pipe would never end.
            if (os.path.isfile(path) or not os.path.exists(path)) and is_checked(path, named=False):
                yield path


def _is_foreign(folder: str, name: str) -> bool:
    return name.startswith(".") or name == "node_modules" or os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))


def _unreadable(error: OSError) -> NoReturn:
    raise refusal("unsupported", f"{error.filename} cannot be read: {error.strerror}.", "Check its permissions.")
