"""The ways, besides hooks, in which a file that a plan can write would make git run code outside the sandbox."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace

from planlog._adapters.git import made, names
from planlog._adapters.git.folders import git_folders
from planlog._adapters.git.program import FILTER_COMMANDS, Config, Git
from planlog._adapters.git.repository import Repository
from planlog._adapters.paths import within
from planlog._core.ports import Roots
from planlog._core.problems import refusal

_COMMAND_KEYS = re.compile(
    r"core\.(?:sshcommand|gitproxy|alternaterefscommand)|credential\.(?:.*\.)?helper"
    r"|remote\..*\.(?:uploadpack|receivepack)|gpg\.(?:.*\.)?(?:program|defaultkeycommand)"
)
_TRUSTED_KEYS = re.compile(
    rf"{_COMMAND_KEYS.pattern}|remote\..*\.vcs|(?:http|include|includeif)\..*|lfs\.(?:custom|ext|stand|stor).*"
)
"""Those that only the user may set: besides commands, they name files to read or write."""
_COMMAND_VARIABLES = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_PROXY_COMMAND")
_LFS_COMMAND = re.compile(r"git-lfs (?:clean|smudge|filter-process)(?: --skip)?(?: -- %f| %f)?")

HOOKS_HINT = "If you trust that code, allow it with the option hooks, as in sync_remote(op({op}, [hooks]))."


def require_none(roots: Roots, repository: Repository, remote_urls: Sequence[str], op: str) -> None:
    if reason := next(_exposures(roots, repository, remote_urls), None):
        message = f"{names.printable(reason)}, so a plan could make git run code outside the sandbox."
        raise refusal("unsupported", message, HOOKS_HINT.format(op=op))


def untrusted_filters(config: Config) -> list[str]:
    """Every content filter but Git LFS as it installs itself, whose commands name nothing in the workspace."""

    def is_lfs(name: str) -> bool:
        commands = (config.last(f"filter.{name}.{command}") for command in FILTER_COMMANDS)
        return all(_LFS_COMMAND.fullmatch(command) for command in commands if command)

    return [name for name in config.filters if not is_lfs(name)]


def needed_filter(git: Git, drivers: Sequence[str], old: str | None, new: str) -> tuple[str, str] | None:
    """A path that moving from one commit to another would write through one of these filters, and the filter."""
    if not drivers:
        return None
    listing = ("diff-tree", "--diff-filter=d", old) if old else ("ls-tree",)
    paths = os.fsencode(git.ask(listing[0], "-r", "-z", "--name-only", *listing[1:], new))
    with tempfile.TemporaryDirectory() as folder:
        # The attributes that count are the new commit's, which git reads only from an index.
        scratch = replace(git, variables={"GIT_INDEX_FILE": os.path.join(folder, "index")})
        scratch.configured({"core.splitIndex": "false"}).ask("read-tree", new)
        fields = scratch.fed(paths).ask("check-attr", "--cached", "--stdin", "-z", "filter")
    rows = fields.split("\0")
    return next(((path, name) for path, name in zip(rows[::3], rows[2::3], strict=False) if name in drivers), None)


def _exposures(roots: Roots, repository: Repository, remote_urls: Sequence[str]) -> Iterator[str]:
    root, settings = repository.root, repository.config.settings
    for file in dict.fromkeys(setting.file for setting in settings):
        if file and _writable(root, file):
            yield f"git reads settings from {_relative(root, file)} in the workspace"
    for key, value, _, is_local in settings:
        if is_local and _TRUSTED_KEYS.fullmatch(key) and made.is_a_commands(roots, key, value):
            yield f"A command made this repository and set git's {key.partition('.')[0]}.{key.rpartition('.')[2]}"
    commands = [(setting.key, setting.value) for setting in settings if _COMMAND_KEYS.fullmatch(setting.key)]
    for key, command in [*commands, *((name, os.environ.get(name, "")) for name in _COMMAND_VARIABLES)]:
        if file := _named_file(root, command):
            section, name = key.partition(".")[0], key.rpartition(".")[2]  # Between them there may be a URL.
            yield f"git's {key if section == name else f'{section}.{name}'} uses {file} in the workspace"
    for path in filter(None, map(names.local_path, remote_urls)):
        if within(os.path.realpath(os.path.join(root, path)), root) or _writable(root, path):
            yield "The remote repository, with its hooks and settings, is inside the workspace"


def _named_file(root: str, command: str) -> str | None:
    words = re.findall(r"[^\s\"'`;|&()<>=!]+", command)
    if words and "/" not in words[0]:
        del words[0]  # The shell looks this one up in PATH.
    for word in [command, *words] if "/" in command else words:
        path = os.path.expanduser(os.path.expandvars(word))
        if os.path.isfile(os.path.join(root, path)) and _writable(root, path):
            return _relative(root, path)
    return None


def _writable(root: str, path: str) -> bool:
    """Whether a plan could change the file, or a link on the way to it."""
    absolute = os.path.join(root, path)
    forms = (os.path.normpath(absolute), os.path.realpath(absolute))
    protected = (os.path.join(root, ".git"), *git_folders(root))
    return any(within(form, root) and not within(form, *protected) for form in forms)


def _relative(root: str, path: str) -> str:
    return os.path.relpath(os.path.join(root, path), root)
