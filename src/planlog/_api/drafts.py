"""A draft's life and its landing, put together from the draft's files and the two ledgers' rows."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from planlog._adapters.changes.scan import scan
from planlog._adapters.changes.store import Store
from planlog._adapters.drafts import landing, opening, updating
from planlog._adapters.drafts.shelf import Draft, Shelf, with_clear_errors
from planlog._adapters.drafts.work import Work
from planlog._adapters.view import Overlay
from planlog._api.arguments import PathLike, PlanSource
from planlog._api.language import parse
from planlog._api.wiring import Session, Wiring, session
from planlog._core.attempts import Attempt
from planlog._core.drafts import DraftDiff, DraftLine, Evidence, Landing, Updated, draft_id, draft_of
from planlog._core.plan import Plan
from planlog._core.problems import PlanError, refusal
from planlog._core.requests import Watcher
from planlog._core.runs import Run
from planlog._core.text import counted
from planlog._engine.recovery import exclusively

_ENDED = ("completed", "failed", "aborted", "denied")


def shelf_of(wiring: Wiring) -> Shelf:
    return Shelf(wiring.home, wiring.root)


def open_draft(wiring: Wiring, name: str, watcher: Watcher | None = None, *, trial: bool = False) -> Draft:
    return opening.open_draft(shelf_of(wiring), name, _progress(watcher), trial=trial)


def listed(wiring: Wiring) -> list[DraftLine]:
    drop_ended_trials(wiring)
    lines = []
    for draft in shelf_of(wiring).drafts():
        with _working(wiring._replace(draft=draft.name), alone=False) as (_, work):
            lines.append(DraftLine(draft.name, work.pending))
    return lines


def diff(wiring: Wiring) -> DraftDiff:
    with _working(wiring, alone=False) as (_, work):
        return work.diff()


def update(wiring: Wiring, watcher: Watcher | None) -> Updated:
    with _working(wiring, alone=True) as (_, work):
        return updating.update(work, _progress(watcher))


def drop(wiring: Wiring, *, force: bool) -> None:
    with session(wiring, finish_update=not force) as now, now.ports.here.home.workspace_lock():
        assert now.draft is not None
        if not force and (pending := work_in(now).pending):
            message = f"The draft {now.draft.name} has {counted(len(pending), 'change')} that did not land."
            hint = f"See them with `planlog draft diff {now.draft.name}`. Pass --yes to give them up."
            raise refusal("invalid_args", message, hint)
        opening.drop_draft(shelf_of(wiring), now.draft)


def trial_key(draft: Draft) -> str:
    return f"try {draft.token}"


def drop_ended_trials(wiring: Wiring) -> None:
    """The draft of a `try` goes once its landing has ended."""
    for draft in shelf_of(wiring).drafts():
        if draft.trial:
            with suppress(PlanError), session(wiring._replace(draft=None)) as now:
                run = now.ledger.keyed_run(trial_key(draft))
                if run and now.ledger.stored_status(run) in _ENDED:
                    drop(wiring._replace(draft=draft.name), force=True)


def landing_of(wiring: Wiring, then: PlanSource | None, only: Iterable[PathLike] | None) -> tuple[Plan | None, Landing]:
    """The plan that lands a draft and goes on with `then`, or None if there is nothing to do."""
    following = None if then is None else parse(then)
    paths = _chosen_paths(wiring.root, only)
    with _working(wiring, alone=True) as (now, work):
        draft, owner = work.draft, _owner(now)
        ops, files, staying, basis, result = landing.prepare(work, paths, now.ledger.length(owner))
        plan, steps = _joined(ops, following)
        made = Landing(draft.name, draft.token, steps, files, work.left_out, paths, staying, basis, result)
        return plan, _with_evidence(now, made, work.attempts, result)


def following_steps(run: Run) -> dict[str, Any] | None:
    """What a stored landing was given as `then`."""
    assert run.options.landing is not None
    own, plan = set(run.options.landing.steps), run.plan.to_json()
    needs = ({**each, "requires": [name for name in each["requires"] if name not in own]} for each in plan["depends_on"])
    plan["steps"] = [step for step in plan["steps"] if step["id"] not in own]
    plan["depends_on"] = [each for each in needs if each["requires"]]
    return plan if plan["steps"] else None


def as_it_stands(now: Session, run: Run) -> Landing | None:
    """A stored landing with today's evidence. Once the workspace has changed, it holds for other files than will be."""
    stored = run.options.landing
    if stored is None or run.workspace != now.workspace.id or run.attempts:
        return stored
    roots = now.workspace.roots
    with with_clear_errors("The workspace could not be read"):
        holds = scan(roots.root, Store(roots.home), save=False).digest == stored.basis
    attempts = now.ledger.attempts(draft_id(run.workspace, stored.draft, stored.token))
    return _with_evidence(now, stored, attempts, stored.result if holds else None)


