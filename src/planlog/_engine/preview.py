"""The look: find what each step would touch and do, changing nothing.

A plan's own edits are played over one view, so each step is seen as the earlier ones would leave the workspace.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from planlog._core.diffs import unified
from planlog._core.effects import Preview
from planlog._core.expressions import fill
from planlog._core.fingerprints import digest
from planlog._core.footprints import Footprint, footprint, lexically
from planlog._core.places import place_path
from planlog._core.plan import Args, Step
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.runs import Run
from planlog._core.specs import Requirement
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview

_NONE: frozenset[str] = frozenset()
_PLACE_KEYS = {"edit": ("target",), "read": ("source",), "diff": ("left", "right")}


def known_values(run: Run) -> dict[str, Any]:
    """What expressions can use so far: the inputs, and the results of completed steps."""
    if not run.options.inputs and not run.progress:
        return {}
    values = dict(run.options.inputs)
    for step in run.plan.steps:
        values.pop(step.bind, None)
        if run.status_of(step.id) == "completed":
            values[step.bind] = run.progress[step.id].result or {}
    return values


class Previewer:
    """A blind look resolves paths, but reads no file. Without a workspace, paths are resolved by their spelling."""

    def __init__(self, ports: Ports, *, blind: bool = False) -> None:
        self._ports = ports
        self._view = ports.workplace.place.view() if ports.workplace else None
        self._sees = self._view is not None and not blind
        self._resolve = self._resolve_in_view if self._view else lexically
        # Asking git takes a process, and one look would get the same answer each time.
        self._upstreams: dict[Args, Args] = {}
        self._syncs: dict[tuple[str | None, bool], Preview] = {}

    def over(self, run: Run, *, retry: bool = True) -> Iterator[StepPreview]:
        """Every step in the order that they run, with a child's steps just before the one that delegated to it."""
        steps, values = run.plan.steps, known_values(run)
        consumed = {source for step in steps for source in step.sources} if self._sees else _NONE
        stuck: set[int] = set()
        by_spelling = self._view is None and not run.options.unconfined
        for index in run.plan.order:
            step = steps[index]
            if by_spelling and not step.has_expressions and step.op != "validate":
                # Such a step has no history, nothing to fill in and nothing to preview, and most steps are such.
                yield StepPreview.of(run, index, step, footprint(step.op, step.args, _NONE, lexically), _NONE)
                continue
            status = run.status_of(step.id) if run.progress else "pending"
            if not retry and (status == "failed" or not stuck.isdisjoint(step.requires)):
                stuck.add(index)
            if step.id in run.children:
                yield from self.over(run.children[step.id], retry=retry)
            if status == "completed" or index in stuck:
                yield self._recalled(run, index, values)
                continue
            sighting = self.at(run, index, values, observe=index in consumed)
            if sighting.result is not None:
                values[step.bind] = sighting.result
            yield sighting

    def at(self, run: Run, index: int, values: Mapping[str, Any], *, observe: bool = False) -> StepPreview:
        """One step. An observation is made only if `observe` is set, and otherwise just tried for a misfit."""
        sighting, view = self._traced(run, index, values), self._view
        try:
            if sighting.step.op == "validate" and not sighting.problem:
                self._add_commands(sighting)
            elif view and self._sees and not sighting.problem and _stays_inside(sighting.footprint):
                self._preview(sighting, view, observe)
        except PlanError as error:
            sighting.fail(error)
        if view and _hides_changes(sighting):
            view.certain = False
        return sighting

    def _traced(self, run: Run, index: int, values: Mapping[str, Any]) -> StepPreview:
        """A step that cannot be filled in, located or resolved still has its pair, with an unknown target."""
        step, view = run.plan.steps[index], self._view
        args, late, fault = step.args, _NONE, None
        try:
            if step.has_expressions:
                late = fill(args, {})[1]
                filled, waiting = fill(args, values)
                args, late = self._ports.knowledge.ground_arguments(step.op, filled), waiting
            if view:
                args = self._completed(step.op, args, late, view)
        except PlanError as error:
            fault = error
        if run.options.unconfined and step.op == "run":
            args = {**args, "unconfined": True}
        try:
            seen = footprint(step.op, args, late, self._resolve)
        except PlanError as error:
            seen, fault = Footprint(args, footprint(step.op, args, late, lexically).effect), error
        sighting = StepPreview.of(run, index, step, seen, late)
        sighting.certain = view is None or view.certain
        if fault:
            sighting.fail(fault)
        return sighting

    def _completed(self, op: str, args: Args, late: frozenset[str], view: View) -> Args:
        """Arguments with what they leave to the workspace: the upstream branch, and where a symbol is."""
        place = self._ports.here.place
        if op == "sync_remote" and not late:
            if args not in self._upstreams:
                self._upstreams[args] = place.with_upstream(args)
            return self._upstreams[args]
        for key in _PLACE_KEYS.get(op, ()):
            if self._sees and key not in late and "ref" in args[key]:
                span = place.observer("locate").observe({"symbol": args[key]["ref"]}, view)["span"]
                args = {**args, key: {"span": span}}
        return args

    def _preview(self, sighting: StepPreview, view: View, observe: bool) -> None:
        here, op, args = self._ports.here, sighting.step.op, sighting.footprint.args
        route = self._ports.knowledge.route(op)
        if route.effect_class == "observation" and not sighting.late and op not in here.experts.hosted:
            if observe:
                sighting.result = here.place.observer(op).observe(args, view)
            else:
                here.place.observer(op).fit(args, view)
        elif route.expert == "write" and sighting.footprint.target is not None:
            self._preview_step(sighting, *self._write_arguments(sighting, view), view)
        elif sighting.parts and not sighting.late:
            self._preview_step(sighting, args, args, view)

    def _write_arguments(self, sighting: StepPreview, view: View) -> tuple[Args, Args | None]:
        """What the file adapter is given, and what a release is bound to, which is None until the content is known."""
        path, progress = sighting.footprint.writes[0], sighting.run.progress.get(sighting.step.id)
        action = progress.action if progress else None
        if action is None or action.basis != view.digest(path) or action.path != path:
            experts = self._ports.here.experts
            action = None if sighting.late else experts.stated_action(sighting.step.op, sighting.footprint.args, view)
        if action is None:
            return {"target": {"path": path}}, None
        # The basis is left to the pin, since a review may have to leave that open.
        return action.payload(), {**action.payload(), "basis": None}

    def _preview_step(self, sighting: StepPreview, args: Args, content: Args | None, view: View) -> None:
        [part] = sighting.parts
        preview = self._preview_part(part, args, content, view)
        sighting.result = preview.result
        if preview.reaches:
            sighting.footprint.writes += preview.reaches
        if preview.misfit:
            if not sighting.certain and "operation" in args:
                part.preview = _as_stated(preview, args)
            raise PlanError([preview.misfit])

    def _preview_part(self, part: PlannedEffect, args: Args, content: Args | None, view: View) -> Preview:
        part.content = None if content is None else digest(json.dumps(content, sort_keys=True).encode())
        known = self._syncs if part.op == "sync_remote" else {}
        if (part.content, view.certain) not in known:
            known[part.content, view.certain] = self._ports.here.place.adapter(part.op).preview(args, view)
        part.preview = known[part.content, view.certain]
        return part.preview

    def _add_commands(self, sighting: StepPreview) -> None:
        """A spec's commands are `run` effects of the step that validates against it."""
        if sighting.late or not self._ports.workplace:
            sighting.parts = (PlannedEffect(f"{sighting.step.id}#", "run", "run", None),)
            return
        self._find_spec(sighting)
        assert sighting.spec is not None
        progress = sighting.run.progress.get(sighting.step.id)
        parts = [self._command(sighting, requirement) for requirement in sighting.spec.requirements]
        sighting.parts = [part for part in parts if part and not (progress and part.key in progress.attempts)]

    def _find_spec(self, sighting: StepPreview) -> None:
        fingerprint = sighting.footprint.args["spec"]["fingerprint"]
        sighting.spec = self._ports.here.ledger.spec(fingerprint)
        if sighting.spec is None:
            hint = "Store it with `planlog spec freeze FILE`, and use the fingerprint that it prints."
            raise refusal("foreign_spec_reference", f"No spec with the fingerprint {fingerprint} is frozen.", hint)

    def _command(self, sighting: StepPreview, requirement: Requirement) -> PlannedEffect | None:
        whole = sighting.footprint
        if requirement.command is None:
            read = self._resolve(requirement.args.get("path", "."), True)
            whole.reads += (read,)
            return None
        args = {**requirement.command, "unconfined": True} if sighting.run.options.unconfined else requirement.command
        seen = footprint("run", args, _NONE, self._resolve)
        whole.enters += seen.enters
        whole.opens += seen.opens
        part = PlannedEffect(f"{sighting.step.id}#{requirement.id}", "run", "run", seen.target)
        if self._view and self._sees and _stays_inside(seen):
            self._preview_part(part, seen.args, seen.args, self._view)
            self._view.certain = False
        return part

    def _recalled(self, run: Run, index: int, values: Mapping[str, Any]) -> StepPreview:
        """A step that is over is known by what it touched then, not by what its paths mean now."""
        step = run.plan.steps[index]
        progress = run.progress.get(step.id)
        seen = Footprint(step.args)
        if progress:
            writes = tuple(attempt.effect.target for attempt in progress.attempts.values() if attempt.changes_file)
            seen = Footprint(step.args, writes=writes, reads=progress.reads)
        sighting = StepPreview(run, index, step, seen, _NONE, settled=True)
        if step.op == "validate" and progress and progress.status == "completed":
            seen.args = fill(step.args, values)[0]
            self._find_spec(sighting)
        return sighting

    def _resolve_in_view(self, path: str, follow: bool) -> str:
        assert self._view is not None
        try:
            real = self._view.resolve(path, follow=follow)
        except UnicodeEncodeError as error:
            raise refusal("setup", f"This locale cannot name the file {path}.", "Set PYTHONUTF8=1.") from error
        if not real.isascii() and real.encode(errors="ignore").decode() != real:
            raise refusal("unsupported", f"{path} leads to a name that is not UTF-8.", "Rename it with a command.")
        return real


