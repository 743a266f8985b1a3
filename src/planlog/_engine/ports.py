"""All that the engine is handed: the knowledge base, the workspace, the experts and the ledger."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeVar

from planlog._core.attempts import Attempt, Receipt, Restoration
from planlog._core.cases import Case, Fault, Guard, Verdict
from planlog._core.changes import Files
from planlog._core.edits import EditAction, Operation
from planlog._core.effects import Json, Outcome
from planlog._core.footprints import Meaning
from planlog._core.plan import Args, Obligation, Plan
from planlog._core.policies import Outline, Policy, Ruling, StepFacts
from planlog._core.ports import Adapter, Observer, View
from planlog._core.problems import Problem
from planlog._core.pushes import Sending
from planlog._core.releases import Release, Scope
from planlog._core.requests import Request
from planlog._core.routes import Route
from planlog._core.runs import Note, Run, RunLine, State
from planlog._core.specs import Spec

_Accepted = TypeVar("_Accepted")


class StatedPlan(Protocol):
    """A plan's facts, for policies to rule on. Steps are named by their indices."""

    def rule(self, policy: Policy) -> Ruling: ...

    def revise(self, policy: Policy, changed: Sequence[int], asked: Sequence[int]) -> Ruling:
        """For a plan that was not denied before the facts of these steps changed. It issues for those `asked`."""

    def grounds(self, policy: Policy, step: int) -> list[str]:
        """The goals that the first denial of this step, or of the whole plan, rests on."""


class Knowledge(NamedTuple):
    route: Callable[[str], Route]
    meaning: Callable[[str], Meaning]
    judge: Callable[[Case], Verdict]
    ground_arguments: Callable[[str, Args], Args]
    unordered_writes: Callable[[Plan, Sequence[tuple[int, str]]], list[Problem]]
    outline: Callable[[Policy], Outline]
    stated: Callable[[Sequence[StepFacts]], StatedPlan]
    spec_faults: Callable[[Spec, int, Sequence[StepFacts], Sequence[Obligation]], list[Fault]]
    was_shown: Callable[[Sending], bool]
    unawaited: Callable[[Plan], list[tuple[int, int]]]
    idle_release: Callable[[str, str, str | None, str], Problem | None]


class Experts(Protocol):
    """They propose and observe. None of them can write."""

    @property
    def hosted(self) -> Sequence[str]:
        """The ops for which the host has an expert of its own. Those are asked only while a plan runs."""

    @property
    def has_model(self) -> bool: ...

    def stated_action(self, op: str, args: Args, view: View) -> EditAction | None:
        """The edit action of a step that states its content, or None if somebody has to be asked."""

    def write(self, request: Request, view: View, spend: Callable[[], None]) -> EditAction:
        """Ask for an edit action. `spend` is called before each call of a model."""

    def observe(self, request: Request) -> Json:
        """Ask the host's expert for an observation."""

    def verify(self, request: Request, spec: Spec, commands: Mapping[str, Outcome], view: View) -> Outcome: ...

    def plan(self, request: Request, spend: Callable[[], None], accept: Callable[[Plan], _Accepted]) -> _Accepted:
        """Ask for a child's plan until `accept` raises no fault of it."""


class Undoer(Protocol):
    @property
    def kept(self) -> str | None:
        """Where people find what the run's undo has replaced, if it has."""

    def restorations(self, attempts: Sequence[Attempt], done: Mapping[str, Collection[str]]) -> Iterator[Restoration]:
        """Last first. `done` has the paths that are taken back already. Perform each before asking for the next."""


class Pusher(Protocol):
    def unlike(self, evidence: Json, files: Files) -> list[str]:
        """The paths at which the commit that a push would send differs from these files."""


class Changes(Protocol):
    """What has happened to a workspace's files, and the way back."""

    @property
    def unwatched(self) -> Problem | None:
        """Why a command would not be watched. It takes a walk of the workspace."""

    def ignored_among(self, paths: Iterable[str]) -> set[str]: ...

    def stamps_under(self, path: str) -> object:
        """A value that changes whenever anything at or under the path does. It costs no reading."""

    def present_files(self) -> Files | None:
        """The watched files that are not ignored, unless they are past the limits. Nothing is saved."""

    def files_of(self, ran_on: str) -> Files | None:
        """The same as they were before a command, unless that has been pruned."""

    def recover(self, attempt: Attempt) -> Json | None:
        """Clear away what an attempt left when its process died. For a command, give what it has changed."""

    def undoer(self, run: str, *, dry_run: bool) -> Undoer: ...


