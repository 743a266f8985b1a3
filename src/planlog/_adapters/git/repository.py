"""Read-only questions about the repository whose root is the workspace."""

import os
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from planlog._adapters.git import names
from planlog._adapters.git.program import Config, Git
from planlog._core.problems import PlanError, refusal

HEADS, TAGS = "refs/heads/", "refs/tags/"
_CONFIGURED_HOOKS_SINCE = (2, 54)
_TRACKING = "refs/remotes/"


class Upstream(NamedTuple):
    remote: str
    branch: str


class Repository:
    """A snapshot: each answer is asked for once, when it is first needed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.git = Git(root)
        if not os.path.lexists(os.path.join(root, ".git")):
            raise _not_a_root()
        # This question runs no hook, and with hooks off it could not tell where they are.
        asked = ("--is-shallow-repository", "--is-inside-work-tree", "--show-prefix", "--git-path", "hooks/pre-push")
        answers = Git(root, hooks=True).ask("rev-parse", *asked).split("\n", 3)
        if answers[1:3] != ["true", ""]:
            raise _not_a_root()
        self.shallow = answers[0] == "true"
        self.pre_push_hook = os.path.join(root, answers[3])

    @cached_property
    def config(self) -> Config:
        return Config(self.git)

    @cached_property
    def branch(self) -> str | None:
        """The branch that is checked out, which may have no commit yet."""
        ref = self.git.find("symbolic-ref", "--quiet", "HEAD") or ""
        return ref.removeprefix(HEADS) if ref.startswith(HEADS) else None

    @cached_property
    def remotes(self) -> list[str]:
        return [name for name in self.config.names("remote", "url") if names.is_plain(name)]

    @cached_property
    def upstream(self) -> Upstream | None:
        """The current branch's upstream, if that is one branch of a named remote."""
        if self.branch is None:
            return None
        remote = self.config.last(f"branch.{self.branch}.remote")
        merged = set(self.config.all(f"branch.{self.branch}.merge"))
        if remote is None or remote not in self.remotes or len(merged) != 1:
            return None
        branch = merged.pop().removeprefix(HEADS)
        return Upstream(remote, branch) if names.is_plain(branch) and not branch.startswith("refs/") else None

    def urls(self, remote: str, op: str) -> list[str]:
        """Where git would connect, after `pushurl`, `insteadOf` and `pushInsteadOf`."""
        if remote not in self.remotes:
            hint = f"Its remotes are {', '.join(self.remotes)}." if self.remotes else "Add one with `git remote add`."
            raise refusal("not_found", f"The repository has no remote named {remote}.", hint)
        which = ("--push", "--all") if op == "push" else ()
        return self.git.ask("remote", "get-url", *which, "--", remote).split("\n")

    def fetch_refspecs(self, remote: str) -> list[str]:
        """The configured refspecs that write only remote-tracking refs, or else git's usual one."""
        configured = self.config.all(f"remote.{remote}.fetch")
        safe = [refspec for refspec in configured if refspec.partition(":")[2].startswith(_TRACKING)]
        exclusions = [refspec for refspec in configured if refspec.startswith("^")]
        return [*(safe or [f"+{HEADS}*:{_TRACKING}{remote}/*"]), *exclusions]

    def mapped_ref(self, remote: str, branch: str) -> str | None:
        """The local ref in which the configuration keeps a copy of a remote's branch."""
        mapped = (_map(refspec, HEADS + branch) for refspec in self.config.all(f"remote.{remote}.fetch"))
        return next(filter(None, mapped), None)

    def tracking_ref(self, remote: str, branch: str) -> str:
        mapped = self.mapped_ref(remote, branch)
        return mapped if mapped and mapped.startswith(_TRACKING) else f"{_TRACKING}{remote}/{branch}"

    def tracking_refs(self) -> dict[str, str]:
        lines = self.git.ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)", _TRACKING).split("\n")
        rows = (line.split(" ") for line in lines if line)
        return {ref: commit for ref, commit, alias_of in rows if not alias_of}

    def tracked_commits(self, remote: str) -> dict[str, str]:
        """The tracking refs of one remote. A command can write them, so they are only a first guess."""
        back = [":".join(refspec.removeprefix("+").split(":")[::-1]) for refspec in self.fetch_refspecs(remote)]
        back.append(f"{_TRACKING}{remote}/*:*")
        return {ref: commit for ref, commit in self.tracking_refs().items() if any(_map(each, ref) for each in back)}

    @property
    def push_options(self) -> list[str]:
        """An empty one clears those before it."""
        return list(takewhile(bool, reversed(self.config.all("push.pushoption"))))[::-1]

    def configured_hooks(self, event: str) -> list[str]:
        """The hooks that git's settings define for an event, if this git would run them."""
        config = self.config
        found = [
            name
            for name in config.names("hook", "event")
            if event in takewhile(bool, reversed(config.all(f"hook.{name}.event")))
            and all(config.is_on(f"hook.{each}.enabled", True) for each in (name, event))
        ]
        return found if found and self.git.version() >= _CONFIGURED_HOOKS_SINCE else []

    def subject(self, commit: str) -> str:
        answer = self.git.ask("rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%s", commit, "--")
        return names.printable(answer.partition("\n")[2][:100])

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.run("merge-base", "--is-ancestor", older, newer).ok


def _map(refspec: str, ref: str) -> str | None:
    source, _, destination = refspec.removeprefix("+").partition(":")
    start, star, end = source.partition("*")
    if not star:
        return destination if source == ref else None
    if ref.startswith(start) and ref[len(start) :].endswith(end):
        return destination.replace("*", ref[len(start) :].removesuffix(end))
    return None


def _not_a_root() -> PlanError:
    hint = "Give the folder that holds .git as the workspace, with --workspace DIR."
    return refusal("unsupported", "The workspace is not the root of a git repository.", hint)
