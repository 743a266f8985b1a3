"""A draft's life and its landing, put together from the draft's files and the ledger's rows."""

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from planlog._adapters.drafts import landing, opening, updating, upkeep
from planlog._adapters.drafts.copying import Progress
from planlog._adapters.drafts.shelf import Draft, Shelf, with_clear_errors
from planlog._adapters.paths import working_in
from planlog._adapters.view import Overlay
from planlog._api.arguments import PathLike, PlanSource
from planlog._api.drafted import DraftWorkspace
from planlog._api.landing_plans import following_of, joined
from planlog._api.language import parse
from planlog._api.wiring import Session, Wiring, session
from planlog._core.drafts import DraftDiff, DraftLine, Landing, Updated
from planlog._core.options import RunOptions
from planlog._core.plan import Plan
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.reports import Report, Status
from planlog._core.requests import Watcher
from planlog._core.runs import Run
from planlog._core.text import counted
from planlog._engine.check import check_plan
from planlog._engine.landings import with_evidence
from planlog._engine.lifecycle import start
from planlog._engine.recovery import exclusively, found_run
from planlog._engine.reporting import report_check, standing

Paths = Iterable[PathLike] | None
_WAITING = ("held", "interrupted", "indeterminate")


class _Prepared(NamedTuple):
    plan: Plan | None
    """None if there is nothing to land and nothing to follow."""
    landing: Landing
    warnings: Sequence[Problem] = ()


def open_draft(wiring: Wiring, name: str, watcher: Watcher | None = None, *, trial: bool = False) -> Draft:
    with working_in(wiring.root):
        return opening.open_draft(_shelf(wiring), name, _progress(watcher), trial=trial)


def listed(wiring: Wiring) -> list[DraftLine]:
    drop_ended_trials(wiring)
    lines = []
    for draft in _shelf(wiring).drafts():
        with _inside(wiring._replace(draft=draft.name), alone=False) as (_, inside):
            lines.append(DraftLine(draft.name, inside.work().pending))
    return lines


def diff(wiring: Wiring) -> DraftDiff:
    with _inside(wiring, alone=False) as (_, inside):
        return inside.work().diff()


def update(wiring: Wiring, watcher: Watcher | None) -> Updated:
    with _inside(wiring, alone=True) as (_, inside):
        return updating.update(inside.work(), _progress(watcher))


def drop(wiring: Wiring, *, force: bool) -> None:
    """With `force` nothing of the draft is read or written, so that a damaged one goes too, and on a full disk."""
    with session(wiring, finish_update=not force) as now, now.ports.here.home.workspace_lock():
        assert isinstance(now.workspace, DraftWorkspace)
        with with_clear_errors(f"The draft {wiring.draft} could not be read"):
            unlanded = 0 if force else len((work := now.workspace.work()).pending) + len(work.stranded)
        if unlanded:
            message = f"The draft {wiring.draft} has {counted(unlanded, 'change')} that did not land."
            hint = f"See them with `planlog draft diff {wiring.draft}`. Pass --yes to give them up."
            raise refusal("invalid_args", message, hint)
        opening.drop_draft(_shelf(wiring), now.workspace.draft)


def land(
    wiring: Wiring, options: RunOptions, then: PlanSource | None, only: Paths, key: str | None, watcher: Watcher
) -> Report:
    following, paths = None if then is None else parse(then), _chosen_paths(wiring.root, only)
    with session(wiring._replace(draft=None)) as now:
        if now.ledger.run_with_open_attempt():
            with exclusively(now.ports):
                pass  # What a killed landing has done is settled by that, before the rest is worked out.
        made = _keyed(wiring, now, key, following, paths) or _prepare(wiring, now, following, paths)
        if made.plan is None:
            return _nothing_to_land("completed", now, made)
        if made.landing.staying:
            _keep_trial(wiring, made.landing.draft)
        return _warned(start(now.ports, made.plan, options._replace(landing=made.landing), key, watcher), made)


def check_landing(wiring: Wiring, options: RunOptions, then: PlanSource | None, only: Paths) -> Report:
    following, paths = None if then is None else parse(then), _chosen_paths(wiring.root, only)
    with session(wiring._replace(draft=None)) as now:
        made = _prepare(wiring, now, following, paths)
        if made.plan is None:
            return _nothing_to_land("covered", now, made)
        run = Run(made.plan, options._replace(landing=made.landing), workspace=now.workspace.id)
        return _warned(report_check(now.ports, check_plan(now.ports, run, "execute")), made)


def landing_plan(wiring: Wiring, only: Paths) -> dict[str, Any]:
    with session(wiring._replace(draft=None)) as now:
        plan = _prepare(wiring, now, None, _chosen_paths(wiring.root, only)).plan
    return plan.to_json() if plan else {"steps": [], "depends_on": [], "obligations": []}


def land_part(wiring: Wiring, run_id: str, only: Paths, without: Collection[str]) -> Report:
    with session(wiring._replace(draft=None)) as now:
        run = found_run(now.ports, run_id)
    if (whole := run.options.landing) is None:
        raise refusal("invalid_args", f"The run {run_id} is not a landing.", "Start one with `planlog land NAME`.")
    if _shelf(wiring).require(whole.draft).token != whole.token:
        raise refusal("not_found", f"The draft {whole.draft} that {run_id} lands has been dropped.")
    return land(wiring._replace(draft=whole.draft), run.options, following_of(run, without), only, None, Watcher())