class WorkspacePort(Protocol):
    """One workspace, and the machine that it is on."""

    @property
    def id(self) -> str: ...

    def protect(self, policy_files: Sequence[str], policies: Sequence[Outline] = ()) -> None: ...

    def guard(self, whole: Iterable[str] = (), single: Iterable[str] = ()) -> Guard:
        """For steps that take the paths in `whole` with all that they hold, and look at those in `single`."""

    def hidden_in_history(self, *, far_back: bool) -> list[str]:
        """Hidden paths that git has. Without `far_back`, only those that it tracks now."""

    def view(self) -> View:
        """The workspace as it is now."""

    def adapter(self, op: str) -> Adapter: ...

    def observer(self, op: str) -> Observer: ...

    def completed(self, op: str, args: Args) -> Args:
        """The arguments with those that the op leaves to the repository."""

    def locate(self, symbol: Args, view: View) -> Args:
        """The span of a symbol."""

    def at_symbol(self, name: str, span: Args, operation: Operation, text: str, view: View) -> tuple[Args, str]:
        """The span and the text with which an edit at the symbol does what a programmer means."""

    def new_fault(self, path: str, before: bytes | None, view: View) -> Problem | None:
        """A syntax error that the file has in the view, and did not have `before`, or else on disk."""

    @property
    def changes(self) -> Changes: ...

    def survivors(self, attempt: str) -> Sequence[str]:
        """The processes that an attempt started and that are still going, in words."""

    def end_run(self, run: str) -> None:
        """Free what was kept for a run that cannot go on."""


class Home(Protocol):
    @property
    def id(self) -> str: ...

    def workspace_lock(self) -> AbstractContextManager[None]:
        """Raises `busy` at once if another process or thread has it."""

    def run_lock(self, run: str) -> AbstractContextManager[None]: ...

    def is_running(self, run: str) -> bool: ...

    def way_back_to(self, workspace: str) -> str:
        """What to do about a workspace of this machine whose folder is gone. Empty for any other."""


class Ledger(Protocol):
    """Nothing is created until something is written. Whatever is added is on disk when its transaction ends."""

    def transaction(self, workspace: str | None = None) -> AbstractContextManager[None]:
        """No other writer of the workspace comes between what is read and what is added inside it."""

    def now(self) -> int: ...

    def add_run(self, run: Run, key: str | None = None) -> None: ...

    def add_state(self, run: Run, state: State) -> None: ...

    def add_note(self, run: Run, note: Note) -> None: ...

    def add_attempt(self, run: Run, attempt: Attempt) -> None: ...

    def add_receipt(self, run: Run, attempt: Attempt, receipt: Receipt) -> None: ...

    def add_release(self, release: Release) -> None: ...

    def add_revocation(self, release: str, issuer: str) -> None: ...

    def of(self, workspace: str) -> "Ledger":
        """The same connection and transaction, answering for another workspace."""

    def run(self, run: str) -> Run | None: ...

    def is_closed(self, run: str) -> bool: ...

    def declined(self, binding: str) -> tuple[str, Problem] | None:
        """The run of this plan that was declined last, and why, unless one has completed since."""

    def keyed_run(self, key: str) -> str | None: ...

    def indeterminate_run(self, binding: str) -> str | None: ...

    def run_with_open_attempt(self) -> str | None: ...

    def latest_run_that_changed_a_file(self) -> str | None: ...

    def run_lines(self, limit: int, *, everywhere: bool = False) -> list[RunLine]: ...

    def passed_commands(self, first: Collection[str] = ()) -> Iterator[Attempt]:
        """The latest commands that exited with 0, here or in a draft. Newest first, after those with these targets."""

    def latest_commands(self) -> list[Attempt]:
        """The last attempt of each command that has ended here, oldest first."""

    def candidates(self, slots: Mapping[str, tuple[str, str, Scope | None]]) -> list[Release]:
        """For each slot, the releases that may still be in force and the newest of all. Newest first."""

    def release(self, release: str) -> Release | None: ...

    def standing_pairs(self, limit: int) -> list[tuple[str, str]]: ...

    def live_releases(self, limit: int) -> list[Release]: ...

    def reviewed_releases(self, bindings: Collection[str]) -> list[Release]:
        """Those for these plans that are neither spent, expired nor revoked."""

    def times_of_releases_spent_by(self, run: str) -> set[int]: ...

    def spec(self, fingerprint: str) -> Spec | None: ...


class WorkspacePorts(NamedTuple):
    """What a check that touches no file does without."""

    workspace: WorkspacePort
    experts: Experts
    ledger: Ledger
    home: Home
    new_id: Callable[[str], str]
    clock: Callable[[], float]
    """Seconds from any start, for budgets."""


class Ports(NamedTuple):
    knowledge: Knowledge
    vouched: Sequence[tuple[str, str]] = ()
    local: WorkspacePorts | None = None

    @property
    def here(self) -> WorkspacePorts:
        assert self.local is not None
        return self.local
