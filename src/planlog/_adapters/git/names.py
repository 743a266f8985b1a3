"""Names, URLs and messages that pass between a plan and git: checked on the way in, made fit to show on the way out."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from planlog._core.fingerprints import digest
from planlog._core.problems import refusal

_SCHEME = re.compile(r"(?:\w+::)?[A-Za-z][\w+.-]*://")
_HOST = re.compile(r"(?:\[[^\]]*\]|[^:]*)(?::\d*)?")
_LOGIN_IN_TEXT = re.compile(r"(?<=://)[^\s/]*@")
_CHATTER = re.compile(
    r"hint:|remote:\s*$|(?:remote: )?(?:[A-Z][a-z]+ (?:objects|deltas|files):|Total \d|Delta compression)"
)
_QUOTED_CHARACTERS = 400
_SHORT_SECRET = 5
_MAX_LENGTH = 1000
# git's rules for a ref name, and three more: `+main` forces a push, `-x` is an option, `HEAD` is no branch.
_UNFIT = re.compile(r"^[-+]|^(?:@|HEAD)$|[ ~^:?*\[\\]|\.\.|@\{|(?:^|/)(?:[./]|$)|\.lock(?:/|$)|\.$")


class _Parts(NamedTuple):
    scheme: str
    user: str
    password: str
    rest: str


def is_plain(name: str) -> bool:
    """Whether git can only read it as a name, and not as an option, a refspec or a revision."""
    return len(name) <= _MAX_LENGTH and name.isprintable() and not _UNFIT.search(name)


def require_remote(name: str) -> None:
    if not is_plain(name):
        hint = "Use a name that `git remote` lists, such as origin, and not a URL, a path or an option."
        raise refusal("invalid_args", f"'{shown(name)[:80]}' is not the name of a remote.", hint)


def require_branch(name: str, what: str = "branch") -> None:
    if not is_plain(name) or name.startswith("refs/"):
        hint = "Use a plain name, such as main or v1.0, and not a refspec, a full ref or an option."
        raise refusal("invalid_args", f"'{shown(name)[:80]}' is not the name of a {what}.", hint)


def shown(url: str) -> str:
    """The URL without its login and query, either of which may be a token."""
    scheme, _, _, rest = _split(url)
    return printable(scheme + (rest.partition("?")[0] if scheme else rest))


def pin(urls: Sequence[str], options: Sequence[str] = ()) -> str:
    """A digest of where the URLs lead, and of the options sent there. A new password leaves it as it was."""
    addresses = [f"{part.scheme}{part.user}@{part.rest}" for part in map(_split, urls)]
    return digest(os.fsencode("\0".join([*addresses, *(f"\n{option}" for option in options)])))


def local_path(url: str) -> str | None:
    """The path that a URL names, if it is on this machine."""
    if url.startswith("file://"):
        return "/" + unquote(url.removeprefix("file://")).partition("/")[2]
    return None if ":" in url.partition("/")[0] else os.path.expanduser(url)


def quotation(errors: str, urls: Iterable[str] = ()) -> str:
    """The start and end of what git said, as a sentence on one line with no secret of these URLs in it."""
    errors = _LOGIN_IN_TEXT.sub("", errors)
    for secret in sorted({secret for url in urls for secret in _secrets(url)}, key=len, reverse=True):
        # Masking a short secret inside ordinary words would garble them, and spell it out.
        edge = r"(?<![a-zA-Z]){}(?![a-zA-Z])" if len(secret) < _SHORT_SECRET else "{}"
        errors = re.sub(edge.format(re.escape(secret)), "***", errors)
    said = printable(" ".join(" ".join(line for line in errors.splitlines() if not _CHATTER.match(line)).split()))
    if len(said) > 2 * _QUOTED_CHARACTERS:
        said = f"{said[:_QUOTED_CHARACTERS]} … {said[-_QUOTED_CHARACTERS:]}"
    return f'git said: "{said}".' if said else ""


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def _secrets(url: str) -> set[str]:
    scheme, user, password, rest = _split(url)
    secret = password or (user if "http" in scheme else "")
    query = rest.partition("?")[2] if scheme else ""
    # Where a password has an unescaped delimiter, git and curl take a piece of it for the host and print that.
    pieces = [piece for piece in re.split(r"[@/?#:]", secret) if len(piece) > 2]
    return {secret, unquote(secret), query, *pieces} - {""}


def _split(url: str) -> _Parts:
    scheme = _SCHEME.match(url)
    if not scheme:
        return _Parts("", "", "", url)
    rest = url[scheme.end() :]
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    login, _, host = authority.rpartition("@")
    if not _HOST.fullmatch(host):
        login = rest.rpartition("@")[0]
    user, _, password = login.partition(":")
    return _Parts(scheme.group(), user, password, rest[len(login) :].removeprefix("@"))
