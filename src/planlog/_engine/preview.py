"""The preview: find what each step would touch and do, changing nothing.

A plan's own edits are played over one view, so each step is seen as the earlier ones would leave the workspace.
"""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from planlog._core.diffs import unified
from planlog._core.edits import INSERTIONS
from planlog._core.effects import Json, Preview
from planlog._core.expressions import fill
from planlog._core.fingerprints import digest
from planlog._core.footprints import Footprint, Meaning, Resolve, footprint, lexically
from planlog._core.places import place_path, sought_text
from planlog._core.plan import Args, Step
from planlog._core.ports import View
from planlog._core.problems import PlanError, Problem, refusal
from planlog._core.runs import Run
from planlog._core.specs import Requirement
from planlog._engine.ports import Ports
from planlog._engine.steps import PlannedEffect, StepPreview

_NONE: frozenset[str] = frozenset()
_sorted_json = json.JSONEncoder(check_circular=False, sort_keys=True).encode
_BY_THE_HOST = "no diff yet: the host's expert writes the content at this step's turn, whatever the plan states"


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
    """A blind preview resolves paths, but reads no file. Without a workspace, paths are resolved by their spelling."""

    def __init__(self, ports: Ports, *, blind: bool = False) -> None:
        self._ports, self._meaning = ports, ports.knowledge.meaning
        self._view = ports.local.workspace.view() if ports.local else None
        self._sees = self._view is not None and not blind
        # A bound method here would be a cycle, and keep the previewed files in memory until the collector runs.
        self._resolve: Resolve = partial(_resolve_in, self._view) if self._view else lexically
        # Asking git takes a process, and one preview would get the same answer each time.
        self._completions: dict[Args, Args] = {}
        self._git_previews: dict[tuple[str | None, bool], Preview] = {}
        self._edited: dict[str, tuple[StepPreview, bytes | None]] = {}
        """For each file its last edit, and what it held before the first if that is not on disk."""

    def whole(self, run: Run, *, retry: bool) -> list[StepPreview]:
        """All of `over`. A file is judged as the plan leaves it, since one edit may mend what another broke."""
        previews = list(self.over(run, retry=retry))
        for path, (last, before) in self._edited.items():
            assert self._view is not None
            if problem := self._ports.here.workspace.new_fault(path, before, self._view):
                last.breakage = last.placed(problem)
        return previews

    def over(self, run: Run, *, retry: bool = True) -> Iterator[StepPreview]:
        """Every step in the order that they run, with a child's steps just before the one that delegated to it."""
        steps, values = run.plan.steps, known_values(run)
        consumed = {source for step in steps for source in step.sources} if self._sees else _NONE
        stuck: set[int] = set()
        by_spelling = self._view is None and not run.options.unconfined
        for index in run.plan.order:
            step = steps[index]
            if by_spelling and not step.has_expressions and not (meaning := self._meaning(step.op)).performs:
                # Such a step has no history, nothing to fill in and nothing to preview, and most steps are such.
                yield StepPreview.of(run, index, step, footprint(meaning, step.args, _NONE, lexically), _NONE)
                continue
            status = run.status_of(step.id) if run.progress else "pending"
            if not retry and (status == "failed" or not stuck.isdisjoint(step.requires)):
                stuck.add(index)
            if step.id in run.children:
                yield from self.over(run.children[step.id], retry=retry)
            if status == "completed" or index in stuck:
                yield self._recalled(run, index, values)
                continue
            previewed = self.at(run, index, values, observe=index in consumed)
            if previewed.result is not None:
                values[step.bind] = previewed.result
            yield previewed

    def at(self, run: Run, index: int, values: Mapping[str, Any], *, observe: bool = False) -> StepPreview:
        """One step. An observation is made only if `observe` is set, and otherwise just tried for a misfit."""
        previewed, view = self._traced(run, index, values), self._view
        try:
            if self._meaning(previewed.step.op).performs and not previewed.problem:
                self._add_commands(previewed)
            elif view and self._sees and not previewed.problem and _stays_inside(previewed.footprint):
                self._preview(previewed, view, observe)
        except PlanError as error:
            previewed.fail(_with_near_name(error, previewed.footprint, view) if view and self._sees else error)
        if view and _hides_changes(self._ports, previewed):
            view.certain = False
        return previewed

    def _traced(self, run: Run, index: int, values: Mapping[str, Any]) -> StepPreview:
        """A step that cannot be filled in, located or resolved still has its pair, with an unknown target."""
        step, view = run.plan.steps[index], self._view
        meaning, args, late, fault = self._meaning(step.op), step.args, _NONE, None
        try:
            if step.has_expressions:
                late = frozenset(key for key, value in args.items() if _holds_expression(value))
                filled, waiting = fill(args, values)
                args, late = self._ports.knowledge.ground_arguments(step.op, filled), waiting
            if view:
                stated, args = args, self._completed(meaning, args, late, view)
                args = self._at_symbol(stated, args, view) if args is not stated and not late else args
        except PlanError as error:
            fault = error
        args = _with_host_options(meaning, args, run)
        try:
            seen = footprint(meaning, args, late, self._resolve)
        except PlanError as error:
            seen, fault = Footprint(args, footprint(meaning, args, late, lexically).effect), error
        previewed = StepPreview.of(run, index, step, seen, late)
        previewed.certain, previewed.stated = view is None or view.certain, args
        if fault:
            previewed.fail(fault)
        return previewed

    def _completed(self, meaning: Meaning, args: Args, late: frozenset[str], view: View) -> Args:
        """Arguments with what they leave to the workspace: the upstream branch, and where a symbol is."""
        workspace = self._ports.here.workspace
        if meaning.asks_git and not late:
            if args not in self._completions:
                self._completions[args] = workspace.completed(meaning.op, args)
            return self._completions[args]
        for key in (keys[0] for keys, _, _ in meaning.paths if "span" in keys):
            if self._sees and key not in late and "ref" in args[key]:
                args = {**args, key: {"span": workspace.locate(args[key]["ref"], view)}}
        return args

    def _at_symbol(self, stated: Args, args: Args, view: View) -> Args:
        """Text for a symbol, as it must be to fit there. This is done apart, so a refused edit keeps its target."""
        content = args.get("content", {})
        form, text = ("replace", content) if isinstance(content, str) else next(iter(content.items()), ("", ""))
        if form not in ("replace", "executable", *INSERTIONS):
            return args
        name, operation = stated["target"]["ref"]["name"], form if form in INSERTIONS else "replace"
        span, text = self._ports.here.workspace.at_symbol(name, args["target"]["span"], operation, text, view)
        return {**args, "target": {"span": span}, "content": text if form == "replace" else {form: text}}

    def _preview(self, previewed: StepPreview, view: View, observe: bool) -> None:
        here, op, args = self._ports.here, previewed.step.op, previewed.footprint.args
        route = self._ports.knowledge.route(op)
        if route.effect_class == "observation" and not previewed.late and op not in here.experts.hosted:
            observer = here.workspace.observer(op)
            previewed.result = observer.observe(args, view) if observe else observer.fit(args, view)
        elif route.expert == "write" and previewed.footprint.target is not None:
            action, content = self._write_arguments(previewed, view)
            path = previewed.footprint.writes[0]
            is_text_edit = "target" in args and isinstance(_stated_text(action), str)
            before = self._edited[path][1] if path in self._edited else view.written.get(path) if is_text_edit else None
            self._preview_step(previewed, action, content, view)
            if is_text_edit:
                self._edited[path] = previewed, before
        elif previewed.effects and not previewed.late:
            self._preview_step(previewed, args, args, view)

    def _write_arguments(self, previewed: StepPreview, view: View) -> tuple[Args, Args | None]:
        """What the file adapter is given, and what a release is bound to, which is None until the content is known."""
        path, progress = previewed.footprint.writes[0], previewed.run.progress.get(previewed.step.id)
        action = progress.action if progress else None
        if action is None or action.basis != view.digest(path) or action.path != path:
            experts = self._ports.here.experts
            action = (
                None if previewed.late else experts.stated_action(previewed.step.op, previewed.footprint.args, view)
            )
        if action is None:
            return {"target": {"path": path}}, None
        # The basis is left to the pin, since a review may have to leave that open.
        return action.payload(), {**action.payload(), "basis": None}

    def _preview_step(self, previewed: StepPreview, args: Args, content: Args | None, view: View) -> None:
        [planned] = previewed.effects
        preview = self._preview_effect(planned, args, content, view)
        if content is None and planned.op in self._ports.here.experts.hosted:
            planned.preview = preview._replace(note=_BY_THE_HOST)
        previewed.result = preview.result
        previewed.footprint.copies = _with_files(previewed.footprint.copies, preview.evidence)
        if preview.reaches:
            previewed.footprint.writes += preview.reaches
        if preview.misfit:
            if not previewed.certain and isinstance(_stated_text(args), str):
                planned.preview = _as_stated(preview, args)
            raise PlanError([preview.misfit])

    def _preview_effect(self, planned: PlannedEffect, args: Args, content: Args | None, view: View) -> Preview:
        planned.content = None if content is None else digest(_sorted_json(content).encode())
        known = self._git_previews if self._meaning(planned.op).asks_git else {}
        if (planned.content, view.certain) not in known:
            known[planned.content, view.certain] = self._ports.here.workspace.adapter(planned.op).preview(args, view)
        planned.preview = known[planned.content, view.certain]
        return planned.preview

    def _add_commands(self, previewed: StepPreview) -> None:
        """A spec's commands are effects of the step that validates against it."""
        [op] = self._meaning(previewed.step.op).performs
        if previewed.late or not self._ports.local:
            previewed.effects = (PlannedEffect(f"{previewed.step.id}#", op, op, None),)
            return
        self._find_spec(previewed)
        assert previewed.spec is not None
        progress = previewed.run.progress.get(previewed.step.id)
        effects = [self._command(op, previewed, requirement) for requirement in previewed.spec.requirements]
        previewed.effects = [
            planned for planned in effects if planned and not (progress and planned.key in progress.attempts)
        ]

    def _find_spec(self, previewed: StepPreview) -> None:
        fingerprint = previewed.footprint.args["spec"]["fingerprint"]
        previewed.spec = self._ports.here.ledger.spec(fingerprint)
        if previewed.spec is None:
            hint = "Store it with `planlog spec freeze FILE`, and use the fingerprint that it prints."
            raise refusal("foreign_spec_reference", f"No spec with the fingerprint {fingerprint} is frozen.", hint)

    def _command(self, op: str, previewed: StepPreview, requirement: Requirement) -> PlannedEffect | None:
        whole = previewed.footprint
        if requirement.command is None:
            read = self._resolve(requirement.args.get("path", "."), True)
            whole.reads += (read,)
            return None
        meaning = self._meaning(op)
        seen = footprint(meaning, _with_host_options(meaning, requirement.command, previewed.run), _NONE, self._resolve)
        whole.enters += seen.enters
        whole.opens += seen.opens
        planned = PlannedEffect(f"{previewed.step.id}#{requirement.id}", op, op, seen.target)
        if self._view and self._sees and _stays_inside(seen):
            self._preview_effect(planned, seen.args, seen.args, self._view)
            self._view.certain = False
        return planned

    def _recalled(self, run: Run, index: int, values: Mapping[str, Any]) -> StepPreview:
        """A step that is over is known by what it touched then, not by what its paths mean now."""
        step = run.plan.steps[index]
        progress = run.progress.get(step.id)
        seen = Footprint(step.args)
        if progress:
            writes = tuple(attempt.effect.target for attempt in progress.attempts.values() if attempt.changes_file)
            seen = Footprint(step.args, writes=writes, reads=progress.reads)
            if (attempt := progress.attempts.get(step.id)) and "copies" in attempt.effect.evidence:
                source = footprint(self._meaning(step.op), attempt.effect.payload, _NONE, lexically).copies
                seen.copies = _with_files(source, attempt.effect.evidence)
        previewed = StepPreview(run, index, step, seen, _NONE, settled=True)
        if self._meaning(step.op).performs and progress and progress.status == "completed":
            seen.args = fill(step.args, values)[0]
            self._find_spec(previewed)
        return previewed


