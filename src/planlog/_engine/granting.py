"""A review is a report whose checks carry what was shown. Releasing it pins exactly that."""

from collections.abc import Collection

from planlog._core.options import RunOptions
from planlog._core.problems import refusal
from planlog._core.releases import Release
from planlog._core.reports import Report
from planlog._core.runs import Run
from planlog._engine.check import check_plan
from planlog._engine.holds import refresh
from planlog._engine.ports import Ports
from planlog._engine.recovery import as_it_stands
from planlog._engine.reporting import report_check, report_run, standing


def review_plan(ports: Ports, run: Run) -> Report:
    return report_check(ports, check_plan(ports, run, "review"))


def review_run(ports: Ports, run_id: str, options: RunOptions) -> Report:
    """The present state of a run here, or what a run in another workspace stored when it was held."""
    run, running = as_it_stands(ports, run_id, anywhere=True)
    root = run.root
    if (
        running
        or root.workspace != ports.here.workspace.id
        or standing(root) in ("completed", "aborted", "indeterminate")
    ):
        refresh(ports, root)
        return report_run(ports, root, running=running)
    root.options = root.options.narrowed(options)
    return review_plan(ports, root)


def grant(ports: Ports, review: Report, only: Collection[str] | None, seconds: float, issuer: str) -> list[Release]:
    checks = review.chosen(only)
    if not checks:
        return []
    here, releases = ports.here, []
    assert review.workspace is not None
    with here.ledger.transaction(review.workspace):
        now = here.ledger.now()
        for check in checks:
            assert check.shown is not None
            fields = (review.workspace, check.effect, check.target, issuer, now, now + round(seconds * 1000))
            releases.append(Release(here.new_id("rel"), *fields, scope=check.shown.scope))
            here.ledger.add_release(releases[-1])
    return releases


def grant_standing(ports: Ports, effect: str, target: str, uses: int | None, seconds: float, issuer: str) -> Release:
    here = ports.here
    if not effect or any(text.encode(errors="ignore").decode() != text for text in (effect, target)):
        raise refusal("invalid_args", "A release needs an effect and a target that are Unicode text.")
    with here.ledger.transaction():
        now = here.ledger.now()
        release = Release(
            here.new_id("rel"), here.workspace.id, effect, target, issuer, now, now + round(seconds * 1000), uses
        )
        here.ledger.add_release(release)
    return release