def work_in(now: Session) -> Work:
    assert now.draft is not None
    attempts = now.ledger.attempts(now.workspace.id)
    return Work(now.draft, attempts, lambda seq: now.ledger.attempts(_owner(now), after=seq))


@contextmanager
def _working(wiring: Wiring, *, alone: bool) -> Iterator[tuple[Session, Work]]:
    """`alone` keeps the draft's own runs away, and any other landing or update of it."""
    if wiring.draft is None:
        raise refusal("invalid_args", "This is the workspace itself, not a draft.", "Give Workspace a draft=NAME.")
    with session(wiring) as now, with_clear_errors(f"The draft {wiring.draft} could not be used"):
        if alone:
            with exclusively(now.ports):
                yield now, work_in(now)
        else:
            yield now, work_in(now)


def _owner(now: Session) -> str:
    parts = draft_of(now.workspace.id)
    return parts[0] if parts else now.workspace.id


def _with_evidence(now: Session, made: Landing, attempts: Sequence[Attempt], files: str | None) -> Landing:
    latest: dict[str, Evidence] = {}
    passed = set(now.ledger.passed_on(files)) if files else set()
    for attempt in attempts:
        if attempt.effect.op == "run" and attempt.receipt:
            result, target = attempt.receipt.result or {}, attempt.effect.target
            changed = len({each["path"] for each in result.get("changed", ())} - set(result.get("ignored", ())))
            current = files is not None and result.get("ran_on") == files and not changed
            latest.pop(target, None)
            latest[target] = Evidence(target, result.get("exit_code"), current, changed)
            if current and attempt.state == "observed":
                passed.add(target)
    return made._replace(evidence=tuple(latest.values()), passed=tuple(sorted(passed)))


def _joined(ops: Sequence[landing.Op], following: Plan | None) -> tuple[Plan | None, tuple[str, ...]]:
    if not ops:
        return following, ()
    later = following.steps if following else ()
    taken, prefix = {name for step in later for name in (step.id, step.bind, *step.inputs)}, "land"
    while any(name.startswith(prefix) and name[len(prefix) :].isdigit() for name in taken):
        prefix += "_"
    ids = tuple(f"{prefix}{number}" for number in range(1, len(ops) + 1))
    value: dict[str, Any] = following.to_json() if following else {"steps": [], "depends_on": []}
    value["steps"][:0] = [{"id": name, "op": op, "args": args} for name, (op, args) in zip(ids, ops, strict=True)]
    needs = [*zip(ids[1:], ids, strict=False), *((step.id, ids[-1]) for step in later if not step.requires)]
    value["depends_on"] += [{"step": step, "requires": [earlier]} for step, earlier in needs]

    def position_of(index: int) -> Any:
        return following.position_of(index - len(ids)) if following and index >= len(ids) else None

    return replace(parse(value), position_of=position_of), ids


def _chosen_paths(root: str, only: Iterable[PathLike] | None) -> tuple[str, ...]:
    given = [only] if isinstance(only, str) or hasattr(only, "__fspath__") else list(only or ())
    paths = []
    for each in given:
        text = each.__fspath__() if hasattr(each, "__fspath__") else each
        if not (isinstance(text, str) and text):
            raise refusal("invalid_args", f"{each!r:.80} is not a path.", "Give paths in the workspace: only=['src'].")
        path = Overlay(root).resolve(text, follow=False) if text.startswith("/") else posixpath.normpath(text)
        if path.startswith("/") or path.split("/")[0] == "..":
            raise refusal("invalid_args", f"{text} is outside the workspace.", "Paths are relative to the workspace.")
        paths.append(path)
    return tuple(dict.fromkeys(paths))


def _progress(watcher: Watcher | None) -> opening.Progress:
    told = watcher or Watcher()
    return lambda done, total: told.progress("draft", done, total)
