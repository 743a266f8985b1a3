"""Fetch, and pull as a fetch followed by a fast-forward."""

import time
from dataclasses import replace

from planlog._adapters.git import exposure, names
from planlog._adapters.git.connection import TRANSFER_SECONDS, Connection
from planlog._adapters.git.program import Git
from planlog._adapters.git.repository import HEADS, Repository
from planlog._adapters.process.child import Limits
from planlog._core.effects import Outcome
from planlog._core.problems import PlanError, refusal

# An empty --refmap keeps the configured refspecs, which may name local branches, from being applied as well.
_FETCH = ("fetch", "--refmap=", "--no-prune-tags")
_CHECKOUT_GRACE_SECONDS = 5.0


def fetch(connection: Connection) -> Outcome:
    repository, remote = connection.repository, connection.remote
    before = repository.tracking_refs()
    _download(connection, repository.fetch_refspecs(remote))
    after = repository.tracking_refs()
    updated = sum(before.get(ref) != after.get(ref) for ref in before.keys() | after.keys())
    upstream = repository.upstream
    branch = upstream.branch if upstream and upstream.remote == remote else None
    ref = repository.tracking_ref(remote, branch) if branch else ""
    return connection.observed(before.get(ref), after.get(ref), branch=branch, updated=updated)


def pull(connection: Connection) -> Outcome:
    tracking = connection.repository.tracking_ref(connection.remote, connection.branch)
    _download(connection, [f"+{HEADS}{connection.branch}:{tracking}"])
    repository = Repository(connection.repository.root)  # Anew, since the download may have taken minutes.
    local = connection.evidence["local"]
    if repository.branch != local:
        message = f"The branch {names.printable(local)} is no longer checked out."
        raise refusal("sync_failed", message, "Switch back to it, or review the step again.")
    before, tip = repository.git.commit("HEAD"), repository.git.commit(tracking)
    if tip is None:
        raise _too_shallow(connection)
    if before and repository.is_ancestor(tip, before):
        return connection.observed(before, before)
    if before and not repository.is_ancestor(before, tip):
        raise _diverged(connection, repository, before, tip)
    return _fast_forward(connection, local, before, tip)


def _download(connection: Connection, refspecs: list[str]) -> None:
    connection.contact("ls-remote", "--heads", "--", connection.remote, HEADS + (connection.branch or "HEAD"))
    ended = connection.require(connection.transfer(*_FETCH, "--", connection.remote, *refspecs))
    if "shallow roots are not allowed" in ended.errors:  # git only warns, and leaves the ref as it was.
        raise PlanError([connection.explain(ended)])


def _fast_forward(connection: Connection, local: str, before: str | None, tip: str) -> Outcome:
    # Either setting can turn --ff-only into a squash or a merge commit.
    git = _checking_out(connection, before, tip).configured(
        {f"branch.{local}.mergeOptions": "", "pull.twohead": "recursive"}
    )
    # Onto a branch with no commit, merge would overwrite ignored files whatever it is told.
    words = ("merge", "--ff-only", "--no-autostash") if before else ("checkout", "--no-track", "-B", local)
    connection.require_wanted()
    # A checkout that is cut short leaves a mixed tree, so a cancellation gives it a moment to finish.
    patient_until = time.monotonic() + _CHECKOUT_GRACE_SECONDS
    limits = Limits(TRANSFER_SECONDS, cancelled=lambda: time.monotonic() > patient_until and connection.cancelled())
    ended = git.run(*words, "--quiet", "--no-overwrite-ignore", tip, limits=limits)
    after = connection.repository.git.commit("HEAD")
    if after == tip or (ended.ok and after != before):  # A hook may have committed on top.
        return connection.observed(before, after)
    problem = connection.explain(ended)
    if ended.stop or ended.code < 0:
        hint = "Some files may be updated already. Look at `git status`, then resolve the step."
        return Outcome("indeterminate", problem=problem._replace(hint=hint))
    return Outcome("failed", problem=problem)


def _checking_out(connection: Connection, before: str | None, tip: str) -> Git:
    if connection.git.hooks:
        return connection.git
    filters = exposure.untrusted_filters(connection.repository.config)
    if needed := exposure.needed_filter(connection.git, filters, before, tip):
        path, name = map(names.printable, needed)
        message = f"The pull would write {path} through the filter {name}, which runs outside the sandbox."
        raise refusal("sync_failed", message, exposure.HOOKS_HINT.format(op="pull"))
    return replace(connection.git, filters=tuple(set(connection.repository.config.filters) - set(filters)))


def _diverged(connection: Connection, repository: Repository, before: str, tip: str) -> PlanError:
    if repository.shallow and repository.git.find("merge-base", before, tip) is None:
        return _too_shallow(connection)
    ours, theirs = repository.git.ask("rev-list", "--left-right", "--count", f"{before}...{tip}", "--").split()
    theirs_name = f"{connection.remote}/{connection.branch}"
    message = f"The local branch and {theirs_name} have diverged ({ours} ahead, {theirs} behind)."
    return refusal("sync_failed", message, f"A pull only fast-forwards. Merge or rebase onto {theirs_name} first.")


def _too_shallow(connection: Connection) -> PlanError:
    message = f"The history is too shallow to tell whether {connection.remote}/{connection.branch} follows from HEAD."
    return refusal("sync_failed", message, "Run `git fetch --unshallow`, then pull again.")
