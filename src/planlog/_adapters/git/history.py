"""Whether git holds a copy of some paths."""

from collections.abc import Sequence

from planlog._adapters.git.program import Git
from planlog._adapters.process.child import Limits
from planlog._core.problems import PlanError

_MOST_PATHS = 500
_SECONDS = 2


def held_by_git(root: str, paths: Sequence[str], *, far_back: bool) -> list[str]:
    """The files at or under these paths that are tracked, or with `far_back` are found in a commit in time."""
    if not paths:
        return []
    git, wanted = Git(root), [f":(literal){path}" for path in paths[:_MOST_PATHS]]
    try:
        listed = git.run("ls-files", "-z", "--", *wanted).output
        if far_back and not listed:
            words = ("log", "--all", "-1", "--format=", "--name-only", "--relative", "--no-renames", "-z")
            listed = git.run(*words, "--", *wanted, limits=Limits(seconds=_SECONDS)).output
    except PlanError:
        return []  # Without git, nothing here can read a history.
    return [name for name in listed.decode(errors="replace").split("\0") if name]
