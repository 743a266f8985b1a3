"""What an expert is asked, and what a run tells whoever watches it."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from planlog._core.effects import NOTHING, Json
from planlog._core.plan import Args
from planlog._core.problems import Problem
from planlog._core.reports import StepReport


class Rejection(NamedTuple):
    answer: Any
    faults: tuple[Problem, ...]


class Request(NamedTuple):
    """One step, put to its expert. It holds data only, so an expert can propose but not write."""

    op: str
    step: str
    args: Args
    """In the JSON spelling, with every expression filled in and every path canonical."""
    path: str | None = None
    text: str | None = None
    """The file that an `edit` is for, and its present text."""
    context: Json = NOTHING
    """For `validate`: the `spec`, and the results of its `commands` by requirement. For `delegate`: a `prompt` that
    teaches the ops which the child may use. For an `edit` of one place: that `excerpt`."""
    rejected: tuple[Rejection, ...] = ()
    """The expert's earlier answers to this request, and what was wrong with them."""
    cancelled: Callable[[], bool] = bool


Expert = Callable[[Request], Any]


class Watcher:
    """Follows a run. Override what you need; every method is called on the thread that runs the plan."""

    def run_started(self, run: str, steps: int) -> None:
        """The run has passed its check, and has this many steps left."""

    def step_started(self, step: StepReport) -> None:
        """A child's step has its parent's id before its own."""

    def output(self, step: str, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        """A piece of a command's output, unfiltered."""

    def progress(self, step: str, done: int, total: int) -> None:
        """How far a long step has come."""

    def step_ended(self, step: StepReport) -> None:
        """The step is still `pending` if the run was held or interrupted there."""

    def cancelled(self) -> bool:
        """Answer True to interrupt the run. It can be resumed."""
        return False
