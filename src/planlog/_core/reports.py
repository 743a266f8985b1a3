"""The answer to a plan: its status, a check for each effect, and what became of each step."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from planlog._core.cases import Detail
from planlog._core.drafts import Landing
from planlog._core.effects import Json
from planlog._core.footprints import UNKNOWN
from planlog._core.plan import Plan
from planlog._core.problems import Misfit, PlanError, Problem, one_line, refusal
from planlog._core.pushes import Commit
from planlog._core.releases import Scope
from planlog._core.text import visible

Status = Literal[
    "planned", "covered", "completed", "failed", "aborted", "invalid", "held", "denied",
    "indeterminate", "interrupted", "busy", "running", "unavailable",
]  # fmt: skip
StepStatus = Literal["pending", "running", "completed", "failed", "blocked", "indeterminate", "abandoned"]

_EXIT_CODES: dict[Status, int] = {
    **dict.fromkeys(("planned", "covered", "completed"), 0),
    **dict.fromkeys(("failed", "aborted"), 1),
    "invalid": 2,
    "held": 3,
    "denied": 4,
    **dict.fromkeys(("indeterminate", "interrupted", "busy", "running"), 5),
    "unavailable": 6,
}
_STATUS_OF_KIND: dict[str, Status] = {"busy": "busy", "interrupted": "interrupted", "setup": "unavailable"}
SUMMARIES: dict[Status, str] = {
    "completed": "Every step completed.",
    "held": "Execution held; a step is no longer what was checked.",
    "failed": "A step failed.",
    "aborted": "The run was aborted.",
    "invalid": "The plan or the call is invalid.",
    "denied": "The plan is denied, whatever is released.",
    "indeterminate": "It is not known whether a step took effect.",
    "interrupted": "The run stopped before its end, and can be resumed.",
    "busy": "The workspace is busy.",
    "running": "The run is going on.",
    "unavailable": "This machine is not set up for it.",
}


class Shown(NamedTuple):
    """What a review shows of an effect that is still to do. A release made from it pins just this."""

    scope: Scope
    unpinned: tuple[str, ...] = ()
    note: str = ""
    diff: str = ""
    undoable: bool = False
    commits: tuple[Commit, ...] = ()
    """What a push would send, oldest first. `diff` is their diffs, joined."""


class Check(NamedTuple):
    """Whether one effect@target is covered."""

    step: str
    """A child's step has its parent's id before it: `s1/s2`."""
    effect: str
    known_target: str | None
    detail: Detail
    passed: bool
    reason: str = ""
    hint: str = ""
    release: str | None = None
    shown: Shown | None = None

    @property
    def target(self) -> str:
        return UNKNOWN if self.known_target is None else self.known_target

    @property
    def name(self) -> str:
        return f"{self.effect}@{self.target}"

    def to_json(self) -> dict[str, Any]:
        value = {"name": self.name, "pass": self.passed, "detail": self.detail}
        value |= {"step": self.step, "effect": self.effect, "target": self.target}
        more: dict[str, Any] = {"reason": self.reason, "hint": self.hint, "release": self.release}
        if self.shown:
            more |= {"note": self.shown.note, "unpinned": list(self.shown.unpinned)}
            more["commits"] = [commit.to_json() for commit in self.shown.commits]
        return value | {key: extra for key, extra in more.items() if extra}


class StepReport(NamedTuple):
    id: str
    op: str
    route: str
    status: StepStatus = "pending"
    fingerprint: str | None = None
    result: Json | None = None
    expert: str | None = None
    requires: tuple[str, ...] = ()
    subject: str = ""
    """What it works on, in a few words."""
    steps: "tuple[StepReport, ...]" = ()
    """Those of its child plan."""

    def to_json(self) -> dict[str, Any]:
        value = {field: getattr(self, field) for field in ("id", "op", "route", "status", "fingerprint", "result")}
        return value | {"steps": [step.to_json() for step in self.steps]} if self.steps else value


class Report:
    """Held, denied and failed are reports, not exceptions. The long parts are built when they are first read."""

    def __init__(
        self,
        status: Status,
        summary: str = "",
        *,
        plan: Plan | None = None,
        run: str | None = None,
        workspace: str | None = None,
        errors: Iterable[Problem] = (),
        warnings: Iterable[Problem] = (),
        diff: str = "",
        landing: Landing | None = None,
        checks: Callable[[], Sequence[Check]] = tuple,
        steps: Callable[[], Sequence[StepReport]] = tuple,
    ) -> None:
        self.status, self.summary = status, summary or SUMMARIES[status]
        self.run, self.workspace, self.diff, self.landing = run, workspace, diff, landing
        self.errors, self.warnings = tuple(errors), tuple(warnings)
        self._plan, self._checks, self._steps = plan, checks, steps

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def plan(self) -> str | None:
        """The plan's fingerprint."""
        return self._plan.fingerprint if self._plan else None

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return tuple(self._checks())

    @cached_property
    def steps(self) -> tuple[StepReport, ...]:
        return tuple(self._steps())

    @property
    def misfits(self) -> list[Problem]:
        return [problem for problem in self.warnings if isinstance(problem, Misfit)]

    @property
    def needed(self) -> list[tuple[str, str]]:
        """The pairs that still need a release, once each."""
        missing = (check for check in self.checks if not check.passed and check.known_target is not None)
        return list(dict.fromkeys((check.effect, check.target) for check in missing))

    @property
    def releasable(self) -> list[Check]:
        """Of a review: the effects that are still to do and whose targets are known."""
        checks = self.checks if self.status in ("held", "covered") else ()
        return [check for check in checks if check.shown and check.known_target is not None]

    def chosen(self, only: Collection[str] | None) -> list[Check]:
        """The effects that a yes to this review would release. Raises if there can be no such yes."""
        if self.status not in ("held", "covered"):
            if self.errors and self.status in ("invalid", "denied", "unavailable"):
                raise PlanError(self.errors, denied=self.status == "denied")
            hint = "Only a held run of another workspace can be released here." * (
                self.status in ("failed", "interrupted")
            )
            raise refusal("invalid_args", f"The run is {self.status}, so there is nothing to release.", hint)
        checks = self.releasable
        if only is None:
            return checks
        steps = list(dict.fromkeys(check.step for check in checks))
        if unknown := sorted(set(only) - set(steps)):
            hint = f"The steps that can be released are {', '.join(steps[:20])}." if steps else "There is none."
            raise refusal("invalid_args", f"There is no step {unknown[0]} with an effect to release.", hint)
        return [check for check in checks if check.step in only]

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "pass": self.passed,
            "summary": self.summary,
            "plan": self.plan,
            "run": self.run,
            "checks": [check.to_json() for check in self.checks],
            "steps": [step.to_json() for step in self.steps],
            "errors": [problem.to_json() for problem in self.errors],
            "warnings": [problem.to_json() for problem in self.warnings],
            "diff": self.diff,
            "needed": [{"effect": effect, "target": target} for effect, target in self.needed],
            **(self.landing.to_json() if self.landing else {}),
        }

    def __bool__(self) -> bool:
        # Were it always true, `if workspace.check(plan):` would fail open.
        return self.passed

    def __repr__(self) -> str:
        cause = f" {visible(one_line(self.errors[0]))}" if self.errors else ""
        return f"<Report {self.status}: {self.summary}{cause}>"

    def __str__(self) -> str:
        from planlog._core.display import report_text

        return report_text(self)

    def _repr_html_(self) -> str:
        from planlog._core.display import report_html

        return report_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"checks": self.checks, "steps": self.steps, "_checks": tuple, "_steps": tuple}


def report_of_error(error: PlanError) -> Report:
    return Report(status_of(error), errors=error.errors)


def status_of(error: PlanError) -> Status:
    """The status that an error gives a plan that has not started."""
    return "denied" if error.denied else _STATUS_OF_KIND.get(error.errors[0].kind, "invalid")
