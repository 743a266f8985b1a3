"""Ask a model or a host's expert until its answer is sound, sending the faults back."""

from collections.abc import Callable
from typing import Any, TypeVar

from planlog._core.attempts import INTERRUPTED
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.requests import Expert, Rejection, Request

TRIES = 3

_Value = TypeVar("_Value")


def ask(expert: Expert, request: Request) -> Any:
    """Whatever a host's code raises fails the step, and not the process."""
    try:
        return expert(request)
    except PlanError:
        raise
    except (Exception, SystemExit) as error:
        message = f"The expert for {request.op} raised {type(error).__name__}: {error}"
        raise PlanError([Problem("tool_failed", message, "Mend the cause, then resume the run.")]) from error


def ask_until_sound(
    expert: Expert, request: Request, accept: Callable[[Any], _Value], give_up: Callable[[Problem], Problem]
) -> _Value:
    """`accept` raises the faults of an answer. `give_up` words the first fault of the last one."""
    for _ in range(TRIES):
        if request.rejected and request.cancelled():
            raise refusal(INTERRUPTED, f"The {request.op} step was interrupted.", "Resume the run.")
        answer = ask(expert, request)
        try:
            return accept(answer)
        except PlanError as error:
            if error.errors[0].kind == "setup":
                raise
            request = request._replace(rejected=(*request.rejected, Rejection(answer, error.errors)))
    raise PlanError([give_up(request.rejected[-1].faults[0])])
