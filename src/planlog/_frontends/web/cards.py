"""What the page says of each step, and of the plan as a whole."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from planlog._core.attempts import UNDO
from planlog._core.reports import Shown
from planlog._frontends.outline import Node
from planlog._frontends.results import result_text
from planlog._frontends.web.diffs import Diff, Painter
from planlog._frontends.web.page_model import PageModel, ReceiptRow, key_of


class Card(NamedTuple):
    key: str
    node: Node
    state: str
    waiting: int
    """How many of its effects a release would help."""
    diff: Diff | None
    removal: str
    """What a deletion would remove, where no diff can show it."""
    output: str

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
    def changed_a_file(self) -> bool:
        step = self.node.step
        named = step.route != "host_tool" and "path" in (step.result or {})
        return self.state == "completed" and named and bool(self.node.checks)


def cards_of(model: PageModel, receipts: Sequence[ReceiptRow]) -> list[Card]:
    painter, waiting = Painter(), Counter(check.step for check in model.waiting)
    undone = {row.step for row in receipts if row.effect == UNDO and row.status == "observed"}
    cards = []
    for node in model.nodes:
        text = _diff_text(node)
        diff = painter.diff(text, node.action[1])
        removal = text if text.startswith("Deletes ") else ""
        state = "undone" if node.name in undone else _state(node, model)
        cards.append(Card(key_of(node.name), node, state, waiting[node.name], diff, removal, result_text(node.step)))
    return cards


def cautions(cards: Sequence[Card]) -> list[tuple[str, str, list[Card]]]:
    """What to know before releasing: a title, what it means, and the steps that it is about."""
    groups = [
        ("Cannot be undone", "Undo takes back only edits, creations and deletions.", [c for c in cards if c.lasting]),
        ("Unpinned", "Whatever an earlier step makes is accepted.", [c for c in cards if c.unpinned]),
        ("Content not known yet", "The run holds there for another review.", [c for c in cards if c.late_content]),
        ("Target not known yet", "It cannot be released until it is.", [c for c in cards if c.late_target]),
    ]
    return [group for group in groups if group[2]]


def _diff_text(node: Node) -> str:
    if shown := "".join(check.shown.diff for check in node.checks if check.shown):
        return shown
    # A host's tool may answer with any value.
    return "" if node.step.route == "host_tool" else str((node.step.result or {}).get("diff", ""))


def _state(node: Node, model: PageModel) -> str:
    """How far the step has come, or while it waits for the run to start, its verdict."""
    status = model.report.status
    if status in ("denied", "invalid") and any(problem.step == node.name for problem in model.report.errors):
        return status
    if node.step.status != "pending" or status not in ("held", "covered") or not node.checks:
        return node.step.status
    details = {
        check.detail for check in node.checks if not check.passed and (node.name, check.name) not in model.granted
    }
    return "stale" if "release-stale" in details else "held" if details else "released"
