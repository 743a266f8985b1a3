"""The one way to an adapter: schema, capability, authority, durable admission, dispatch, observe."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from planlog._core.attempts import UNDO, Attempt, Receipt
from planlog._core.effects import Admitted, Effect, Preview
from planlog._core.ports import Watch
from planlog._core.problems import PlanError, Problem
from planlog._core.releases import HOST, OPERATOR, Release
from planlog._core.runs import Run
from planlog._engine.case import Decision, Finding, judge
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview


class Boundary:
    """A changed file is its own evidence, so its receipt may wait to share a commit with the next admission.

    Whoever performs must `flush` before anything slow and at the end, and make other entries in a `transaction`.
    """

    def __init__(self, ports: Ports, watch: Watch) -> None:
        self._ports, self._ledger, self._watch = ports, ports.here.ledger, watch
        self._waiting: tuple[Run, Attempt, Receipt] | None = None
        self._vouched_at: dict[str | None, list[tuple[str, str]]] = {}
        for pair in ports.vouched:
            self._vouched_at.setdefault(pair[1], []).append(pair)

    def judge(self, previewed: StepPreview, planned: PlannedEffect, issuers: Mapping[str, str]) -> Decision:
        """One effect, against the releases as they are now. Like the ledger, the host's list is looked up by target."""
        ports = self._ports._replace(vouched=self._vouched_at.get(planned.target, ()))
        misfits: list[Finding] = [("misfit", previewed.problem)] if previewed.problem else []
        alone = previewed if previewed.effects == (planned,) else replace(previewed, effects=(planned,))
        return judge(ports, previewed.run.root, [alone], "execute", misfits, issuers)

    def perform(self, previewed: StepPreview, planned: PlannedEffect, issuers: Mapping[str, str]) -> Attempt | Decision:
        """Perform one effect and give its attempt, or give the decision that kept it from being admitted.

        The preview has checked its arguments. The rest is decided inside the transaction that
        records the admission, so a release that was revoked or spent a moment ago does not cover.
        """
        ports, run, passed = self._ports, previewed.run, ["schema"]
        if refused := self._count_commits(previewed, planned, issuers):
            return refused
        with self.transaction():
            decision = self.judge(previewed, planned, issuers)
            if decision.outcome != "covered":
                return decision
            passed += ["capability", "authority"]
            attempt = _attempt(
                ports, previewed, planned, _release(ports, previewed, planned, decision, issuers), passed
            )
            self._admit(run, attempt)
        self._dispatch(run, attempt)
        return attempt

    def take_back(self, run: Run, done: Attempt, preview: Preview) -> Attempt:
        """Undo a file effect. Its authority is the operator's own word, and it leaves a receipt like any other."""
        effect = Effect(UNDO, UNDO, done.effect.target, preview.payload, preview.evidence)
        name, passed = self._ports.here.new_id("attempt"), ("schema", "capability", "authority")
        attempt = Attempt(name, run.id, done.step, done.part, effect, effect.fingerprint, OPERATOR, passed)
        with self._ledger.transaction():
            self._admit(run, attempt)
        self._dispatch(run, attempt)
        return attempt

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A transaction of the ledger that starts with the receipt that is waiting, if one is."""
        with self._ledger.transaction():
            if self._waiting:
                self._ledger.add_receipt(*self._waiting)
            yield
        self._waiting = None

    def flush(self) -> None:
        if self._waiting:
            with self.transaction():
                pass

    def _count_commits(
        self, previewed: StepPreview, planned: PlannedEffect, issuers: Mapping[str, str]
    ) -> Decision | None:
        """Have the remote say what a reviewed push would send. It is asked only if nothing else holds the step."""
        preview = planned.preview
        if not (preview and preview.outgoing):
            return None
        decision = self.judge(previewed, replace(planned, preview=preview._replace(outgoing=None)), issuers)
        [cover] = decision.verdict.covers
        if decision.outcome == "covered" and cover.release and decision.stored[cover.release].scope:
            if problem := preview.outgoing.confirm(self._watch.cancelled):
                planned.preview = preview._replace(evidence={**preview.evidence, "unconfirmed": problem.to_json()})
            # git is asked here, so that the transaction, which finds the answers ready, does not wait for it.
            planned.shown_by = None
            decision = self.judge(previewed, planned, issuers)
        return None if decision.outcome == "covered" else decision

    def _admit(self, run: Run, attempt: Attempt) -> None:
        """Dispatch is recorded ahead: once this row is on disk, nobody can say that the adapter has not started."""
        attempt.stages += ("admission", "dispatch")
        self._ledger.add_attempt(run, attempt)

    def _dispatch(self, run: Run, attempt: Attempt) -> None:
        run.apply_attempt(attempt)
        adapter = self._ports.here.workspace.adapter(attempt.effect.op)
        try:
            receipt = Receipt(*adapter.perform(Admitted(attempt.id, attempt.effect, run.root.id), self._watch))
        except PlanError as error:
            receipt = Receipt("failed", problem=error.errors[0])
        except Exception as error:
            receipt = _after_a_fault(self._ports, attempt, error)
        if receipt.problem:
            position = None if run.parent else run.plan.position_of(run.index_of(attempt.step))
            placed = receipt.problem._replace(step=run.prefix + attempt.step, position=position)
            receipt = receipt._replace(problem=placed)
        if attempt.changes_file and receipt.status == "observed":
            run.apply_receipt(attempt, receipt)
            self._waiting = (run, attempt, receipt)
        else:
            record(self._ports, run, attempt, receipt)


def settled(ports: Ports, attempt: Attempt) -> Receipt:
    """What can be said of an attempt whose adapter never answered. It is never tried again to find out."""
    adapter = ports.here.workspace.adapter(attempt.effect.op)
    try:
        outcome = None if adapter.alive(attempt.id) else adapter.settle(attempt.id, attempt.effect)
    except (PlanError, OSError):
        outcome = None
    return Receipt(*outcome, source="recovery") if outcome else Receipt("indeterminate", source="recovery")


def _release(
    ports: Ports, previewed: StepPreview, planned: PlannedEffect, decision: Decision, issuers: Mapping[str, str]
) -> Release | None:
    """The release that Prolog chose, minted here if a rule issues it. None if the host vouches for the pair."""
    [cover] = decision.verdict.covers
    if cover.issuer is None:
        return None if cover.release is None else decision.stored[cover.release]
    assert planned.target is not None
    here, issuer = ports.here, "the draft rule" if cover.issuer == "draft" else f"rule {issuers[previewed.name]}"
    now, scope = here.ledger.now(), previewed.scope(planned)
    release = Release(
        here.new_id("rel"), here.workspace.id, planned.effect, planned.target, issuer, now, now, 1, scope, True
    )
    here.ledger.add_release(release)
    return release


def _attempt(
    ports: Ports, previewed: StepPreview, planned: PlannedEffect, release: Release | None, passed: list[str]
) -> Attempt:
    assert planned.preview is not None and planned.target is not None and planned.content is not None
    effect = Effect(planned.op, planned.effect, planned.target, planned.preview.payload, planned.preview.evidence)
    run, step = previewed.run, previewed.step.id
    return Attempt(
        ports.here.new_id("attempt"),
        run.id,
        step,
        planned.key,
        effect,
        effect.fingerprint,
        release.id if release else HOST,
        tuple(passed),
        use=release.used + 1 if release else None,
        issuer=release.issuer if release else None,
        reads=previewed.footprint.reads,
        satisfies=run.satisfied_by(step),
    )


def _after_a_fault(ports: Ports, attempt: Attempt, error: Exception) -> Receipt:
    """An adapter that breaks off is like a process that dies: only the world can say how far it came."""
    receipt = settled(ports, attempt)
    problem = Problem("setup", f"The {attempt.effect.op} adapter broke off: {type(error).__name__}: {error}")
    return receipt if receipt.status == "observed" else receipt._replace(problem=problem)


def record(ports: Ports, run: Run, attempt: Attempt, receipt: Receipt) -> None:
    attempt.require_transition(receipt)
    with ports.here.ledger.transaction():
        ports.here.ledger.add_receipt(run, attempt, receipt)
    run.apply_receipt(attempt, receipt)
