"""What passes through Temporal. None of it is authority."""

from dataclasses import dataclass, field
from typing import Any, Self

from planlog._core.problems import Problem, refusal
from planlog._core.reports import Report, Status

WORKFLOW, STORE, ADVANCE = "planlog", "planlog.store", "planlog.advance"

_FIELDS = {"plan": str, "key": str, "inputs": dict, "staged": bool}
_MOST_ERRORS = 20
_LONGEST_TEXT = 500


def task_queue(queue: str, workspace: str) -> str:
    """A key is unique only within a workspace, so a retry must never reach a worker of another one."""
    return f"{queue}/{workspace}"


@dataclass(frozen=True)
class Submission:
    plan: str
    key: str
    inputs: dict[str, Any] = field(default_factory=dict)
    staged: bool = False

    @classmethod
    def of(cls, value: Any) -> Self:
        """Any Temporal client can send one, so it is checked like other input."""
        hint = "Send an object with the texts plan and key, and optionally the object inputs and the flag staged."
        if not isinstance(value, dict) or not value.get("key") or "plan" not in value:
            raise refusal("invalid_args", "A submission needs a plan and a key.", hint)
        for name, given in value.items():
            if name not in _FIELDS:
                message = f"A submission has no field {name}. Workspace and authority are fixed at the worker's launch."
                raise refusal("invalid_args", message, hint)
            if not isinstance(given, _FIELDS[name]):
                raise refusal("invalid_args", f"The submission's {name} is of the wrong type.", hint)
        return cls(**value)


@dataclass(frozen=True)
class Standing:
    """A report in short. Results and diffs can pass Temporal's size limits, and stay in the ledger."""

    status: Status
    summary: str
    run: str | None
    errors: list[dict[str, Any]]

    @classmethod
    def of(cls, report: Report, most_errors: int = _MOST_ERRORS) -> Self:
        errors = [
            {name: _cut(value) if isinstance(value, str) else value for name, value in problem.to_json().items()}
            for problem in report.errors[:most_errors]
        ]
        return cls(report.status, report.summary, report.run, errors)

    def to_report(self) -> Report:
        return Report(self.status, self.summary, run=self.run, errors=map(Problem.from_json, self.errors))


@dataclass(frozen=True)
class Stored:
    standing: Standing
    lost_after: float
    """Seconds without a heartbeat after which the run is given to another worker."""


def _cut(text: str) -> str:
    whole = text.encode(errors="replace").decode()
    return whole if len(whole) <= _LONGEST_TEXT else whole[:_LONGEST_TEXT] + "..."
