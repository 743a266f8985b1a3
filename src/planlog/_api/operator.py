"""What a person does: review and release, revoke, resolve, undo, and look after the ledger."""

import getpass
import os
from collections.abc import Collection, Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any

from planlog._api.arguments import (
    Pairs,
    PathLike,
    PlanSource,
    PolicySource,
    options_of,
    pairs_of,
    seconds_of,
    with_inputs,
)
from planlog._api.language import parse
from planlog._api.wiring import Session, located, session, session_of
from planlog._core.drafts import DraftDiff, DraftLine
from planlog._core.effects import Json
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.releases import Release
from planlog._core.reports import Report, report_of_error
from planlog._core.requests import Watcher
from planlog._core.runs import Resolution, Run, RunLine
from planlog._engine import cautions, granting, holds, lifecycle, recovery, undo
from planlog._engine.undo import Undone as Undone
from planlog._kb.verdict import release_states

if TYPE_CHECKING:
    from planlog._ledger.audit import Audit, Copied
    from planlog._ledger.keys import TrustedKey

DEFAULT_TTL = "24h"
_LONGEST_REASON = 10_000


class Operator:
    """Never hand this to an agent. What cannot be done raises `PlanError`.

    The options other than `home` and `ledger` are those that a plan is reviewed under, and should be the run's.
    With `draft`, plans, runs and releases are that draft's. A run that is named needs none.
    """

    def __init__(
        self,
        path: PathLike = ".",
        *,
        draft: str | None = None,
        capabilities: Iterable[str] | None = None,
        policy: PolicySource | None = None,
        unconfined: bool = False,
        releases: Pairs = (),
        reviewers_only: bool = False,
        home: PathLike | None = None,
        ledger: str | None = None,
    ) -> None:
        self._options = options_of(capabilities, policy, unconfined)
        self._wiring = located(path, home, ledger, reviewers_only)._replace(vouched=pairs_of(releases), draft=draft)
        if draft is not None:
            from planlog._adapters.drafts.shelf import Shelf

            Shelf(self._wiring.home, self._wiring.root).require(draft)

    @property
    def path(self) -> str:
        return self._wiring.root

    @property
    def workspace(self) -> str:
        """What reports, runs and releases call this workspace."""
        with session(self._wiring) as now:
            return now.workspace.id

    def review(self, plan: PlanSource | None = None, *, run: str | None = None, inputs: Json | None = None) -> Report:
        """What a plan, or the rest of a run, would do now. Releasing this report pins exactly what it shows."""
        if (plan is None) == (run is None):
            raise refusal("invalid_args", "A review is of a plan or of a run.", "Name exactly one of them.")
        try:
            with session_of(self._wiring, run) as now:
                if plan is None:
                    return granting.review_run(now.ports, now.run_or_latest(run), self._options)
                options = with_inputs(self._options, inputs)
                return granting.review_plan(now.ports, Run(parse(plan), options, workspace=now.workspace.id))
        except PlanError as error:
            return report_of_error(error)

    def release(
        self,
        plan: PlanSource | Report | None = None,
        *,
        run: str | None = None,
        inputs: Json | None = None,
        only: Collection[str] | None = None,
        ttl: str | float = DEFAULT_TTL,
    ) -> list[Release]:
        """A single-use, pinned release for each effect step of a review, of a plan, or of the rest of a run."""
        seconds = seconds_of(ttl)
        shown = plan if isinstance(plan, Report) else self.review(plan, run=run, inputs=inputs)
        with session(self._wiring) as now:
            return granting.grant(now.ports, shown, [only] if isinstance(only, str) else only, seconds, _person())

    def release_pair(
        self, effect: str, target: str, *, uses: int | None = None, ttl: str | float = DEFAULT_TTL
    ) -> Release:
        """A standing release for one exact pair and any content, by default for any number of uses."""
        [(effect, target)], seconds = pairs_of([(effect, target)]), seconds_of(ttl)
        if uses is not None and not (isinstance(uses, int) and 0 < uses < 1 << 53):
            raise refusal("invalid_args", f"A release cannot have {uses!r} uses.", "Give a whole number from 1 up.")
        with session(self._wiring) as now:
            return granting.grant_standing(now.ports, effect, target, uses, seconds, _person())

    def warnings_of(self, release: Release) -> list[Problem]:
        """What is amiss with a standing release, such as a pattern for a target, which covers nothing."""
        with session(self._wiring) as now:
            return [] if release.scope else cautions.of_release(now.ports, release.effect, release.target)

    def releases(self, *, everywhere: bool = False, limit: int | None = None) -> list[Release]:
        """This workspace's releases, or the whole ledger's, oldest first. `limit` keeps the newest."""
        with session(self._wiring) as now:
            return with_states(now, now.ledger.releases(everywhere=everywhere, limit=limit or 1 << 31))[::-1]

    def revoke(self, release: str | Release) -> Release:
        """It takes effect at the next admission, even in the middle of a run."""
        name = release.id if isinstance(release, Release) else release
        with session(self._wiring) as now:
            found = now.ledger.release(name)
            if found is None:
                raise refusal("not_found", f"There is no release {name}.", "`planlog releases` lists them.")
            with now.ledger.transaction(found.workspace):
                found = now.ledger.release(name) or found
                if not found.revoked:
                    now.ledger.add_revocation(name, _person())
            return found._replace(revoked=True, state="revoked")

    def runs(self, *, limit: int = 50, everywhere: bool = False, waiting: bool = False) -> list[RunLine]:
        """Newest first. `waiting` keeps those that are held, indeterminate or interrupted."""
        with session(self._wiring) as now:
            lines = [
                line._replace(status=lifecycle.status(now.ports, line.id, anywhere=True).status)
                if line.status == "running"
                else line
                for line in now.ledger.run_lines(limit, everywhere=everywhere, waiting=waiting)
            ]
        return [line for line in lines if not waiting or line.status in ("held", "indeterminate", "interrupted")]

    def status(self, run: str | None = None) -> Report:
        """A run of any workspace in the ledger; by default this one's latest."""
        try:
            with session_of(self._wiring, run) as now:
                return lifecycle.status(now.ports, now.run_or_latest(run), anywhere=True)
        except PlanError as error:
            return report_of_error(error)

    def receipts(self, run: str | None = None) -> list[dict[str, Any]]:
        with session_of(self._wiring, run) as now:
            found = run or now.ledger.latest_run()
            return lifecycle.receipts(now.ports, found, anywhere=True) if found else []

    def resolve(self, run: str, step: str, resolution: Resolution) -> Report:
        """Say of an indeterminate step that it was `applied`, is to `retry`, or to `abandon`. Nothing is performed."""
        if resolution not in ("applied", "retry", "abandon"):
            raise refusal("invalid_args", f"There is no resolution {resolution!r}.", "Say applied, retry or abandon.")
        with session_of(self._wiring, run) as now:
            return recovery.resolve(now.ports, run, step, resolution)

    def decline(self, run: str | None, reason: str) -> Report:
        """Close a run that waits, in any workspace of the ledger. Whoever sent it is given the reason."""
        if not (isinstance(reason, str) and 0 < len(reason.strip()) <= _LONGEST_REASON):
            hint = f"Say what should change, in at most {_LONGEST_REASON:,} characters."
            raise refusal("invalid_args", "A run is declined with a reason.", hint)
        with session_of(self._wiring, run) as now:
            report = holds.decline(now.ports, now.run_or_latest(run), reason.strip().encode(errors="replace").decode())
        if report.landing:
            from planlog._api import drafts

            drafts.drop_ended_trials(self._wiring)
        return report

    def undo(self, run: str | None = None, *, dry_run: bool = False) -> Undone:
        """Take back a run's changes to files, and close it. A dry run only says what that would give."""
        with session_of(self._wiring, run) as now:
            return undo.undo(now.ports, run, dry_run=dry_run)

    def run_to_undo(self) -> str:
        """The run that `undo` takes by default: the latest that changed a file."""
        with session(self._wiring) as now:
            return undo.run_to_undo(now.ports)

    def drafts(self) -> list[DraftLine]:
        """This workspace's drafts, with what each has not landed."""
        from planlog._api import drafts

        return drafts.listed(self._wiring)

    def open_draft(self, name: str, *, watcher: Watcher | None = None) -> None:
        """Make a draft of the workspace as it stands, unless there is one of that name."""
        from planlog._api import drafts

        drafts.open_draft(self._wiring, name, watcher)

    def draft_diff(self, name: str) -> DraftDiff:
        """What a draft has changed and not landed."""
        from planlog._api import drafts

        return drafts.diff(self._wiring._replace(draft=name))

    def land_part(self, run: str, only: Iterable[PathLike], *, without: Collection[str] = ()) -> Report:
        """Start a landing like this one, with the same steps to follow, of only the draft's changes at these paths.

        The following steps named in `without` are dropped, with those that wait for them.
        """
        from planlog._api import drafts

        return drafts.land_part(self._wiring, run, only, [without] if isinstance(without, str) else without)

    def drop_draft(self, name: str, *, force: bool = False) -> None:
        """Free a draft. It takes `force` to give up changes that have not landed."""
        from planlog._api import drafts

        drafts.drop(self._wiring._replace(draft=name), force=force)

    def prune(self, older_than: str | float) -> int:
        """Free the undo data of the home's effects that ended longer ago, and count them. No row is removed.

        The caches and temporary files that no command has used for so long go too.
        """
        from planlog._adapters.changes.upkeep import prune
        from planlog._adapters.sandbox import scratch
        from planlog._api import drafts

        seconds = seconds_of(older_than)
        scratch.prune(self._wiring.home, seconds)
        drafts.prune(self._wiring, seconds)
        with session(self._wiring) as now:
            if not now.ledger.database.exists():
                return 0
            latest = now.ledger.now() - seconds * 1000
            return prune(self._wiring.home, latest, lambda each: (now.ledger.ended_at(each) or latest + 1) <= latest)

    def home_size(self) -> int:
        """The bytes that the home takes on its disk."""
        from planlog._adapters.changes.upkeep import size_of

        return size_of(self._wiring.home)

    def verify(self, head: str | None = None) -> "Audit":
        """Check every chain and signature. `head` is a digest that an earlier call gave, which must still be there."""
        from planlog._adapters.changes.upkeep import attempts_with_data
        from planlog._ledger.audit import audit

        with session(self._wiring) as now:
            return audit(now.ledger, head, attempts_with_data(self._wiring.home))

    def copy_ledger(self, to: str | None = None, *, source: PathLike | None = None) -> "list[Copied]":
        """Copy a SQLite ledger, by default the home's, to a server, by default this operator's. It may be repeated."""
        from planlog._api.health import copy_ledger

        return copy_ledger(self._wiring, source, to)

    def freeze(self, spec: str | bytes, name: str = "spec") -> str:
        """Validate and store a spec, and give its fingerprint."""
        from planlog._api.specs import read_spec

        frozen = read_spec(spec, name)
        with session(self._wiring) as now:
            now.ledger.add_spec(frozen)
        return frozen.fingerprint

    def trusted_keys(self) -> "list[TrustedKey]":
        """The keys whose releases cover here. The home's own comes first, and is made if there is none."""
        with session(self._wiring) as now:
            assert now.ledger.keyring.own
            return now.ledger.keyring.trusted()

    def trust(self, key: str, name: str = "") -> None:
        with session(self._wiring) as now:
            now.ledger.keyring.add(key, name)

    def distrust(self, key_or_name: str) -> None:
        with session(self._wiring) as now:
            now.ledger.keyring.remove(key_or_name)

    def __repr__(self) -> str:
        return f"<Operator of {self.path}>"


def with_states(now: Session, releases: list[Release]) -> list[Release]:
    states: dict[str, Any] = {}
    for _, group in groupby(sorted(releases, key=lambda release: release.workspace), lambda release: release.workspace):
        together = list(group)
        states |= zip((release.id for release in together), release_states(together, now.ledger.now()), strict=True)
    return [release._replace(state=states[release.id]) for release in releases]


def _person() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = str(os.getuid())
    return f"{user}@{os.uname().nodename}"
