"""The one way in which planlog calls git. It is safe in a repository that a command made or changed.

git runs outside the sandbox, so whatever a repository's files could make it start is switched off here.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from planlog._adapters.git import names
from planlog._adapters.paths import WORKSPACES, within
from planlog._adapters.process import child
from planlog._adapters.process.child import Ended, Limits
from planlog._core.problems import refusal

# The other GIT_ variables choose a repository, an index or a trace file, as they do when planlog runs in a hook.
_INHERITED = (
    "GIT_ALLOW_PROTOCOL",
    "GIT_AUTHOR_",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMITTER_",
    "GIT_CONFIG_",
    "GIT_EXEC_PATH",
    "GIT_HTTP_",
    "GIT_LFS_",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
)
_ENVIRONMENT = {
    "GCM_INTERACTIVE": "never",
    "GIT_ASKPASS": "",
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LANGUAGE": "en",  # Failures are told apart by git's words.
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
}
# A partial clone would otherwise fetch a missing object in the middle of a question.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
_SETTINGS = {
    "core.commitGraph": "false",  # Like grafts and bitmaps, it could tell of another history than the one sent.
    "credential.interactive": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "pack.useBitmaps": "false",
    "safe.bareRepository": "explicit",
    "submodule.recurse": "false",
}
_NO_HOOKS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "protocol.ext.allow": "never"}
# A subcommand must be named here before it can be used, as each has its own ways to start a program.
_START_NOTHING = frozenset(
    "cat-file check-attr config diff-tree for-each-ref ls-tree merge-base merge-file "  # noqa: SIM905
    "remote rev-list rev-parse show-ref symbolic-ref version".split()
)
_TO_BE_GUARDED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("check-ignore", "hash-object", "ls-files", "ls-remote", "merge", "read-tree", "update-ref"), ()),
    # A submodule has settings of its own, which are not read here, so git must not start in one.
    **dict.fromkeys(("diff-files", "diff-index", "status"), ("--ignore-submodules=dirty",)),
    "log": ("--no-ext-diff", "--no-textconv", "--no-show-signature"),
    **dict.fromkeys(("checkout", "fetch", "push"), ("--no-recurse-submodules",)),
}
FILTER_COMMANDS = ("clean", "smudge", "process")
_DEFAULT_LIMITS = Limits()
_LONG_ANSWER = Limits(output_bytes=512 << 20)


@dataclass(frozen=True)
class Git:
    """Starts git in a workspace. By default it runs no hook or filter, and reaches no remote."""

    root: str
    folder: str = ""
    """Where under the root git starts."""
    hooks: bool = False
    online: bool = False
    stdin: int | bytes | None = None
    filters: tuple[str, ...] = ()
    """The content filters that may run although hooks may not."""
    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def configured(self, settings: Mapping[str, str]) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def fed(self, data: bytes) -> Self:
        return replace(self, stdin=data)

    def run(self, *words: str, limits: Limits = _DEFAULT_LIMITS, take: Callable[[bytes], None] | None = None) -> Ended:
        environment = self._environment()
        argv = [find_program(self.root)]
        settings = {**_SETTINGS, **({} if self.hooks else _NO_HOOKS), **self.settings}
        at = next(at for at, word in enumerate(words) if not word.startswith("-"))
        if words[at] not in _START_NOTHING:
            words = (*words[: at + 1], *_TO_BE_GUARDED[words[at]], *words[at + 1 :])
            settings |= {} if self.hooks else self._switched_off()
        # Unlike -c, --config-env takes a key with "=" in it; and a git too old for it stops instead of ignoring it.
        for number, (key, value) in enumerate(settings.items()):
            environment[f"PLANLOG_GIT_{number}"] = value
            argv.append(f"--config-env={key}=PLANLOG_GIT_{number}")
        try:
            with ExitStack() as files:
                stdin = self.stdin
                if isinstance(stdin, bytes):
                    file = files.enter_context(tempfile.TemporaryFile())
                    file.write(stdin)
                    file.seek(0)
                    stdin = file.fileno()
                return child.run(
                    [*argv, *words], os.path.join(self.root, self.folder), environment, limits, stdin, take
                )
        except OSError as error:
            raise refusal("setup", f"git could not be started: {error.strerror}.", "Check that git runs.") from error

    def ask(self, *words: str) -> str:
        """The answer to a question that a sound repository can always answer."""
        ended = self.run(*words, limits=_LONG_ANSWER)
        if not ended.ok:
            message = f"git cannot read the repository. {names.quotation(ended.errors)}".strip()
            raise refusal("unsupported", message, "See what `git status` says in the workspace.")
        return _text(ended)

    def find(self, *words: str) -> str | None:
        """The answer to a question that git may answer by failing."""
        ended = self.run(*words)
        return _text(ended) if ended.ok else None

    def commit(self, name: str) -> str | None:
        """The commit that a full ref name or an object id stands for."""
        if name.startswith("refs/"):
            # rev-parse would go on to try refs/tags/NAME and others.
            found = self.find("show-ref", "--verify", "--hash", name)
            return found or None
        return self.find("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.ask("version"))[:2]))

    def _switched_off(self) -> dict[str, str]:
        """The hooks and filters that the settings define. They are read anew, as a command may have run since."""
        config = Config(replace(self, stdin=None, settings={}))
        off = {f"hook.{name}.enabled": "false" for name in config.names("hook", "command|event")}
        for name in set(config.filters) - set(self.filters):
            off |= {f"filter.{name}.{key}": "" for key in FILTER_COMMANDS} | {f"filter.{name}.required": "false"}
        return off

    def _environment(self) -> dict[str, str]:
        kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
        kept.pop("PLANLOG_MODEL_KEY", None)
        if not self.hooks:
            kept["PATH"] = _search_path(self.root)
        return {**kept, **_ENVIRONMENT, **({} if self.online else _OFFLINE), **self.variables}


def find_program(root: str) -> str:
    program = shutil.which("git", path=_search_path(root))
    if program is None:
        raise refusal("setup", "git is not installed outside the workspace.", "Install git 2.31 or newer.")
    return program


def _search_path(root: str) -> str:
    """PATH without the folders where a plan could leave a `git` or an `ssh` of its own.

    `root` may be only a nested repository, a draft or a scratch folder, while PATH leads into the workspace's `.venv`.
    """
    folders, writable = [folder for folder in os.get_exec_path() if os.path.isabs(folder)], (root, *WORKSPACES.get())
    outside = [f for f in folders if not within(f, *writable) and not within(os.path.realpath(f), *writable)]
    return os.pathsep.join(outside) or os.devnull


def _text(ended: Ended) -> str:
    return os.fsdecode(ended.output).removesuffix("\n")


class Setting(NamedTuple):
    key: str
    """With its first and last part in lower case."""
    value: str
    file: str | None
    is_local: bool
    """Whether it is the repository's own."""


class Config:
    def __init__(self, git: Git) -> None:
        fields = git.ask("config", "--list", "--null", "--show-scope", "--show-origin").split("\0")
        self.settings = list(map(_setting, fields[::3], fields[1::3], fields[2::3]))

    def all(self, key: str) -> list[str]:
        return [setting.value for setting in self.settings if setting.key == key]

    def last(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def is_on(self, key: str, default: bool = False) -> bool:
        value = self.last(key)
        return default if value is None else value.lower() not in ("false", "no", "off", "0", "")

    @property
    def filters(self) -> list[str]:
        return self.names("filter", "|".join(FILTER_COMMANDS))

    def names(self, section: str, variables: str) -> list[str]:
        """Every NAME for which `section.NAME.variable` is set, where `variables` is a regex."""
        pattern = re.compile(rf"{section}\.(.*)\.(?:{variables})")
        return list(dict.fromkeys(found[1] for setting in self.settings if (found := pattern.fullmatch(setting.key))))


def _setting(scope: str, origin: str, entry: str) -> Setting:
    key, has_value, value = entry.partition("\n")
    file = origin.removeprefix("file:") if origin.startswith("file:") else None
    return Setting(key, value if has_value else "true", file, scope in ("local", "worktree"))
