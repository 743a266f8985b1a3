"""The git program, with an environment and settings that leave it nothing to ask and nothing extra to do."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from planlog._adapters.git import names
from planlog._adapters.paths import within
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
    "credential.interactive": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "safe.bareRepository": "explicit",
    "submodule.recurse": "false",
}
_NO_HOOKS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "protocol.ext.allow": "never"}
_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Git:
    """Starts git in a workspace. By default it runs no hook and reaches no remote."""

    root: str
    hooks: bool = False
    online: bool = False
    stdin: int | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def configured(self, settings: Mapping[str, str]) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def run(self, *words: str, limits: Limits = _DEFAULT_LIMITS) -> Ended:
        environment = self._environment()
        argv = [find_program(self.root)]
        settings = {**_SETTINGS, **({} if self.hooks else _NO_HOOKS), **self.settings}
        # Unlike -c, --config-env takes a key with "=" in it; and a git too old for it stops instead of ignoring it.
        for number, (key, value) in enumerate(settings.items()):
            environment[f"PLANLOG_GIT_{number}"] = value
            argv.append(f"--config-env={key}=PLANLOG_GIT_{number}")
        try:
            return child.run([*argv, *words], self.root, environment, limits, self.stdin)
        except OSError as error:
            raise refusal("setup", f"git could not be started: {error.strerror}.", "Check that git runs.") from error

    def ask(self, *words: str) -> str:
        """The answer to a question that a sound repository can always answer."""
        ended = self.run(*words)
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
    """PATH without the folders where a plan could leave a `git` or an `ssh` of its own."""
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    outside = [f for f in folders if not within(f, root) and not within(os.path.realpath(f), root)]
    return os.pathsep.join(outside) or os.devnull


def _text(ended: Ended) -> str:
    return os.fsdecode(ended.output).removesuffix("\n")


class Setting(NamedTuple):
    key: str
    """With its first and last part in lower case."""
    value: str
    file: str | None


class Config:
    def __init__(self, git: Git) -> None:
        fields = git.ask("config", "--list", "--null", "--show-origin").split("\0")
        self.settings = [_setting(origin, entry) for origin, entry in zip(fields[::2], fields[1::2], strict=False)]

    def all(self, key: str) -> list[str]:
        return [setting.value for setting in self.settings if setting.key == key]

    def last(self, key: str) -> str | None:
        return next(reversed(self.all(key)), None)

    def names(self, section: str, variables: str) -> list[str]:
        """Every NAME for which `section.NAME.variable` is set, where `variables` is a regex."""
        pattern = re.compile(rf"{section}\.(.*)\.(?:{variables})")
        return list(dict.fromkeys(found[1] for setting in self.settings if (found := pattern.fullmatch(setting.key))))


def _setting(origin: str, entry: str) -> Setting:
    key, _, value = entry.partition("\n")
    return Setting(key, value, origin.removeprefix("file:") if origin.startswith("file:") else None)
