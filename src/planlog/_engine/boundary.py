"""The one way to an adapter: schema, capability, authority, durable admission, dispatch, observe."""

from collections.abc import Mapping
from dataclasses import replace

from planlog._core.attempts import UNDO, Attempt, Receipt
from planlog._core.effects import Admitted, Effect, Outcome, Preview
from planlog._core.ports import Watch
from planlog._core.problems import PlanError, Problem
from planlog._core.releases import HOST, OPERATOR, Release
from planlog._core.runs import Run
from planlog._engine.judgement import Judgement, judge
from planlog._engine.sightings import Part, Sighting
from planlog._engine.world import World


def perform(
    world: World, sighting: Sighting, part: Part, issuers: Mapping[str, str], watch: Watch
) -> Attempt | Judgement:
    """Perform one effect and give its attempt, or give the judgement that kept it from being admitted.

    The look that made the sighting has checked its arguments. The rest is decided inside the transaction that records
    the admission, so a release that was revoked or spent a moment ago does not cover.
    """
    ledger, run = world.here.ledger, sighting.run
    misfits = [("misfit", sighting.problem)] if sighting.problem else []
    with ledger.transaction():
        judgement = judge(world, run.root, [replace(sighting, parts=(part,))], "execute", misfits, issuers)
        if judgement.outcome != "covered":
            return judgement
        attempt = _attempt(world, sighting, part, _release(world, sighting, part, judgement, issuers))
        ledger.add_attempt(run, attempt)
    _dispatch(world, run, attempt, watch)
    return attempt


def take_back(world: World, run: Run, done: Attempt, preview: Preview, watch: Watch) -> Attempt:
    """Undo a file effect. Its authority is the operator's own word, and it leaves a receipt like any other."""
    effect = Effect(UNDO, UNDO, done.effect.target, preview.payload, preview.evidence)
    attempt = Attempt(world.here.new_id("attempt"), run.id, done.step, done.part, effect, effect.fingerprint, OPERATOR)
    with world.here.ledger.transaction():
        world.here.ledger.add_attempt(run, attempt)
    _dispatch(world, run, attempt, watch)
    return attempt


def settled(world: World, attempt: Attempt) -> Receipt:
    """What can be said of an attempt whose adapter never answered. It is never tried again to find out."""
    adapter = world.here.place.adapter(attempt.effect.op)
    try:
        outcome = None if adapter.alive(attempt.id) else adapter.settle(attempt.id, attempt.effect)
    except (PlanError, OSError):
        outcome = None
    return Receipt(*outcome, source="recovery") if outcome else Receipt("indeterminate", source="recovery")


def _release(
    world: World, sighting: Sighting, part: Part, judgement: Judgement, issuers: Mapping[str, str]
) -> Release | None:
    """The release that Prolog chose, minted here if a rule issues it. None if the host vouches for the pair."""
    [detail] = judgement.verdict.details
    if isinstance(detail, str):
        return None
    if detail[1] is not None:
        return judgement.stored[detail[1]]
    assert part.target is not None
    here, issuer = world.here, f"rule {issuers[sighting.name]}"
    now, scope = here.ledger.now(), sighting.scope(part)
    release = Release(here.new_id("rel"), here.place.id, part.effect, part.target, issuer, now, now, 1, scope, True)
    here.ledger.add_release(release)
    return release


def _attempt(world: World, sighting: Sighting, part: Part, release: Release | None) -> Attempt:
    assert part.preview is not None and part.target is not None and part.content is not None
    effect = Effect(part.op, part.effect, part.target, part.preview.payload, part.preview.evidence)
    run, step = sighting.run, sighting.step.id
    return Attempt(
        world.here.new_id("attempt"),
        run.id,
        step,
        part.key,
        effect,
        effect.fingerprint,
        release.id if release else HOST,
        use=release.used + 1 if release else None,
        issuer=release.issuer if release else None,
        reads=sighting.footprint.reads,
        satisfies=run.satisfied_by(step),
    )


def _dispatch(world: World, run: Run, attempt: Attempt, watch: Watch) -> None:
    run.apply_attempt(attempt)
    try:
        outcome = world.here.place.adapter(attempt.effect.op).perform(Admitted(attempt.id, attempt.effect), watch)
        receipt = Receipt(*outcome)
    except PlanError as error:
        receipt = Receipt(*Outcome("failed", problem=error.errors[0]))
    except Exception as error:
        receipt = _after_a_fault(world, attempt, error)
    if receipt.problem:
        index = run.index_of(attempt.step)
        position = None if run.parent else run.plan.position_of(index)
        receipt = receipt._replace(problem=receipt.problem._replace(step=run.prefix + attempt.step, position=position))
    record(world, run, attempt, receipt)


def _after_a_fault(world: World, attempt: Attempt, error: Exception) -> Receipt:
    """An adapter that breaks off is like a process that dies: only the world can say how far it came."""
    receipt = settled(world, attempt)
    problem = Problem("setup", f"The {attempt.effect.op} adapter broke off: {type(error).__name__}: {error}")
    return receipt if receipt.status == "observed" else receipt._replace(problem=problem)


def record(world: World, run: Run, attempt: Attempt, receipt: Receipt) -> None:
    attempt.require_transition(receipt)
    with world.here.ledger.transaction():
        world.here.ledger.add_receipt(run, attempt, receipt)
    run.apply_receipt(attempt, receipt)
