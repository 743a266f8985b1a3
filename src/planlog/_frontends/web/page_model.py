"""All that a page shows of a plan or a run, and a seal by which a later state can be told from it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from planlog._api.inspection import RunDetails
from planlog._core.attempts import AttemptState
from planlog._core.problems import Problem
from planlog._core.reports import Check, Report, Status
from planlog._core.runs import Origin
from planlog._frontends.outline import Node, outline
from planlog._frontends.overview import Overview, overview


@dataclass
class PageModel:
    report: Report
    """What is still to do, as it would be done now."""
    source: bytes | None = None
    """The plan file, as it was read for this page."""
    details: RunDetails = field(default_factory=RunDetails)
    earlier: Sequence[tuple[str, Status]] = ()
    """Of a plan: its own runs that are worth knowing of."""
    file_changed: str = ""
    """Of a run: the name of its plan's file, if that has changed."""
    streamed: bool = False
    """Whether this page runs it, and so gets its output as it comes."""

    @property
    def origin(self) -> Origin:
        return self.details.origin

    @property
    def history(self) -> Report | None:
        """How the run stands, if it is one."""
        return self.details.history

    @property
    def receipts(self) -> Sequence[Mapping[str, Any]]:
        return self.details.receipts

    @property
    def here(self) -> bool:
        return self.details.here

    @cached_property
    def overview(self) -> Overview:
        return overview(self.report, self.details.diffs)

    @property
    def can_land(self) -> bool:
        """Whether it is a landing that has not begun, so that it can still be taken whole or in part."""
        return bool(self.report.landing and self.here and self.waiting and not self.receipts)

    @cached_property
    def implied(self) -> set[str]:
        """The steps that the page does not list, as they follow from those that it does. They go with those."""
        asked = set() if self.can_land else {check.step for check in self.waiting}
        implied = {entry.node.name for entry in self.overview.entries if entry.implied}
        return set() if implied & asked else implied

    @property
    def ran_before(self) -> bool:
        return any(status != "held" for _, status in self.earlier)

    @property
    def can_undo(self) -> bool:
        return self.here and self.status != "running" and self.details.undoable

    @property
    def can_decline(self) -> bool:
        return self.history is not None and self.history.status not in ("running", "completed", "aborted")

    @cached_property
    def receipt_rows(self) -> list["ReceiptRow"]:
        return receipt_rows(self.receipts, self.nodes, running=self.status == "running")

    @cached_property
    def nodes(self) -> list[Node]:
        return outline(self.report)

    @property
    def status(self) -> Status:
        return self._headline.status

    @property
    def summary(self) -> str:
        return self._headline.summary

    @cached_property
    def errors(self) -> list[Problem]:
        reports = (self.history, self.report)
        told = {problem[:4]: problem for report in reports if report is not None for problem in report.errors}
        return list(told.values())

    @cached_property
    def waiting(self) -> list[Check]:
        """The effects that a release would help."""
        return [check for check in self.report.releasable if not check.passed]

    @property
    def offered(self) -> list[Check]:
        """Those that have a tick. Any step of a landing can be left out, also one that is released already."""
        return self.report.releasable if self.can_land else self.waiting

    @property
    def staged(self) -> bool:
        """Whether a new run would get as far as a target that is not known yet."""
        late = any(check.known_target is None for check in self.report.checks)
        return late and self.history is None and self.report.status == "held" and not self.waiting

    @property
    def can_run(self) -> bool:
        return self.here and (self.report.status == "covered" or self.staged)

    @cached_property
    def step_seals(self) -> dict[str, str]:
        """Verdicts are left out: a release that somebody else makes meanwhile changes nothing that was shown."""
        return {
            node.name: digest([node.step.op, node.after, [(check.name, check.shown) for check in node.checks]])
            for node in self.nodes
        }

    @cached_property
    def seal(self) -> str:
        """A landing's evidence lapses with a change to any file of the workspace, so that counts too."""
        outdated = self.report.landing and self.report.landing.outdated
        return digest([self.report.plan, self.report.run, self.report.workspace, self.step_seals, outdated])

    @property
    def _headline(self) -> Report:
        """A failure stays the news until the run goes on, but a hold is only as good as its last check."""
        if self.history is None or self.report.status == "running":
            return self.report
        return self.history if self.history.status in ("failed", "interrupted") else self.report


class ReceiptRow(NamedTuple):
    status: AttemptState | Literal["running"]
    step: str
    effect: str
    target: str
    release: str
    fingerprint: str
    admitted: str


def receipt_rows(receipts: Sequence[Mapping[str, Any]], nodes: Sequence[Node], *, running: bool) -> list[ReceiptRow]:
    """An attempt that nothing has answered is in doubt only once its run has stopped."""
    parents = {(node.step.result or {}).get("run"): f"{node.name}/" for node in nodes if node.step.steps}
    return [
        ReceiptRow(
            "running" if running and not each["source"] else each["status"],
            parents.get(each["run"], "") + each["step"],
            each["effect"],
            each["target"],
            each["release"],
            each["fingerprint"][:19],
            f"{each['at'][:10]} {each['at'][11:19]} UTC",
        )
        for each in receipts
    ]


@lru_cache(1 << 15)  # A running page asks for the key of every step, several times a second.
def key_of(step: str) -> str:
    """What stands for a step in ids, addresses and forms, which could not carry every name unchanged."""
    return "step-" + digest(step)[:16]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=dict).encode()).hexdigest()
