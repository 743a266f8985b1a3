"""What is said of a draft: its changes, the evidence for them, and their landing."""

from typing import Any, Literal, NamedTuple

from planlog._core.changes import ChangeSet, spelled

_MARK = "//draft/"
"""No real path holds two slashes in a row, so no workspace can have the id of a draft."""


def draft_id(workspace: str, name: str, token: str) -> str:
    """The token keeps the runs and releases of a dropped draft from a later one of the same name."""
    return f"{workspace}{_MARK}{name}/{token}"


def draft_of(workspace: str) -> tuple[str, str, str] | None:
    """The workspace, name and token in a draft's id."""
    owner, mark, rest = workspace.rpartition(_MARK)
    name, _, token = rest.partition("/")
    return (owner, name, token) if mark else None


class Evidence(NamedTuple):
    """The latest run of one command in a draft."""

    target: str
    exit_code: int | None
    """None if it did not end by itself."""
    current: bool
    """Whether it ran on exactly the files that the workspace will have after the landing, and changed none."""
    changed: int = 0
    """How many files it changed, ignored ones aside."""


class FileLine(NamedTuple):
    """One file in the review of a landing."""

    path: str
    change: Literal["created", "edited", "deleted", "moved"]
    added: int = 0
    removed: int = 0
    note: str = ""
    origin: str = ""
    """Where a moved file was."""
    rename: str = ""
    """The diff of that move."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if key != "rename"}


class Landing(NamedTuple):
    """What makes a run a landing. It is stored with the run."""

    draft: str
    token: str
    steps: tuple[str, ...]
    """Those that land a change. Any others follow them."""
    files: tuple[FileLine, ...]
    left_out: tuple[str, ...]
    only: tuple[str, ...]
    staying: int
    """How many changes `only` leaves in the draft."""
    basis: str
    result: str
    """The digests of the workspace's files before and after."""
    evidence: tuple[Evidence, ...] = ()
    outdated: bool = False
    """Whether the workspace has changed since, so that it will have other files than `result`."""

    @property
    def paths(self) -> list[str]:
        return [path for line in self.files for path in (line.path, line.origin) if path]

    def diffs_of_moves(self) -> dict[tuple[str, str], str]:
        """By effect and target. The step that makes the new file shows the whole move."""
        moved = [line for line in self.files if line.origin]
        return {("delete", line.origin): "" for line in moved} | {("create", line.path): line.rename for line in moved}

    def to_json(self) -> dict[str, Any]:
        return {
            "draft": self.draft,
            "files": [line.to_json() for line in self.files],
            "evidence": [each._asdict() for each in self.evidence],
            "left_out": list(self.left_out),
        }


class DraftLine(NamedTuple):
    draft: str
    changed: ChangeSet

    def to_json(self) -> dict[str, Any]:
        return {"draft": self.draft, "changed": self.changed.to_json()}


class DraftDiff(NamedTuple):
    """What a draft has changed and not landed."""

    changed: ChangeSet
    diff: str
    left_out: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return {"changed": self.changed.to_json(), "diff": self.diff, "left_out": list(self.left_out)}


class Updated(NamedTuple):
    """What an update did to a draft's files."""

    changed: ChangeSet
    conflicts: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.conflicts

    def to_json(self) -> dict[str, Any]:
        return {"pass": self.passed, "changed": self.changed.to_json(), "conflicts": list(map(spelled, self.conflicts))}