def try_command(wiring: Wiring, options: RunOptions, words: Sequence[str], watcher: Watcher) -> Report:
    if wiring.draft is not None:
        raise refusal("invalid_args", "A command is tried in a new draft of the workspace.", "In a draft, just run it.")
    plan = parse({"steps": [{"id": "s1", "op": "run", "args": {"command": words}}]})
    draft = open_draft(wiring, f"try-{os.urandom(3).hex()}", watcher, trial=True)
    inside, waits = wiring._replace(draft=draft.name), False
    try:
        with session(inside) as now:
            tried = start(now.ports, plan, options, None, watcher)
        if not tried.passed:
            tried.summary = "The command did not pass, so its draft is dropped and nothing was changed."
            tried.errors = _without_the_draft(tried.errors)
            return tried
        report = land(inside, options, None, None, _trial_key(draft), watcher)
        waits = report.status in _WAITING
        return report
    except PlanError as error:
        raise PlanError(_without_the_draft(error.errors), denied=error.denied) from error
    finally:
        if not waits:
            drop(inside, force=True)


def drop_ended_trials(wiring: Wiring) -> None:
    """The draft of a `try` goes once its landing has ended."""
    for draft in (each for each in _shelf(wiring).drafts() if each.trial):
        with suppress(PlanError), session(wiring._replace(draft=None)) as now:
            run = now.ledger.keyed_run(_trial_key(draft))
            if run and standing(found_run(now.ports, run)) not in _WAITING:
                drop(wiring._replace(draft=draft.name), force=True)


def prune(wiring: Wiring, seconds: float) -> None:
    with session(wiring._replace(draft=None)) as now:

        def awaited() -> set[str]:
            runs = (now.ledger.run(line.id) for line in now.ledger.run_lines(1 << 31, everywhere=True, waiting=True))
            return {run.options.landing.token for run in runs if run and run.options.landing}

        upkeep.prune(wiring.home, seconds, awaited)


def _keep_trial(wiring: Wiring, name: str) -> None:
    """What a part of a `try` leaves behind is to stay, so its draft becomes an ordinary one."""
    shelf = _shelf(wiring)
    with with_clear_errors(f"The draft {name} could not be kept"), shelf.locked():
        if (draft := shelf.require(name)).trial:
            draft._replace(trial=False).label()


def _without_the_draft(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """The hints of these kinds say how to go on in a draft, and that of a `try` is gone."""
    again = "Nothing was changed. Try the command again."
    return tuple(each._replace(hint=again) if each.kind in ("conflict", "interrupted") else each for each in problems)


def _trial_key(draft: Draft) -> str:
    return f"try {draft.token}"


def _shelf(wiring: Wiring) -> Shelf:
    return Shelf(wiring.home, wiring.root)


@contextmanager
def _inside(wiring: Wiring, *, alone: bool) -> Iterator[tuple[Session, DraftWorkspace]]:
    """`alone` keeps the draft's own runs away, and any other landing or update of it."""
    if wiring.draft is None:
        raise refusal("invalid_args", "This is the workspace itself, not a draft.", "Give Workspace a draft=NAME.")
    with session(wiring) as now, with_clear_errors(f"The draft {wiring.draft} could not be used"):
        assert isinstance(now.workspace, DraftWorkspace)
        with exclusively(now.ports) if alone else nullcontext():
            yield now, now.workspace


def _prepare(wiring: Wiring, owner: Session, following: Plan | None, only: tuple[str, ...]) -> _Prepared:
    with _inside(wiring, alone=True) as (_, inside):
        work = inside.work()
        ops, files, staying, basis, result, idle = landing.prepare(work, only, owner.ledger.length())
        plan, steps = joined(ops, following)
        made = Landing(work.draft.name, work.draft.token, steps, files, work.left_out, only, staying, basis, result)
    hint = f"`planlog draft diff {made.draft}` shows its changes. Paths are relative to the workspace."
    warnings = [Problem("not_found", f"The draft has nothing to land at or under {path}.", hint) for path in idle]
    return _Prepared(plan, with_evidence(owner.ports, made), warnings)


def _keyed(
    wiring: Wiring, now: Session, key: str | None, following: Plan | None, only: tuple[str, ...]
) -> _Prepared | None:
    """The same call with the same key means the landing that it started, whatever is pending by now."""
    if wiring.draft is None or key is None or (found := now.ledger.keyed_run(key)) is None:
        return None
    run = found_run(now.ports, found)
    stored, token = run.options.landing, _shelf(wiring).require(wiring.draft).token
    if stored and (stored.token, stored.only) == (token, only) and following_of(run) == following:
        return _Prepared(run.plan, stored)
    message = f"The key {key} belongs to {run.id}, which is not this landing."
    raise refusal("key_conflict", message, "Use a new key for new work.")


def _nothing_to_land(status: Status, now: Session, made: _Prepared) -> Report:
    summary = "There is nothing to land."
    return Report(status, summary, workspace=now.workspace.id, warnings=made.warnings, landing=made.landing)


def _warned(report: Report, made: _Prepared) -> Report:
    report.warnings = (*made.warnings, *report.warnings)
    return report


def _chosen_paths(root: str, only: Paths) -> tuple[str, ...]:
    given = [only] if isinstance(only, str | os.PathLike) else list(only or ())
    paths = []
    for each in given:
        text = os.fspath(each) if isinstance(each, os.PathLike) else each
        if not (isinstance(text, str) and text):
            raise refusal("invalid_args", f"{each!r:.80} is not a path.", "Give paths in the workspace: only=['src'].")
        path = Overlay(root).resolve(text, follow=False) if text.startswith("/") else posixpath.normpath(text)
        if path.startswith("/") or path.split("/")[0] == "..":
            raise refusal("invalid_args", f"{text} is outside the workspace.", "Paths are relative to the workspace.")
        paths.append(path)
    return tuple(dict.fromkeys(paths))


def _progress(watcher: Watcher | None) -> Progress:
    told = watcher or Watcher()
    return lambda done, total: told.progress("draft", done, total)