def missing_inputs(run: Run) -> list[Problem]:
    def missing(index: int, step: Step, name: str) -> Problem:
        message = f"No step binds {name}, and no input of that name is given."
        hint = f"Pass --input {name}=VALUE, or name an earlier step: {name} = read(…)."
        return Problem("dangling_input", message, hint, run.prefix + step.id, run.plan.position_of(index))

    steps = enumerate(run.plan.steps)
    return [
        missing(index, step, name) for index, step in steps for name in step.inputs if name not in run.options.inputs
    ]


def _resolve_in(view: View, path: str, follow: bool) -> str:
    try:
        real = view.resolve(path, follow=follow)
    except UnicodeEncodeError as error:
        raise refusal("setup", f"This locale cannot name the file {path}.", "Set PYTHONUTF8=1.") from error
    if not real.isascii() and real.encode(errors="ignore").decode() != real:
        raise refusal("unsupported", f"{path} leads to a name that is not UTF-8.", "Rename it with a command.")
    return real


def _holds_expression(value: Any) -> bool:
    if isinstance(value, Mapping):
        return value.keys() == {"expr"} or any(map(_holds_expression, value.values()))
    return isinstance(value, tuple | list) and any(map(_holds_expression, value))


def _with_host_options(meaning: Meaning, args: Args, run: Run) -> Args:
    chosen = [option for option in meaning.host_options if getattr(run.options, option)]
    return {**args, **dict.fromkeys(chosen, True)} if chosen else args


