"""Names of remotes and branches, checked before git can read one as an option, a refspec or a revision."""

import re

from planlog._adapters.git import urls
from planlog._core.problems import refusal

_MAX_LENGTH = 1000
# git's rules for a ref name, and three more: `+main` forces a push, `-x` is an option, `HEAD` is no branch.
_UNFIT = re.compile(r"^[-+]|^(?:@|HEAD)$|[ ~^:?*\[\\]|\.\.|@\{|(?:^|/)(?:[./]|$)|\.lock(?:/|$)|\.$")


def is_plain(name: str) -> bool:
    return len(name) <= _MAX_LENGTH and name.isprintable() and not _UNFIT.search(name)


def require_remote(name: str) -> None:
    if not is_plain(name):
        hint = "Use a name that `git remote` lists, such as origin, and not a URL, a path or an option."
        raise refusal("invalid_args", f"'{urls.shown(name)[:80]}' is not the name of a remote.", hint)


def require_branch(name: str) -> None:
    if not is_plain(name) or name.startswith("refs/"):
        hint = "Use a plain name, such as main, and not a refspec, a full ref or an option."
        raise refusal("invalid_args", f"'{urls.shown(name)[:80]}' is not the name of a branch.", hint)
