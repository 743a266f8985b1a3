"""Why a sync failed, in words that say what to do next."""

import re
from collections.abc import Sequence

from planlog._adapters.git import names
from planlog._adapters.process.child import Ended
from planlog._core.problems import Problem

# git's words, our sentence, our hint. The first that matches is used.
_CAUSES = (
    (
        r"would be overwritten|would be removed|would lose untracked|not uptodate",
        "The pull would overwrite uncommitted, untracked or ignored files, so it changed none.",
        "Commit those files or move them away, then pull again.",
    ),
    (
        r"unmerged files|not concluded your|resolve your current index",
        "The repository is in the middle of a merge.",
        "Finish or abort the merge, then pull again.",
    ),
    (
        r"\.lock': File exists",
        "Another git process holds a lock in the repository.",
        "Wait for it to end. If none is running, remove the lock file.",
    ),
    (
        r"shallow update not allowed|shallow roots are not allowed",
        "One of the two repositories is shallow and lacks history that the other needs.",
        "Run `git fetch --unshallow` in the shallow one, then try again.",
    ),
    (
        r"\[rejected\] \((?:fetch first|non-fast-forward)\)",
        "The branch on {remote} has commits that the local one lacks, and a push is never forced.",
        "Pull first. If the two have diverged, merge or rebase, then push again.",
    ),
    (
        r"\[rejected\] \(already exists\)",
        "The remote {remote} has another tag of this name, and a push is never forced.",
        "Give the new one a name of its own.",
    ),
    (
        r"\[remote rejected\]",
        "The remote {remote} refused the push.",
        "Meet the remote's rule, or push to another branch.",
    ),
    (
        r"Host key verification failed",
        "ssh does not trust the host key of {remote}.",
        "Connect once with ssh yourself and check the key.",
    ),
    (
        r"Authentication failed|could not read (?:Username|Password)|unable to get password"
        r"|Permission denied \(|(?:error:|HTTP) 40[13]",
        "The remote {remote} refused the login, and planlog never asks for a password.",
        "Set up a credential helper or an ssh agent, so that git can log in without asking.",
    ),
    (
        r"couldn't find remote ref",
        "The remote {remote} has no such branch.",
        "See its branches with `git ls-remote --heads {remote}`.",
    ),
    (
        r"unable to (?:access|connect|look up)|Could not read from remote|repository .* not found",
        "The remote {remote} cannot be reached, or there is no repository at its URL.",
        "Check the network and `git remote get-url {remote}`.",
    ),
)


def interrupted(op: str) -> Problem:
    return Problem("interrupted", f"The {op} was interrupted.", "Resume the run to try again.")


def explain(ended: Ended, op: str, remote: str, remote_urls: Sequence[str]) -> Problem:
    if ended.stop == "interrupted":
        return interrupted(op)
    if ended.stop == "timeout":
        return Problem("timeout", f"The {op} did not end in time.", f"Run `git {op}` yourself to see what is slow.")
    refusals = [line[1:] for line in ended.output.decode(errors="replace").split("\n") if line.startswith("!\t")]
    said = "\n".join([ended.errors, *(line.rpartition("\t")[2] for line in refusals)])
    message, hint = next(
        ((message, hint) for words, message, hint in _CAUSES if re.search(words, said)),
        ("The {op} failed.", "Mend what git or its hook reports, then resume the run."),
    )
    told = names.quotation(said, remote_urls) or f"git ended by signal {-ended.code}." * (ended.code < 0)
    return Problem("sync_failed", f"{message.format(op=op, remote=remote)} {told}".strip(), hint.format(remote=remote))
