"""Push one commit to one branch, or one tag, and find out afterwards whether it arrived."""

import re
from contextlib import suppress
from dataclasses import replace

from planlog._adapters.git.connection import Connection, Trace
from planlog._adapters.git.repository import HEADS
from planlog._adapters.process.child import Ended, Limits
from planlog._core.effects import Outcome
from planlog._core.problems import PlanError, Problem

_PUSH = ("push", "--porcelain", "--no-follow-tags")
_REHEARSAL = ("--dry-run", "--no-verify")
_NO_OPTIONS = {"push.pushOption": ""}
"""In a dry run git writes them when the remote may have hung up already, and then dies of SIGPIPE."""
_VERDICT = re.compile(r"^([ *=!])\t[0-9a-f]+:refs/\S+\t(.*)$", re.MULTILINE)
_PACK_STARTED = re.compile(r"Writing objects|Total \d+ \(delta")
_TURNED_AWAY = re.compile(r"^error: RPC failed; HTTP 4(?!08)\d\d", re.MULTILINE)
_CHECK_SECONDS = 5.0


def push(connection: Connection, trace: Trace) -> Outcome:
    if unasked := connection.evidence.get("unconfirmed"):
        return Outcome("failed", problem=Problem.from_json(unasked))
    commit, ref = _sent(connection)
    connection.git = connection.git.configured(_settings(connection))
    # A rehearsal that fails has certainly sent nothing, which cannot be said of a push that is cut short.
    rehearsed = connection.contact(*_words(connection, *_REHEARSAL), git=connection.git.configured(_NO_OPTIONS))
    trace.note_before(_before(rehearsed, commit))
    verify = "--verify" if connection.git.hooks else "--no-verify"
    ended = connection.transfer(*_words(connection, verify, "--progress"))
    if ended.ok:
        return connection.observed(_before(ended, commit), commit)
    problem = connection.explain(ended)
    if _certainly_refused(ended):
        if any(flag in " *" for flag, _ in _verdicts(ended)):
            problem = problem._replace(message=f"{problem.message} Another of the remote's URLs took the commit.")
        return Outcome("failed", problem=problem)
    with suppress(PlanError):  # From here on, an error must not pass for a push that failed.
        if ended.stop is None and (settled := settle(connection, trace)):
            return settled
    message = f"{problem.message} The commit may still reach {connection.remote}."
    hint = f"See whether {ref.removeprefix(HEADS)} on {connection.remote} has {commit[:12]}, then resolve the step."
    return Outcome("indeterminate", problem=problem._replace(message=message, hint=hint))


def settle(connection: Connection, trace: Trace) -> Outcome | None:
    """Success, if the branch is at the commit at every push URL.

    Anything else proves nothing: the remote may yet be working on the push, or have taken it and moved on.
    """
    # Not ls-remote, which asks the fetch URL.
    git = replace(connection.git, hooks=False).configured(_settings(connection) | _NO_OPTIONS)
    ended = git.run(*_words(connection, *_REHEARSAL), limits=Limits(_CHECK_SECONDS))
    arrived = ended.ok and {flag for flag, _ in _verdicts(ended)} == {"="}
    return connection.observed(trace.before(), _sent(connection)[0]) if arrived else None


def _sent(connection: Connection) -> tuple[str, str]:
    """The commit or annotated tag, and the ref that it goes to. An attempt of planlog 0.1 has only a commit."""
    evidence = connection.evidence
    return evidence.get("object", evidence["commit"]), evidence.get("ref", HEADS + connection.branch)


def _settings(connection: Connection) -> dict[str, str]:
    return {f"remote.{connection.remote}.mirror": "false", "core.abbrev": "no", "push.negotiate": "false"}


def _words(connection: Connection, *options: str) -> tuple[str, ...]:
    return (*_PUSH, *options, "--", connection.remote, ":".join(_sent(connection)))


def _verdicts(ended: Ended) -> list[tuple[str, str]]:
    """git's flag and summary for the branch, once for each URL that answered."""
    return _VERDICT.findall(ended.output.decode(errors="replace"))


def _before(ended: Ended, commit: str) -> str | None:
    flag, summary = next(iter(_verdicts(ended)), ("*", ""))
    return {"=": commit, " ": summary.partition("..")[0]}.get(flag)


def _certainly_refused(ended: Ended) -> bool:
    if ended.stop or ended.code < 0:
        return False
    refusals = [summary for flag, summary in _verdicts(ended) if flag == "!"]
    if refusals:
        return all("rejected]" in summary for summary in refusals)
    # No remote moves a branch before it has a whole pack, even an empty one.
    return not (ended.errors_cut or _PACK_STARTED.search(ended.errors)) or bool(_TURNED_AWAY.search(ended.errors))
