"""What the page says of each step and each file, and of them all together."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from planlog._api.inspection import DraftWork
from planlog._core.attempts import UNDO
from planlog._core.reports import Shown, Status, StepStatus
from planlog._frontends.outline import Node, shortened
from planlog._frontends.overview import (
    FLAGS,
    Entry,
    Totals,
    by_file,
    flags_of,
    in_order,
    totals,
)
from planlog._frontends.patches import Patch, patches_of
from planlog._frontends.results import result_text
from planlog._frontends.web.marks import Tick
from planlog._frontends.web.page_model import PageModel, digest, key_of

_LONGEST_OPEN_DELETION = 30
_LONGEST_LABEL = 48


class File(NamedTuple):
    key: str
    patch: Patch
    step: str
    mark: str
    """Under which it is kept as viewed. Another diff has another."""
    viewed: bool

    @property
    def flags(self) -> list[str]:
        return flags_of(self.patch)

    @property
    def folded(self) -> bool:
        """Deletions come first, and a long one would bury all that follows it."""
        return self.viewed or (self.patch.verb == "deleted" and self.patch.removed > _LONGEST_OPEN_DELETION)


class Output(NamedTuple):
    attempt: int
    ending: str
    text: str
    earlier: bool = False


CardState = StepStatus | Status | Literal["stale", "released", "undone"]


class Card(NamedTuple):
    key: str
    node: Node
    state: CardState
    path: str | None
    moved_to: str
    flags: Sequence[str]
    files: Sequence[File]
    outputs: Sequence[Output]
    offered: int
    """How many effects its tick stands for."""
    tick: Tick | None
    lands: bool
    plain: bool
    caption: str

    @property
    def label(self) -> str:
        if self.path and len(self.path) > _LONGEST_LABEL:
            return "…" + self.path[1 - _LONGEST_LABEL :]
        known = len(self.node.checks) == 1 and not self.late_target
        return shortened(self.node.action[1] if known else self.node.name, _LONGEST_LABEL)

    @property
    def _known(self) -> list[Shown]:
        return [check.shown for check in self.node.checks if check.shown and check.known_target is not None]

    @property
    def lasting(self) -> bool:
        return any(not shown.undoable for shown in self._known)

    @property
    def unpinned(self) -> list[str]:
        return [pin.partition(":")[2] for check in self.node.checks if check.shown for pin in check.shown.unpinned]

    @property
    def late_target(self) -> bool:
        return any(check.known_target is None for check in self.node.checks)

    @property
    def late_content(self) -> bool:
        return any(shown.scope.content is None for shown in self._known)

    @property
    def unsaved(self) -> Sequence[str]:
        return (self.node.step.result or {}).get("unsaved", ()) if self.node.op == "run" else ()


@dataclass
class Sheet:
    """All the steps and files of one page."""

    cards: Sequence[Card] = ()
    drafted: Sequence[File] = ()
    """On a draft's own page: what it has changed, which belongs to no step."""
    as_run: Sequence[Card] = ()
    seal: str = ""
    run: str | None = None
    here: bool = True
    draft: str | None = None

    @cached_property
    def files(self) -> list[File]:
        """Those that the steps name, or the draft has changed."""
        return [*(file for card in self.cards if card.path for file in card.files), *self.drafted]

    @cached_property
    def by_key(self) -> dict[str, File]:
        return {file.key: file for file in (*(each for card in self.cards for each in card.files), *self.drafted)}

    @cached_property
    def id(self) -> str:
        files = [(file.key, file.mark) for file in self.by_key.values()]
        return digest([self.run, self.draft, files, [card.state for card in self.cards]])[:32]

    @property
    def totals(self) -> Totals:
        return totals(by_file((file.step, file.patch) for file in self.files))

    @cached_property
    def flagged(self) -> list[tuple[str, list[Card]]]:
        """Each group starts with what no earlier one has named. A failure has a notice of its own."""
        groups = {flag: {c.path or c.label: c for c in self.cards if flag in c.flags} for flag in FLAGS[1:]}
        return [
            (flag, sorted(cards.values(), key=lambda card: card.flags[0] != flag))
            for flag, cards in groups.items()
            if cards
        ]

    @cached_property
    def cautions(self) -> list[tuple[str, str, list[Card]]]:
        """What to know before releasing: a title, what it means, and the steps that it is about."""
        cards = self.as_run
        groups = [
            ("Cannot be undone", "Undo takes back only changes to files.", [c for c in cards if c.lasting]),
            ("Unpinned", "Whatever an earlier step makes is accepted.", [c for c in cards if c.unpinned]),
            ("Content not known yet", "The run holds there for another review.", [c for c in cards if c.late_content]),
            ("Target not known yet", "It cannot be released until it is.", [c for c in cards if c.late_target]),
        ]
        return [group for group in groups if group[2]]

    def lines_after(self, file: File, present: Sequence[str]) -> list[str] | None:
        """The whole file as this patch leaves it, worked out from its lines as they are now."""
        steps = [
            (each.patch, card.state == "completed")
            for card in self.as_run
            for each in card.files
            if card.node.op != "sync_remote"
        ]
        chain = [step for step in steps if step[0].path == file.patch.path]
        at = next((at for at, (patch, _) in enumerate(chain) if patch is file.patch), None)
        if at is None:
            # A push's or a draft's. The file is on one side of it.
            return (
                list(present)
                if file.patch.applied(present, backwards=True) is not None
                else file.patch.applied(present)
            )
        lines: list[str] | None = list(present)
        done = chain[at][1]
        for patch in [patch for patch, over in (chain[:at:-1] if done else chain[: at + 1]) if over == done]:
            lines = (
                None
                if lines is None
                else patch.applied([] if patch.verb == "created" and not done else lines, backwards=done)
            )
        return lines if lines is not None and file.patch.applied(lines, backwards=True) is not None else None