def _with_files(source: tuple[str, ...], evidence: Json) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*source, *evidence["copies"]))) if "copies" in evidence else source


def _stated_text(action: Args) -> Any:
    content = action.get("content")
    return content.get("executable") if isinstance(content, Mapping) else content


def _as_stated(preview: Preview, action: Args) -> Preview:
    """An edit that does not fit yet can still be released, so a review must show its content."""
    place = action["target"]
    old, new = sought_text(place), _stated_text(action)
    before, after = old * (action["operation"] == "insert_after"), old * (action["operation"] == "insert_before")
    where = next((key for key in ("match", "every", "lines", "span") if key in place), "file")
    note = f"as stated, not previewed: {action['operation']}, {where} {place.get('lines') or ''}".rstrip()
    return preview._replace(diff=unified(old.encode(), (before + new + after).encode(), place_path(place)), note=note)


def _with_near_name(error: PlanError, seen: Footprint, view: View) -> PlanError:
    problem = error.errors[0]
    if problem.kind != "not_found":
        return error
    paths = (*seen.reads, *seen.copies, *seen.writes, *seen.enters)
    named = (path for path in paths if path in problem.message)
    hint = next(filter(None, (view.near_name(path) for path in named if not path.startswith("/"))), "")
    return PlanError([problem._replace(hint=hint)]) if hint else error


def _stays_inside(seen: Footprint) -> bool:
    """Nothing outside is looked at. It is for Prolog to say what follows from such a path."""
    return not any(path.startswith("/") for path in (*seen.writes, *seen.reads, *seen.copies, *seen.enters))


def _hides_changes(ports: Ports, previewed: StepPreview) -> bool:
    if ports.knowledge.route(previewed.step.op).expert == "agent":
        return previewed.step.id not in previewed.run.children
    return any(planned.preview.opaque if planned.preview else not previewed.problem for planned in previewed.effects)
