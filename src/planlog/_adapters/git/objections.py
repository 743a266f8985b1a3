"""What git's own settings would have against a push that planlog makes as it is written."""

import os
from collections.abc import Iterator

from planlog._adapters.git import names
from planlog._adapters.git.commits import MOST_LISTED, Stretch
from planlog._adapters.git.objects import SUBMODULE
from planlog._adapters.git.program import Git
from planlog._adapters.git.repository import Repository
from planlog._core.plan import Args
from planlog._core.problems import Problem

_KIND = "risky_push"


def to_a_bare_push(repository: Repository, remote: str) -> str | None:
    config = repository.config
    usual = config.last(f"branch.{repository.branch}.pushremote") or config.last("remote.pushdefault") or remote
    if usual != remote:
        return f"This push goes to the upstream's remote {remote}, but `git push` would go to {names.shown(usual)}."
    if config.last("push.default") == "nothing":
        return "With push.default=nothing, git would refuse a push that does not name its branch."
    return None


def warnings(args: Args, repository: Repository, stretch: Stretch) -> Iterator[Problem]:
    remote, branch = args["remote"], args.get("branch")
    if source := names.printable(args.get("source") or ""):
        message = f"This push moves {branch} on {remote} to the branch {source}, whose upstream it is."
        yield Problem(
            _KIND, message, f"To publish {source} under its own name: sync_remote(push('{remote}', '{source}'))."
        )
    if "objection" in args:
        yield Problem(_KIND, args["objection"], "Name the remote and branch: sync_remote(push(Remote, Branch)).")
    for path, commit in _unpublished_submodules(repository, stretch).items():
        message = f"No remote of the submodule {names.printable(path)} is known to have its commit {commit[:12]}."
        hint = "git's settings ask for submodules to be pushed first, and planlog pushes none. Push it yourself."
        yield Problem(_KIND, message, hint)


def _unpublished_submodules(repository: Repository, stretch: Stretch) -> dict[str, str]:
    config = repository.config
    wanted = config.last("push.recursesubmodules") or ("on-demand" if config.is_on("submodule.recurse") else "no")
    if wanted not in ("check", "on-demand", "only"):
        return {}
    batches = stretch.differences(repository.git, list(stretch.parents)[-MOST_LISTED:])
    changed = (item for batch in batches for each in batch.values() for item in each.items())
    recorded = {(path, new.object): None for path, (_, new) in changed if new and new.mode == SUBMODULE}
    return {path: commit for path, commit in recorded if _is_unpublished(repository.root, path, commit)}


def _is_unpublished(root: str, path: str, commit: str) -> bool:
    if not os.path.lexists(os.path.join(root, path, ".git")):
        return False
    return bool(Git(root, folder=path).find("rev-list", "--max-count=1", commit, "--not", "--remotes", "--"))
