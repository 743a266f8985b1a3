"""State what was seen as a case for the knowledge base, and read its verdict back."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from planlog._core.cases import Case, Conclusion, Fault, FaultClass, Guard, Mode, Row, Verdict, scope_row
from planlog._core.effects import NOTHING
from planlog._core.policies import Outline
from planlog._core.problems import PlanError, Problem
from planlog._core.releases import Release, slot
from planlog._core.reports import status_of
from planlog._core.runs import Run
from planlog._engine import departures
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview

Finding = tuple[FaultClass, Problem]


class Decision(NamedTuple):
    verdict: Verdict
    findings: Sequence[Finding]
    stored: Mapping[str, Release]

    @property
    def outcome(self) -> Conclusion:
        return self.verdict.outcome

    def of_class(self, wanted: Conclusion) -> list[Problem]:
        return [problem for category, problem in self.findings if category == wanted]


def judge(
    ports: Ports,
    root: Run,
    previews: Sequence[StepPreview],
    mode: Mode,
    findings: Sequence[Finding] = (),
    issuers: Mapping[str, str] = NOTHING,
    *,
    starting: bool = False,
) -> Decision:
    """The verdict has a cover for each effect of each step, in order."""
    here = ports.local
    pairs, stored, now = _pairs(ports, previews, mode, issuers)
    case = Case(
        mode,
        root.options.staged,
        [(_grants(run), len(run.lineage) - 1, uses) for run, uses in _uses(ports, previews).items()],
        (here.experts.hosted, here.experts.has_model) if here and starting else None,
        (sum(len(run.plan.steps) for run in root.family()), root.options.budget.steps),
        _guard(ports, root, previews),
        _paths(previews),
        list({category for category, _ in findings}),
        pairs,
        ports.vouched if mode != "plan" else (),
        stored,
        now,
        root.options.unconfined,
    )
    verdict = ports.knowledge.judge(case)
    found = [as_finding(fault, previews) for fault in verdict.faults]
    return Decision(verdict, [*found, *findings], {release.id: release for release in stored})


def as_finding(fault: Fault, previews: Sequence[StepPreview]) -> Finding:
    problem = Problem(fault.kind, fault.message, fault.hint)
    return fault.category, problem if fault.step is None else previews[fault.step].placed(problem)


def class_of_error(error: PlanError) -> FaultClass:
    status = status_of(error)
    return status if status == "invalid" or status == "denied" else "unavailable"


def open_effects(previews: Sequence[StepPreview]) -> Iterator[tuple[StepPreview, PlannedEffect]]:
    return ((previewed, planned) for previewed in previews for planned in previewed.effects)


def outlines(ports: Ports, root: Run) -> list[Outline]:
    return [ports.knowledge.outline(policy) for policy in root.options.policies]


def _guard(ports: Ports, root: Run, previews: Sequence[StepPreview]) -> Guard:
    if not ports.local:
        return Guard(hide=[pattern for policy in outlines(ports, root) for pattern in policy.hides])
    whole = (path for seen in previews for path in (*seen.footprint.writes, *seen.footprint.copies[:1]))
    single = (path for seen in previews for path in (*seen.footprint.reads, *seen.footprint.enters))
    return ports.here.workspace.guard(whole, single)


def _grants(run: Run) -> list[tuple[str, ...]]:
    return [grant for ancestor in run.lineage for grant in ancestor.options.grants]


def _uses(ports: Ports, previews: Sequence[StepPreview]) -> dict[Run, list[Row]]:
    """Each distinct use with the first step that makes it, so that a fault is named once."""
    first: dict[Run, dict[tuple[str, object], int]] = {}
    # Most steps use their op and nothing else, and a long plan has the same few over and over.
    bare: dict[str, Run] = {}
    for index, previewed in enumerate(previews):
        run, op = previewed.run, previewed.step.op
        if previewed.settled or (bare.get(op) is run and type(previewed.footprint.args.get("content", "")) is str):
            continue
        route = ports.knowledge.route(op)
        if route.route == "plan_native" or route.expert in ("write", "retrieval"):
            bare[op] = run
        for use in _uses_of_step(ports, previewed):
            first.setdefault(run, {}).setdefault(use, index)
    return {run: [(index, *use) for use, index in uses.items()] for run, uses in first.items()}


def _uses_of_step(ports: Ports, previewed: StepPreview) -> Iterator[tuple[str, object]]:
    op, args = previewed.step.op, previewed.footprint.args
    route = ports.knowledge.route(op)
    # A step that has its child plan can go on without a model.
    yield "planned" if previewed.step.id in previewed.run.children else "op", op
    if route.route == "host_tool" and "name" not in previewed.late:
        yield "tool", args["name"]
    elif route.expert == "agent":
        yield "caps", () if "caps" in previewed.late else tuple(args["caps"])
    elif previewed.spec and previewed.effects:
        yield "op", previewed.effects[0].op
    elif route.expert == "write" and not isinstance(content := args["content"], str):
        if "instruction" in content and previewed.effects[0].content is None:
            yield "instruction", op
        yield from (("op", other) for form, other in ports.knowledge.meaning(op).borrows if form in content)


def _paths(previews: Sequence[StepPreview]) -> Row:
    written: list[int | str] = []
    read: list[int | str] = []
    entered: list[int | str] = []
    opened: list[int | str] = []
    for index, previewed in enumerate(previews):
        seen = previewed.footprint
        if previewed.settled:
            continue
        for path in seen.writes:
            written += (index, path)
        if seen.reads is not seen.writes:
            for path in seen.reads:
                read += (index, path)
        if seen.copies or seen.enters or seen.opens:
            read += [each for path in seen.copies for each in (index, path)]
            entered += [each for path in seen.enters for each in (index, path)]
            opened += [each for path in seen.opens for each in (index, path)]
    return (written, read, entered, opened)


def _pairs(
    ports: Ports, previews: Sequence[StepPreview], mode: Mode, issuers: Mapping[str, str]
) -> tuple[list[Row], list[Release], int]:
    stored: list[Release] = []
    has_moved = False
    if ports.local and mode != "plan":
        known = [
            (seen, planned, planned.target) for seen, planned in open_effects(previews) if planned.target is not None
        ]
        wanted = [
            (planned.effect, target, scope) for seen, planned, target in known for scope in (None, seen.scope(planned))
        ]
        stored = ports.here.ledger.candidates({slot(*each): each for each in wanted})
        has_moved = any(planned.checked_as for _, planned, _ in known)
    if not (stored or issuers or has_moved):
        return [(planned.effect, planned.target) for seen in previews for planned in seen.effects], [], 0
    rows: list[Row] = []
    followed = departures.followed_pins(stored)
    for seen, planned in open_effects(previews):
        last_effect = max((run.attempts[-1].seq for run in seen.run.root.family() if run.attempts), default=0)
        scope = scope_row(seen.scope(planned), pins_known=planned.preview is not None)
        since = departures.unshown(ports, seen, planned, stored), departures.disturbed(ports, seen, planned, followed)
        facts = (scope, seen.name in issuers, last_effect, *since, planned.checked_as)
        rows.append((planned.effect, planned.target, facts))
    return rows, stored, ports.here.ledger.now() if stored else 0