def sheet_of(model: PageModel, ticks: Mapping[str, Tick], viewed: Collection[str]) -> Sheet:
    offered = Counter(check.step for check in model.offered)
    undone = {row.step for row in model.receipt_rows if row.effect == UNDO and row.status == "observed"}
    workspace, cards = model.report.workspace, {}
    for entry in model.overview.entries:
        node, key = entry.node, key_of(entry.node.name)
        state = "undone" if node.name in undone else _state(node, model)
        files = _files(entry.patches, node.name, workspace, viewed)
        if entry.path and len(files) == 1:
            files = [files[0]._replace(key=key)]
        cards[node.name] = Card(
            key, node, state, entry.path, entry.moved_to, entry.flags, files, _outputs(entry, model),
            offered[node.name], ticks.get(node.name), entry.lands, entry.plain, entry.caption,
        )  # fmt: skip
    listed = [card for name, card in cards.items() if name not in model.implied]
    return Sheet(listed, (), [cards[node.name] for node in model.nodes], model.seal, model.report.run, model.here)


def sheet_of_draft(name: str, work: DraftWork, workspace: str, viewed: Collection[str]) -> Sheet:
    patches = in_order(patch for diff in work.diffs for patch in patches_of(diff))
    return Sheet(drafted=_files(patches, "", workspace, viewed), seal=digest(work.changed), draft=name)


def _files(patches: Sequence[Patch], step: str, workspace: str | None, viewed: Collection[str]) -> list[File]:
    # Not the text of the diff: a file that was viewed in its draft has other headers in its landing.
    marks = [digest([workspace, each.path, each.origin, each.mode, each.hunks or each.text])[:32] for each in patches]
    return [
        File(f"file-{digest([step, at])[:16]}", patch, step, mark, mark in viewed)
        for at, (patch, mark) in enumerate(zip(patches, marks, strict=True))
    ]


def _outputs(entry: Entry, model: PageModel) -> list[Output]:
    """A command's output for each time that it was tried, or what any other step found."""
    step, tried = entry.node.step, model.details.outputs.get(entry.node.name, ())
    if not tried or entry.node.op != "run":
        return [Output(1, step.status, text)] if (text := result_text(step)) else []
    outputs = [
        Output(number, ending, result_text(step._replace(result=result)), number < len(tried))
        for number, (ending, result) in enumerate(tried, 1)
    ]
    return [output for output in outputs if output.text and (output.ending != "running" or not model.streamed)]


def _state(node: Node, model: PageModel) -> CardState:
    """How far the step has come, or while it waits for the run to start, its verdict."""
    status = model.report.status
    if status in ("denied", "invalid") and any(problem.step == node.name for problem in model.report.errors):
        return status
    if node.step.status != "pending" or status not in ("held", "covered") or not node.checks:
        return node.step.status
    details = {check.detail for check in node.checks if not check.passed}
    return "stale" if "release-stale" in details else "held" if details else "released"
