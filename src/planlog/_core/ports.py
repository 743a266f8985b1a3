"""What the engine needs from the workspace and the machine."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, Protocol

from planlog._core.effects import Admitted, Effect, Json, Outcome, Preview
from planlog._core.plan import Args

Kind = Literal["file", "folder", "link", "special"]


class Limits(NamedTuple):
    """What one confined command may use. None is the default in a draft, and no limit elsewhere."""

    memory: int | None = None
    """Bytes, of all its processes together."""
    processes: int | None = None
    disk: int | None = None
    """Bytes, of the files that it writes."""


class DraftRoots(NamedTuple):
    name: str
    folder: str
    """All that belongs to the draft lies in it."""
    mirror: str
    """The draft's copy of an absolute path is that path under this folder."""
    borrowed: tuple[tuple[str, str], ...] = ()
    """Folders of the workspace's that commands may read, each with the path at which they find it."""
    git_folders: tuple[str, ...] = ()
    """The real paths of git's folders outside the workspace. The mirror has a copy of each."""


class Hidden(Protocol):
    """The files that the policies in force hide."""

    patterns: tuple[str, ...]

    def hides(self, path: str) -> bool: ...

    def paths(self, root: str | None = None) -> list[str]:
        """The real files and folders that are hidden now. One outside the workspace has its absolute path."""

    def met_by(self, whole: Iterable[str], single: Iterable[str]) -> list[str]:
        """The hidden paths that no pattern tells of: behind a link, or in a folder that is taken `whole`."""


class Roots(NamedTuple):
    """Where a plan works. All are real, absolute paths."""

    root: str
    home: str
    policy_files: tuple[str, ...] = ()
    must_watch: bool = False
    """Whether a command that cannot be watched must not run."""
    draft: DraftRoots | None = None
    limits: Limits = Limits()
    hidden: Hidden | None = None

    @property
    def shown(self) -> str:
        """The workspace's own path, at which people and commands see a draft too."""
        return self.as_shown(self.root)

    def as_shown(self, path: str) -> str:
        mirrored = self.draft is not None and f"{path}/".startswith(f"{self.draft.mirror}/")
        return (path.removeprefix(self.draft.mirror) or "/") if self.draft and mirrored else path


class View(Protocol):
    """The workspace as the plan's earlier steps would leave it. Paths are canonical and relative to `root`."""

    root: str
    certain: bool
    """False past a step whose changes cannot be previewed."""

    @property
    def written(self) -> Mapping[str, bytes]:
        """The files that earlier steps would create or edit."""

    @property
    def removed(self) -> frozenset[str]:
        """The paths on disk that earlier steps would delete, with all under them."""

    def resolve(self, path: str, *, follow: bool) -> str:
        """The canonical form of any path: absolute if it is outside. `follow` resolves the last link too."""

    def known_as(self, path: str) -> str:
        """The path, or a name for secrets such as `.env` that `resolve` has followed to it."""

    def kind(self, path: str) -> Kind | None:
        """What is at the path, without following a link there."""

    def played_in(self, folder: str) -> set[str]:
        """The paths directly in a folder that earlier steps would write, or write under."""

    def hides(self, path: str) -> bool:
        """Whether what the disk has at this path would be deleted by now."""

    def near_name(self, path: str) -> str:
        """A hint at the path that may have been meant, or nothing."""

    def read(self, path: str) -> bytes:
        """A regular file's bytes. Raises `PlanError` if it is missing, unreadable or too large to hold."""

    def conceals(self, path: str) -> bool:
        """Whether a policy hides the path. `read` refuses such a file."""

    def digest(self, path: str) -> str:
        """The digest of a regular file of any size, or `ABSENT`."""


class Watch(Protocol):
    """Whoever waits for a step."""

    def output(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        """Take a piece of a command's output, unfiltered."""

    def progress(self, done: int, total: int) -> None: ...

    def cancelled(self) -> bool:
        """Whether the step should stop now. Slow work asks several times a second."""


class Adapter(Protocol):
    """Performs one op. Arguments arrive ground, with their paths resolved."""

    def ready(self, args: Args) -> None:
        """Raise a `setup` error if this machine cannot perform the op. The arguments may still hold expressions."""

    def preview(self, args: Args, view: View) -> Preview:
        """Preview the effect and play it over the view, changing nothing."""

    def perform(self, admitted: Admitted, watch: Watch) -> Outcome:
        """Do it. Raising `PlanError` is the same as a failed outcome."""

    def settle(self, attempt: str, effect: Effect) -> Outcome | None:
        """What came of an attempt whose process died, if that is certain. It changes nothing."""

    def alive(self, attempt: str) -> bool:
        """Whether a process that the attempt started is still going."""


class Observer(Protocol):
    """Answers one observation op. Both methods raise `PlanError` for a misfit."""

    def fit(self, args: Args, view: View) -> Json | None:
        """Find a misfit as cheaply as it can be found. If that takes the whole observation, give its result."""

    def observe(self, args: Args, view: View) -> Json: ...