def missing_inputs(run: Run) -> list[Problem]:
    def missing(index: int, step: Step, name: str) -> Problem:
        message = f"No step binds {name}, and no input of that name is given."
        hint = f"Pass --input {name}=VALUE, or name an earlier step: {name} = read(…)."
        return Problem("dangling_input", message, hint, run.prefix + step.id, run.plan.position_of(index))

    steps = enumerate(run.plan.steps)
    return [
        missing(index, step, name) for index, step in steps for name in step.inputs if name not in run.options.inputs
    ]


def _as_stated(preview: Preview, action: Args) -> Preview:
    """An edit that does not fit yet can still be released, so a review must show its content."""
    place = action["target"]
    old, new = place.get("match", ""), action["content"]
    before, after = old * (action["operation"] == "insert_after"), old * (action["operation"] == "insert_before")
    where = next((key for key in ("match", "lines", "span") if key in place), "file")
    note = f"as stated, not previewed: {action['operation']}, {where} {place.get('lines') or ''}".rstrip()
    return preview._replace(diff=unified(old.encode(), (before + new + after).encode(), place_path(place)), note=note)


def _stays_inside(seen: Footprint) -> bool:
    """Nothing outside is looked at. It is for Prolog to say what follows from such a path."""
    return not any(path.startswith("/") for path in (*seen.writes, *seen.reads, *seen.enters))


def _hides_changes(sighting: StepPreview) -> bool:
    if sighting.step.op == "delegate":
        return sighting.step.id not in sighting.run.children
    return any(part.preview.opaque if part.preview else not sighting.problem for part in sighting.parts)
