"""Where a workspace's drafts lie in the home.

Each has a folder that is named by a random token. It counts as a draft only while it holds a label, which is written
last and removed first, so one that is half made or half removed is never used.
"""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from planlog._adapters.folders import locked
from planlog._core.ports import DraftRoots, Roots
from planlog._core.problems import PlanError, refusal
from planlog._disk import entry_at, put_new, sync_path

_NAME = re.compile(r"\w[\w.+-]{0,63}")
_LABEL = "label.json"


class Draft(NamedTuple):
    name: str
    workspace: str
    folder: str
    trial: bool = False
    """Made by `try`, and dropped when its landing ends."""
    git_folders: tuple[str, ...] = ()
    """The repository's folders outside the workspace, of which it has copies too."""
    borrowed: tuple[tuple[str, str], ...] = ()
    """Each folder of git objects that it reads from the workspace, and the link by which it does."""
    updating: bool = False

    @property
    def token(self) -> str:
        return os.path.basename(self.folder)

    @property
    def home(self) -> str:
        return os.path.normpath(f"{self.folder}/../../..")

    @property
    def mirror(self) -> str:
        """Each copy lies under this at its original's whole path, so that relative pointers between them hold."""
        return os.path.join(self.folder, "fs")

    @property
    def root(self) -> str:
        return self.mirror + self.workspace.rstrip("/")

    @property
    def roots(self) -> Roots:
        shown = DraftRoots(self.name, self.folder, self.mirror, self.borrowed, self.git_folders)
        return Roots(self.root, self.home, draft=shown)

    def label(self) -> None:
        stated = {key: value for key, value in self._asdict().items() if key != "folder"}
        with entry_at(self.folder, _LABEL) as entry:
            put_new(entry, json.dumps(stated).encode(), os.urandom(6).hex(), 0o600, replace=True)


class Shelf:
    def __init__(self, home: str, workspace: str) -> None:
        self.home, self.workspace = home, workspace
        self.folder = os.path.join(home, "drafts", hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16])

    def drafts(self) -> list[Draft]:
        return sorted(filter(None, map(_labelled, _folders(self.folder))))

    def find(self, name: str) -> Draft | None:
        checked_name(name)
        return next((draft for draft in self.drafts() if draft.name == name), None)

    def require(self, name: str) -> Draft:
        if draft := self.find(name):
            # A command can close the draft's top folder, which nobody could then lock, read or mend.
            with suppress(OSError):
                if not os.access(draft.root, os.R_OK | os.X_OK):
                    os.chmod(draft.root, stat.S_IRWXU)
            return draft
        others = ", ".join(draft.name for draft in self.drafts()[:20])
        hint = f"Open it with `planlog draft open {name}`." + f" There are: {others}." * bool(others)
        raise refusal("not_found", f"This workspace has no draft {name}.", hint)

    def new(self, name: str, *, trial: bool) -> Draft:
        return Draft(checked_name(name), self.workspace, os.path.join(self.folder, os.urandom(6).hex()), trial)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held while a draft is made or removed. Under it, a folder without a label is a dead process's."""
        for folder in (self.home, os.path.dirname(self.folder), self.folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        with locked(self.folder):
            yield


def leftovers(shelf: str) -> list[str]:
    return [folder for folder in _folders(shelf) if not os.path.lexists(os.path.join(folder, _LABEL))]


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        hint = "Use up to 64 letters, digits and _ . + -, starting with a letter or digit: fix-login."
        raise refusal("invalid_args", f"{name!r:.80} is not a name for a draft.", hint)
    return name


def unlabel(draft: Draft) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(draft.folder, _LABEL))
        sync_path(draft.folder)


@contextmanager
def with_clear_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unusable(doing, error) from error


def _folders(shelf: str) -> list[str]:
    try:
        return [os.path.join(shelf, name) for name in os.listdir(shelf) if name != "lock"]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _labelled(folder: str) -> Draft | None:
    try:
        with open(os.path.join(folder, _LABEL), "rb") as file:
            stated: dict[str, Any] = json.load(file)
        stated |= {"git_folders": tuple(stated["git_folders"]), "borrowed": tuple(map(tuple, stated["borrowed"]))}
        return Draft(folder=folder, **stated)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        hint = "Its files are under fs/ there. Take what you need, and remove the folder."
        raise refusal("setup", f"The label of the draft in {folder} cannot be read.", hint) from error


def _unusable(doing: str, error: OSError) -> PlanError:
    where = f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
    hint = "No work is lost. Check the free space and the permissions of planlog's home, then try again."
    return refusal("setup", f"{doing}: {error.strerror or error}{where}.", hint)
