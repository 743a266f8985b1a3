"""Receipts as the page lists them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from planlog._frontends.outline import Node


class Row(NamedTuple):
    status: str
    step: str
    effect: str
    target: str
    release: str
    fingerprint: str
    admitted: str


def rows_of(receipts: Sequence[Mapping[str, Any]], nodes: Sequence[Node], *, running: bool) -> list[Row]:
    """An attempt that nothing has answered is in doubt only once its run has stopped."""
    parents = {(node.step.result or {}).get("run"): f"{node.name}/" for node in nodes if node.step.steps}
    return [
        Row(
            "running" if running and not each["source"] else each["status"],
            parents.get(each["run"], "") + each["step"],
            each["effect"],
            each["target"],
            each["release"],
            each["fingerprint"][:19],
            f"{each['at'][:10]} {each['at'][11:19]} UTC",
        )
        for each in receipts
    ]
